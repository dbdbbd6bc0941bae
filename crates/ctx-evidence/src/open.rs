//! What a desk remembers of its open runs, beside their folders and never in them.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::Path;

use ctx_core::{Digest, Format, MAX_STATE_BYTES, read_within};
use ctx_home::{FileError, write_private};
use serde::{Deserialize, Serialize};

use crate::EvidenceError;

const FILE: &str = "open.json";

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct OpenRuns {
    /// The number of the run that was opened last, or 0 if there is none. Moving that run's folder
    /// away does not reopen an earlier one.
    pub(crate) run: u32,
    /// The number of each branch's open run. A detached head has the empty name.
    #[serde(default)]
    pub(crate) branches: BTreeMap<String, u32>,
    /// The secrets that the runs' commands and files have shown, so that later ones are masked even
    /// where a value appears without its name.
    pub(crate) secrets: BTreeSet<String>,
    /// The files that ctx has been told are reports, in the order of telling, each with the digest
    /// that it had in the tree until then. The list outlasts a run.
    #[serde(default)]
    pub(crate) reports: Vec<(String, Option<Digest>)>,
}

impl Format for OpenRuns {
    const NAME: &'static str = "open run";
    const VERSION: u64 = 2;
}

impl OpenRuns {
    pub(crate) fn read(desk: &Path) -> Result<Self, EvidenceError> {
        let path = desk.join(FILE);
        let json = match read_within(&path, MAX_STATE_BYTES) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            json => json.map_err(FileError::to("read", &path))?,
        };
        let open = Self::from_stored(serde_json::from_slice(&json).unwrap_or_default());
        open.map_err(|cause| EvidenceError::Open { path, cause })
    }

    pub(crate) fn write(&self, desk: &Path) -> Result<(), FileError> {
        write_private(&desk.join(FILE), serde_json::json!(self.to_stored()).to_string().as_bytes())
    }
}
