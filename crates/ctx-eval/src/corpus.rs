//! The frozen tasks, checked against their lock file.

use std::collections::BTreeMap;
use std::fmt::Write as _;

use ctx_core::Digest;
use ctx_proof::Admission;
use serde::Deserialize;
use sha2::{Digest as _, Sha256};

use crate::EvalError;

pub(crate) const CORPUS: &str = "corpus-v2";
pub(crate) const PROTOCOL: &str = "phase-minus-one.v1";
const FILES: &str = include_str!("../packaged/corpus.json");
const LOCK: &str = "corpus.lock";

pub(crate) struct Corpus {
    pub(crate) digest: Digest,
    pub(crate) tasks: BTreeMap<String, Task>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Task {
    pub(crate) admission: Admission,
    pub(crate) surfaces: BTreeMap<String, Surface>,
}

/// One wording of a task. The wordings of a task share their logic, and differ in domain and names.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Surface {
    pub(crate) domain: String,
    pub(crate) purpose: String,
    pub(crate) terms: Vec<String>,
    pub(crate) notes: String,
    pub(crate) logic: String,
    #[serde(default)]
    pub(crate) findings: Vec<ExpectedFinding>,
    pub(crate) abstains_at: Option<usize>,
}

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(deny_unknown_fields)]
pub(crate) struct ExpectedFinding {
    pub(crate) claim: String,
    pub(crate) lines: Vec<usize>,
}

impl Corpus {
    pub(crate) fn packaged() -> Result<Self, EvalError> {
        Self::of(serde_json::from_str(FILES).map_err(EvalError::of)?)
    }

    fn of(mut files: BTreeMap<String, String>) -> Result<Self, EvalError> {
        let lock = files.remove(LOCK);
        let mut found = String::new();
        let mut tasks = BTreeMap::new();
        for (name, text) in &files {
            Sha256::digest(text)
                .iter()
                .try_for_each(|byte| write!(found, "{byte:02x}"))
                .map_err(EvalError::of)?;
            found.extend(["  ", name, "\n"]);
            let task =
                toml::from_str(text).map_err(|error| EvalError(format!("{name}: {error}")))?;
            tasks.insert(name.trim_end_matches(".toml").into(), task);
        }
        if lock.as_ref() != Some(&found) {
            return Err(EvalError::of("its files do not match corpus.lock"));
        }
        Ok(Self { digest: Digest::of_bytes("corpus", found.as_bytes()), tasks })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_task_does_not_match_the_lock() {
        let mut files: BTreeMap<String, String> = serde_json::from_str(FILES).unwrap();
        files.first_entry().unwrap().get_mut().push('\n');
        assert!(Corpus::of(files).is_err_and(|error| error.0.contains("corpus.lock")));
    }
}
