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
    use rustix::process::{WaitId, WaitIdOptions, waitid};

    // `NOWAIT` leaves the change to be collected by `collect_change`.
    let any_change = WaitIdOptions::EXITED | WaitIdOptions::STOPPED | WaitIdOptions::NOWAIT;
    loop {
        retry_on_intr(|| waitid(WaitId::Pid(process), any_change))?;
        let collector = std::thread::Builder::new().spawn(move || collect_change(process))?;
        let status = collector.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        if let Some(status) = status {
            return Ok(status);
        }
    }
}

/// Gives the child's exit status if it has ended. If it is suspended, this process is suspended
/// too, since the shell watches only this one.
///
/// Ctrl-Z usually suspends both processes, so this one can be stopped and resumed at any line here.
/// It must not then stop again on old news. So it raises its stop signal *before* it looks at the
/// child, and holds that signal back: Linux discards a held stop when the process is resumed.
/// A stop that is not let through ends with its thread, so each call needs a thread of its own.
#[cfg(unix)]
fn collect_change(process: rustix::process::Pid) -> io::Result<Option<i32>> {
    use nix::sys::signal::{SigSet, Signal, raise};
    use rustix::process::{WaitOptions, waitpid};

    let stop = SigSet::from(Signal::SIGTSTP);
    stop.thread_block()?;
    raise(Signal::SIGTSTP)?;
    let change = waitpid(Some(process), WaitOptions::NOHANG | WaitOptions::UNTRACED)?;
    let Some((_, change)) = change else { return Ok(None) };
    if change.stopped() && has_terminal() {
        stop.thread_unblock()?;
    }
    let by_signal = change.terminating_signal().map(|signal| 128 + signal);
    Ok(change.exit_status().or(by_signal))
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
