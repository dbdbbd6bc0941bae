//! ctx in the Pi coding agent. Pi loads the extension that [`install`] writes, and that talks to a
//! [`sidecar`], which translates between Pi and a `ctx-session`.
//!
//! ```no_run
//! use ctx_pi::install;
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     // Pi's agent folder, which is usually `~/.pi/agent`.
//!     let agent = tempfile::tempdir()?;
//!     // The extension starts a copy of this program as its sidecar.
//!     install::install(agent.path(), "/usr/local/bin/ctx".as_ref())?;
//!     println!("installed in {}", install::folder(agent.path()).display());
//!
//!     // What a sidecar does: it answers the extension's lines until they end.
//!     let home = ctx_home::Home::locate()?;
//!     ctx_pi::sidecar::serve(&home, std::io::stdin().lock(), std::io::stdout().lock())?;
//!     Ok(())
//! }
//! ```

pub mod capabilities;
pub mod install;
pub mod sidecar;
