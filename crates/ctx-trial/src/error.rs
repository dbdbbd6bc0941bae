//! Why a trial cannot go on.

use std::io;
use std::path::PathBuf;

use ctx_git::GitError;
use ctx_home::FileError;

/// Why a trial cannot go on. The runs that have ended are kept.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum TrialError {
    #[error("{}: {}", .0.display(), .1)]
    Invalid(PathBuf, String),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the setup of a task failed, since {0}:\n{1}")]
    Setup(ctx_process::Ending, String),
    #[error("the check of task {0} passes before any work is done, so it can show nothing")]
    PassesAlready(usize),
    #[error(
        "the agent failed, and this run does not count. Is it signed in, and within its limits? It printed:\n{0}"
    )]
    AgentFailed(String),
    #[error("the provider broke a run off:\n{0}")]
    BrokenOff(String),
    #[error("the check of task {0} cannot be run:\n{1}")]
    CheckCannotRun(usize, String),
    #[error("the check fails on the latest commit, so it would on the others:\n{0}")]
    FailsAtHead(String),
    #[error("the check reached its cap or its time limit after ${0:.2}, and so shows nothing")]
    CheckStopped(f64),
    #[error("interrupted")]
    Interrupted,
}
