//! Why something was not recorded.

use std::io;
use std::path::PathBuf;

use ctx_core::{FormatError, StoreError};
use ctx_home::{FileError, KeyError, SettingsError};
use ctx_review::RepositoryError;

use crate::CHECKS_FILE;

/// Why something was not recorded.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum EvidenceError {
    #[error("this repository has no open run; open one with `ctx evidence start GOAL`")]
    NoRun,
    #[error("{} is in the repository, and evidence must be outside; move CTX_HOME", .0.display())]
    Inside(PathBuf),
    #[error("this run has no {wanted}; it has {known}")]
    Unknown { wanted: String, known: String },
    #[error("evidence was added while the report was being made; finish again")]
    Overtaken,
    #[error("coverage is stamped with a commit, and this repository has none yet")]
    NoCommit,
    #[error("{CHECKS_FILE} is not valid: {0}")]
    Checks(String),
    #[error(
        "this repository has no checks; list them in {CHECKS_FILE}, as `ctx evidence check --help` shows"
    )]
    NoChecks,
    #[error("the repository's checks have changed since this run was opened; open another")]
    ChecksChanged,
    #[error(
        "ctx cannot tell whether the change has weakened the checks: {0}; name its base with --base, or take the checks as they are with --accept-edits"
    )]
    UnknownBase(&'static str),
    #[error("this clone has no commit that the head shares with {0:?}; fetch its history")]
    Unrelated(String),
    #[error("cannot use the pattern {}: {why}", pattern.display())]
    Pattern { pattern: PathBuf, why: String },
    #[error("cannot put the bundle in {}: {why}", folder.display())]
    Output { folder: PathBuf, why: String },
    #[error("{0} is one of the repository's own checks, which `ctx evidence check` runs")]
    Committed(crate::CriterionId),
    #[error("the test name {name:?} fits several tests; give one of {}", matches.join(", "))]
    AmbiguousTest { name: String, matches: Vec<String> },
    #[error(
        "the JUnit XML does not say whether the test {name:?} ran in {outer} or {inner}; run it \
         with the other tests of its project, or have the XML written in that project's folder"
    )]
    AmbiguousFile { name: String, outer: String, inner: String },
    #[error("{0} cannot be empty")]
    Empty(&'static str),
    #[error("{0} needs evidence of the type {1}, which only a command can give")]
    NotAttachable(crate::CriterionId, crate::Kind),
    #[error("{} is not a regular file", .0.display())]
    NotAFile(PathBuf),
    #[error("cannot start {program:?}: {cause}")]
    Start { program: String, cause: io::Error },
    #[error("{}: {cause}", path.display())]
    Log { path: PathBuf, cause: StoreError },
    #[error("{}: {cause}", path.display())]
    Open { path: PathBuf, cause: FormatError },
    #[error(transparent)]
    Format(#[from] FormatError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Key(#[from] KeyError),
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    Repository(#[from] RepositoryError),
}
