//! The comparison of two committed revisions.

use ctx_core::text::counted;
use ctx_egress::Masker;
use ctx_git::Tree;
use schemars::JsonSchema;
use serde::Serialize;

use crate::architecture::{self, Check};
use crate::commits::to_the_minute;
use crate::coverage::{Coverage, CoverageReport};
use crate::{Commit, FileDiff, Range, Repository, RepositoryError, Uncommitted, diff};

/// A part of a report that may not have been collected.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "status", rename_all = "kebab-case")]
pub enum Section<T> {
    /// The part was collected.
    Available(T),
    /// The part was not collected, which does not count as a pass.
    Unavailable {
        /// Why the part was not collected.
        reason: String,
    },
}

impl<T> Section<T> {
    /// A section that is unavailable for this `reason`.
    pub fn without(reason: impl Into<String>) -> Self {
        Self::Unavailable { reason: reason.into() }
    }

    /// The section's content, or why there is none.
    pub fn get(&self) -> Result<&T, &str> {
        match self {
            Self::Available(content) => Ok(content),
            Self::Unavailable { reason } => Err(reason),
        }
    }
}

/// The architecture at both ends, each checked against its own committed configuration.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Comparison {
    /// The check at the base.
    pub before: Section<Check>,
    /// The check at the target.
    pub after: Section<Check>,
}

/// What changed between two commits.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    /// The two commits.
    #[serde(flatten)]
    pub range: Range,
    /// When the base was committed, as a commit's `date` is. Null if it is the empty tree.
    pub base_date: Option<String>,
    /// When the target was committed.
    pub target_date: Option<String>,
    /// How many commits are between the base and the target.
    pub commit_count: usize,
    /// The newest thousand of those commits, newest first.
    pub commits: Vec<Commit>,
    /// The changed files.
    pub files: Vec<FileDiff>,
    /// The files that are not committed, and so are left out of the review.
    pub excluded: Uncommitted,
    /// Which changed lines the project's tests ran.
    pub coverage: Section<Coverage>,
    /// The architecture check.
    pub architecture: Comparison,
    #[serde(skip)]
    target_tree: Tree,
}

impl Review {
    /// Compares the ends of `range`. `masker` learns the secrets in the changed files.
    pub fn of(
        repository: &Repository,
        range: Range,
        masker: &mut Masker,
    ) -> Result<Self, RepositoryError> {
        let base =
            range.base.id.as_deref().ok_or(RepositoryError::NoBase("the base is unknown"))?;
        let trees = [repository.git.tree(base)?, repository.git.tree(&range.target)?];
        let files = diff::diffs(repository, [base, &range.target], trees.each_ref(), masker)?;
        let [before, after] =
            trees.each_ref().map(|tree| match architecture::check_committed(repository, tree) {
                Ok(Some(check)) => Section::Available(check.masked(masker)),
                Ok(None) => Section::without(format!("no {} turns it on", architecture::CONFIG)),
                Err(error) => Section::without(masker.mask(&error.to_string()).text),
            });
        let [_, target_tree] = trees;
        Ok(Self {
            base_date: range.base.commit().and_then(|base| repository.date_of(base)),
            target_date: repository.date_of(&range.target),
            commit_count: repository.count_commits(range.base.commit(), &range.target)?,
            commits: repository.commits(range.base.commit(), &range.target, masker)?,
            excluded: repository.uncommitted(masker)?,
            coverage: Section::without("it was not collected"),
            architecture: Comparison { before, after },
            range,
            files,
            target_tree,
        })
    }

    /// The review's main facts, each with a name.
    pub fn facts(&self) -> [(&'static str, String); 6] {
        let commits = counted(self.commit_count, "commit");
        let files = counted(self.files.len(), "file");
        let coverage = self.coverage.get().map(ToString::to_string);
        let architecture = self.architecture.after.get().map(ToString::to_string);
        let shown =
            |part: Result<String, &str>| part.unwrap_or_else(|why| format!("unavailable: {why}"));
        let added: usize = self.files.iter().map(|file| file.added).sum();
        let removed: usize = self.files.iter().map(|file| file.removed).sum();
        let dated = |end: String, date: &Option<String>| match date {
            Some(date) => format!("{end}, committed {}", to_the_minute(date)),
            None => end,
        };
        [
            ("Base", dated(self.range.base.to_string(), &self.base_date)),
            ("Target", dated(format!("{:.12}", self.range.target), &self.target_date)),
            ("Changes", format!("{commits}, {files}, +{added} -{removed}")),
            ("Excluded", counted(self.excluded.names().len(), "uncommitted file")),
            ("Coverage", shown(coverage)),
            ("Architecture", shown(architecture)),
        ]
    }

    /// Sets the coverage of the changed lines from `stamp`, if there is one and it was measured on
    /// exactly the target. Otherwise coverage is unavailable, with the reason.
    pub fn cover(&mut self, stamp: Result<CoverageReport, String>, masker: &Masker) {
        let fitting =
            stamp.and_then(|stamp| match stamp.check(&self.range.target, &self.target_tree) {
                Ok(()) => Ok(stamp),
                Err(refused) => Err(refused.to_string()),
            });
        self.coverage = match fitting {
            Ok(stamp) => Section::Available(stamp.lay_over(&mut self.files)),
            Err(reason) => Section::without(masker.mask(&reason).text),
        };
    }
}
