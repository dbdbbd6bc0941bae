//! What tool calls did.

mod added;
mod arguments;
mod call;
mod code_mode;
mod facts;
mod literals;
mod patch;
mod path;
mod printing;
mod script;
mod shell;
mod subject;
mod verbs;

pub(crate) use added::EditedLines;
pub(crate) use arguments::{command_of, each_patched_line, each_replaced, folder_of, patch_of};
pub use call::{files_shown, only_looks};
pub(crate) use code_mode::{ON_A_BRANCH, calls_in};
pub(crate) use facts::{Action, Use};
pub(crate) use patch::{Effect, patched};
pub(crate) use path::resolve;
pub use printing::{asked_by, polls};
pub(crate) use subject::subject;
