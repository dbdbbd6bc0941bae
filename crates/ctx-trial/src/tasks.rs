//! The file of tasks.

use std::path::{Path, PathBuf};

use ctx_core::read_within;
use ctx_git::Git;
use ctx_home::FileError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::TrialError;

const VERSION: u64 = 1;
const MAX_BYTES: u64 = 4 << 20;

/// A TOML file with a `[[task]]` table for each task.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tasks {
    /// The version of this format: 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<u64>,
    /// The repository, from the file's folder [default: that folder].
    #[serde(default)]
    pub repository: PathBuf,
    /// The tasks.
    #[serde(default, rename = "task")]
    pub tasks: Vec<Task>,
}

/// One piece of work, and how to tell that it is done.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Task {
    /// The commit that the work starts from.
    pub revision: String,
    /// What the agent is asked.
    pub prompt: String,
    /// A shell command that exits with 0 once the task is solved, and not before.
    pub check: String,
    /// A shell command that is run first, as to install dependencies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setup: Option<String>,
    /// Files that are put in place for the check, so that the agent can neither weaken them nor
    /// read what is new in them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<String>,
    /// The commit that the `tests` come from [default: `revision`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tests_from: Option<String>,
}

impl Tasks {
    /// Reads the file at `path`. Each revision becomes a commit's id, so a branch that moves
    /// changes nothing.
    pub fn read(path: &Path) -> Result<Self, TrialError> {
        let invalid = |cause: String| TrialError::Invalid(path.into(), cause);
        let bytes = read_within(path, MAX_BYTES).map_err(FileError::to("read", path))?;
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
        let mut file: Self =
            toml::from_str(&text).map_err(|error| invalid(error.to_string().trim_end().into()))?;
        if file.version.is_some_and(|version| version > VERSION) {
            return Err(invalid("it is for a newer ctx; upgrade ctx".into()));
        }
        if file.tasks.is_empty() {
            return Err(invalid("it has no [[task]]".into()));
        }
        let folder = std::path::absolute(path)?.with_file_name("").join(&file.repository);
        file.repository = Git::at(&folder).text(&["rev-parse", "--show-toplevel"])?.into();
        for (task, number) in file.tasks.iter_mut().zip(1..) {
            task.resolve(&Git::at(&file.repository))
                .map_err(|cause| invalid(format!("task {number}: {cause}")))?;
        }
        Ok(file)
    }

    /// The text of a file with these tasks.
    pub fn to_toml(&self) -> String {
        toml::to_string_pretty(&Self { version: Some(VERSION), ..self.clone() }).unwrap_or_default()
    }
}

impl Task {
    fn resolve(&mut self, git: &Git) -> Result<(), String> {
        if self.prompt.trim().is_empty() || self.check.trim().is_empty() {
            return Err("its prompt and its check must not be empty".into());
        }
        let commit =
            |revision: &str| git.commit(revision.trim()).map_err(|error| error.to_string());
        self.revision = commit(&self.revision)?;
        self.tests_from = self.tests_from.as_deref().map(commit).transpose()?;
        // Each test file must be in the commit's tree. No path in a git tree leads out of it, so
        // that check also keeps the test files inside the task's copy of the repository.
        let tree = git.tree(self.tests_commit()).map_err(|error| error.to_string())?;
        match self.tests.iter().find(|path| !tree.contains_key(path.as_str())) {
            Some(path) => Err(format!("{path} is no file of {}", self.tests_commit())),
            None => Ok(()),
        }
    }

    pub(crate) fn tests_commit(&self) -> &str {
        self.tests_from.as_deref().unwrap_or(&self.revision)
    }
}
