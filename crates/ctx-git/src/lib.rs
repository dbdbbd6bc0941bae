//! Asking git, in a way that no setting changes and that runs none of the project's code.
//!
//! ```no_run
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let git = ctx_git::Git::at(".".as_ref());
//!     for (path, blob) in git.tree(&git.commit("HEAD")?)? {
//!         println!("{path}: {} bytes", blob.bytes);
//!     }
//!     Ok(())
//! }
//! ```

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const MAX_OUTPUT_BYTES: u64 = 1 << 30;

/// The repository that a folder is in.
#[derive(Clone, Debug)]
pub struct Git(PathBuf);

/// Git could not answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct GitError(String);

/// An entry of a git tree.
#[derive(Debug)]
pub struct Blob {
    /// The entry's mode, such as `100644`.
    pub mode: String,
    /// The id of the entry's object.
    pub id: String,
    /// The size of the object, in bytes.
    pub bytes: u64,
}

impl Blob {
    /// Whether the entry is a plain file, and not a link or a submodule.
    pub fn is_file(&self) -> bool {
        self.mode.starts_with("100")
    }
}

/// The entries of a revision, keyed by path.
pub type Tree = BTreeMap<String, Blob>;

impl Git {
    /// Git as run in `folder`.
    pub fn at(folder: &Path) -> Self {
        Self(folder.into())
    }

    /// The output of a git command that is given `input`.
    pub fn output(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, GitError> {
        let mut command = Command::new("git");
        command.args([
            "--no-optional-locks",
            "-c",
            "core.fsmonitor=false",
            "-c",
            "core.quotePath=false",
        ]);
        command
            .args(arguments)
            .current_dir(&self.0)
            .env("LC_ALL", "C")
            .env("GIT_NO_LAZY_FETCH", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut run = || -> io::Result<_> {
            let mut child = command.spawn()?;
            let stdin = child.stdin.take();
            let stdout = child.stdout.take();
            std::thread::scope(|scope| {
                scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
                // At the limit the pipe is closed, which ends git.
                let reading = scope
                    .spawn(|| stdout.map(|pipe| ctx_core::take_within(pipe, MAX_OUTPUT_BYTES)));
                let mut output = child.wait_with_output()?;
                output.stdout = reading.join().ok().flatten().transpose()?.unwrap_or_default();
                Ok(output)
            })
        };
        let output =
            run().map_err(|error| GitError(format!("cannot get git's answer: {error}")))?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let stderr = String::from_utf8_lossy(&output.stderr);
        let reason = stderr.lines().next().unwrap_or("it failed").trim_start_matches("fatal: ");
        Err(GitError(format!("git: {reason}")))
    }

    /// The output of a git command, as trimmed text.
    pub fn text(&self, arguments: &[&str]) -> Result<String, GitError> {
        Ok(String::from_utf8_lossy(&self.output(arguments, b"")?).trim_end().into())
    }

    /// The full id of the commit that `revision` names.
    pub fn commit(&self, revision: &str) -> Result<String, GitError> {
        let found = self.text(&[
            "rev-parse",
            "--verify",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ]);
        found.map_err(|error| {
            if error.0.contains("single revision") {
                GitError(format!("git has no commit {revision:?}"))
            } else {
                error
            }
        })
    }

    /// The entries of `revision` that are under this folder.
    pub fn tree(&self, revision: &str) -> Result<Tree, GitError> {
        let listed = self.text(&["ls-tree", "-r", "-z", "-l", revision])?;
        let entry = |line: &str| {
            let (facts, name) = line.split_once('\t')?;
            let [mode, _, id, size] = facts.split_whitespace().collect::<Vec<_>>()[..] else {
                return None;
            };
            let bytes = size.parse().unwrap_or(0);
            Some((name.into(), Blob { mode: mode.into(), id: id.into(), bytes }))
        };
        Ok(listed.split('\0').filter_map(entry).collect())
    }

    /// The content of each object in `ids`.
    pub fn blobs(&self, ids: &[&str]) -> Result<Vec<Vec<u8>>, GitError> {
        let input: String = ids.iter().flat_map(|id| [id, "\n"]).collect();
        let output = self.output(&["cat-file", "--batch=%(objectsize)"], input.as_bytes())?;
        let mut rest = &output[..];
        let mut next = || {
            let line = rest.iter().position(|&byte| byte == b'\n')?;
            let size: usize = str::from_utf8(&rest[..line]).ok()?.parse().ok()?;
            let blob = rest.get(line + 1..line + 1 + size)?;
            rest = rest.get(line + size + 2..)?;
            Some(blob.to_vec())
        };
        ids.iter()
            .map(|id| next().ok_or_else(|| GitError(format!("git does not have the object {id}"))))
            .collect()
    }
}
