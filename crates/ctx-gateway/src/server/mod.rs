//! The loopback server.

mod calls;
mod diagnostics;
mod exchange;
mod failure;
mod guard;
mod hosts;
mod passthrough;
mod region;
mod relay;
mod reports;
mod screening;
mod serve;
mod state;
mod upstream;

pub use serve::{ServeError, Server};
