//! The recall tool, served over MCP.
//!
//! The MCP server lives as long as the host and needs no hook, so it also keeps the gateway
//! running.

mod protocol;
mod recaller;
mod restarter;

pub use protocol::serve;
pub use recaller::Recaller;
pub use restarter::GatewayRestarter;
