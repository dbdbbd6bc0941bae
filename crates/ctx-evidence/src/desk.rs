//! The runs of one repository: opening one, finding it again, and judging its evidence.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use ctx_core::{Digest, Signer, SigningKey};
use ctx_egress::Masker;
use ctx_home::{FileError, Home};
use ctx_review::Repository;

use crate::history::History;
use crate::open::OpenRuns;
use crate::run::ARTIFACTS;
use crate::{
    Criterion, CriterionId, EvidenceError, EvidenceEvent, EvidenceId, Judgement, Kind, Run,
    RunBaseline, Support,
};

const FOLDER: &str = "evidence";
const MAX_ENV_BYTES: u64 = 64 << 20;
const DEFAULTS: [(Kind, &str); 2] = [
    (Kind::Test, "Tests that exercise the change pass"),
    (Kind::Diff, "The diff does what the goal says, and nothing else"),
];

/// The store of one user's verification runs for one working tree, and the way to work on them:
/// it starts a run, records and judges evidence, and signs the bundle.
pub struct Desk {
    /// The repository.
    pub repository: Repository,
    /// The user's masker, which also knows the values in the repository's `.env` files.
    pub masker: Masker,
    /// Where the masked output of a command goes while it runs.
    pub echo: Option<fn(&str)>,
    pub(crate) key: SigningKey,
    /// The present time, in Unix seconds.
    pub(crate) now: i64,
    folder: PathBuf,
}

impl Desk {
    /// The desk for the repository that `folder` is in. `now` is in Unix seconds.
    pub fn open(home: &Home, folder: &Path, now: i64) -> Result<Self, EvidenceError> {
        let mut repository = Repository::containing(folder)?;
        let mut masker = home.masker(&home.settings_in(repository.folder())?.mask)?;
        // The masker learns the values in `.env` files, because a test may print one without the
        // name that would show it to be a secret.
        let near = [repository.root(), repository.folder()].map(Path::read_dir);
        for entry in near.into_iter().flatten().flatten().flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(b".env") && entry.path().is_file() {
                masker.learn_from(&crate::artifact::read_file(&entry.path(), MAX_ENV_BYTES)?);
            }
        }
        let name = Digest::of_bytes("path", repository.root().as_os_str().as_encoded_bytes());
        let folder = home.data_folder(&format!("{FOLDER}/{:.16}", name.to_string()))?;
        let folder = folder.canonicalize().map_err(FileError::to("find", &folder))?;
        let OpenRuns { secrets, reports, .. } = OpenRuns::read(&folder)?;
        repository.reports.extend(reports.into_iter().map(|(name, _)| name));
        for value in secrets {
            masker.learn_variable(b"SECRET", value.as_bytes());
        }
        Ok(Self { repository, masker, echo: None, key: home.signing_key()?, now, folder })
    }

    /// The desk's folder, which is outside the repository.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Opens a run. With no `criteria` it gets one for tests and one for the diff. The repository's
    /// own checks come after them in any case.
    pub fn start(
        &self,
        goal: &str,
        mut criteria: Vec<(Kind, String)>,
    ) -> Result<Run, EvidenceError> {
        if criteria.is_empty() {
            criteria.extend(DEFAULTS.map(|(kind, text)| (kind, text.into())));
        }
        self.open_run(goal, criteria, &RunBaseline::default())
    }

    pub(crate) fn open_run(
        &self,
        goal: &str,
        criteria: Vec<(Kind, String)>,
        terms: &RunBaseline,
    ) -> Result<Run, EvidenceError> {
        if self.repository.would_be_untracked(&self.folder) {
            return Err(EvidenceError::Inside(self.folder.clone()));
        }
        let required = self.required_checks(terms)?.checks;
        let checks = required
            .iter()
            .map(|check| (check.kind, check.name.clone(), Some(self.as_logged(check))));
        let criteria = criteria.into_iter().map(|(kind, text)| (kind, text, None)).chain(checks);
        let criterion = |((kind, text, check), number): ((Kind, String, _), u32)| {
            Ok(Criterion {
                id: CriterionId(number),
                kind,
                text: self.required_text("a criterion", &text)?,
                check,
            })
        };
        let criteria = criteria.zip(1..).map(criterion).collect::<Result<_, EvidenceError>>()?;
        let started =
            EvidenceEvent::Started { goal: self.required_text("the goal", goal)?, criteria };
        let _lock = self.run(0).lock()?;
        let mut open = OpenRuns::read(&self.folder)?;
        open.run = self.numbers().fold(open.run, u32::max).saturating_add(1);
        open.reports.iter_mut().for_each(|(_, digest)| *digest = None);
        let here = self.branch_key();
        open.branches.retain(|branch, number| *branch != here && self.existing(*number).is_some());
        // An unfinished run on another branch still needs its secrets masked.
        if open.branches.values().all(|&number| self.run(number).is_finished()) {
            open.secrets.clear();
        }
        open.branches.insert(here, open.run);
        let run = self.run(open.run);
        let artifacts = run.0.join(ARTIFACTS);
        std::fs::create_dir_all(&artifacts).map_err(FileError::to("create", &artifacts))?;
        run.append(&started, &self.key).inspect_err(|_| drop(std::fs::remove_dir_all(&run.0)))?;
        open.write(&self.folder)?;
        Ok(run)
    }

    /// The goal and the criteria of `run`.
    pub fn criteria(&self, run: &Run) -> Result<(String, Vec<Criterion>), EvidenceError> {
        self.history(run).map(|history| (history.goal, history.criteria))
    }

    /// Records a judgement by the author. The latest one for each record counts.
    pub fn judge(
        &self,
        run: &Run,
        evidence: EvidenceId,
        verdict: Support,
        notes: &str,
    ) -> Result<Judgement, EvidenceError> {
        let _lock = run.lock()?;
        find(&self.history(run)?.records, &evidence, |record| record.id)?;
        let notes = self.required_text("the notes", notes)?;
        let judgement = Judgement { evidence, verdict, notes, by: "self-review".into() };
        run.append(&EvidenceEvent::Judged(judgement.clone()), &self.key)?;
        Ok(judgement)
    }

    pub(crate) fn history(&self, run: &Run) -> Result<History, EvidenceError> {
        run.history(self.key.public_key())
    }

    /// Has the secrets in `text` masked wherever they appear in the rest of the run.
    pub(crate) fn learn(&mut self, text: &str) -> Result<(), EvidenceError> {
        let mut values = Vec::new();
        for (kind, value) in self.masker.to_learn(text.as_bytes()) {
            self.masker.learn(kind, &value);
            values.extend(String::from_utf8(value));
        }
        if !values.is_empty() {
            let _lock = self.run(0).lock()?;
            let mut open = OpenRuns::read(&self.folder)?;
            open.secrets.extend(values);
            open.write(&self.folder)?;
        }
        Ok(())
    }

    pub(crate) fn mask(&self, text: &str) -> String {
        self.masker.mask(text).text.into_owned()
    }

    /// The author's `text`, masked, unless it is blank.
    pub(crate) fn remark(&self, text: &str) -> Option<String> {
        Some(self.mask(text.trim())).filter(|text| !text.is_empty())
    }

    fn required_text(&self, what: &'static str, text: &str) -> Result<String, EvidenceError> {
        self.remark(text).ok_or(EvidenceError::Empty(what))
    }

    pub(crate) fn run(&self, number: u32) -> Run {
        Run(self.folder.join(format!("run-{number:03}")))
    }

    fn numbers(&self) -> impl Iterator<Item = u32> {
        let entries = self.folder.read_dir().into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.strip_prefix("run-")?.parse().ok())
    }
}

/// The one of `items` that has the id `wanted`.
pub(crate) fn find<'a, T, Id: Display + PartialEq>(
    items: &'a [T],
    wanted: &Id,
    id: impl Fn(&T) -> Id,
) -> Result<&'a T, EvidenceError> {
    items.iter().find(|item| id(item) == *wanted).ok_or_else(|| {
        let known = match items {
            [] => "none".into(),
            [only] => id(only).to_string(),
            [first, .., last] => format!("{} to {}", id(first), id(last)),
        };
        EvidenceError::Unknown { wanted: wanted.to_string(), known }
    })
}
