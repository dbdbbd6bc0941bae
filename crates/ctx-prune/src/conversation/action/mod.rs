//! What tool calls did.

mod added;
mod arguments;
mod call;
mod code_mode;
mod facts;
mod literals;
mod path;
mod printing;
mod script;
mod shell;
mod split;
mod verbs;

pub(crate) use added::EditedLines;
pub(crate) use arguments::{command_of, each_patched_line, each_replaced, subject};
pub use call::{files_shown, only_looks};
pub(crate) use facts::{Action, Use};
pub(crate) use path::{file_name, resolve};
pub use printing::{asked_by, asked_by_line, polls};
