//! The recall tool, served over MCP.
//!
//! Its server lives as long as the host and needs no hook, so it also keeps the gateway running.

mod keeper;
mod protocol;
mod recaller;

pub use keeper::Keeper;
pub use protocol::serve;
pub use recaller::Recaller;
