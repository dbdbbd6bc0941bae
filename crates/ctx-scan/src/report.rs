//! What a check has found.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{FalseAlarms, ScanError, Secret};

/// The result of a check. The check passes only if there is no secret, and nothing is unchecked.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// The secrets that were found, in the order of the input.
    #[serde(rename = "findings")]
    pub secrets: Vec<Secret>,
    /// How many files or other texts were checked.
    pub checked: usize,
    /// How many findings were left out, since the repository lists them as false alarms.
    pub false_alarms: usize,
    /// What could not be checked, and why.
    pub unchecked: Vec<String>,
}

impl Report {
    /// The report of one file that was checked.
    pub fn of_file(secrets: Vec<Secret>) -> Self {
        Self { secrets, checked: 1, ..Self::default() }
    }

    /// Checks `items` in parallel, and reports them in their order. One that fails is listed as
    /// unchecked, and does not stop the others.
    pub fn of_each<T: Sync>(
        items: &[T],
        check: impl Fn(&T) -> Result<Self, ScanError> + Sync,
    ) -> Self {
        let results: Vec<_> = items.par_iter().map(&check).collect();
        let mut all = Self::default();
        for result in results {
            all.append(result.unwrap_or_else(|error| Self::of_unchecked(error.to_string())));
        }
        all
    }

    pub(crate) fn of_unchecked(why: String) -> Self {
        Self { unchecked: vec![why], ..Self::default() }
    }

    /// Adds the results of `other` after this report's.
    pub fn append(&mut self, other: Self) {
        self.secrets.extend(other.secrets);
        self.checked += other.checked;
        self.false_alarms += other.false_alarms;
        self.unchecked.extend(other.unchecked);
    }

    /// Takes out the secrets that `list` calls false alarms.
    pub fn remove_false_alarms(&mut self, list: &FalseAlarms) {
        let before = self.secrets.len();
        self.secrets.retain(|secret| !list.excuses(secret));
        self.false_alarms += before - self.secrets.len();
    }

    /// The secrets to show to a person: a private key of many lines is there once.
    pub fn distinct(&self) -> impl Iterator<Item = &Secret> {
        self.secrets.chunk_by(|earlier, later| later.continues(earlier)).map(|lines| &lines[0])
    }
}
