//! One thread of an agent: a session that follows the history in its requests.

mod answers;
mod branch;
mod edits;
mod follow;
mod history;
mod live;
mod not_prepared;
mod prepare;
mod projects;
mod rebase;
mod recall;
mod render;
mod request;
mod shared;
mod stored;

pub(crate) use live::Live;
pub(crate) use not_prepared::NotPrepared;
pub(crate) use projects::Whereabouts;
pub(crate) use render::Refusal;
pub(crate) use request::{Incoming, Outgoing};
pub(crate) use shared::SharedValues;
pub(crate) use stored::Thread;
