//! One run's folder, which is also its bundle.

use std::fs::File;
use std::path::{Path, PathBuf};

use ctx_core::{Format, PublicKey, Reducer, Signer, Store};
use ctx_home::FileError;
use serde_json::Value;

use crate::history::History;
use crate::{EvidenceError, EvidenceEvent};

/// The manifest's name in a bundle.
pub const MANIFEST: &str = "bundle.json";
pub(crate) const LOG: &str = "events.jsonl";
pub(crate) const ARTIFACTS: &str = "artifacts";

/// A verification run.
#[derive(Clone, Debug)]
pub struct Run(pub(crate) PathBuf);

impl Run {
    /// The run's folder. Once the run is finished, that can be moved or copied as a bundle.
    pub fn folder(&self) -> &Path {
        &self.0
    }

    /// Whether the run has been signed as a bundle.
    pub fn is_finished(&self) -> bool {
        self.0.join(MANIFEST).exists()
    }

    /// Keeps other processes from numbering or sealing anything, until the result is dropped.
    pub(crate) fn lock(&self) -> Result<File, FileError> {
        let path = self.0.with_file_name("lock");
        let locked = File::create(&path).and_then(|file| file.lock().map(|()| file));
        locked.map_err(FileError::to("lock", &path))
    }

    pub(crate) fn append(
        &self,
        event: &EvidenceEvent,
        key: &dyn Signer,
    ) -> Result<(), EvidenceError> {
        let path = self.0.join(LOG);
        let appended = Store::at(&path).append(&event.to_stored(), key);
        appended.map(drop).map_err(|cause| EvidenceError::Log { path, cause })
    }

    pub(crate) fn history(&self, key: PublicKey) -> Result<History, EvidenceError> {
        let path = self.0.join(LOG);
        let contents = Store::at(&path).read::<Value>(Some(key));
        let contents = contents.map_err(|cause| EvidenceError::Log { path, cause })?;
        let mut history = History::default();
        history.damage.extend(contents.damage.iter().map(ToString::to_string));
        for (_, stored) in contents.events {
            match EvidenceEvent::from_stored(stored) {
                Ok(event) => history.apply(&event),
                Err(newer @ ctx_core::FormatError::Newer { .. }) => return Err(newer.into()),
                Err(invalid) => history.damage.push(invalid.to_string()),
            }
        }
        Ok(history)
    }
}
