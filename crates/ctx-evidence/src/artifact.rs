//! A file in a bundle.

use std::fs::File;
use std::io::Read;
use std::path::{Component, Path};

use ctx_core::Digest;
use ctx_home::{FileError, write_private};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::EvidenceError;

/// The largest file that can be attached.
pub(crate) const MAX_ARTIFACT_BYTES: u64 = 512 << 20;
const TAG: &str = "artifact";

/// A file in a bundle.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Artifact {
    /// The file's path within the bundle.
    pub path: String,
    /// The file's size in bytes.
    pub bytes: u64,
    /// The file's digest, under the tag `artifact`.
    pub digest: Digest,
}

impl Artifact {
    pub(crate) fn of(path: &str, content: &[u8]) -> Self {
        Self {
            path: path.into(),
            bytes: content.len() as u64,
            digest: Digest::of_bytes(TAG, content),
        }
    }

    pub(crate) fn write(bundle: &Path, path: &str, content: &[u8]) -> Result<Self, FileError> {
        write_private(&bundle.join(path), content)?;
        Ok(Self::of(path, content))
    }

    /// Moves `file` into the bundle, without reading it into memory.
    pub(crate) fn adopt(bundle: &Path, path: &str, file: NamedTempFile) -> Result<Self, FileError> {
        let target = bundle.join(path);
        let adopt = || {
            let bytes = file.as_file().metadata()?.len();
            let digest = Digest::of_reader(TAG, file.reopen()?)?;
            file.as_file().sync_all()?;
            file.persist(&target)?;
            Ok(Self { path: path.into(), bytes, digest })
        };
        adopt().map_err(FileError::to("write", &target))
    }

    fn open(&self, bundle: &Path) -> Option<impl Read> {
        let is_inside =
            Path::new(&self.path).components().all(|c| matches!(c, Component::Normal(_)));
        let path = Some(bundle.join(&self.path)).filter(|path| is_inside && path.is_file())?;
        Some(File::open(path).ok()?.take(self.bytes.saturating_add(1)))
    }

    /// Whether the file in `bundle` still has its recorded digest.
    pub(crate) fn is_intact(&self, bundle: &Path) -> bool {
        self.open(bundle).and_then(|file| Digest::of_reader(TAG, file).ok()) == Some(self.digest)
    }

    /// The file's content, if it is intact.
    pub fn read(&self, bundle: &Path) -> Option<Vec<u8>> {
        let content = ctx_core::take_within(self.open(bundle)?, MAX_ARTIFACT_BYTES).ok()?;
        (Digest::of_bytes(TAG, &content) == self.digest).then_some(content)
    }
}

/// The content of a regular file of at most `limit` bytes.
pub(crate) fn read_file(path: &Path, limit: u64) -> Result<Vec<u8>, EvidenceError> {
    // Opening a pipe would wait for a writer.
    if path.exists() && !path.is_file() {
        return Err(EvidenceError::NotAFile(path.into()));
    }
    Ok(ctx_core::read_within(path, limit).map_err(FileError::to("read", path))?)
}
