//! A run's report. It keeps what ctx observed apart from what the author says.

use std::collections::BTreeSet;

use ctx_core::text::counted;
use ctx_review::coverage::CoverageReport;
use ctx_review::{Change, Range, Review, Section, Uncommitted, is_test};
use schemars::JsonSchema;
use serde::Serialize;

use crate::gate::Gate;
use crate::junit::{self, Case};
use crate::named_test::Results;
use crate::suite::Suite;
use crate::{
    Attachment, CriterionState, Desk, EvidenceError, EvidenceEvent, EvidenceId, Judgement,
    NamedTest, Notes, Observation, Outcome, Record, Run, Source, Verdict,
};

/// The state of a run, at one moment.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// How the run came out.
    pub verdict: Verdict,
    /// What the work is for, in the author's words.
    pub goal: String,
    /// When the report was written, in Unix seconds.
    pub at: i64,
    /// What forces `NOT VERIFIED`, whatever the criteria say.
    pub blockers: Vec<String>,
    /// The criteria.
    pub criteria: Vec<CriterionState>,
    /// What the change itself has done to the repository's checks.
    pub edits_of_checks: Vec<String>,
    /// The repository.
    pub source: Section<Source>,
    /// The tracked files that differ from the baseline, committed or not.
    pub changed_files: Vec<Change>,
    /// The changed files that are tests, judged by their names.
    pub changed_test_files: Vec<Change>,
    /// The tests that the author names, with their observed outcomes.
    pub tests: Vec<Test>,
    /// All evidence, failed and superseded included.
    pub checks: Vec<Evidence>,
    /// The attached files.
    pub artifacts: Vec<Attachment>,
    /// What the author says. Nothing has checked it.
    pub author_notes: Notes,
    /// What ctx knows this report not to show.
    pub limitations: Vec<String>,
    /// Who judged the evidence.
    pub reviewed_by: &'static str,
    /// The committed part of the work.
    pub review: Section<Review>,
    /// How many events of the log the report was made from.
    #[serde(skip)]
    pub(crate) events: usize,
}

/// A record, as it stands now.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    /// What was observed.
    #[serde(flatten)]
    pub record: Record,
    /// The evidence was taken on the tree as it is now.
    pub fresh: bool,
    /// The evidence comes from one of the repository's own checks.
    pub is_check: bool,
    /// The judgements of the evidence, oldest first.
    pub judgements: Vec<Judgement>,
    /// If this evidence failed, the later evidence that meets its criterion.
    pub superseded_by: Option<EvidenceId>,
}

impl Report {
    /// The criteria that are the repository's own checks, and those that rest on self-review.
    pub fn criteria_by_origin(&self) -> (Vec<&CriterionState>, Vec<&CriterionState>) {
        self.criteria.iter().partition(|state| state.criterion.check.is_some())
    }
}

impl Evidence {
    /// The exit code and the state of the evidence, in a few words.
    pub fn summary(&self) -> String {
        let ending = self.record.command.as_ref().map(|seen| match seen.exit_code {
            Some(0) if seen.expected_exit == 0 => "exit 0".into(),
            Some(code) => format!("exit {code} (expected {})", seen.expected_exit),
            None => seen.ending.clone(),
        });
        let judged = self.judgements.last().map(|judgement| judgement.verdict.to_string());
        let mut parts = vec![ending.unwrap_or("attached".into())];
        if let Some(seen) = &self.record.command {
            let counts = [
                (seen.failed_tests, "failed test"),
                (seen.passed_tests, "passed test"),
                (seen.skipped_tests, "skipped test"),
            ];
            let counts = counts.into_iter().filter(|&(count, _)| count > 0);
            parts.extend(counts.map(|(count, name)| counted(count, name)));
        }
        if let Some(verdict) = judged {
            parts.push(verdict);
        } else if !self.is_check {
            parts.push("not judged".into());
        }
        if !self.fresh {
            parts.push("on another tree".into());
        }
        if let Some(id) = self.superseded_by {
            parts.push(format!("superseded by {id}"));
        }
        parts.join(", ")
    }
}

/// A test that the author names.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Test {
    /// What the author says of the test.
    #[serde(flatten)]
    pub named: NamedTest,
    /// The test's outcome in JUnit XML. A suite's exit code says nothing of a single test.
    pub outcome: Outcome,
    /// The evidence that shows the outcome.
    pub evidence: Option<EvidenceId>,
}

impl Desk {
    /// Records `notes`, unless they are empty, and makes the full report. `coverage` may say why
    /// there is none.
    pub fn finish(
        &mut self,
        run: &Run,
        mut notes: Notes,
        coverage: Result<CoverageReport, String>,
    ) -> Result<Report, EvidenceError> {
        notes.texts().for_each(|text| *text = self.mask(text));
        if !notes.tests.is_empty() {
            let results = self.results(run, &self.status(run)?.checks, &notes.tests);
            notes.tests.iter().try_for_each(|named| test(named, &results).map(drop))?;
        }
        if notes != Notes::default() && notes != self.history(run)?.notes {
            let _lock = run.lock()?;
            run.append(&EvidenceEvent::Noted(notes), &self.key)?;
        }
        let mut report = self.status(run)?;
        report.review = match self.review(&report.source) {
            Ok(mut review) => {
                review.cover(coverage, &self.masker);
                Section::Available(review)
            }
            Err(reason) => Section::without(self.mask(&reason)),
        };
        Ok(report)
    }

    fn review(&mut self, source: &Section<Source>) -> Result<Review, String> {
        let Source { baseline, head, .. } = source.get()?;
        let target = head.clone().ok_or("nothing is committed")?;
        baseline.id.as_ref().ok_or("the baseline is unknown; `ctx review --base REF` makes one")?;
        let range = Range { base: baseline.clone(), target };
        Review::of(&self.repository, range, &mut self.masker).map_err(|error| error.to_string())
    }

    /// The report without its review. It changes nothing.
    pub fn status(&self, run: &Run) -> Result<Report, EvidenceError> {
        let mut history = self.history(run)?;
        // A log of version 1 does not count the failed tests.
        for seen in history.records.iter_mut().filter_map(|record| record.command.as_mut()) {
            seen.failed_tests =
                seen.failed_tests.max(cases(run, seen).map_or(0, |cases| junit::failures(&cases)));
        }
        let (source, changed_files) = match self.source(history.terms.base.as_deref()) {
            Ok((source, changes)) => (Section::Available(source), changes),
            Err(error) => (Section::without(self.mask(&error.to_string())), Vec::new()),
        };
        let damaged: Vec<_> = history.artifacts().filter(|file| !file.is_intact(&run.0)).collect();
        let trees = &self.fingerprints()?;
        let gate = Gate { history: &history, trees, damaged: &damaged };
        let criteria: Vec<_> = history.criteria.iter().map(|c| gate.standing(c)).collect();
        let evidence = |record: &Record| {
            let meeting = criteria.iter().find(|met| met.criterion.id == record.criterion);
            let later = meeting.and_then(|met| met.evidence).filter(|&id| id > record.id);
            Evidence {
                record: record.clone(),
                is_check: meeting.is_some_and(|met| met.criterion.check.is_some()),
                fresh: gate.is_fresh(record),
                judgements: history.judgements_of(record.id).cloned().collect(),
                superseded_by: later.filter(|_| record.has_failed()),
            }
        };
        let checks: Vec<_> = history.records.iter().map(evidence).collect();
        let results = self.results(run, &checks, &history.notes.tests);
        let mut blockers = blockers(&source, &history.damage);
        let tests = named_tests(&history.notes.tests, &results, &mut blockers);
        let required = self.required_checks(&history.terms)?;
        if source.get().is_ok() && !self.has_checks(&history.criteria, &required.checks) {
            blockers.push("The repository's checks have changed since this run was opened.".into());
        }
        if let Some(why) = required.unknown_base {
            blockers.push(format!(
                "ctx cannot tell whether the change has weakened the checks: {why}."
            ));
        }
        let scripts = required.edited_scripts(&changed_files);
        let edits = required.edits.into_iter().chain(scripts);
        let mut limitations = limitations(&source, &checks);
        limitations
            .extend(damaged.iter().map(|file| format!("{} has changed, or is gone.", file.path)));
        Ok(Report {
            verdict: Verdict::of(&criteria, !blockers.is_empty()),
            at: self.now,
            changed_test_files: changed_files
                .iter()
                .filter(|c| is_test(&c.path))
                .cloned()
                .collect(),
            tests,
            edits_of_checks: edits.map(|edit| self.mask(&edit)).collect(),
            reviewed_by: "self-review",
            review: Section::without("the run is not finished"),
            events: history.events,
            goal: history.goal,
            artifacts: history.attachments,
            author_notes: history.notes,
            blockers,
            criteria,
            source,
            changed_files,
            checks,
            limitations,
        })
    }

    /// The JUnit cases from the present tree, in which to look for the `named` tests.
    fn results(&self, run: &Run, checks: &[Evidence], named: &[NamedTest]) -> Results {
        if named.is_empty() {
            return Results::default();
        }
        let suite = |Evidence { record, .. }: &Evidence| {
            let seen = record.command.as_ref()?;
            Some(Suite {
                evidence: record.id,
                folder: seen.folder.clone(),
                line: seen.line.clone(),
                cases: cases(run, seen)?,
            })
        };
        Results {
            suites: checks.iter().rev().filter(|check| check.fresh).filter_map(suite).collect(),
            files: self.repository.snapshot().map(|tree| tree.names()).unwrap_or_default(),
        }
    }
}

fn cases(run: &Run, seen: &Observation) -> Option<Vec<Case>> {
    serde_json::from_slice(&seen.tests.as_ref()?.read(&run.0)?).ok()
}

fn test(named: &NamedTest, results: &Results) -> Result<Test, EvidenceError> {
    let (outcome, evidence) = results.outcome_of(named)?.unzip();
    Ok(Test { named: named.clone(), outcome: outcome.unwrap_or(Outcome::Unknown), evidence })
}

/// The outcome of each `named` test. Each test that was not seen to pass is added to `blockers`.
fn named_tests(named: &[NamedTest], results: &Results, blockers: &mut Vec<String>) -> Vec<Test> {
    let judge = |named: &NamedTest| {
        let found = test(named, results);
        let why: Option<String> = match found.as_ref().map(|test| test.outcome) {
            Ok(Outcome::Passed) => None,
            Ok(Outcome::Failed) => Some("failed".into()),
            Ok(Outcome::Skipped) => Some("was skipped".into()),
            Ok(Outcome::Unknown) => {
                Some("is in no JUnit XML from this tree; run it with --junit".into())
            }
            Err(error) => Some(format!("cannot be told: {error}")),
        };
        if let Some(why) = why {
            blockers.push(format!("The named test {:?} {why}.", named.name));
        }
        found.unwrap_or(Test { named: named.clone(), outcome: Outcome::Unknown, evidence: None })
    };
    named.iter().map(judge).collect()
}

fn blockers(source: &Section<Source>, damage: &[String]) -> Vec<String> {
    let of_source = match source.get().map(|source| &source.uncommitted.untracked[..]) {
        Err(reason) => Some(format!("The git state is unreadable: {reason}.")),
        Ok([]) => None,
        Ok(all @ [first, ..]) => Some(format!(
            "There is untracked work: {}, starting with {first}. Add, ignore or remove each.",
            counted(all.len(), "file")
        )),
    };
    let of_log = damage.first().map(|first| format!("The run's log is damaged: {first}."));
    of_source.into_iter().chain(of_log).collect()
}

/// Says that the tree is dirty, if tracked files differ from the head commit.
fn dirty_tree_warning(uncommitted: &Uncommitted) -> Option<String> {
    let names: BTreeSet<_> = uncommitted.staged.iter().chain(&uncommitted.unstaged).collect();
    Some(format!(
        "The tree is dirty, with uncommitted changes to {}, starting with {}. The verdict is about the working tree, and not the head commit.",
        counted(names.len(), "file"),
        names.first()?
    ))
}

fn limitations(source: &Section<Source>, checks: &[Evidence]) -> Vec<String> {
    let mut found = Vec::new();
    if source.get().is_ok_and(|source| source.baseline.id.is_none()) {
        found.push("The baseline is unknown, so only uncommitted changes are listed.".into());
    }
    if let Ok(source) = source.get() {
        found.extend(dirty_tree_warning(&source.uncommitted));
    }
    for Evidence { record: Record { id, command, .. }, .. } in checks {
        if let Some(seen) = command.as_ref().filter(|seen| !seen.flaky_names.is_empty()) {
            found.push(format!(
                "In {id}, these passed only on a rerun: {}.",
                seen.flaky_names.join(", ")
            ));
        }
        match command.as_ref().map(|seen| &seen.junit_problem) {
            None => {
                found.push(format!("{id} is an attached file, which ctx did not see being made."))
            }
            Some(Some(why)) => found.push(format!("{id} has no test outcomes: {why}.")),
            Some(None) => {}
        }
    }
    found
}
