//! Runs a command within limits of time and output, and leaves nothing of it running.
//!
//! [`run`] starts the command in a process group of its own, and kills that group when the command
//! ends. A caller that starts processes itself can use [`interruption`] and [`kill_group`].
//!
//! ```
//! use std::time::Duration;
//!
//! use ctx_process::Ending;
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let words = ["git", "--version"].map(String::from);
//!     let output = ctx_process::run(&words, ".".as_ref(), Duration::from_secs(60), 1 << 20)?;
//!     assert_eq!(output.ending, Ending::Exited(0));
//!     assert!(output.bytes.starts_with(b"git version"));
//!     Ok(())
//! }
//! ```

mod foreground;

use std::io::{self, Read};
use std::path::Path;
use std::process::Stdio;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

pub use foreground::{Exited, end_with_parent, run_in_foreground};

/// What a command did.
#[derive(Debug)]
pub struct Output {
    /// The command's standard output and error, in the order that it wrote them.
    pub bytes: Vec<u8>,
    /// How the command ended.
    pub ending: Ending,
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum Ending {
    #[error("it exited with status {0}")]
    Exited(i32),
    #[error("it was killed by a signal")]
    Killed,
    #[error("it was stopped at its time limit")]
    TimedOut,
    #[error("it was stopped at the limit on its output")]
    TooMuchOutput,
    #[error("it was stopped by its caller")]
    Stopped,
    #[error("it was interrupted")]
    Interrupted,
}

/// How many pieces of output may wait for their reader. After that the command waits.
const WAITING_CHUNKS: usize = 64;

/// Runs `words` in `folder`, with no shell and no input.
pub fn run(words: &[String], folder: &Path, time: Duration, most_bytes: u64) -> io::Result<Output> {
    run_until(command_of(words, folder)?, time, most_bytes, || false)
}

/// As [`run`], but the output goes to `sink` as it comes, and is not kept. While the command is
/// silent, `sink` is called with no bytes, so that it can pass on what it has held back.
pub fn stream(
    words: &[String],
    folder: &Path,
    time: Duration,
    most_bytes: u64,
    sink: impl FnMut(&[u8]),
) -> io::Result<Ending> {
    supervise(command_of(words, folder)?, time, most_bytes, || false, sink)
}

/// As [`run`], for any `command`. The command is stopped as soon as `is_enough` returns true, which
/// is asked every second.
pub fn run_until(
    command: std::process::Command,
    time: Duration,
    most_bytes: u64,
    is_enough: impl FnMut() -> bool,
) -> io::Result<Output> {
    let mut bytes = Vec::new();
    let keep = |chunk: &[u8]| bytes.extend_from_slice(chunk);
    let ending = supervise(command, time, most_bytes, is_enough, keep)?;
    Ok(Output { bytes, ending })
}

fn command_of(words: &[String], folder: &Path) -> io::Result<std::process::Command> {
    let (program, arguments) =
        words.split_first().ok_or(io::Error::other("the command is empty"))?;
    let mut command = std::process::Command::new(program);
    command.args(arguments).current_dir(folder);
    Ok(command)
}

fn supervise(
    command: std::process::Command,
    time: Duration,
    most_bytes: u64,
    mut is_enough: impl FnMut() -> bool,
    mut sink: impl FnMut(&[u8]),
) -> io::Result<Ending> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let ending = runtime.block_on(async {
        let (reader, writer) = io::pipe()?;
        let mut command = tokio::process::Command::from(command);
        command.kill_on_drop(true);
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        #[cfg(unix)]
        command.process_group(0);
        let mut child = command.spawn()?;
        // The command holds the pipe's other end, which must close for the reading to end.
        drop(command);
        let group = child.id().unwrap_or_default();
        let chunks = read_in_background(reader.take(most_bytes + 1));
        let mut total = 0;
        // Returns whether the output is still within its limit.
        let mut deliver = |chunk: &[u8]| {
            let room = most_bytes.saturating_sub(total);
            sink(&chunk[..room.min(chunk.len() as u64) as usize]);
            total += chunk.len() as u64;
            total <= most_bytes
        };
        let flood = async {
            loop {
                let chunk = chunks.try_recv().unwrap_or_default();
                if !deliver(&chunk) {
                    break;
                }
                if chunk.is_empty() {
                    tokio::time::sleep(Duration::from_millis(10)).await;
                } else {
                    tokio::task::yield_now().await;
                }
            }
        };
        let enough = async {
            while !is_enough() {
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        };
        let ending = tokio::select! {
            () = enough => Ending::Stopped,
            () = flood => Ending::TooMuchOutput,
            status = child.wait() => status?.code().map_or(Ending::Killed, Ending::Exited),
            () = tokio::time::sleep(time) => Ending::TimedOut,
            _ = interruption() => Ending::Interrupted,
        };
        kill_group(group);
        let _ = child.kill().await;
        for chunk in remaining(&chunks) {
            deliver(&chunk);
        }
        Ok(if total > most_bytes { Ending::TooMuchOutput } else { ending })
    });
    runtime.shutdown_background();
    ending
}

/// The output that was still on its way when the command ended. A process that has left the group
/// may hold the pipe open and write on for ever, so both the wait and the amount are limited.
fn remaining(chunks: &Receiver<Vec<u8>>) -> impl Iterator<Item = Vec<u8>> {
    let mut patience = Duration::from_secs(1);
    let next = move || {
        let start = Instant::now();
        let chunk = chunks.recv_timeout(patience).ok();
        patience = patience.saturating_sub(start.elapsed());
        chunk
    };
    // The pipe itself holds fewer chunks than the queue does.
    std::iter::from_fn(next).take(2 * WAITING_CHUNKS)
}

fn read_in_background(mut reader: impl Read + Send + 'static) -> Receiver<Vec<u8>> {
    let (sender, chunks) = std::sync::mpsc::sync_channel(WAITING_CHUNKS);
    tokio::task::spawn_blocking(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(count @ 1..) = reader.read(&mut buffer) {
            if sender.send(buffer[..count].to_vec()).is_err() {
                break;
            }
        }
    });
    chunks
}

/// Ends when this process is asked to stop, as by Ctrl-C.
#[cfg(unix)]
pub async fn interruption() -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    let mut quit = signal(SignalKind::quit())?;
    tokio::select! {
        _ = quit.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
        _ = hangup.recv() => Ok(()),
    }
}

/// Ends when this process is asked to stop, as by Ctrl-C.
#[cfg(not(unix))]
pub async fn interruption() -> io::Result<()> {
    tokio::signal::ctrl_c().await
}

/// Kills every process in the group whose leader has the id `leader`.
#[cfg_attr(not(unix), expect(unused_variables, reason = "only Unix has process groups"))]
pub fn kill_group(leader: u32) {
    #[cfg(unix)]
    if let Some(group) = rustix::process::Pid::from_raw(leader.cast_signed()) {
        let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn each_ending() {
        for (script, ending, text) in [
            ("echo a; echo b >&2; sleep 60 & exit 3", Ending::Exited(3), "a\nb\n"),
            ("echo a; sleep 60", Ending::TimedOut, "a\n"),
            ("yes", Ending::TooMuchOutput, "y\ny\ny\n"),
            ("kill -9 $$", Ending::Killed, ""),
        ] {
            let words = ["sh", "-c", script].map(String::from);
            let output = run(&words, "/".as_ref(), Duration::from_secs(2), 6).unwrap();
            assert_eq!((output.ending, &output.bytes[..]), (ending, text.as_bytes()));
        }
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_daemon_that_writes_on_does_not_hold_the_command() {
        let script = "setsid sh -c 'while echo tick; do sleep 0.1; done' & sleep 0.3";
        let words = ["sh", "-c", script].map(String::from);
        let output = run(&words, "/".as_ref(), Duration::from_mins(1), 1_000).unwrap();
        assert_eq!(output.ending, Ending::Exited(0));
    }
}
