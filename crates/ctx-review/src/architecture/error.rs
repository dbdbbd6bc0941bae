//! What can be wrong with a project, or can stop its check.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::CONFIG;
use crate::RepositoryError;

/// Something wrong, and where. The path is from the folder that holds `.pi`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Problem {
    /// The file.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// What is wrong.
    pub message: String,
}

impl Problem {
    pub(super) fn new(file: &str, line: usize, message: impl Into<String>) -> Self {
        Self { file: file.into(), line, message: message.into() }
    }

    /// The problem of a file whose imports are not known.
    pub(super) fn unchecked(file: &str, line: usize, why: &dyn fmt::Display) -> Self {
        Self::new(file, line, format!("its imports cannot be checked: {why}"))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.message)
    }
}

const EXAMPLE_CONFIG: &str =
    r#"{"architecture": {"diagram": "docs/architecture.drawio", "root": "."}}"#;

/// A check that could not be made.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum CheckError {
    #[error("{0}")]
    Invalid(Problem),
    #[error("cannot read {file}: {cause}")]
    Unreadable { file: String, cause: String },
    #[error("cannot write {file}: {cause}")]
    Unwritable { file: String, cause: String },
    #[error(
        "no usual folder here has code in two folders or more; write {CONFIG} as {EXAMPLE_CONFIG}, \
        with your code's folder as `root`, and try again"
    )]
    NoSlices,
    #[error("ctx-review was built without its feature `imports`, so it reads no code")]
    NoParsers,
    #[error(
        "no file was read, since no slice under the root {0:?} has TypeScript, JavaScript, Vue, \
        Svelte, Astro, Python, Go or Rust; see `root` and `slices` in {CONFIG}"
    )]
    NothingRead(String),
    #[error(
        "nothing was written, since git ignores {0} and a clone would lack it; \
        `git check-ignore -v {0}` shows the rule to change"
    )]
    Ignored(String),
    #[error("{0} projects have a {CONFIG}; run this in the folder of one")]
    Ambiguous(usize),
    #[error(transparent)]
    Repository(#[from] RepositoryError),
}

impl CheckError {
    pub(super) fn unreadable(file: &str, cause: &dyn fmt::Display) -> Self {
        Self::Unreadable { file: file.into(), cause: cause.to_string() }
    }
}
