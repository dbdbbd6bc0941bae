//! ctx in the Pi coding agent. Pi loads the extension that [`install`] writes, and that talks to a
//! [`sidecar`], which translates between Pi and a `ctx-session`.
//!
//! What a sidecar would have done in a recorded session can be seen without Pi:
//!
//! ```
//! let log = ctx_logs::Log::parse(ctx_logs::sample::log(100).as_bytes())?;
//! let replay = ctx_prune::replay(&log.cwd, log.steps, None)?;
//! assert!(replay.requests.len() >= 100);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod capabilities;
pub mod install;
pub mod sidecar;
