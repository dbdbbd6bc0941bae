//! Runs ctx between Claude Code or Codex and their provider.
//!
//! Neither host lets an extension see its requests, so the requests are led through a [`Server`] on
//! loopback. The server hands each body to a [`ctx_session::thread::Thread`], and forwards the
//! bytes that come back to one upstream. The host's [`hooks`] tell the server of the host's folder
//! and environment and restore stand-ins, and [`mcp`] serves the recall tool.
//!
//! ```no_run
//! use ctx_gateway::{Address, Agent, Server};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let home = ctx_home::Home::locate()?;
//!     let address = Address::new(Agent::Claude, Some("https://llm.example.com".into()))?;
//!     address.save(&home)?;
//!     println!("ANTHROPIC_BASE_URL={}", address.url());
//!     Server::bind(home, address)?.run()?;
//!     Ok(())
//! }
//! ```
//!
//! [`Setup`] does all that for a host, for one run or for good.

mod address;
mod agent;
mod base_url;
mod caller;
mod calls;
mod clock;
mod control;
mod conversation;
mod data;
mod encoding;
mod folders;
mod hook_check;
pub mod hooks;
mod locks;
pub mod mcp;
mod network;
mod notices;
mod own_command;
mod plan;
mod process;
mod recall_tool;
mod recalls;
mod server;
mod setup;
mod wording;

pub use address::{Address, AddressError, InvalidUpstream};
pub use agent::Agent;
pub use conversation::Conversation;
pub use data::PrivateData;
pub use plan::{PlanLimit, PlanUse};
pub use process::READY;
pub use server::{ServeError, Server};
pub use setup::{Health, ProbeFolders, Setup, SetupError};
