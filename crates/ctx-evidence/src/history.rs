//! What a run's log holds, and the state that it adds up to.

use std::fmt;
use std::str::FromStr;

use ctx_core::text::counted;
use ctx_core::{Digest, Format, Reducer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Artifact, CommittedCheck, CriterionId, EvidenceId, Kind};

/// One line of a run's log. All its text is masked.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum EvidenceEvent {
    /// The run was opened.
    Started {
        /// What the work is for.
        goal: String,
        /// What has to be shown.
        criteria: Vec<Criterion>,
    },
    /// Evidence was taken.
    Recorded(Box<Record>),
    /// A file was copied in.
    Attached(Attachment),
    /// Evidence was judged.
    Judged(Judgement),
    /// The author gave notes, in place of any earlier ones.
    Noted(Notes),
    /// `ctx evidence check` was given another base, or another `--accept-edits`, than before.
    Compared(RunBaseline),
}

/// What the work and its checks are compared with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunBaseline {
    /// The commit where the work began, or null to have it found.
    pub base: Option<String>,
    /// The base's version of a check that the work has edited or removed need not pass.
    pub accepts_edits: bool,
}

impl Format for EvidenceEvent {
    const NAME: &'static str = "evidence run";
    const VERSION: u64 = 3;
}

/// Something that has to be shown.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Criterion {
    /// The criterion's id.
    pub id: CriterionId,
    /// The type of evidence that the criterion needs.
    #[serde(rename = "type")]
    pub kind: Kind,
    /// What has to be shown, in words.
    pub text: String,
    /// The repository's check that meets the criterion, in place of the author's command and
    /// judgement.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<CommittedCheck>,
}

impl Criterion {
    /// Whether the criterion's text says that something passes, as the default one for tests does.
    /// A reproduced failure cannot meet such a criterion.
    pub(crate) fn asks_for_a_pass(&self) -> bool {
        const WORDS: [&str; 7] =
            ["pass", "passes", "passed", "passing", "green", "succeed", "succeeds"];
        self.has_one_of(&WORDS)
    }

    /// Whether the criterion's text plainly says that a fault shows, and not that one is gone.
    pub(crate) fn asks_for_a_failure(&self) -> bool {
        const REPRODUCED: [&str; 5] =
            ["repro", "reproduce", "reproduced", "reproduces", "reproducible"];
        const FAULTS: [&str; 10] = [
            "bug",
            "crash",
            "defect",
            "error",
            "exception",
            "failure",
            "fault",
            "panic",
            "problem",
            "regression",
        ];
        const GONE: [&str; 8] = ["fixed", "gone", "never", "no", "none", "not", "nothing", "works"];
        // "The form shows an error" and "It retries when the upload fails" describe features.
        let shows_a_fault = self
            .position_of(&FAULTS)
            .is_some_and(|fault| Some(fault) < self.position_of(&["occurs", "shows"]));
        let fails = self.position_of(&["fails"]).is_some_and(|verb| {
            self.position_of(&["if", "when"]).is_none_or(|condition| verb < condition)
        });
        (shows_a_fault || fails || self.has_one_of(&REPRODUCED)) && !self.has_one_of(&GONE)
    }

    fn has_one_of(&self, wanted: &[&str]) -> bool {
        self.position_of(wanted).is_some()
    }

    /// Where the first of the `wanted` words stands among the text's.
    fn position_of(&self, wanted: &[&str]) -> Option<usize> {
        let mut words = self.text.split(|c: char| !c.is_alphanumeric());
        words.position(|word| wanted.iter().any(|wanted| word.eq_ignore_ascii_case(wanted)))
    }
}

/// One piece of evidence.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    /// The record's id.
    pub id: EvidenceId,
    /// The criterion that the record is evidence for.
    pub criterion: CriterionId,
    /// The type of the evidence.
    #[serde(rename = "type")]
    pub kind: Kind,
    /// When the evidence was taken, in Unix seconds.
    pub at: i64,
    /// The head commit at that time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// What the evidence is meant to show, in the author's words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// The fingerprint of the working tree then, or null if git could not list it.
    pub tree: Option<Digest>,
    /// The command's output, or the attached file.
    pub artifact: Artifact,
    /// The command, or null for an attached file.
    pub command: Option<Observation>,
}

impl Record {
    /// Whether the record's command did not end as expected, or its tests did not pass.
    pub fn has_failed(&self) -> bool {
        self.failure().is_some()
    }

    /// How the command has failed, if it has. An exit code can be lost in a pipe, so failed tests
    /// in JUnit XML count even after an exit with 0.
    pub fn failure(&self) -> Option<String> {
        let seen = self.command.as_ref()?;
        match (seen.failed_tests, &seen.junit_problem) {
            _ if seen.exit_code != Some(seen.expected_exit) => {
                let ending =
                    format!("should have exited with {}, but {}", seen.expected_exit, seen.ending);
                Some(match seen.failed_tests {
                    0 => ending,
                    _ => format!("{ending}, and reports {}", seen.failures()),
                })
            }
            _ if self.is_reproduction() => None,
            (0, problem) => problem.as_ref().map(|why| format!("has no test outcomes: {why}")),
            _ => Some(format!("reports {}", seen.failures())),
        }
    }

    /// When the evidence was taken, and at which commit.
    pub fn when(&self) -> String {
        let date = ctx_review::date(self.at);
        self.commit.as_ref().map_or(date.clone(), |commit| format!("{date}, at {commit:.12}"))
    }

    /// Whether the record shows a failure on purpose.
    pub(crate) fn is_reproduction(&self) -> bool {
        self.command.as_ref().is_some_and(|seen| seen.expected_exit != 0)
    }
}

/// A command, as it was seen to run.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Observation {
    /// The command's words, quoted as for a shell.
    pub line: String,
    /// Where the command ran, from the repository's root.
    pub folder: String,
    /// The exit code that was stated beforehand.
    pub expected_exit: i32,
    /// The command's exit code, or null if it was stopped.
    pub exit_code: Option<i32>,
    /// How the command ended, in words.
    pub ending: String,
    /// A file that changed while the command ran.
    pub changed: Option<String>,
    /// The outcomes from the JUnit XML that the command wrote.
    pub tests: Option<Artifact>,
    /// How many tests passed.
    #[serde(default)]
    pub passed_tests: usize,
    /// How many tests were skipped.
    #[serde(default)]
    pub skipped_tests: usize,
    /// How many tests failed.
    #[serde(default)]
    pub failed_tests: usize,
    /// The names of the first failed tests.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_names: Vec<String>,
    /// The names of the first tests that passed only on a rerun.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flaky_names: Vec<String>,
    /// Why there are no test outcomes, though JUnit XML was asked for.
    pub junit_problem: Option<String>,
}

impl Observation {
    /// How many tests failed, and which.
    fn failures(&self) -> String {
        let count = counted(self.failed_tests, "failed test");
        let names = self.failed_names.join(", ");
        match self.failed_tests.saturating_sub(self.failed_names.len()) {
            _ if names.is_empty() => count,
            0 => format!("{count}: {names}"),
            more => format!("{count}: {names} and {more} more"),
        }
    }
}

/// A file in the bundle that the author supplied.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Attachment {
    /// What the author calls the file.
    pub label: String,
    /// What the file shows, in the author's words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The copy.
    #[serde(flatten)]
    pub artifact: Artifact,
}

/// Whether evidence shows what its criterion asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Support {
    Supports,
    DoesNotSupport,
    Unclear,
}

impl fmt::Display for Support {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Support {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        crate::ids::word(text)
    }
}

/// What somebody made of a piece of evidence.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Judgement {
    /// The evidence that was judged.
    pub evidence: EvidenceId,
    /// Whether the evidence shows what its criterion asks.
    pub verdict: Support,
    /// The reasons for the verdict.
    pub notes: String,
    /// Who judged. It is always `self-review`, which means whoever did the work.
    pub by: String,
}

/// What the author says of the work. Nothing checks it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Notes {
    /// What was changed.
    pub changes: Vec<Summary>,
    /// The tests that were added or changed.
    pub tests: Vec<NamedTest>,
    /// What was not done or not checked.
    pub skipped: Vec<String>,
    /// What the work cannot do.
    pub limitations: Vec<String>,
}

/// A change, in the author's words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    /// The file that the change is in.
    pub file: Option<String>,
    /// What the change does.
    pub summary: String,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file.iter().try_for_each(|file| write!(f, "{file}: "))?;
        f.write_str(&self.summary)
    }
}

/// A test that the author names. Its outcome comes from JUnit XML, and never from the author.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NamedTest {
    /// The test's name, as the test runner reports it.
    pub name: String,
    /// The file that the test is in.
    pub file: Option<String>,
    /// What the test checks.
    pub behavior: Option<String>,
}

impl Notes {
    pub(crate) fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let changes =
            self.changes.iter_mut().flat_map(|c| c.file.iter_mut().chain([&mut c.summary]));
        let tests = self.tests.iter_mut();
        let tests =
            tests.flat_map(|t| t.file.iter_mut().chain(&mut t.behavior).chain([&mut t.name]));
        changes.chain(tests).chain(&mut self.skipped).chain(&mut self.limitations)
    }
}

#[derive(Debug, Default)]
pub(crate) struct History {
    pub(crate) goal: String,
    pub(crate) criteria: Vec<Criterion>,
    pub(crate) records: Vec<Record>,
    pub(crate) attachments: Vec<Attachment>,
    pub(crate) judgements: Vec<Judgement>,
    pub(crate) notes: Notes,
    pub(crate) terms: RunBaseline,
    pub(crate) events: usize,
    /// The damage that was found in the log, a message each.
    pub(crate) damage: Vec<String>,
}

impl Reducer for History {
    type Event = EvidenceEvent;

    fn apply(&mut self, event: &EvidenceEvent) {
        self.events += 1;
        match event.clone() {
            EvidenceEvent::Started { goal, criteria } => {
                self.goal = goal;
                self.criteria = criteria;
            }
            EvidenceEvent::Recorded(record) => self.records.push(*record),
            EvidenceEvent::Attached(attachment) => self.attachments.push(attachment),
            EvidenceEvent::Judged(judgement) => self.judgements.push(judgement),
            EvidenceEvent::Noted(notes) => self.notes = notes,
            EvidenceEvent::Compared(terms) => self.terms = terms,
        }
    }
}

impl History {
    /// The judgements of one record, oldest first. The last one counts.
    pub(crate) fn judgements_of(&self, id: EvidenceId) -> impl Iterator<Item = &Judgement> {
        self.judgements.iter().filter(move |judgement| judgement.evidence == id)
    }

    pub(crate) fn next_id(&self) -> EvidenceId {
        let last = self.records.iter().map(|record| record.id.0).max();
        EvidenceId(last.unwrap_or(0).saturating_add(1))
    }

    /// Every file that the log names.
    pub(crate) fn artifacts(&self) -> impl Iterator<Item = &Artifact> {
        let tests =
            self.records.iter().filter_map(|record| record.command.as_ref()?.tests.as_ref());
        let attached = self.attachments.iter().map(|attachment| &attachment.artifact);
        self.records.iter().map(|record| &record.artifact).chain(tests).chain(attached)
    }
}
