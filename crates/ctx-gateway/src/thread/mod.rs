//! One thread of an agent: a session that follows the history in its requests.

mod branch;
mod edits;
mod follow;
mod history;
mod live;
mod not_prepared;
mod projects;
mod rebase;
mod recall;
mod render;
mod shared;
mod stored;

pub(crate) use live::{Incoming, Live, Outgoing};
pub(crate) use not_prepared::NotPrepared;
pub(crate) use projects::Whereabouts;
pub(crate) use render::Refusal;
pub(crate) use shared::SharedValues;
pub(crate) use stored::Thread;
