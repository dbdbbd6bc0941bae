//! Why the store cannot be used.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ctx_home::FileError;
use rusqlite::{Error, ErrorCode, ffi};

/// Why the store, or one conversation in it, cannot be read or written.
#[derive(Clone, Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum StoreError {
    #[error(transparent)]
    File(Arc<FileError>),
    #[error("cannot use {}: {cause}", path.display())]
    Unavailable { path: PathBuf, cause: String },
    #[error("{} was written by a newer ctx; upgrade ctx", path.display())]
    Newer { path: PathBuf },
    #[error("another process has just changed this conversation; try again")]
    Changed,
    #[error(
        "{} is damaged, so what earlier conversations keep private is not known. \
         Delete the folder that it is in, to go on without their records. \
         A secret that only those knew of is then no longer masked",
        path.display()
    )]
    Corrupt { path: PathBuf },
    #[error(
        "this conversation's record in {} is damaged, so what it keeps private is not known. \
         Start a new conversation, or run `ctx reset --session {id}` to go on without the damaged part",
        path.display()
    )]
    Damaged { path: PathBuf, id: String },
}

impl StoreError {
    /// What SQLite's `error` means for the store at `path`.
    pub(crate) fn of(path: &Path, error: &Error) -> Self {
        let path = path.to_owned();
        let unavailable =
            |cause: &str| Self::Unavailable { path: path.clone(), cause: cause.into() };
        let Error::SqliteFailure(failure, _) = error else {
            // Every query is ctx's own, so any other error means a value that no ctx has written.
            return Self::Corrupt { path };
        };
        let extended_code = failure.extended_code.get();
        match failure.code {
            ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown => {
                Self::Corrupt { path }
            }
            ErrorCode::DatabaseBusy => unavailable("another process holds its lock"),
            code if code == ErrorCode::DiskFull || extended_code == ffi::SQLITE_IOERR_SHMSIZE => {
                unavailable("No space left on its disk")
            }
            _ => unavailable(ffi::code_to_str(extended_code)),
        }
    }
}

impl From<FileError> for StoreError {
    fn from(error: FileError) -> Self {
        Self::File(error.into())
    }
}
