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
    #[error("interrupted")]
    Interrupted,
}
