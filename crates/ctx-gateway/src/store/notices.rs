//! Notices that no hook was there to show. They wait for the next prompt, or for `ctx status`.

use std::fs;
use std::path::PathBuf;

use ctx_home::Home;

use super::GATEWAY;
use super::lines::{add_line, lines};
use crate::agent::Agent;

pub(crate) fn leave_notice(home: &Home, agent: Agent, text: &str) {
    let path = path_of(home, agent);
    let text = text.replace(char::is_control, " ");
    if !lines(&path).contains(&text) {
        add_line(&path, &text);
    }
}

pub(crate) fn peek_notices(home: &Home, agent: Agent) -> Vec<String> {
    lines(&path_of(home, agent))
}

pub(crate) fn take_notices(home: &Home, agent: Agent) -> Vec<String> {
    let taken = peek_notices(home, agent);
    // If they stay, they are shown again.
    let _ = fs::remove_file(path_of(home, agent));
    taken
}

fn path_of(home: &Home, agent: Agent) -> PathBuf {
    home.data_path(GATEWAY).join(format!("{}.notices", agent.name()))
}
