//! A fresh copy of a repository for one run, with a folder of its own for ctx's files.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ctx_git::Git;
use ctx_home::{FileError, Home};
use ctx_process::{Ending, Output};
use tempfile::TempDir;

use crate::error::TrialError;
use crate::interruption;
use crate::local_rules::{self, PROJECT_FILE, put};
use crate::tasks::Task;

/// The limit on a command's output, in bytes.
pub(crate) const MOST_OUTPUT: u64 = 256 << 20;
const SHOWN_BYTES: usize = 1_500;
const PREFIX: &str = "ctx-trial-";

/// The temporary folders of one run. They are deleted when the workspace is dropped.
pub(crate) struct Workspace {
    root: TempDir,
    /// The folder that the agent works in.
    pub(crate) work: PathBuf,
    /// How long each command may last.
    pub(crate) time: Duration,
}

impl Workspace {
    /// An empty workspace. The user's settings in `home` and the rules of the projects around
    /// `origin` hold in it.
    pub(crate) fn new(home: &Home, origin: &Path, time: Duration) -> Result<Self, TrialError> {
        let root = TempDir::with_prefix(PREFIX)?;
        let mut work = root.path().canonicalize()?;
        fs::create_dir(work.join("ctx"))?;
        if home.settings_path().exists() {
            copy(&home.settings_path(), &Home::at(&work.join("ctx")).settings_path())?;
        }
        // A project's `.ctx.toml` need not be tracked, so each gets a folder of its own above the
        // copy.
        for file in ctx_home::project_files(origin) {
            work.push("project");
            fs::create_dir(&work)?;
            copy(&file, &work.join(PROJECT_FILE))?;
        }
        work.push("work");
        fs::create_dir(&work)?;
        Ok(Self { root, work, time })
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    /// The home that has this run's requests, and no others.
    pub(crate) fn home(&self) -> Home {
        Home::at(&self.path("ctx"))
    }

    /// Fetches one `commit` of `repository`, with no history and no way back to it, and runs the
    /// `setup`.
    pub(crate) fn check_out(
        &self,
        repository: &Path,
        commit: &str,
        setup: Option<&str>,
    ) -> Result<(), TrialError> {
        let git = Git::at(&self.work);
        git.text(&["init", "--quiet", "--template="])?;
        let source = repository.to_string_lossy();
        let fetch = [
            "fetch",
            "--quiet",
            "--depth=1",
            "--no-tags",
            "--no-write-fetch-head",
            "--",
            &source,
            commit,
        ];
        git.text(&[&["-c", "protocol.version=2"], &fetch[..]].concat())?;
        git.text(&["checkout", "--quiet", "-b", "trial", commit])?;
        local_rules::carry_over(repository, &self.work)?;
        match setup.map(|line| self.shell(line)).transpose()? {
            Some(output) if output.ending != Ending::Exited(0) => {
                Err(TrialError::Setup(output.ending, end_of(&output)))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn passes(&self, repository: &Path, task: &Task) -> Result<bool, TrialError> {
        Ok(self.check(repository, task)?.ending == Ending::Exited(0))
    }

    /// Puts the tests of `task` in place, and runs its check.
    pub(crate) fn check(&self, repository: &Path, task: &Task) -> Result<Output, TrialError> {
        let git = Git::at(repository);
        let tree = git.tree(task.tests_commit())?;
        for (name, blob) in task.tests.iter().filter_map(|name| tree.get_key_value(name)) {
            let path = self.work.join(name);
            put(&path, &git.output(&["cat-file", "blob", &blob.id], b"")?)?;
            #[cfg(unix)]
            if blob.mode.ends_with("755") {
                fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
            }
        }
        self.shell(&task.check)
    }

    fn shell(&self, line: &str) -> Result<Output, TrialError> {
        interruption::check()?;
        let shell = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };
        let words = [shell[0], shell[1], line].map(String::from);
        let output = ctx_process::run(&words, &self.work, self.time, MOST_OUTPUT)?;
        if output.ending == Ending::Interrupted { Err(TrialError::Interrupted) } else { Ok(output) }
    }
}

/// Whether an agent that worked in `folder` was run by a trial.
pub fn is_trial_workspace(folder: &Path) -> bool {
    let mut above = folder.ancestors().skip(1).skip_while(|above| above.ends_with("project"));
    let root = above.next().and_then(Path::file_name).unwrap_or_default();
    folder.ends_with("work") && root.to_string_lossy().starts_with(PREFIX)
}

fn copy(from: &Path, to: &Path) -> Result<(), FileError> {
    fs::copy(from, to).map(drop).map_err(FileError::to("copy", from))
}

/// The last of what a command has printed.
pub(crate) fn end_of(output: &Output) -> String {
    let start = output.bytes.len().saturating_sub(SHOWN_BYTES);
    String::from_utf8_lossy(&output.bytes[start..]).trim().into()
}
