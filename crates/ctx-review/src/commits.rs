//! The commits of a range, for a report.

use std::fmt;

use ctx_egress::Masker;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Repository, RepositoryError};

/// A report lists no more commits than this.
const MAX_COMMITS: usize = 1_000;

/// A commit, for a list.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Commit {
    /// The commit's full id.
    pub id: String,
    /// When the commit was made, in RFC 3339 and the committer's time zone.
    pub date: String,
    /// The first line of the commit's message.
    pub subject: String,
}

impl Commit {
    /// The commit's date for a reader, such as `2026-03-01 09:30 +01:00`.
    pub fn short_date(&self) -> String {
        to_the_minute(&self.date)
    }
}

impl fmt::Display for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.12} {} {}", self.id, self.short_date(), self.subject)
    }
}

/// `2026-03-01T09:30:15+01:00` as `2026-03-01 09:30 +01:00`.
pub(crate) fn to_the_minute(date: &str) -> String {
    let short = || {
        let (day, time) = date.split_once('T')?;
        let zone = time.get(8..)?;
        let zone = if zone == "Z" || zone == "+00:00" { "UTC" } else { zone };
        Some(format!("{day} {} {zone}", time.get(..5)?))
    };
    short().unwrap_or_else(|| date.into())
}

impl Repository {
    /// The commits that `target` has and `base` lacks, newest first, up to a thousand.
    pub fn commits(
        &self,
        base: Option<&str>,
        target: &str,
        masker: &Masker,
    ) -> Result<Vec<Commit>, RepositoryError> {
        let most = format!("--max-count={MAX_COMMITS}");
        let listed = self.list(&["--encoding=UTF-8", "--format=%H %cI %s", &most], base, target)?;
        let commit = |line: &str| {
            let (id, rest) = line.split_once(' ').filter(|(id, _)| *id != "commit")?;
            let (date, subject) = rest.split_once(' ').unwrap_or((rest, ""));
            let subject = masker.mask(subject).text.into();
            Some(Commit { id: id.into(), date: date.into(), subject })
        };
        Ok(listed.lines().filter_map(commit).collect())
    }

    pub(crate) fn count_commits(
        &self,
        base: Option<&str>,
        target: &str,
    ) -> Result<usize, RepositoryError> {
        Ok(self.list(&[], base, target)?.lines().count())
    }

    /// The [date](Commit::date) of the commit `id`.
    pub(crate) fn date_of(&self, id: &str) -> Option<String> {
        let listed = self.list(&["--format=%cI", "--max-count=1"], None, id).ok()?;
        listed.lines().nth(1).map(String::from)
    }

    fn list(
        &self,
        options: &[&str],
        base: Option<&str>,
        target: &str,
    ) -> Result<String, RepositoryError> {
        let range = base.map_or(target.into(), |base| format!("{base}..{target}"));
        Ok(self.git.text(&[&["rev-list"], options, &[&range, "--"]].concat())?)
    }
}
