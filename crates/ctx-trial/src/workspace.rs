//! A fresh copy of a repository for one run, with a folder of its own for ctx's files.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ctx_git::Git;
use ctx_home::{FileError, Home};
use ctx_process::{Ending, Output};
use tempfile::TempDir;

use crate::error::TrialError;
use crate::tasks::Task;

pub(crate) const MOST_OUTPUT: u64 = 256 << 20;
const SHOWN_BYTES: usize = 1_500;
const PROJECT_FILE: &str = ".ctx.toml";

/// All of it is deleted when this is dropped.
pub(crate) struct Workspace {
    root: TempDir,
    /// The folder that the agent works in.
    pub(crate) work: PathBuf,
    /// How long each command may last.
    pub(crate) time: Duration,
}

impl Workspace {
    /// An empty one. The user's settings in `home` and the rules of the projects around `origin` hold in it.
    pub(crate) fn new(home: &Home, origin: &Path, time: Duration) -> Result<Self, TrialError> {
        let root = TempDir::with_prefix("ctx-trial-")?;
        let mut work = root.path().canonicalize()?;
        fs::create_dir(work.join("ctx"))?;
        if home.settings_path().exists() {
            copy(&home.settings_path(), &Home::at(&work.join("ctx")).settings_path())?;
        }
        // A project's file need not be tracked. Each gets a folder above the copy.
        for file in
            origin.ancestors().map(|above| above.join(PROJECT_FILE)).filter(|file| file.is_file())
        {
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

    /// Fetches one `commit` of `repository`, with no history and no way back to it, and runs the `setup`.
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
        match setup.map(|line| self.shell(line)).transpose()? {
            Some(output) if output.ending != Ending::Exited(0) => {
                Err(TrialError::Setup(output.ending, end_of(&output)))
            }
            _ => Ok(()),
        }
    }

    /// Puts the tests of `task` in place, and says whether its check passes.
    pub(crate) fn passes(&self, repository: &Path, task: &Task) -> Result<bool, TrialError> {
        let git = Git::at(repository);
        for name in &task.tests {
            let bytes =
                git.output(&["cat-file", "blob", &format!("{}:{name}", task.tests_commit())], b"")?;
            let path = self.work.join(name);
            fs::create_dir_all(path.parent().unwrap_or(&self.work))?;
            // The agent may have put a link there.
            if path.is_symlink() {
                fs::remove_file(&path)?;
            }
            fs::write(&path, bytes).map_err(FileError::to("write to", &path))?;
        }
        Ok(self.shell(&task.check)?.ending == Ending::Exited(0))
    }

    fn shell(&self, line: &str) -> Result<Output, TrialError> {
        let shell = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };
        let words = [shell[0], shell[1], line].map(String::from);
        let output = ctx_process::run(&words, &self.work, self.time, MOST_OUTPUT)?;
        if output.ending == Ending::Interrupted { Err(TrialError::Interrupted) } else { Ok(output) }
    }
}

fn copy(from: &Path, to: &Path) -> Result<(), FileError> {
    fs::copy(from, to).map(drop).map_err(FileError::to("copy", from))
}

/// The last of what a command has printed.
pub(crate) fn end_of(output: &Output) -> String {
    String::from_utf8_lossy(&output.bytes[output.bytes.len().saturating_sub(SHOWN_BYTES)..])
        .trim()
        .into()
}
