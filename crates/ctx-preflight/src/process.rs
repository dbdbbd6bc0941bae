//! A child that cannot hang its caller, flood it, or leave processes behind.

use std::io;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use ctx_core::text::{clip, compact, counted};
use ctx_process::kill_group;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout};
use tokio::time::{Instant, timeout, timeout_at};

/// How much of the child's standard error is kept for messages.
const STDERR_BYTES: usize = 2_000;

/// What a child is allowed.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The time from the child's start to its end.
    pub time: Duration,
    /// The most bytes that the child may write to its standard output in all.
    pub bytes: u64,
}

/// A child that did not behave.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum RunError {
    #[error(
        "cannot find a program {0:?} that can be run; install Pi, or name it with --pi. For another agent, run `ctx probe claude` or `ctx probe codex`"
    )]
    NotFound(std::path::PathBuf),
    #[error("`pi --version` printed {0:?}, which is not a version")]
    NoVersion(String),
    #[error("Pi did not run the probe's extension")]
    NoExtension,
    #[error("cannot start {program}: {cause}")]
    Start { program: String, cause: io::Error },
    #[error("Pi did not finish within {}", counted(.0.as_secs() as usize, "second"))]
    TimedOut(Duration),
    #[error("Pi printed more than the limit of {}B", compact(*.0))]
    TooMuchOutput(u64),
    #[error("Pi ended early ({0})")]
    Ended(String),
    #[error("Pi printed a line that is not a JSON record: {0:?}")]
    NotJson(String),
    #[error("cannot find `{}` on PATH; install {} first", .0.name(), .0)]
    NoClient(ctx_gateway::Agent),
    #[error("{0} did not finish a turn: {1}")]
    Turn(ctx_gateway::Agent, String),
    #[error("Pi refused {command}: {error}")]
    Refused { command: String, error: String },
    #[error(transparent)]
    Setup(#[from] ctx_gateway::SetupError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

#[derive(Debug)]
pub(crate) struct Process {
    child: Child,
    pub(crate) id: u32,
    stdin: Option<ChildStdin>,
    stdout: BufReader<ChildStdout>,
    stderr_text: Arc<Mutex<Vec<u8>>>,
    limits: Limits,
    deadline: Instant,
    read: u64,
}

impl Process {
    pub(crate) fn start(command: Command, limits: Limits) -> Result<Self, RunError> {
        let program = command.get_program().display().to_string();
        let mut command = tokio::process::Command::from(command);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        command.process_group(0);
        let mut child = command
            .kill_on_drop(true)
            .spawn()
            .map_err(|cause| RunError::Start { program, cause })?;
        let pipes = child.stdout.take().zip(child.stderr.take());
        let (stdout, mut stderr) = pipes.ok_or(io::Error::other("the child has no pipes"))?;
        let stderr_text = Arc::<Mutex<Vec<u8>>>::default();
        let kept = Arc::clone(&stderr_text);
        tokio::spawn(async move {
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = stderr.read(&mut buffer).await {
                let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
                let room = STDERR_BYTES - kept.len();
                kept.extend(&buffer[..count.min(room)]);
            }
        });
        let id = child.id().unwrap_or_default();
        let stdin = child.stdin.take();
        let stdout = BufReader::new(stdout);
        let deadline = Instant::now() + limits.time;
        Ok(Self { child, id, stdin, stdout, stderr_text, limits, deadline, read: 0 })
    }

    pub(crate) async fn write_line(&mut self, line: &str) -> Result<(), RunError> {
        let Some(stdin) = &mut self.stdin else { return Ok(()) };
        match timeout_at(self.deadline, stdin.write_all(format!("{line}\n").as_bytes())).await {
            Ok(Ok(())) => Ok(()),
            Ok(Err(_)) => Err(self.ended().await),
            Err(_) => Err(RunError::TimedOut(self.limits.time)),
        }
    }

    /// The next line of the child's output, or `None` at the end.
    pub(crate) async fn line(&mut self) -> Result<Option<String>, RunError> {
        let mut line = Vec::new();
        let mut allowed = (&mut self.stdout).take(self.limits.bytes - self.read + 1);
        let read = async {
            tokio::select! {
                biased;
                count = allowed.read_until(b'\n', &mut line) => return count.map(drop),
                // Processes that the child has started would hold its output open until the
                // deadline.
                _ = self.child.wait() => kill_group(self.id),
            }
            allowed.read_until(b'\n', &mut line).await.map(drop)
        };
        timeout_at(self.deadline, read)
            .await
            .map_err(|_| RunError::TimedOut(self.limits.time))??;
        let count = line.len() as u64;
        if self.read + count > self.limits.bytes {
            return Err(RunError::TooMuchOutput(self.limits.bytes));
        }
        self.read += count;
        Ok((count > 0).then(|| String::from_utf8_lossy(&line).trim_end().to_owned()))
    }

    pub(crate) fn close_input(&mut self) {
        self.stdin = None;
    }

    /// Waits for the child to end, and fails unless it exits with success.
    pub(crate) async fn finish(&mut self) -> Result<(), RunError> {
        match timeout_at(self.deadline, self.child.wait()).await {
            Ok(status) if status.as_ref().is_ok_and(ExitStatus::success) => Ok(()),
            Ok(_) => Err(self.ended().await),
            Err(_) => Err(RunError::TimedOut(self.limits.time)),
        }
    }

    /// An error that says how the child ended, and what it wrote to standard error.
    pub(crate) async fn ended(&mut self) -> RunError {
        let status = match timeout(Duration::from_secs(1), self.child.wait()).await {
            Ok(Ok(status)) => status.to_string(),
            _ => "it closed its output".into(),
        };
        tokio::task::yield_now().await;
        let said = self.stderr_text.lock().unwrap_or_else(PoisonError::into_inner);
        let said = String::from_utf8_lossy(&said);
        let said = clip(said.trim(), 400);
        RunError::Ended(if said.is_empty() { status } else { format!("{status}; it said: {said}") })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        kill_group(self.id);
        // The sandbox is removed next, and the child must not be writing to it then.
        let _ = self.child.start_kill();
        for _ in 0..200 {
            if !matches!(self.child.try_wait(), Ok(None)) {
                break;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}
