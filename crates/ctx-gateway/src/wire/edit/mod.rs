//! Applies stubs and folds to a history, within each provider's rules for its order.

mod change;
mod messages;
mod responses;

use serde_json::Value;

pub(crate) use self::change::Edit;
pub(crate) use self::messages::with_binding_relaxed;
use crate::agent::Agent;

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
