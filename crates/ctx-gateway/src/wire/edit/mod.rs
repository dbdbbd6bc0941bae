//! Applies stubs and folds to a history, within each provider's rules for its order.

mod messages;
mod responses;

use std::borrow::Cow;

use serde_json::Value;

pub(crate) use self::messages::with_binding_relaxed;
use crate::agent::Agent;

/// What becomes of one piece.
#[derive(Clone, Debug, Default, Hash, PartialEq, Eq)]
pub(crate) enum Edit<'a> {
    #[default]
    Keep,
    /// A result is sent with this text.
    Replace(Cow<'a, str>),
    /// A result that the host gave as an error is sent as a success, with this text.
    Answer(&'a str),
    /// This digest is sent in its place.
    Digest(&'a str),
    LeaveOut,
    /// The piece stays, and the reasoning that came with it does not.
    Unlink,
    /// A result whose call has been folded is sent as a message, with its stub's text if it has one.
    Detach(Option<Cow<'a, str>>),
}

/// `items` with an edit applied to each of their pieces. `items` is either one kept reply, or a
/// run with none.
pub(crate) fn edited(agent: Agent, items: Vec<Value>, edits: &[Edit]) -> Vec<Value> {
    match agent {
        Agent::Claude => messages::edited(items, edits),
        Agent::Codex => responses::edited(items, edits),
    }
}

/// Takes out of `masked` the signed reasoning that differs from `original`, since the provider
/// would refuse it. Both are the same run of a history.
pub(crate) fn drop_changed_reasoning(agent: Agent, original: &[Value], masked: &mut Vec<Value>) {
    match agent {
        Agent::Claude => messages::drop_changed_reasoning(original, masked),
        Agent::Codex => responses::drop_changed_reasoning(original, masked),
    }
}
