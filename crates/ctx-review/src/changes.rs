//! Which files differ between two revisions, or between one and the working tree.

use std::fmt;

use ctx_egress::Masker;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Repository, RepositoryError};

/// What became of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[expect(missing_docs, reason = "they are git's own words")]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
    Renamed,
}

/// A changed file.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Change {
    /// The file's path from the repository's root.
    pub path: String,
    /// What became of the file.
    pub kind: ChangeKind,
    /// The file's earlier path, if it was renamed.
    pub from: Option<String>,
}

impl Change {
    pub(crate) fn masked(self, masker: &Masker) -> Self {
        let mask = |path: String| masker.mask(&path).text.into_owned();
        Self { path: mask(self.path), kind: self.kind, from: self.from.map(mask) }
    }

    /// What became of the file, in words.
    pub fn what(&self) -> String {
        match self.kind {
            ChangeKind::Added => "added".into(),
            ChangeKind::Modified => "modified".into(),
            ChangeKind::Deleted => "deleted".into(),
            ChangeKind::Renamed => format!("renamed from {}", self.from.as_deref().unwrap_or("")),
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.path, self.what())
    }
}

impl Repository {
    /// The tracked files that differ between `base` and the working tree.
    pub fn changes_since(
        &self,
        base: &str,
        masker: &Masker,
    ) -> Result<Vec<Change>, RepositoryError> {
        Ok(self.changes(&[base])?.into_iter().map(|change| change.masked(masker)).collect())
    }

    pub(crate) fn changes(&self, ends: &[&str]) -> Result<Vec<Change>, RepositoryError> {
        let options = ["diff", "--name-status", "-z", "-M", "--no-ext-diff", "--no-textconv"];
        let listed = self
            .git
            .text(&[&options, &["--ignore-submodules=none"][..], ends, &["--"]].concat())?;
        let mut fields = listed.split('\0');
        let mut changes: Vec<Change> = std::iter::from_fn(|| {
            let kind = match fields.next()?.chars().next()? {
                'A' => ChangeKind::Added,
                'D' => ChangeKind::Deleted,
                'R' => ChangeKind::Renamed,
                _ => ChangeKind::Modified,
            };
            let from = if kind == ChangeKind::Renamed { Some(fields.next()?.into()) } else { None };
            Some(Change { path: fields.next()?.into(), kind, from })
        })
        .collect();
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }
}
