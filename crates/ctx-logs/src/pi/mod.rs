//! Pi's session format.

mod branch;
mod entry;
mod folders;
mod models;
mod profile;
mod stored;
mod tree;

pub use branch::{Branch, Failure};
pub use entry::usage_of;
pub use folders::{agent_folder, session_folder, settings_in};
pub use models::{Models, Selected, destination, model_id};
pub use profile::profile;
pub use stored::{EditsEntry, FoldedEntries, SecretSitesEntry};
pub(crate) use tree::{LINES_BEFORE_HEADER, read};
