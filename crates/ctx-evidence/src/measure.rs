//! Running a project's coverage command, and stamping what it wrote.

use std::path::{Path, PathBuf};
use std::time::Duration;

use ctx_process::Ending;
use ctx_review::coverage::{self, CoverageError, CoverageReport, ToolReport};
use ctx_review::{Snapshot, Uncommitted};

use crate::artifact::read_file;
use crate::written::Watched;
use crate::{Desk, EvidenceError};

/// Where the common tools write their reports.
const USUAL: [&str; 17] = [
    "coverage/lcov.info",
    "lcov.info",
    "coverage.lcov",
    "coverage.info",
    "coverage/coverage.lcov",
    "target/lcov.info",
    "coverage.out",
    "cover.out",
    "c.out",
    "coverage.txt",
    "coverage.xml",
    "cobertura.xml",
    "coverage.cobertura.xml",
    "coverage/cobertura-coverage.xml",
    "target/site/cobertura/coverage.xml",
    "target/site/jacoco/jacoco.xml",
    "build/reports/jacoco/test/jacocoTestReport.xml",
];
const EXTENSIONS: &[&str] = &["info", "lcov", "out", "cov", "txt", "xml"];
const MAX_REPORT_BYTES: u64 = 256 << 20;

pub(crate) struct Watch {
    revision: String,
    uncommitted: Uncommitted,
    tree: Option<Snapshot>,
    pub(crate) places: Vec<Watched>,
    /// The user has named the places, so each must be written.
    is_named: bool,
}

impl Desk {
    /// Runs `command`, and returns the stamp, or why there is none. `reports` are the files,
    /// folders or globs that it writes. With none, the usual places are watched.
    pub fn measure(
        &mut self,
        command: &[String],
        reports: &[PathBuf],
        time: Duration,
    ) -> Result<Result<CoverageReport, String>, EvidenceError> {
        let here = self.repository.folder().to_owned();
        let watch = self.watch_coverage(&here, reports)?;
        match self.execute(command, &here, time)?.0 {
            Ending::Exited(code) => self.stamp_written(watch, command, code),
            ending => Ok(Err(ending.to_string())),
        }
    }

    /// Notes how things are before a command that is to write `reports`, which start from `folder`.
    pub(crate) fn watch_coverage(
        &mut self,
        folder: &Path,
        reports: &[PathBuf],
    ) -> Result<Watch, EvidenceError> {
        let is_named = !reports.is_empty();
        let patterns = if is_named { reports.to_vec() } else { USUAL.map(PathBuf::from).into() };
        let places = patterns.iter().map(|pattern| Watched::new(folder, pattern, EXTENSIONS));
        let places = places.collect::<Result<Vec<_>, _>>()?;
        let revision = self.repository.head()?.ok_or(EvidenceError::NoCommit)?;
        self.expect_reports(&places.iter().map(|place| place.path.clone()).collect::<Vec<_>>())?;
        let uncommitted = self.repository.uncommitted(&self.masker)?;
        Ok(Watch { revision, uncommitted, tree: self.repository.snapshot().ok(), places, is_named })
    }

    /// The stamp of what `command` has written since `watch`, or why there is none.
    pub(crate) fn stamp_written(
        &mut self,
        mut watch: Watch,
        command: &[String],
        exit_code: i32,
    ) -> Result<Result<CoverageReport, String>, EvidenceError> {
        let written = match watch.written() {
            Ok(written) => written,
            Err(why) => return Ok(Err(why)),
        };
        self.accept_reports(&written, watch.tree.as_mut())?;
        let Watch { revision, mut uncommitted, places, is_named, .. } = watch;
        let untracked = std::mem::take(&mut uncommitted.untracked).len();
        // Files that the command itself has changed count too, since it may have measured them.
        let after = self.repository.uncommitted(&self.masker)?;
        uncommitted.staged.extend(after.staged.into_iter().chain(after.unstaged));
        let uncommitted = uncommitted.names().len();
        let command = self.line(command);
        let at = Some(self.now);
        let run = coverage::Run { revision, uncommitted, untracked, command, exit_code, at };
        let reports = written.iter().filter_map(|path| {
            // Tools put other formats beside the one that ctx reads.
            let is_needed =
                written.len() == 1 || (is_named && places.iter().any(|place| place.names(path)));
            match self.tool_report(path) {
                Ok(report) if !is_needed && !report.is_readable() => None,
                Ok(report) => Some(Ok(report)),
                Err(error) => Some(Err(CoverageError::Invalid(error.to_string()))),
            }
        });
        Ok(CoverageReport::new(&self.repository, run, reports).map_err(|error| {
            match (&error, &written[..]) {
                (CoverageError::Empty, [first, ..]) => format!("{}: {error}", first.display()),
                _ => error.to_string(),
            }
        }))
    }

    fn tool_report(&self, path: &Path) -> Result<ToolReport, EvidenceError> {
        let text = encoding_rs::UTF_8.decode(&read_file(path, MAX_REPORT_BYTES)?).0.into();
        let real = path.canonicalize().unwrap_or_else(|_| path.into());
        // A tool's paths start from its own project: one between here and its output, or else here.
        let root = self.repository.root();
        let here = self.repository.folder();
        let above = real.ancestors().skip(1).take_while(|folder| folder.starts_with(root));
        let (inside, outside): (Vec<_>, Vec<_>) =
            above.partition(|folder| folder.starts_with(here));
        let folders = inside.into_iter().chain([here]).chain(outside).chain([root]);
        Ok(ToolReport {
            name: path.display().to_string(),
            text,
            folders: folders.map(PathBuf::from).collect(),
        })
    }
}

impl Watch {
    fn written(&self) -> Result<Vec<PathBuf>, String> {
        let mut all = Vec::new();
        for place in &self.places {
            let written = place.written()?;
            if written.is_empty() && self.is_named {
                return Err(format!("the command did not write {}", place.path.display()));
            }
            all.extend(written);
        }
        if all.is_empty() {
            let usual = USUAL.join(", ");
            return Err(format!("the command wrote none of {usual}; name its report with --lcov"));
        }
        Ok(all)
    }
}
