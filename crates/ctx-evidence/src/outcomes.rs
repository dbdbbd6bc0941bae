//! Gathers the JUnit files that a command has written.

use std::collections::BTreeSet;
use std::path::Path;

use ctx_core::text::clip;

use crate::artifact::read_file;
use crate::junit::{self, Case};
use crate::written::Watched;
use crate::{Desk, Outcome};

const MAX_JUNIT_BYTES: u64 = 64 << 20;
/// The log names at most this many failed tests, and as many flaky ones. The evidence's
/// `tests.json` has all the tests.
const NAMED_TESTS: usize = 20;

impl Desk {
    /// The masked cases of the JUnit files that have been written to `places`.
    pub(crate) fn outcomes(&self, places: &[Watched]) -> Result<Vec<Case>, String> {
        let mut files = BTreeSet::new();
        for place in places {
            let written = place.written()?;
            if written.is_empty() {
                return Err(format!(
                    "the command did not write the JUnit file {}",
                    self.shown(&place.path)
                ));
            }
            files.extend(written);
        }
        let mut cases = Vec::new();
        for file in &files {
            let bytes = read_file(file, MAX_JUNIT_BYTES).map_err(|error| error.to_string())?;
            let text = encoding_rs::UTF_8.decode(&bytes).0;
            // Maven writes a text file beside each report, which a glob may take in.
            let is_xml = text.trim_start().starts_with('<')
                || file.extension().is_some_and(|extension| extension == "xml");
            if !is_xml && !places.iter().any(|place| place.names(file)) {
                continue;
            }
            let parsed = junit::parse(&text)
                .map_err(|why| format!("the JUnit file {} {why}", self.shown(file)))?;
            let folder = file.parent().and_then(|folder| self.repository.name_of(folder));
            let folder = self.mask(&folder.unwrap_or_default());
            cases.extend(parsed.into_iter().map(|case| Case {
                name: self.mask(&case.name),
                class: self.mask(&case.class),
                file: self.mask(&case.file),
                report_folder: folder.clone(),
                ..case
            }));
        }
        if !places.is_empty() && cases.iter().all(|case| case.outcome == Outcome::Skipped) {
            return Err("the JUnit file has no test case that ran".into());
        }
        Ok(cases)
    }

    fn shown(&self, path: &Path) -> String {
        self.repository.name_of(path).unwrap_or_else(|| path.display().to_string())
    }
}

/// The names of the first `cases` that are `wanted`.
pub(crate) fn names(cases: &[Case], wanted: impl Fn(&Case) -> bool) -> Vec<String> {
    let named = cases.iter().filter(|case| wanted(case)).take(NAMED_TESTS);
    named.map(|case| clip(&case.id(&case.name), 200).into()).collect()
}
