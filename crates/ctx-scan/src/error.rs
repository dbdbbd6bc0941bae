//! Why something could not be checked.

use std::io;

use ctx_git::GitError;

/// A check that could not run.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum ScanError {
    #[error(transparent)]
    Git(#[from] GitError),
    #[error("cannot read {name}: {cause}")]
    Read { name: String, cause: io::Error },
    #[error("{0} starts as UTF-16, and is not valid UTF-16")]
    Utf16(String),
    #[error("{name}:{line}: a false alarm is 32 hex digits, and then a comment that starts with #")]
    FalseAlarm { name: String, line: usize },
    #[error("{0} has a merge conflict, so what it adds is not known yet")]
    Unmerged(String),
}

impl ScanError {
    pub(crate) fn reading(name: impl std::fmt::Display) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Read { name: name.to_string(), cause }
    }
}
