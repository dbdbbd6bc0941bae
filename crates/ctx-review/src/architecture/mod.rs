//! Checks the imports between a project's slices against the arrows of a draw.io diagram.

mod cargo;
mod code;
mod committed;
mod components;
mod config;
mod diagram;
mod error;
mod file;
mod go;
mod imports;
pub mod layout;
mod nesting;
mod project;
mod python;
mod redraw;
mod report;
mod rules;
mod rust;
mod scripts;
mod unresolved;
mod walk;
mod write;

pub(crate) use self::committed::check as check_committed;
pub use self::diagram::Diagram;
pub use self::error::{CheckError, Problem};
pub use self::file::MAX_FILE_BYTES;
pub use self::project::{check, project};
pub use self::report::{Check, Edge, Slice};
pub use self::write::write;

/// The configuration's path within a project.
pub const CONFIG: &str = ".pi/pi-verify.json";
