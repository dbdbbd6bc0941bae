//! A git repository, and the state of its branch and working tree.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use ctx_egress::Masker;
use ctx_git::{Git, GitError};
use schemars::JsonSchema;
use serde::Serialize;

/// One working tree of a git repository.
#[derive(Clone, Debug)]
pub struct Repository {
    root: PathBuf,
    /// The folder that the repository was found from.
    pub(crate) folder: PathBuf,
    pub(crate) git: Git,
    /// The names of files that test commands write. While such a file holds a report, it does not
    /// count as a part of the working tree.
    pub reports: BTreeSet<String>,
}

/// A repository that cannot be read, or lacks what was asked of it.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum RepositoryError {
    #[error("{} is not in a git repository", .0.display())]
    Outside(PathBuf),
    #[error("git cannot read the repository at {}", .0.display())]
    Damaged(PathBuf),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error("cannot read {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{0}; name the commit to compare with, as in --base main")]
    NoBase(&'static str),
    #[error("the base and the target have no commit in common: {0}")]
    NoMergeBase(&'static str),
}

impl RepositoryError {
    pub(crate) fn reading(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.into(), cause }
    }
}

/// The files that differ from the head commit.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Uncommitted {
    /// Changed in the index.
    pub staged: Vec<String>,
    /// Changed in the working tree.
    pub unstaged: Vec<String>,
    /// Neither tracked nor ignored.
    pub untracked: Vec<String>,
}

impl Uncommitted {
    /// The names of all these files, each once.
    pub fn names(&self) -> BTreeSet<&String> {
        self.staged.iter().chain(&self.unstaged).chain(&self.untracked).collect()
    }
}

impl Repository {
    /// The repository that `folder` is in. Git is not asked, so a damaged one is found too.
    pub fn containing(folder: &Path) -> Result<Self, RepositoryError> {
        let folder = folder.canonicalize().map_err(RepositoryError::reading(folder))?;
        match folder.ancestors().find(|folder| folder.join(".git").exists()) {
            Some(root) => Ok(Self {
                root: root.into(),
                git: Git::at(root),
                folder: folder.clone(),
                reports: BTreeSet::new(),
            }),
            None => Err(RepositoryError::Outside(folder)),
        }
    }

    /// The top of the working tree.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder that the repository was found from.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Fails if git cannot read this repository. Git passes over a `.git` that it cannot read, and
    /// would answer for a repository above it.
    pub(crate) fn check_readable(&self) -> Result<(), RepositoryError> {
        let is_top = self.git.text(&["rev-parse", "--show-prefix"])?.is_empty();
        if is_top { Ok(()) } else { Err(RepositoryError::Damaged(self.root.clone())) }
    }

    /// The current branch, unless the head is detached.
    pub fn branch(&self) -> Option<String> {
        let name = self.git.text(&["symbolic-ref", "--quiet", "HEAD"]).ok()?;
        name.strip_prefix("refs/heads/").map(String::from)
    }

    /// The head commit, unless there is none yet.
    pub fn head(&self) -> Result<Option<String>, RepositoryError> {
        self.check_readable()?;
        let error = match self.git.commit("HEAD") {
            Ok(head) => return Ok(Some(head)),
            Err(error) => error,
        };
        let status = self.git.text(&["status", "--porcelain=v2", "--branch", "-uno"])?;
        if status.contains("# branch.oid (initial)") { Ok(None) } else { Err(error.into()) }
    }

    /// Whether the repository has the commit `id`.
    pub fn has_commit(&self, id: &str) -> bool {
        self.git.commit(id).is_ok()
    }

    /// Whether git would list a file at `path` as untracked.
    pub fn would_be_untracked(&self, path: &Path) -> bool {
        let is_ignored =
            |name: &str| self.git.text(&["check-ignore", "--quiet", "--", name]).is_ok();
        crate::paths::within(&self.root, path).is_some_and(|name| !is_ignored(&name))
    }

    /// The name of the file at `path`, which starts from the current folder, if it is in the tree.
    pub fn name_of(&self, path: &Path) -> Option<String> {
        crate::paths::within(&self.root, &crate::paths::tidy(&self.folder.join(path)))
    }

    /// The text that `name` has in `commit`.
    pub fn committed(&self, commit: &str, name: &str) -> Option<Vec<u8>> {
        self.git.output(&["cat-file", "blob", &format!("{commit}:{name}")], b"").ok()
    }

    /// Whether `name` is listed as a report and also holds one. The content is checked so that
    /// listing a source file as a report cannot hide changes to it.
    pub(crate) fn is_report(&self, name: &str) -> bool {
        let path = self.root.join(name);
        let mut start = Vec::new();
        if self.reports.contains(name) && path.is_file() {
            // What cannot be read is not a report.
            let _ =
                std::fs::File::open(path).and_then(|file| file.take(4_096).read_to_end(&mut start));
        }
        let start = encoding_rs::UTF_8.decode(&start).0;
        let start = start.trim_start();
        (start.starts_with('<') && start.contains("<testsuite"))
            || crate::coverage_formats::Syntax::of(start).is_some()
    }

    /// What is not committed.
    pub fn uncommitted(&self, masker: &Masker) -> Result<Uncommitted, RepositoryError> {
        let options = ["--no-renames", "--untracked-files=all", "--ignore-submodules=none"];
        let status =
            self.git.text(&[&["status", "--porcelain=v1", "-z"], &options[..]].concat())?;
        let mut found = Uncommitted::default();
        let entries = status.split('\0').filter_map(|line| line.split_at_checked(3));
        for (state, name) in entries.filter(|(_, name)| !self.is_report(name)) {
            let name = || masker.mask(name).text.into_owned();
            if state == "?? " {
                found.untracked.push(name());
            } else {
                if !state.starts_with(' ') {
                    found.staged.push(name());
                }
                if !state.ends_with("  ") {
                    found.unstaged.push(name());
                }
            }
        }
        Ok(found)
    }
}
