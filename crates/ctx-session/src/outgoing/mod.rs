//! Turns a request's body into the bytes that are sent. Every host's requests pass through here.

mod render;
mod segment;
mod writer;

pub(crate) use segment::{Additions, Draft};
pub use writer::{BodyWriter, Written};
