//! Checks the imports between a project's slices against the arrows of a draw.io diagram.
#![cfg_attr(not(feature = "imports"), allow(dead_code, reason = "the readers use it"))]

mod cargo;
#[cfg(feature = "imports")]
mod code;
mod committed;
#[cfg(feature = "imports")]
mod components;
mod config;
mod diagram;
mod error;
mod file;
#[cfg(feature = "imports")]
mod go;
mod imports;
pub mod layout;
mod manifests;
#[cfg(feature = "imports")]
mod nesting;
mod project;
#[cfg(feature = "imports")]
mod python;
mod redraw;
mod report;
mod rules;
#[cfg(feature = "imports")]
mod rust;
#[cfg(feature = "imports")]
mod scripts;
#[cfg(feature = "imports")]
mod unresolved;
mod walk;
#[cfg(not(feature = "imports"))]
mod without_parsers;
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
