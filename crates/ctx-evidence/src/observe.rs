//! Taking evidence: running a command.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ctx_egress::PrintRequest;
use ctx_home::FileError;
use ctx_process::Ending;
use ctx_review::Snapshot;
use tempfile::NamedTempFile;

use crate::desk::find;
use crate::outcomes::names;
use crate::output::{Batch, Transcript};
use crate::run::ARTIFACTS;
use crate::written::Watched;
use crate::{
    Artifact, CriterionId, Desk, EvidenceError, EvidenceEvent, Kind, Observation, Outcome, Record,
    Run, junit,
};

const MAX_OUTPUT_BYTES: u64 = 256 << 20;

/// The status that a shell gives for a program that it cannot find.
const NOT_FOUND: i32 = 127;

/// What becomes of a command that cannot be started.
#[derive(Clone, Copy)]
pub(crate) enum NotStarted {
    /// The failure is returned, since the author has typed the command and can type it again.
    IsAnError,
    /// The failure is recorded, since the command is one of the repository's checks and the others
    /// must still run.
    IsAFailure,
}

/// A command to run as evidence.
#[derive(Clone, Debug)]
pub struct Check {
    /// The criterion that the command is evidence for.
    pub criterion: CriterionId,
    /// The type of the evidence.
    pub kind: Kind,
    /// The program and its arguments. No shell reads them.
    pub command: Vec<String>,
    /// The expected exit code. Anything but 0 makes the check the reproduction of a failure.
    pub expected_exit: i32,
    /// How long the command may take.
    pub time: Duration,
    /// The JUnit XML that the command will write: files, folders or globs.
    pub junit: Vec<PathBuf>,
    /// What the command is meant to show.
    pub summary: Option<String>,
}

impl Check {
    /// A check whose command should exit with 0 within half an hour.
    pub fn new(criterion: CriterionId, kind: Kind, command: Vec<String>) -> Self {
        Self {
            criterion,
            kind,
            command,
            expected_exit: 0,
            time: Duration::from_mins(30),
            junit: Vec::new(),
            summary: None,
        }
    }
}

impl Desk {
    /// Runs the command in the folder that the desk was opened from, and records what happened.
    pub fn check(&mut self, run: &Run, check: &Check) -> Result<Record, EvidenceError> {
        if find(&self.history(run)?.criteria, &check.criterion, |criterion| criterion.id)?
            .check
            .is_some()
        {
            return Err(EvidenceError::Committed(check.criterion));
        }
        let folder = self.repository.folder().to_owned();
        self.observe(run, check, &folder, NotStarted::IsAnError, &[])
    }

    /// Runs `check` in `folder`, and records what happened. `other_reports` are the reports that
    /// the command writes besides its JUnit XML.
    pub(crate) fn observe(
        &mut self,
        run: &Run,
        check: &Check,
        folder: &Path,
        not_started: NotStarted,
        other_reports: &[Watched],
    ) -> Result<Record, EvidenceError> {
        let junit = check.junit.iter().map(|pattern| Watched::new(folder, pattern, &["xml"]));
        let junit = junit.collect::<Result<Vec<_>, _>>()?;
        self.expect_reports(&junit.iter().map(|place| place.path.clone()).collect::<Vec<_>>())?;
        let mut before = self.repository.snapshot().ok();
        let commit = self.repository.head().ok().flatten();
        let (ending, log) = self.execute_and_log(check, folder, not_started)?;
        let written = junit.iter().chain(other_reports).filter_map(|place| place.written().ok());
        self.accept_reports(&written.flatten().collect::<Vec<_>>(), before.as_mut())?;
        let changed = before.as_ref().and_then(|before| match self.repository.snapshot() {
            Ok(after) => before.first_change(&after),
            Err(_) => Some(".git".into()),
        });
        let (cases, junit_problem) = match self.outcomes(&junit) {
            Ok(cases) => (cases, None),
            Err(why) => (Vec::new(), Some(self.mask(&why))),
        };

        let _lock = run.lock()?;
        let id = self.history(run)?.next_id();
        let tests = (!cases.is_empty()).then(|| {
            let json = serde_json::json!(cases).to_string();
            Artifact::write(&run.0, &format!("{ARTIFACTS}/{id}.tests.json"), json.as_bytes())
        });
        let inside = folder.strip_prefix(self.repository.root()).unwrap_or(folder);
        let observation = Observation {
            line: self.line(&check.command),
            folder: self.mask(&inside.to_string_lossy()),
            expected_exit: check.expected_exit,
            exit_code: if let Ending::Exited(code) = ending { Some(code) } else { None },
            ending: ending.to_string(),
            changed: changed.map(|name| self.mask(&name)),
            tests: tests.transpose()?,
            passed_tests: cases.iter().filter(|case| case.outcome == Outcome::Passed).count(),
            skipped_tests: cases.iter().filter(|case| case.outcome == Outcome::Skipped).count(),
            failed_tests: junit::failures(&cases),
            failed_names: names(&cases, |case| case.outcome == Outcome::Failed),
            flaky_names: names(&cases, |case| case.is_flaky),
            junit_problem,
        };
        let record = Record {
            id,
            criterion: check.criterion,
            kind: check.kind,
            at: self.now,
            commit,
            summary: check.summary.as_deref().and_then(|text| self.remark(text)),
            tree: before.as_ref().map(Snapshot::fingerprint),
            artifact: Artifact::adopt(&run.0, &format!("{ARTIFACTS}/{id}.log"), log)?,
            command: Some(observation),
        };
        self.record(run, &record)?;
        Ok(record)
    }

    /// How the command ended, and a file with its masked output.
    fn execute_and_log(
        &mut self,
        check: &Check,
        folder: &Path,
        not_started: NotStarted,
    ) -> Result<(Ending, NamedTempFile), EvidenceError> {
        let executed = self.execute(&check.command, folder, check.time);
        let own = self.folder().to_owned();
        let unwritable = || FileError::to("write in", &own);
        let mut log = NamedTempFile::new_in(&own).map_err(unwritable())?;
        let (ending, written) = match (executed, not_started) {
            (Ok((ending, transcript)), _) => {
                let asked = PrintRequest::of_words(&check.command);
                (ending, transcript.write_masked(&mut self.masker, &asked, &mut log))
            }
            (Err(error @ EvidenceError::Start { .. }), NotStarted::IsAFailure) => {
                self.echo.inspect(|echo| echo(&format!("{error}\n")));
                (Ending::Exited(NOT_FOUND), write!(log, "{error}"))
            }
            (Err(error), _) => return Err(error),
        };
        written.map_err(unwritable())?;
        Ok((ending, log))
    }

    /// Runs a command, and returns how it ended and its output. The masker learns the secrets in
    /// the output on the way.
    pub(crate) fn execute(
        &mut self,
        words: &[String],
        folder: &Path,
        time: Duration,
    ) -> Result<(Ending, Transcript), EvidenceError> {
        self.learn(&words.join(" "))?;
        let own = self.folder().to_owned();
        let unwritable = || FileError::to("write in", &own);
        let mut transcript = Transcript::new(tempfile::tempfile_in(&own).map_err(unwritable())?);
        let asked = PrintRequest::of_words(words);
        let mut learned = Ok(());
        let mut spooled = Ok(());
        let mut read = |batch: &Batch| {
            self.masker.note_output(&asked, batch.with_margin.as_bytes());
            if learned.is_ok() {
                learned = self.learn(batch.with_margin);
            }
            self.echo.inspect(|echo| echo(&batch.masked(&self.masker)));
        };
        let ending = ctx_process::stream(words, folder, time, MAX_OUTPUT_BYTES, |bytes| {
            if spooled.is_ok() {
                spooled = transcript.push(bytes, &mut read);
            }
        });
        spooled.and_then(|()| transcript.end(read)).map_err(unwritable())?;
        learned?;
        let program = || self.mask(words.first().map_or("", String::as_str));
        let ending = ending.map_err(|cause| EvidenceError::Start { program: program(), cause })?;
        Ok((ending, transcript))
    }

    /// Logs `record`. The caller holds the lock.
    pub(crate) fn record(&self, run: &Run, record: &Record) -> Result<(), EvidenceError> {
        run.append(&EvidenceEvent::Recorded(record.clone().into()), &self.key)?;
        self.keep_open_here(run)
    }

    /// A command, masked and quoted as for a shell.
    pub(crate) fn line(&self, words: &[String]) -> String {
        let words: Vec<String> = words.iter().map(|word| self.mask(word)).collect();
        self.mask(&shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default())
    }
}
