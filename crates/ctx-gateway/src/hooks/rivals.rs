//! Waits for *rivals*: the user's own hooks for the same call of Codex's.
//!
//! Codex runs a call's hooks side by side, and takes the arguments from the last of them to end. A
//! hook that ended after ctx's would put the stand-ins back, and a real secret would be overwritten
//! with its stand-in.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use sysinfo::{Pid, Process, ProcessStatus, System};

use crate::process;
use crate::setup::codex::Invocation;

/// The longest wait for other hooks. Codex gives up on ctx's hook after a minute.
const DEADLINE: Duration = Duration::from_secs(45);
/// Time for Codex to start the other hooks, and then to collect what they have said.
const PAUSE: Duration = Duration::from_millis(40);
/// One snapshot can miss a process that is just starting a program, so this many in a row must show
/// no rival.
const CLEAR_SNAPSHOTS: u8 = 2;
/// A call's hooks start within this many seconds of each other.
const START_SPREAD_SECONDS: u64 = 2;
/// Codex sets this for a tool's command, and not for a hook.
const THREAD_ID: &str = "CODEX_THREAD_ID=";

/// Waits for the other hooks that `codex` has started for this call, and says whether they have all
/// ended.
pub(super) fn wait_for_all(codex: &Invocation) -> bool {
    let Some(id) = codex.process else { return true };
    let start = Instant::now();
    let mut clear_snapshots = 0;
    let mut may_rewrite = None;
    while clear_snapshots < CLEAR_SNAPSHOTS {
        if start.elapsed() >= DEADLINE {
            return false;
        }
        std::thread::sleep(PAUSE);
        let Some(snapshot) = Snapshot::at(Pid::from_u32(id)).filter(Snapshot::has_rival) else {
            clear_snapshots += 1;
            continue;
        };
        clear_snapshots = 0;
        // Asking Codex for its hooks is slow, so that waits until there is a process to ask about.
        if !*may_rewrite.get_or_insert_with(|| codex.may_have_rewriting_hook(snapshot.program())) {
            break;
        }
    }
    true
}

/// The running processes, at one moment.
struct Snapshot {
    all: System,
    codex: Pid,
    own: Pid,
    /// When this hook started, in seconds.
    own_start: u64,
}

impl Snapshot {
    fn at(codex: Pid) -> Option<Self> {
        let own = Pid::from_u32(std::process::id());
        let is_young =
            |process: &Process| process.run_time() <= DEADLINE.as_secs() + START_SPREAD_SECONDS;
        let all = process::with_details(|process| process.pid() == codex || is_young(process))?;
        Some(Self { own_start: all.process(own)?.start_time(), all, codex, own })
    }

    fn program(&self) -> Option<&Path> {
        self.all.process(self.codex)?.exe()
    }

    /// Whether Codex is waiting for what looks like a hook of the same call.
    fn has_rival(&self) -> bool {
        let since = self.own_start.saturating_sub(START_SPREAD_SECONDS);
        let Some((host, own)) = self.all.process(self.codex).zip(self.all.process(self.own)) else {
            return false;
        };
        // An MCP server gets only a few of Codex's variables, and a hook gets them all.
        let inherited: BTreeSet<_> =
            variable_names(own).intersection(&variable_names(host)).copied().collect();
        let read_by_codex = pipes_of(self.codex);
        self.all.processes().values().any(|other| {
            other.start_time() >= since
                && other.status() != ProcessStatus::Zombie
                && !is_ctx_or_codex(other)
                && thread_id(other) == thread_id(own)
                && variable_names(other).is_superset(&inherited)
                // Codex also waits for what a hook has left running, if that can still write to it.
                && (other.parent() == Some(self.codex) || writes_to(other.pid(), &read_by_codex))
        })
    }
}

/// The pipes that a process has open, which only Linux shows. Its standard streams, and copies of
/// those, are left out, since it shares them with its parent.
fn pipes_of(id: Pid) -> BTreeSet<PathBuf> {
    let standard: Vec<PathBuf> = (0..3).filter_map(|number| target_of(id, number)).collect();
    let open = std::fs::read_dir(format!("/proc/{id}/fd")).into_iter().flatten().flatten();
    let targets = open.filter_map(|file| file.path().read_link().ok());
    targets
        .filter(|target| {
            target.to_string_lossy().starts_with("pipe:") && !standard.contains(target)
        })
        .collect()
}

fn target_of(id: Pid, descriptor: u8) -> Option<PathBuf> {
    std::fs::read_link(format!("/proc/{id}/fd/{descriptor}")).ok()
}

fn writes_to(id: Pid, pipes: &BTreeSet<PathBuf>) -> bool {
    [1, 2]
        .into_iter()
        .filter_map(|number| target_of(id, number))
        .any(|target| pipes.contains(&target))
}

/// `ctx run` becomes Codex, so its gateway is a child of Codex too.
fn is_ctx_or_codex(process: &Process) -> bool {
    let names_gateway = |word: &OsString| word.to_string_lossy().contains("--gateway=");
    let is_gateway = process.cmd().get(1).is_some_and(|command| command == "gateway");
    process::is_codex(process.name()) || is_gateway || process.cmd().iter().any(names_gateway)
}

fn variable_names(process: &Process) -> BTreeSet<&str> {
    let variables = process.environ().iter().filter_map(|variable| variable.to_str());
    // A shell sets or drops the variables named below by itself.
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
