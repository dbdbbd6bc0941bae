//! Finds a test that the author names among the cases that ran.

use std::collections::{BTreeMap, BTreeSet};

use crate::junit::Case;
use crate::suite::Suite;
use crate::test_file::{TestFile, split_file};
use crate::{EvidenceError, EvidenceId, NamedTest, Outcome};

/// The one separator that replaces each runner's way of joining a file, a class, a group and a
/// name.
const SEPARATOR: &str = "\x1f";

fn with_one_separator(id: &str) -> String {
    let separators = [".py::", "::", " > ", " › ", "#", "/", "\\", "."];
    separators.iter().fold(id.trim().trim_start_matches("./").replace('-', "_"), |id, separator| {
        id.replace(separator, SEPARATOR)
    })
}

impl Case {
    /// The test's name without the parameters of one case, as pytest, JUnit and rstest add them.
    fn base_name(&self) -> &str {
        let has_parameters = self.name.ends_with([']', ')']);
        let start = self
            .name
            .find(['[', '('])
            .filter(|&at| has_parameters && at > 0 && !self.name[..at].contains(' '));
        &self.name[..start.or(self.name.find("::case_")).unwrap_or(self.name.len())]
    }

    /// Whether the case's id ends in `wanted`, from a separator on. With `is_loose`, a Jest id may
    /// also match from a space on.
    fn is_called(&self, wanted: &str, is_loose: bool) -> bool {
        let flat = |id: &str| id.replace(SEPARATOR, " ");
        [&self.name, self.base_name()].iter().any(|name| {
            let id = with_one_separator(&self.id(name));
            let before = flat(&id).strip_suffix(&flat(wanted)).map(|before| &id[..before.len()]);
            before.is_some_and(|prefix| {
                prefix.is_empty()
                    || prefix.ends_with(SEPARATOR)
                    || (is_loose && self.is_jests() && prefix.ends_with(' '))
            })
        })
    }
}

/// The test results and files in which a test's name is looked up.
#[derive(Default)]
pub(crate) struct Results {
    /// The suites, newest first.
    pub(crate) suites: Vec<Suite>,
    /// The repository's files.
    pub(crate) files: Vec<String>,
}

impl Results {
    /// The worst outcome of the cases that are `test`, each as the newest suite has it. It fails if
    /// the name fits several tests, or a case may be from several files.
    pub(crate) fn outcome_of(
        &self,
        test: &NamedTest,
    ) -> Result<Option<(Outcome, EvidenceId)>, EvidenceError> {
        let (in_name, name) = split_file(&test.name).unzip();
        let wanted = with_one_separator(name.unwrap_or(&test.name));
        let mut found = self.called(&wanted, false);
        if found.is_empty() {
            found = self.called(&wanted, true);
        }
        if let Some(path) = in_name {
            let file = TestFile::new(path, &self.files);
            refuse_doubt(test, &file, &found)?;
            // A group's title can look like a file, as `Node.js` does.
            found.retain(|(suite, case)| {
                case.name.starts_with(path) || file.has(case, &suite.folder) == Some(true)
            });
        }
        let implied_file = || self.implied_file(&wanted).filter(|_| in_name.is_none());
        if let Some(path) = test.file.as_deref().or_else(implied_file) {
            let file = TestFile::new(path, &self.files);
            refuse_doubt(test, &file, &found)?;
            let has = |(suite, case): &(&Suite, &Case)| file.has(case, &suite.folder);
            // A case whose runner does not say where it is will do if no other is in the file.
            let best = found.iter().any(|case| has(case) == Some(true)).then_some(true);
            found.retain(|case| has(case) == best);
        }
        let names: BTreeSet<_> = found.iter().map(|(_, case)| case.id(case.base_name())).collect();
        if names.len() > 1 {
            let matches = names.into_iter().take(10).collect();
            return Err(EvidenceError::AmbiguousTest { name: test.name.clone(), matches });
        }
        let mut newest = BTreeMap::new();
        found.retain(|&(suite, case)| {
            let key = (&case.name, &case.file, &suite.folder);
            *newest.entry(key).or_insert(suite.evidence) == suite.evidence
        });
        Ok(found.iter().map(|&(suite, case)| (case.outcome, suite.evidence)).max())
    }

    fn called(&self, wanted: &str, is_loose: bool) -> Vec<(&Suite, &Case)> {
        let all =
            self.suites.iter().flat_map(|suite| suite.cases.iter().map(move |case| (suite, case)));
        all.filter(|(_, case)| case.is_called(wanted, is_loose)).collect()
    }

    /// The file that a name starts with, if it starts with a Python module or a Go package by its
    /// whole path, as `tests.test_cart.test_adds` and `cart.TestTotal` do.
    fn implied_file(&self, wanted: &str) -> Option<&str> {
        let starts_it = |path: &&String| {
            let start = match path.strip_suffix("_test.go") {
                Some(stem) => stem.rsplit_once('/').map(|(package, _)| (package, "Test")),
                None => path.strip_suffix(".py").map(|module| (module, "test")),
            };
            start.is_some_and(|(start, test)| {
                let rest = wanted.strip_prefix(&(with_one_separator(start) + SEPARATOR));
                rest.is_some_and(|rest| rest.starts_with(test) || rest.starts_with("Test"))
            })
        };
        self.files
            .iter()
            .filter(starts_it)
            .max_by_key(|path| path.matches('/').count())
            .map(String::as_str)
    }
}

/// Fails if one of the `found` cases may be from `file`, or just as well from another.
fn refuse_doubt(
    test: &NamedTest,
    file: &TestFile,
    found: &[(&Suite, &Case)],
) -> Result<(), EvidenceError> {
    // The cases of one test with many parameters all have the same answer.
    let mut seen = BTreeSet::new();
    let mut distinct =
        found.iter().filter(|(suite, case)| seen.insert((suite.evidence, &case.class, &case.file)));
    match distinct.find_map(|(suite, case)| file.doubt(case, suite)) {
        Some([outer, inner]) => Err(EvidenceError::AmbiguousFile {
            name: test.name.clone(),
            outer: outer.into(),
            inner: inner.into(),
        }),
        None => Ok(()),
    }
}
