//! A gateway as a process of its own, which outlives the hook that starts it.

use std::ffi::{OsStr, OsString};
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use ctx_home::Home;
use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind,
};

use crate::address::{Address, INSTALLED};
use crate::agent::Agent;
use crate::network;

/// What `ctx gateway` prints once it has its port. Any other line says why it failed to start.
pub const READY: &str = "ready";
/// A gateway that serves many hosts gets the proxy variables of the host that started it under
/// names with this prefix, so that they do not apply to the other hosts.
pub(crate) const STARTER_PREFIX: &str = "STARTER_";

/// How to start a gateway.
pub(crate) struct Launch<'a> {
    /// The `ctx` program.
    pub(crate) ctx: &'a Path,
    /// This process's environment is not that of the gateway's one host, so the gateway must hear
    /// from a hook before it serves a conversation.
    pub(crate) needs_hooks: bool,
    /// What the host's settings add to its environment, such as a proxy or a secret.
    pub(crate) variables: Vec<(OsString, OsString)>,
}

impl<'a> Launch<'a> {
    pub(crate) fn from_hook(ctx: &'a Path, address: &Address) -> Self {
        Self { ctx, needs_hooks: address.name == INSTALLED, variables: Vec::new() }
    }

    /// A Codex gateway that is started from here needs hooks, since Codex gives an MCP server only
    /// a few of its variables.
    pub(crate) fn from_recall_server(ctx: &'a Path, address: &Address) -> Self {
        Self { ctx, needs_hooks: address.agent == Agent::Codex, variables: Vec::new() }
    }

    /// Starts the gateway at `address`, unless it is running.
    pub(crate) fn ensure(&self, home: &Home, address: &Address) -> io::Result<()> {
        if address.is_running(home) {
            return Ok(());
        }
        let mut command = Command::new(self.ctx);
        command.args(["gateway", &address.name]).envs(self.variables.clone());
        for (name, _) in home.environment().iter() {
            // A switch that the hook has ignored must not come back as the gateway's own.
            if name.starts_with("CTX_") && name != "CTX_HOME" && home.variable(name).is_none() {
                command.env_remove(name);
            }
        }
        if self.needs_hooks {
            command.arg("--needs-hooks");
            // The HTTP client would apply one host's proxy to the requests of all.
            for name in network::PROXIES {
                command.env_remove(name);
                if let Some(proxy) = std::env::var_os(name) {
                    command.env(format!("{STARTER_PREFIX}{name}"), proxy);
                }
            }
        }
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        // A Ctrl-C in the terminal is meant for the host.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut gateway = command.spawn()?;
        let first_line = gateway.stdout.take().and_then(|out| BufReader::new(out).lines().next());
        let first_line = first_line.transpose()?;
        // A recall server can outlive many gateways, and each must be waited for.
        std::thread::spawn(move || gateway.wait());
        if first_line.as_deref() == Some(READY) {
            return Ok(());
        }
        // Another hook may have started it at the same moment.
        std::thread::sleep(Duration::from_millis(200));
        if address.is_running(home) {
            return Ok(());
        }
        Err(io::Error::other(first_line.unwrap_or_else(|| "its gateway ended at once".into())))
    }
}

/// A process that this one descends from.
pub(crate) struct Ancestor {
    pub(crate) id: u32,
    pub(crate) name: OsString,
    /// The process's command line, without the program.
    pub(crate) arguments: Vec<OsString>,
}

/// This process's parent, that one's parent and so on, as far as the system says.
pub(crate) fn ancestors() -> impl Iterator<Item = Ancestor> {
    let mut next = look_up(std::process::id(), Process::parent).flatten();
    std::iter::from_fn(move || {
        look_up(next?.as_u32(), |process| {
            next = process.parent();
            let arguments = process.cmd().iter().skip(1).cloned().collect();
            Ancestor { id: process.pid().as_u32(), name: process.name().into(), arguments }
        })
    })
}

pub(crate) fn arguments_of(id: u32) -> Vec<OsString> {
    look_up(id, |process| process.cmd().to_vec()).unwrap_or_default()
}

pub(crate) fn is_alive(id: u32) -> bool {
    look_up(id, Process::status).is_some_and(|status| status != ProcessStatus::Zombie)
}

pub(crate) fn is_codex(name: &OsStr) -> bool {
    name.to_string_lossy().to_lowercase().starts_with("codex")
}

/// The variables of each Codex that this user is running.
pub(crate) fn variables_of_every_codex() -> Vec<(String, String)> {
    let all = with_details(|process| is_codex(process.name()));
    let variables = all.iter().flat_map(|all| all.processes().values()).flat_map(Process::environ);
    let pairs = variables.filter_map(|variable| variable.to_str()?.split_once('='));
    pairs.map(|(name, value)| (name.into(), value.into())).collect()
}

/// Lists every process. The program, command line and variables are read only for this process and
/// for those that are `wanted`.
pub(crate) fn with_details(wanted: impl Fn(&Process) -> bool) -> Option<System> {
    let mut system = System::new().ok()?;
    let outline = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::All, false, outline);
    let is_wanted =
        |process: &&Process| process.pid().as_u32() == std::process::id() || wanted(process);
    let ids: Vec<Pid> = system.processes().values().filter(is_wanted).map(Process::pid).collect();
    let details = outline
        .with_cmd(UpdateKind::Always)
        .with_environ(UpdateKind::Always)
        .with_exe(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&ids), false, details);
    Some(system)
}

fn look_up<T>(id: u32, read: impl FnOnce(&Process) -> T) -> Option<T> {
    let mut system = System::new().ok()?;
    let id = Pid::from_u32(id);
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, wanted);
    system.process(id).map(read)
}
