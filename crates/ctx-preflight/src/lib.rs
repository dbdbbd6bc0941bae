//! Drives a real Pi, Claude Code or Codex in isolation, against a scripted model provider on
//! loopback.
//!
//! A [`Host`] runs the passive preflight and the active probe in Pi, and a [`Client`] drives Claude
//! Code or Codex. Their parts serve for any test:
//!
//! ```no_run
//! use ctx_preflight::{Answer, Api, Pi, Provider, Sandbox};
//!
//! #[tokio::main(flavor = "current_thread")]
//! async fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let sandbox = Sandbox::new()?;
//!     let provider = Provider::start().await?;
//!     sandbox.configure(&provider, &[("scripted", Api::Anthropic)], &serde_json::json!({}))?;
//!     provider.queue([Answer::bash("ls"), Answer::text("The folder is empty.")]);
//!
//!     let mut pi = Pi::start(sandbox.command("pi".as_ref()))?;
//!     pi.prompt("What is here?").await?;
//!     assert_eq!(provider.requests().len(), 2);
//!     Ok(())
//! }
//! ```

mod client;
mod host;
mod preflight;
mod probe;
mod process;
mod provider;
mod rpc;
mod sandbox;
mod shape;

pub use client::{Client, Turn};
pub use host::Host;
pub use preflight::Preflight;
pub use probe::{ClientProbe, Feature, Probe};
pub use process::{Limits, RunError};
pub use provider::{Answer, Api, MarkHandling, Provider, Received, Rules};
pub use rpc::Pi;
pub use sandbox::Sandbox;
