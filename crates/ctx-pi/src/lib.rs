//! Everything in ctx that knows the Pi coding agent.
//!
//! A [`Log`] is the active branch of a recorded session, as the steps that `ctx-prune` takes:
//!
//! ```
//! let log = ctx_pi::Log::parse(ctx_pi::sample::log(100).as_bytes())?;
//! let replay = ctx_prune::replay(&log.cwd, log.steps, None)?;
//! assert!(replay.requests.len() >= 100);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Live, Pi loads the extension that [`install`] writes, and that talks to a [`sidecar`].

mod branch;
pub mod capabilities;
pub mod classifier;
mod entry;
pub mod folders;
pub mod install;
mod json;
mod log;
mod prices;
pub mod requests;
pub mod sample;
pub mod sidecar;

pub use log::{Log, LogError, MAX_LOG_BYTES, Note};
