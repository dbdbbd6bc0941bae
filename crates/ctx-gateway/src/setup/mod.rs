//! Putting a gateway in front of a host: for one run, or for good.

mod checks;
pub(crate) mod claude;
pub(crate) mod codex;
mod context;
mod error;
mod rehearsal;
mod site;

pub use error::SetupError;
pub use rehearsal::ProbeFolders;
pub use site::{Health, Setup};
