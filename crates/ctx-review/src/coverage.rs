//! A coverage tool's output, stamped with what it was measured on, and laid over a review's changed
//! lines.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use ctx_core::Format;
use ctx_core::text::counted;
use ctx_git::Tree;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::coverage_paths::Locator;
pub use crate::diff::Covered;
use crate::{FileDiff, LineKind, Repository, RepositoryError, coverage_formats, date};

/// One run of a project's coverage command.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CoverageReport {
    /// The run.
    #[serde(flatten)]
    pub run: Run,
    /// The repository's files that the tool names, keyed by path.
    pub files: BTreeMap<String, Measured>,
}

impl Format for CoverageReport {
    const NAME: &'static str = "coverage report";
    const VERSION: u64 = 1;
}

/// The circumstances of a measurement.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    /// The head commit.
    pub revision: String,
    /// How many tracked files differed from the head commit.
    pub uncommitted: usize,
    /// How many untracked files there were, which may have been tests.
    pub untracked: usize,
    /// The command, masked.
    pub command: String,
    /// The command's exit code.
    pub exit_code: i32,
    /// When the command ran, in Unix seconds. Null in a report from ctx 0.2.0 or earlier.
    #[serde(default)]
    pub at: Option<i64>,
}

/// One source file.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Measured {
    /// Git's id for the content that was measured.
    digest: String,
    /// Each executable line, and whether it ran.
    lines: BTreeMap<usize, bool>,
}

impl Measured {
    fn add(&mut self, lines: &BTreeMap<usize, bool>) {
        for (&line, &has_run) in lines {
            *self.lines.entry(line).or_default() |= has_run;
        }
    }
}

/// A file that a coverage tool wrote.
pub struct ToolReport {
    /// The report's name in error messages.
    pub name: String,
    /// The report's content.
    pub text: String,
    /// The folders that the report's relative paths may start from, the likeliest first.
    pub folders: Vec<PathBuf>,
}

impl ToolReport {
    /// Whether the report is in a format that ctx reads.
    pub fn is_readable(&self) -> bool {
        coverage_formats::Syntax::of(&self.text).is_some()
    }
}

/// The added lines of a review, counted.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    /// The run that measured the lines.
    #[serde(flatten)]
    pub run: Run,
    /// How many added lines ran.
    pub covered: usize,
    /// How many added lines did not run.
    pub uncovered: usize,
    /// The added lines that the tool does not count as executable.
    pub not_executable: usize,
    /// How many added lines are in files that the tool did not report on.
    pub not_measured: usize,
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { run, covered, uncovered, not_executable, not_measured } = self;
        write!(
            f,
            "of the added lines, {covered} covered, {uncovered} uncovered, {not_executable} not \
             executable and {not_measured} in files that were not measured"
        )?;
        write!(f, "; measured at {:.12}", run.revision)?;
        if let Some(at) = run.at {
            write!(f, " on {}", date(at))?;
        }
        if run.exit_code != 0 {
            write!(f, "; the command failed, with exit code {}", run.exit_code)?;
        }
        if run.untracked > 0 {
            write!(f, "; the tree had {}", counted(run.untracked, "untracked file"))?;
        }
        Ok(())
    }
}

/// Coverage that cannot be stamped, or is not about the commit under review.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum CoverageError {
    #[error("{0}")]
    Invalid(String),
    #[error("it has no record for a file of this repository")]
    Empty,
    #[error("it is stale: it was measured on {found:.12}, and the target is {target:.12}")]
    Stale { found: String, target: String },
    #[error("it was measured with uncommitted changes")]
    Uncommitted,
    #[error("it was measured on another {0} than the target's")]
    Mismatched(String),
    #[error(transparent)]
    Repository(#[from] RepositoryError),
}

impl CoverageReport {
    /// Stamps `reports`, which are LCOV, Go cover profiles, Cobertura or JaCoCo XML.
    pub fn new(
        repository: &Repository,
        run: Run,
        reports: impl IntoIterator<Item = Result<ToolReport, CoverageError>>,
    ) -> Result<Self, CoverageError> {
        let tree = repository.git.tree(&run.revision).map_err(RepositoryError::from)?;
        let locator = Locator::new(repository.root(), &tree);
        let mut files = BTreeMap::<String, Measured>::new();
        for report in reports {
            let ToolReport { name, text, folders } = report?;
            let invalid = |why| CoverageError::Invalid(format!("{name}: {why}"));
            let parsed = coverage_formats::parse(&text).map_err(invalid)?;
            for (typed, lines) in &parsed.files {
                if let Some(name) = locator.locate(typed, &parsed, &folders) {
                    files.entry(name).or_default().add(lines);
                }
            }
        }
        let names: String = files.keys().flat_map(|name| ["./", name, "\n"]).collect();
        let ids = repository.git.output(&["hash-object", "--stdin-paths"], names.as_bytes());
        let ids = ids.map_err(RepositoryError::from)?;
        for (file, id) in files.values_mut().zip(String::from_utf8_lossy(&ids).lines()) {
            file.digest = id.into();
        }
        if files.is_empty() { Err(CoverageError::Empty) } else { Ok(Self { run, files }) }
    }

    /// Adds what another command measured. A line is covered if either command ran it.
    pub fn merge(&mut self, other: Self) -> Result<(), CoverageError> {
        let Self { run, files } = other;
        if run.revision != self.run.revision {
            let target = self.run.revision.clone();
            return Err(CoverageError::Stale { found: run.revision, target });
        }
        for (name, file) in files {
            let merged = self.files.entry(name).or_default();
            merged.add(&file.lines);
            merged.digest = file.digest;
        }
        self.run.uncommitted = self.run.uncommitted.max(run.uncommitted);
        self.run.untracked = self.run.untracked.max(run.untracked);
        self.run.command = format!("{}; {}", self.run.command, run.command);
        if self.run.exit_code == 0 {
            self.run.exit_code = run.exit_code;
        }
        Ok(())
    }

    pub(crate) fn check(&self, target: &str, tree: &Tree) -> Result<(), CoverageError> {
        if self.run.revision != target {
            return Err(CoverageError::Stale {
                found: self.run.revision.clone(),
                target: target.into(),
            });
        }
        let differs = |(name, file): &(&String, &Measured)| {
            tree.get(*name).is_none_or(|blob| blob.id != file.digest)
        };
        match self.files.iter().find(differs) {
            Some((name, _)) => Err(CoverageError::Mismatched(name.clone())),
            None if self.run.uncommitted > 0 => Err(CoverageError::Uncommitted),
            None => Ok(()),
        }
    }

    /// Sets the coverage of each added line of `diffs`, and returns the totals.
    pub(crate) fn lay_over(&self, diffs: &mut [FileDiff]) -> Coverage {
        let run = self.run.clone();
        let mut total =
            Coverage { run, covered: 0, uncovered: 0, not_executable: 0, not_measured: 0 };
        for diff in diffs {
            let file = self.files.get(&diff.path);
            for line in diff.hunks.iter_mut().flatten().filter(|line| line.kind == LineKind::Added)
            {
                let (coverage, count) = match file.map(|file| file.lines.get(&line.number)) {
                    Some(Some(true)) => (Some(Covered::Covered), &mut total.covered),
                    Some(Some(false)) => (Some(Covered::Uncovered), &mut total.uncovered),
                    Some(None) => (Some(Covered::NotExecutable), &mut total.not_executable),
                    None => (None, &mut total.not_measured),
                };
                line.coverage = coverage;
                *count += 1;
            }
        }
        total
    }
}
