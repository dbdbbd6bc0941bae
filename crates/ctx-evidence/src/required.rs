//! Which checks a change has to pass: its own, and those of its base that it has edited or removed.
//! Otherwise a change could pass by weakening the check that it fails.

use ctx_review::Change;

use crate::artifact::read_file;
use crate::checks::{self, CHECKS_FILE, CommittedCheck, MAX_BYTES};
use crate::{Criterion, Desk, EvidenceError, RunBaseline};

pub(crate) struct Required {
    /// The head's checks, and then those that only the base has.
    pub(crate) checks: Vec<CommittedCheck>,
    /// What the change has done to the checks, a sentence each.
    pub(crate) edits: Vec<String>,
    /// Why the base's checks cannot be read, if they are needed.
    pub(crate) unknown_base: Option<&'static str>,
}

impl Desk {
    /// The checks of the head commit or, if that has no file of them, of the working tree.
    pub fn committed_checks(&self) -> Result<Vec<CommittedCheck>, EvidenceError> {
        let bytes = self
            .repository
            .committed("HEAD", CHECKS_FILE)
            .map_or_else(|| self.checks_in_tree(), Ok)?;
        checks::parse(&bytes).map_err(|why| EvidenceError::Checks(self.mask(&why)))
    }

    fn checks_in_tree(&self) -> Result<Vec<u8>, EvidenceError> {
        let path = self.repository.root().join(CHECKS_FILE);
        if path.exists() { read_file(&path, MAX_BYTES) } else { Ok(Vec::new()) }
    }

    /// `check` as a run's log has it.
    pub(crate) fn as_logged(&self, check: &CommittedCheck) -> CommittedCheck {
        let command = checks::CommandLine::Words(
            check.command.words().iter().map(|word| self.mask(word)).collect(),
        );
        CommittedCheck { name: self.mask(&check.name), command, ..check.clone() }
    }

    /// Whether `criteria` have these `checks`, and no others.
    pub(crate) fn has_checks(&self, criteria: &[Criterion], checks: &[CommittedCheck]) -> bool {
        let logged =
            criteria.iter().filter_map(|criterion| Some(self.as_logged(criterion.check.as_ref()?)));
        logged.eq(checks.iter().map(|check| self.as_logged(check)))
    }

    pub(crate) fn required_checks(&self, terms: &RunBaseline) -> Result<Required, EvidenceError> {
        let own = self.committed_checks()?;
        let mut required = Required { checks: own.clone(), edits: Vec::new(), unknown_base: None };
        if let Some(base) = self.base_of_checks(terms) {
            let before = self.checks_at(&base).unwrap_or_else(|| {
                let why = "the base's file of checks is not valid";
                required.unknown_base = Some(why).filter(|_| !terms.accepts_edits);
                Vec::new()
            });
            required.edits = checks::edits(&before, &own);
            for lost in lost(&before, &own) {
                if terms.accepts_edits {
                    required.edits.push(format!(
                        "The base's version of {:?} was not run, as --accept-edits allows.",
                        lost.name
                    ));
                } else {
                    let name = format!("{}, as the base has it", lost.name);
                    required.checks.push(CommittedCheck { name, ..lost.clone() });
                }
            }
        } else if let Some(why) = self.why_base_is_needed(&own) {
            if terms.accepts_edits {
                required.edits.push(format!(
                    "ctx cannot tell whether the change has edited the checks: {why}."
                ));
            } else {
                required.unknown_base = Some(why);
            }
        }
        if checks::parse(&self.checks_in_tree()?).as_ref() != Ok(&own) {
            required.edits.push(format!(
                "{CHECKS_FILE} has been edited and not committed. The committed checks count."
            ));
        }
        Ok(required)
    }

    fn base_of_checks(&self, terms: &RunBaseline) -> Option<String> {
        if terms.base.is_some() {
            return terms.base.clone();
        }
        let head = self.repository.head().ok()??;
        // A branch that was fetched under another name seems to have been created at its own tip.
        self.repository.left_default_branch(&head).or_else(|| {
            let baseline = self.repository.baseline(Some(&head)).ok()?;
            baseline.id.filter(|id| *id != head && !self.repository.head_is_merged())
        })
    }

    /// Why the base must be known, if it must. With no base, any earlier commit could be the base,
    /// which matters only if one of them had a check that `own` lacks.
    fn why_base_is_needed(&self, own: &[CommittedCheck]) -> Option<&'static str> {
        if self.repository.head_is_merged() {
            return None;
        }
        if self.repository.is_shallow() {
            // Most repositories never had a check, and need no history.
            return (!own.is_empty()).then_some(ctx_review::SHALLOW);
        }
        let commits = self.repository.commits_changing(CHECKS_FILE).unwrap_or_default();
        let had_another =
            |commit: &String| !lost(&self.checks_at(commit).unwrap_or_default(), own).is_empty();
        commits.iter().any(had_another).then_some("its base is unknown")
    }

    /// The checks at `commit`, or `None` if its file of checks is not valid.
    fn checks_at(&self, commit: &str) -> Option<Vec<CommittedCheck>> {
        let bytes = self.repository.committed(commit, CHECKS_FILE).unwrap_or_default();
        checks::parse(&bytes).ok()
    }
}

impl Required {
    /// A sentence for each of the `changes` to a file that a check's command names, such as its
    /// script.
    pub(crate) fn edited_scripts(&self, changes: &[Change]) -> Vec<String> {
        let mut found = Vec::new();
        for check in &self.checks {
            let line = check.command.words().join(" ");
            let words = line.split(|c: char| c.is_whitespace() || ";&|()<>'\"=".contains(c));
            let words: Vec<_> = words.map(|word| word.trim_start_matches("./")).collect();
            for change in changes.iter().filter(|change| words.contains(&&*change.path)) {
                found.push(format!(
                    "The change itself touches {}, which the check {:?} names.",
                    change.path, check.name
                ));
            }
        }
        found
    }
}

/// The checks from `before` that have no equivalent in `now`.
fn lost<'a>(before: &'a [CommittedCheck], now: &[CommittedCheck]) -> Vec<&'a CommittedCheck> {
    before.iter().filter(|old| !now.iter().any(|new| new.tests_the_same(old))).collect()
}
