//! Notices that no hook was there to show.

use ctx_home::Home;
use ctx_store::Store;

use crate::agent::Agent;

/// Keeps `text` for the next prompt. If the store fails, `ctx status` says that instead.
pub(crate) fn leave(home: &Home, agent: Agent, text: &str) {
    let _ = Store::at(home).leave_notice(agent.name(), text);
}

pub(crate) fn peek(home: &Home, agent: Agent) -> Vec<String> {
    Store::at(home).notices(agent.name()).unwrap_or_default()
}

pub(crate) fn take(home: &Home, agent: Agent) -> Vec<String> {
    Store::at(home).take_notices(agent.name()).unwrap_or_default()
}
