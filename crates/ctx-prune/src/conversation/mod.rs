//! The conversation as the host has it: messages, what their calls did, and the way back to each.

mod action;
mod bulk;
mod content;
mod describe;
mod history;
mod item;
mod message;
mod names;
mod notes;
mod original;
mod output;
mod query;
mod recall;
mod rounds;
mod running;
mod search;
mod task;

pub(crate) use action::{Action, Use, each_patched_line, each_replaced, resolve};
pub(crate) use action::{
    EditedLines, Effect, ON_A_BRANCH, calls_in, command_of, folder_of, patch_of, patched, subject,
};
pub use action::{asked_by, files_shown, only_looks, polls};
pub(crate) use bulk::{Bulk, Change};
pub(crate) use content::{BYTES_PER_TOKEN, digest};
pub use content::{Block, Content, tokens};
pub use describe::describe;
pub use history::Conversation;
pub(crate) use item::{Item, ResultInfo};
pub use message::{Call, Message, Position, Reply, Role, ToolResult, Usage, each_string};
pub(crate) use names::{Key, NameCounts, key, name_keys, names};
pub use original::Original;
pub(crate) use output::{
    QUOTED_BYTES, body, is_partial, is_refusal, reminders, says_unchanged, split_number,
};
pub use output::{is_running, printed, reports_failure};
pub use query::{Query, RecallError};
pub(crate) use recall::RECALL_PAGE_TOKENS;
pub use rounds::{AnyRef, FoldRef};
pub(crate) use running::Running;
pub use search::Found;
pub(crate) use task::TASK_TOKENS;
