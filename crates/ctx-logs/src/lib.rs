//! Reads a session log of Pi, Claude Code or Codex as the steps that `ctx-prune` and `ctx-session`
//! take. It recognises the host by the content, and never writes to a log.
//!
//! ```
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let log = ctx_logs::Log::parse(ctx_logs::sample::log(100).as_bytes())?;
//!     assert!(log.notes.is_empty());
//!     let replay = ctx_prune::replay(&log.cwd, log.steps, None)?;
//!     assert!(replay.meter().saving() > 0.0);
//!     Ok(())
//! }
//! ```
//!
//! [`Host`] holds the facts about each host, which the live adapters use too. Pi's adapter reads
//! entries one at a time with the same code: see [`pi::Branch`].

mod claude;
mod codex;
mod error;
mod host;
mod lines;
mod log;
mod notes;
mod offers;
pub mod pi;
mod routed;
pub mod sample;
mod time;
mod transcript;

pub use claude::config_folder as claude_folder;
pub use codex::config_folder as codex_folder;
pub use error::LogError;
pub use host::{Host, UnknownHost};
pub use lines::MAX_LOG_BYTES;
pub use log::Log;
pub use notes::Note;
pub use offers::{Offer, OfferKind, OfferName, Offers, as_in_tool_names};
pub use routed::{ModelInUse, ProviderFacts};
