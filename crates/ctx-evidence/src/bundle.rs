//! The signed list of a finished run's files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ctx_core::{Digest, Envelope, EnvelopeError, Format, FormatError, PublicKey, StoreError};
use ctx_home::write_private;
use ctx_review::Repository;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::artifact::read_file;
pub use crate::run::MANIFEST;
use crate::run::{ARTIFACTS, LOG};
use crate::{Artifact, Desk, EvidenceError, MAX_ARTIFACT_BYTES, Report, Run, Verdict};

const KIND: &str = "application/vnd.ctx.bundle+json";

/// What a bundle's signature covers.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Bundle {
    /// The run's verdict.
    pub verdict: Verdict,
    /// Where the repository was.
    root: String,
    /// The repository's head commit.
    head: Option<String>,
    /// The fingerprint of the working tree.
    tree: Option<Digest>,
    /// The JUnit and coverage files that the fingerprint leaves out.
    #[serde(default)]
    reports: BTreeSet<String>,
    /// The log, the artifacts and the reports.
    pub files: BTreeSet<Artifact>,
}

impl Format for Bundle {
    const NAME: &'static str = "bundle";
    const VERSION: u64 = 2;
}

/// Whether `folder` is a run's, finished or not.
pub fn is_run(folder: &Path) -> bool {
    folder.join(MANIFEST).exists() || folder.join(LOG).exists()
}

/// Whether `path` has the name of something that ctx writes at the top of a bundle.
pub fn is_own_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let names = [MANIFEST, ARTIFACTS, "report.json", "report.md", "report.html"];
    names.contains(&&*name) || name.starts_with(LOG)
}

impl Desk {
    /// Writes `reports`, which are names and renderings of `report`, and signs the run's folder.
    pub fn seal(
        &self,
        run: &Run,
        report: &Report,
        reports: &[(&str, &str)],
    ) -> Result<(), EvidenceError> {
        let _lock = run.lock()?;
        let history = self.history(run)?;
        if history.events != report.events {
            return Err(EvidenceError::Overtaken);
        }
        // The digests come from the log, so that a file which has changed since is not signed anew.
        let mut files: BTreeSet<Artifact> = history.artifacts().cloned().collect();
        files.insert(Artifact::of(LOG, &read_file(&run.0.join(LOG), MAX_ARTIFACT_BYTES)?));
        for (name, text) in reports {
            files.insert(Artifact::write(&run.0, name, text.as_bytes())?);
        }
        let source = report.source.get().ok();
        let bundle = Bundle {
            verdict: report.verdict,
            root: self.mask(&self.repository.root().to_string_lossy()),
            head: source.and_then(|source| source.head.clone()),
            tree: source.map(|source| source.fingerprint),
            reports: self.repository.reports.iter().map(|name| self.mask(name)).collect(),
            files,
        };
        let path = run.0.join(MANIFEST);
        let payload = serde_json::json!(bundle.to_stored()).to_string();
        let sealed = Envelope::seal(KIND, payload.as_bytes(), &self.key);
        let failed =
            |why| EvidenceError::Log { path: path.clone(), cause: StoreError::Signer(why) };
        Ok(write_private(&path, sealed.map_err(failed)?.to_json().as_bytes())?)
    }
}

impl Bundle {
    /// The manifest in `folder`, or why `key` has not signed it.
    pub fn open(
        folder: &Path,
        key: PublicKey,
    ) -> Result<Result<Self, EnvelopeError>, EvidenceError> {
        let json = read_file(&folder.join(MANIFEST), 64 << 20)?;
        let payload = match Envelope::parse(KIND, &json).and_then(|envelope| envelope.open(key)) {
            Ok(payload) => payload,
            Err(error) => return Ok(Err(error)),
        };
        let bundle: Result<_, FormatError> =
            Self::from_stored(serde_json::from_slice(&payload).unwrap_or_default());
        Ok(Ok(bundle?))
    }

    /// What in `folder` is not as it was signed.
    pub fn problems(&self, folder: &Path) -> Vec<String> {
        let problem = |file: &Artifact| match file.path.as_str() {
            LOG => format!("{LOG} has changed; if the run has gone on, finish it again"),
            path => format!("{path} has changed, or is gone"),
        };
        let changed = self.files.iter().filter(|file| !file.is_intact(folder)).map(problem);
        changed
            .chain(self.unsigned(folder).iter().map(|name| format!("{name} is not signed")))
            .collect()
    }

    /// The files that have been put beside the signed ones, but for a file manager's hidden ones.
    fn unsigned(&self, folder: &Path) -> BTreeSet<String> {
        let listed = |inside: String| {
            let entries = folder.join(&inside).read_dir().into_iter().flatten().flatten();
            let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
            names.filter(|name| !name.starts_with('.')).map(move |name| format!("{inside}{name}"))
        };
        let mut names: BTreeSet<_> =
            listed(String::new()).chain(listed(format!("{ARTIFACTS}/"))).collect();
        for name in self.own_names() {
            names.remove(&name);
        }
        names
    }

    /// The paths, from the bundle's folder, of all that belongs in it.
    fn own_names(&self) -> impl Iterator<Item = String> {
        let unlisted = [MANIFEST.into(), ARTIFACTS.into(), format!("{LOG}.checkpoint")];
        self.files.iter().map(|file| file.path.clone()).chain(unlisted)
    }

    /// The working tree that the bundle can be compared with, and whether it still has the signed
    /// fingerprint. If `here` is in a repository, that is compared. Outside one, the original is.
    /// The bundle's `folder` may have been unpacked in that tree.
    pub fn freshness(&self, folder: &Path, here: &Path) -> Option<(PathBuf, bool)> {
        let root = Path::new(&self.root);
        let original = || Repository::containing(root).ok().filter(|found| found.root() == root);
        let mut repository = Repository::containing(here).ok().or_else(original)?;
        repository.reports.clone_from(&self.reports);
        let mut tree = repository.snapshot().ok()?;
        let folder = folder.canonicalize().ok()?;
        let own = self.own_names().filter_map(|name| repository.name_of(&folder.join(name)));
        for name in own {
            tree.remove(&name);
        }
        let is_fresh = tree.fingerprint() == self.tree?;
        // Other files mean "stale" only in the same project. The same files are fresh anywhere,
        // as when CI has run on a merge commit that nobody else has.
        let is_same_project = || {
            repository.root() == root
                || self.head.as_ref().is_some_and(|id| repository.has_commit(id))
        };
        (is_fresh || is_same_project()).then(|| (repository.root().into(), is_fresh))
    }
}
