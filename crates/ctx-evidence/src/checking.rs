//! Running a repository's checks.

use std::collections::BTreeSet;
use std::time::Duration;

use ctx_review::coverage::CoverageReport;

use crate::history::History;
use crate::observe::NotStarted;
use crate::{
    Check, CommittedCheck, CriterionId, Desk, EvidenceError, EvidenceEvent, Record, Run,
    RunBaseline,
};

/// The result of one of the repository's checks.
pub struct Checked {
    /// The evidence that the check gave.
    pub record: Record,
    /// The coverage, or why there is none, if the check names a report of it.
    pub coverage: Option<Result<CoverageReport, String>>,
    /// The files that the check has made and git does not ignore. Untracked files force the verdict
    /// `NOT VERIFIED`.
    pub new_untracked: Vec<String>,
}

impl Checked {
    /// Whether the user stopped the check, as with Ctrl-C.
    pub fn was_interrupted(&self) -> bool {
        let ending = ctx_process::Ending::Interrupted.to_string();
        self.record.command.as_ref().is_some_and(|seen| seen.ending == ending)
    }
}

impl Desk {
    /// This branch's open run if it is about this tree and has these checks, and otherwise a new
    /// one with only them. `base` names the branch or commit that the work is to be merged into.
    pub fn run_for_checks(
        &self,
        base: Option<&str>,
        accepts_edits: bool,
    ) -> Result<Run, EvidenceError> {
        let shared = |base: &str| {
            self.repository
                .shared_with_head(base)?
                .ok_or_else(|| EvidenceError::Unrelated(base.into()))
        };
        let terms = RunBaseline { base: base.map(shared).transpose()?, accepts_edits };
        let required = self.required_checks(&terms)?;
        if required.checks.is_empty() {
            return Err(EvidenceError::NoChecks);
        }
        if let Some(why) = required.unknown_base {
            return Err(EvidenceError::UnknownBase(why));
        }
        let run = match self.open_on_this_branch()? {
            Some(run) if self.can_join(&run, &required.checks)? => run,
            _ => self.open_run("The repository's checks pass", Vec::new(), &terms)?,
        };
        let _lock = run.lock()?;
        if self.history(&run)?.terms != terms {
            run.append(&EvidenceEvent::Compared(terms), &self.key)?;
        }
        Ok(run)
    }

    fn can_join(&self, run: &Run, checks: &[CommittedCheck]) -> Result<bool, EvidenceError> {
        let history = self.history(run)?;
        let trees = self.fingerprints()?;
        let mut taken_on = history.records.iter().filter_map(|record| record.tree);
        let is_current = !run.is_finished() || taken_on.any(|tree| trees.contains(&tree));
        Ok(is_current && self.has_checks(&history.criteria, checks))
    }

    /// Runs the check that is the criterion `id`.
    pub fn run_check(&mut self, run: &Run, id: CriterionId) -> Result<Checked, EvidenceError> {
        let History { criteria, terms, .. } = self.history(run)?;
        let all = self.required_checks(&terms)?.checks;
        let mut of_checks = criteria.iter().filter(|criterion| criterion.check.is_some());
        let at = of_checks.position(|criterion| criterion.id == id);
        let is_current = self.has_checks(&criteria, &all);
        let check =
            at.filter(|_| is_current).map(|at| &all[at]).ok_or(EvidenceError::ChecksChanged)?;
        let root = self.repository.root().to_owned();
        // The reports of all checks are declared first, so that writing one cannot make the
        // evidence of an earlier check stale.
        let reports = all.iter().flat_map(|check| check.junit().iter().chain(check.coverage()));
        self.expect_reports(&reports.map(|path| root.join(path)).collect::<Vec<_>>())?;
        let plain = Check::new(id, check.kind, check.command.words());
        let time = check.timeout.map_or(plain.time, |seconds| Duration::from_secs(seconds.into()));
        let watch = match check.coverage() {
            [] => None,
            reports => Some(self.watch_coverage(&root, reports)?),
        };
        let before: BTreeSet<String> = self.untracked().into_iter().collect();
        let planned = Check { time, junit: check.junit().into(), ..plain };
        let coverage_places = watch.as_ref().map_or(&[][..], |watch| &watch.places);
        let record = self.observe(run, &planned, &root, NotStarted::IsAFailure, coverage_places)?;
        let new_untracked =
            self.untracked().into_iter().filter(|name| !before.contains(name)).collect();
        let exit_code = record.command.as_ref().and_then(|seen| seen.exit_code).unwrap_or(-1);
        let coverage = watch
            .map(|watch| self.stamp_written(watch, &check.command.words(), exit_code))
            .transpose()?;
        Ok(Checked { record, coverage, new_untracked })
    }

    fn untracked(&self) -> Vec<String> {
        self.repository.uncommitted(&self.masker).map(|files| files.untracked).unwrap_or_default()
    }
}
