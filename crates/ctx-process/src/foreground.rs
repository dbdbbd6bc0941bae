//! Waits for a program that has the terminal, as if that program had taken this process's place.

use std::io;
use std::process::{Child, Command};

/// A program that has ended.
#[derive(Clone, Copy, Debug)]
pub struct Exited {
    /// The id that its process had.
    pub process: u32,
    /// The program's exit status, as a shell gives it.
    pub status: i32,
}

/// Runs `command` to its end. Signals for this process are passed on to the command, and this
/// process is suspended when the command is.
pub fn run_in_foreground(mut command: Command) -> io::Result<Exited> {
    // The child starts before any handler is set, so that it inherits the signals that this process
    // was told to ignore.
    let child = command.spawn()?;
    let process = child.id();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    Ok(Exited { process, status: runtime.block_on(wait_for(child))? })
}

/// Has this process, and any program that replaces it, killed when its parent ends. This works only
/// on Linux.
pub fn end_with_parent() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL));
}

#[cfg(unix)]
async fn wait_for(child: Child) -> io::Result<i32> {
    use rustix::process::{Pid, Signal, kill_process};
    use tokio::signal::unix::{SignalKind, signal};

    let process = Pid::from_child(&child);
    let passed_on = [
        Signal::INT,
        Signal::QUIT,
        Signal::TERM,
        Signal::HUP,
        Signal::USR1,
        Signal::USR2,
        Signal::CONT,
    ];
    for caught in passed_on {
        // A terminal sends these two to both processes.
        let is_shared = [Signal::INT, Signal::QUIT].contains(&caught) && has_terminal();
        let mut signals = signal(SignalKind::from_raw(caught.as_raw()))?;
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                if !is_shared {
                    let _ = kill_process(process, caught);
                }
            }
        });
    }
    tokio::task::spawn_blocking(move || status_of(process)).await?
}

#[cfg(unix)]
fn status_of(process: rustix::process::Pid) -> io::Result<i32> {
    use rustix::io::retry_on_intr;
    use rustix::process::{Signal, WaitOptions, getpid, kill_process, waitpid};

    loop {
        let change = retry_on_intr(|| waitpid(Some(process), WaitOptions::UNTRACED))?;
        let Some((_, change)) = change else { continue };
        let by_signal = change.terminating_signal().map(|signal| 128 + signal);
        if let Some(status) = change.exit_status().or(by_signal) {
            return Ok(status);
        }
        // The child has been suspended. The shell watches only this process, which must therefore
        // stop too.
        if has_terminal() {
            kill_process(getpid(), Signal::TSTP)?;
        }
    }
}

#[cfg(unix)]
fn has_terminal() -> bool {
    use std::io::IsTerminal;

    io::stdin().is_terminal() || io::stdout().is_terminal() || io::stderr().is_terminal()
}

#[cfg(not(unix))]
async fn wait_for(mut child: Child) -> io::Result<i32> {
    // The console sends Ctrl-C to both processes.
    tokio::spawn(async { while tokio::signal::ctrl_c().await.is_ok() {} });
    let status = tokio::task::spawn_blocking(move || child.wait()).await??;
    Ok(status.code().unwrap_or(2))
}
