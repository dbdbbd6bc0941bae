//! The outcomes of single tests, from JUnit XML.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use roxmltree::{Document, Node, ParsingOptions};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a test came out. If a test has several outcomes, the last in this order counts.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// The test ran and passed.
    Passed,
    /// The test did not run.
    Skipped,
    /// The test failed, or ended in an error.
    Failed,
    /// No JUnit XML from the present tree names the test.
    Unknown,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Case {
    pub(crate) name: String,
    pub(crate) class: String,
    pub(crate) file: String,
    pub(crate) outcome: Outcome,
    /// The test failed, and then passed when its runner tried it again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_flaky: bool,
    /// The folder of the case's JUnit file, from the repository's root.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) report_folder: String,
}

impl Case {
    fn of(node: Node) -> Self {
        let status = node.attribute("status").unwrap_or_default().to_ascii_lowercase();
        // node:test runs a `todo` test, and writes its failure, which fails nothing.
        let is_todo = |child: Node| {
            let kind = child.attribute("type").unwrap_or_default();
            child.has_tag_name("skipped") && kind.eq_ignore_ascii_case("todo")
        };
        let outcome = if node.children().any(is_todo) || status == "todo" {
            Outcome::Skipped
        } else if has_child(node, &FAILURES)
            || status.starts_with("fail")
            || status.starts_with("error")
        {
            Outcome::Failed
        } else if has_child(node, &["skipped"])
            || ["notrun", "skipped", "disabled"].contains(&&*status)
        {
            Outcome::Skipped
        } else if has_child(node, &["rerunFailure", "rerunError"]) {
            Outcome::Failed
        } else {
            Outcome::Passed
        };
        let text = |name| node.attribute(name).unwrap_or_default().trim().to_owned();
        Self {
            name: text("name"),
            class: text("classname"),
            file: text("file"),
            is_flaky: outcome == Outcome::Passed && has_child(node, &FLAKES),
            outcome,
            report_folder: String::new(),
        }
    }

    /// Adds the `outcome` of another attempt. A runner that retries stops at the first pass, which
    /// makes the test flaky. A runner that goes on after a pass is repeating each test, and then a
    /// failure stands.
    fn add_attempt(&mut self, outcome: Outcome, has_passed: bool) {
        let has_failed = self.outcome == Outcome::Failed || self.is_flaky;
        self.is_flaky = has_failed && outcome == Outcome::Passed && !has_passed;
        self.outcome = match has_failed {
            true if self.is_flaky => Outcome::Passed,
            true => Outcome::Failed,
            false => self.outcome.max(outcome),
        };
    }

    /// Whether the case looks like one of Jest's. Jest gives the titles of a test's groups and its
    /// own as both class and name, with only spaces between.
    pub(crate) fn is_jests(&self) -> bool {
        self.class == self.name
    }

    /// `name`, qualified by the case's class where that adds something.
    pub(crate) fn id(&self, name: &str) -> String {
        if self.is_jests() || self.class.is_empty() {
            name.into()
        } else {
            format!("{}::{name}", self.class)
        }
    }

    /// Whether the case is named after a function, so that a second case of its name is the same
    /// test. JavaScript's runners name tests by titles, which two tests can share.
    fn has_unique_name(&self) -> bool {
        let function = self.name.split(['[', '(']).next().unwrap_or_default();
        let ending = self.class.rsplit('.').next().unwrap_or_default();
        // node:test gives every case the class `test`, and vitest gives its file.
        let is_titled =
            self.is_jests() || ["", "test"].contains(&&*self.class) || SCRIPTS.contains(&ending);
        !is_titled && !function.is_empty() && !function.contains(' ')
    }
}

const FAILURES: [&str; 2] = ["failure", "error"];
const FLAKES: [&str; 2] = ["flakyFailure", "flakyError"];
/// The endings of JavaScript and TypeScript files.
pub(crate) const SCRIPTS: [&str; 8] = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];

/// The cases in `xml`, with one for all attempts at a test. XML of another kind has none.
pub(crate) fn parse(xml: &str) -> Result<Vec<Case>, String> {
    // Runners copy a test's output into the file as it is, and XML allows no control character.
    static CONTROL: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i)[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]|&#(x0*1?[0-9a-f]|0*([12]?[0-9]|3[01]));";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let xml = CONTROL.replace_all(xml.trim_start(), " ");
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let document = Document::parse_with_options(&xml, options);
    let document = document.map_err(|error| format!("is not valid XML: {error}"))?;
    let mut cases =
        last_attempts(document.descendants().filter(|node| node.has_tag_name("testcase")));
    if failures(&cases) == 0 {
        let suite = document.descendants().find(|node| has_failed_as_a_whole(*node));
        cases.extend(suite.map(|suite| Case { outcome: Outcome::Failed, ..Case::of(suite) }));
    }
    Ok(cases)
}

/// One case for each test in `nodes`. gotestsum and Gradle write a case for each attempt at a test,
/// and those are merged within a suite.
fn last_attempts<'a, 'input: 'a>(nodes: impl Iterator<Item = Node<'a, 'input>>) -> Vec<Case> {
    let mut cases: Vec<Case> = Vec::new();
    let mut seen = BTreeMap::new();
    for node in nodes {
        let case = Case::of(node);
        let suite = node.parent().map(|suite| suite.id().get());
        let key = (suite, ["classname", "name", "file", "line"].map(|name| node.attribute(name)));
        let (at, has_passed) = seen.entry(key).or_insert((cases.len(), false));
        let had_passed = *has_passed;
        *has_passed |= case.outcome == Outcome::Passed;
        match cases.get_mut(*at).filter(|_| case.has_unique_name()) {
            Some(earlier) => earlier.add_attempt(case.outcome, had_passed),
            None => cases.push(case),
        }
    }
    cases
}

/// Whether `node` is a suite that failed outside its cases. A suite whose set-up fails may have no
/// case to say so, and then counts more failures than it lists.
fn has_failed_as_a_whole(node: Node) -> bool {
    if !node.has_tag_name("testsuite") && !node.has_tag_name("testsuites") {
        return false;
    }
    let count =
        |name| node.attribute(name).and_then(|text| text.parse::<usize>().ok()).unwrap_or(0);
    let counted = count("errors").saturating_add(count("failures"));
    let is_listed =
        |inner: &Node| FAILURES.iter().chain(&FLAKES).any(|&tag| inner.has_tag_name(tag));
    has_child(node, &FAILURES)
        || (counted > 0 && counted > node.descendants().filter(is_listed).count())
}

fn has_child(node: Node, tags: &[&str]) -> bool {
    node.children().any(|child| tags.iter().any(|&tag| child.has_tag_name(tag)))
}

/// How many tests in `xml` have failed. This is the fuzzer's way into the parser, which is otherwise
/// reached only by running a command.
#[doc(hidden)]
pub fn count_junit_failures(xml: &str) -> Result<usize, String> {
    Ok(failures(&parse(xml)?))
}

pub(crate) fn failures(cases: &[Case]) -> usize {
    cases.iter().filter(|case| case.outcome == Outcome::Failed).count()
}
