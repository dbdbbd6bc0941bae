//! The state of the source that a report is about.

use ctx_core::Digest;
use ctx_review::{Baseline, BaselineOrigin, Change, Commit, RepositoryError, Uncommitted};
use schemars::JsonSchema;
use serde::Serialize;

use crate::Desk;

/// The repository, as git showed it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Source {
    /// The current branch, or null for a detached head.
    pub branch: Option<String>,
    /// Where the work began.
    pub baseline: Baseline,
    /// The head commit, or null before the first.
    pub head: Option<String>,
    /// The fingerprint of the working tree.
    pub fingerprint: Digest,
    /// The commits since the baseline, newest first. None are listed if that is unknown.
    pub commits: Vec<Commit>,
    /// What is not committed.
    #[serde(flatten)]
    pub uncommitted: Uncommitted,
}

impl Source {
    /// The source's main facts, each with a name.
    pub fn facts(&self) -> [(&'static str, String); 5] {
        let Uncommitted { staged, unstaged, untracked } = &self.uncommitted;
        let (staged, unstaged, untracked) = (staged.len(), unstaged.len(), untracked.len());
        let commits = self.baseline.id.as_ref().map(|_| self.commits.len().to_string());
        [
            ("Branch", self.branch.clone().unwrap_or("none (detached head)".into())),
            ("Baseline", self.baseline.to_string()),
            ("Head", format!("{:.12}", self.head.as_deref().unwrap_or("none yet"))),
            ("Commits", commits.unwrap_or("unknown".into())),
            ("Files", format!("{staged} staged, {unstaged} unstaged, {untracked} untracked")),
        ]
    }
}

impl Desk {
    /// The state of the source, and the files that have changed since the baseline or, if that is
    /// unknown, since the head.
    pub(crate) fn source(
        &self,
        base: Option<&str>,
    ) -> Result<(Source, Vec<Change>), RepositoryError> {
        let repository = &self.repository;
        let masker = &self.masker;
        let head = repository.head()?;
        let baseline = match base {
            Some(id) => Baseline { id: Some(id.into()), found: BaselineOrigin::Given },
            None => repository.baseline(head.as_deref())?,
        };
        let changes = repository.changes_since(baseline.id.as_deref().unwrap_or("HEAD"), masker)?;
        let listed = head.as_deref().filter(|_| baseline.id.is_some());
        let commits = listed.map(|head| repository.commits(baseline.commit(), head, masker));
        let source = Source {
            branch: repository.branch().map(|name| self.mask(&name)),
            commits: commits.transpose()?.unwrap_or_default(),
            uncommitted: repository.uncommitted(masker)?,
            fingerprint: repository.snapshot()?.fingerprint(),
            baseline,
            head,
        };
        Ok((source, changes))
    }
}
