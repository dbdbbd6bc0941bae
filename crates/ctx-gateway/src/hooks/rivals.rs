//! The user's own hooks for a call of Codex's.
//!
//! Codex runs a call's hooks side by side, and takes the arguments from the last of them to end. A
//! hook that ended after ctx's would put the stand-ins back, and a key would be overwritten.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::time::{Duration, Instant};

use sysinfo::{Pid, Process, ProcessStatus};

use crate::process;

/// Codex gives up on ctx's hook after a minute.
const DEADLINE: Duration = Duration::from_secs(45);
/// Time for Codex to start the other hooks, and then to collect what they have said.
const PAUSE: Duration = Duration::from_millis(40);
/// A call's hooks start within this many seconds of each other.
const SPREAD: u64 = 2;
/// Codex sets this for a tool's command, and not for a hook.
const THREAD_ID: &str = "CODEX_THREAD_ID=";

/// Waits for the other hooks that the process `codex` has started for this call. It says whether
/// they have all ended.
pub(super) fn outlast(codex: u32) -> bool {
    let start = Instant::now();
    std::thread::sleep(PAUSE);
    let mut running = find(Pid::from_u32(codex)).unwrap_or_default();
    while !running.is_empty() && start.elapsed() < DEADLINE {
        running.retain(|&id| process::is_alive(id));
        std::thread::sleep(PAUSE);
    }
    running.is_empty()
}

fn find(codex: Pid) -> Option<Vec<u32>> {
    let all =
        process::with_details(|process| process.pid() == codex || process.parent() == Some(codex))?;
    let host = all.process(codex)?;
    let own = all.process(Pid::from_u32(std::process::id()))?;
    // An MCP server gets only a few of Codex's variables, and a hook gets them all.
    let inherited: BTreeSet<_> = names(own).intersection(&names(host)).copied().collect();
    let is_rival = |child: &&Process| {
        child.parent() == Some(codex)
            && child.status() != ProcessStatus::Zombie
            && child.start_time() + SPREAD >= own.start_time()
            && !is_ctx_or_codex(child)
            && thread_id(child) == thread_id(own)
            && names(child).is_superset(&inherited)
    };
    Some(all.processes().values().filter(is_rival).map(|child| child.pid().as_u32()).collect())
}

/// `ctx run` becomes Codex, so its gateway is a child of Codex too.
fn is_ctx_or_codex(process: &Process) -> bool {
    let names_gateway = |word: &OsString| word.to_string_lossy().contains("--gateway=");
    let is_gateway = process.cmd().get(1).is_some_and(|command| command == "gateway");
    process::is_codex(process.name()) || is_gateway || process.cmd().iter().any(names_gateway)
}

fn names(process: &Process) -> BTreeSet<&str> {
    let variables = process.environ().iter().filter_map(|variable| variable.to_str());
    // A shell sets or drops these by itself.
    let is_inherited = |name: &&str| !["_", "OLDPWD", "PWD", "SHLVL"].contains(name);
    variables
        .filter_map(|variable| Some(variable.split_once('=')?.0))
        .filter(is_inherited)
        .collect()
}

fn thread_id(process: &Process) -> Option<&OsStr> {
    let mut variables = process.environ().iter().map(OsString::as_os_str);
    variables.find(|variable| variable.as_encoded_bytes().starts_with(THREAD_ID.as_bytes()))
}
