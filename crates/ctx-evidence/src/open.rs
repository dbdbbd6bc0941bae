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
pub(crate) struct Open {
    /// The number of the last one, or 0 if there is none. Moving its folder away opens no earlier one.
    pub(crate) run: u32,
    /// The number of each branch's own. A detached head has the empty name.
    #[serde(default)]
    pub(crate) branches: BTreeMap<String, u32>,
    /// The secrets that their steps have shown, so that a later step masks them bare too.
    pub(crate) secrets: BTreeSet<String>,
    /// The files that ctx has been told are reports, in that order, each with the digest that it had
    /// in the tree until then. They outlast a run.
    #[serde(default)]
    pub(crate) reports: Vec<(String, Option<Digest>)>,
}

impl Format for Open {
    const NAME: &'static str = "open run";
    const VERSION: u64 = 2;
}

impl Open {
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
