//! The two formats: requests taken apart and put together again, and the events of an answer.

pub(crate) mod answer;
mod body;
mod caller;
mod edit;
mod encoding;
pub(crate) mod files;
mod folders;
pub(crate) mod hook_check;
mod piece;
pub(crate) mod recall_tool;
pub(crate) mod strings;

pub(crate) use body::{Body, Earlier, Unreadable, parse};
pub(crate) use caller::{
    Caller, Purpose, TURN_METADATA, id_in, is_from_another_program, thread_name,
};
pub(crate) use edit::{Edit, drop_changed_reasoning, edited, with_binding_relaxed};
pub(crate) use encoding::{Encoding, MAX_BODY_BYTES};
pub(crate) use folders::working_folder;
pub(crate) use piece::{Kind, Piece, offers_recall, part_of, pieces_of};
