//! What must be screened in a request of any format, and what a change to it costs.
//!
//! Each function takes one field of a body with its name, or a run of items with an empty name.

mod files;
mod keys;
mod signed;
mod strings;

pub use files::{Media, files_in, media_in, replace_files};
pub(crate) use keys::is_by_model;
pub use signed::drop_broken_signatures;
pub(crate) use signed::unlink;
pub use strings::{Text, each_text};
