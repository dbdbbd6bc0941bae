//! Notices for the user that wait in the store, because no hook was running to show them.

use ctx_home::Home;
use ctx_store::Store;

use crate::agent::Agent;

/// Keeps `text` for the next prompt. A failure is ignored, since `ctx status` reports a broken
/// store.
pub(crate) fn leave(home: &Home, agent: Agent, text: &str) {
    let _ = Store::at(home).leave_notice(agent.name(), text);
}

pub(crate) fn peek(home: &Home, agent: Agent) -> Vec<String> {
    Store::at(home).notices(agent.name()).unwrap_or_default()
}

pub(crate) fn take(home: &Home, agent: Agent) -> Vec<String> {
    Store::at(home).take_notices(agent.name()).unwrap_or_default()
}
