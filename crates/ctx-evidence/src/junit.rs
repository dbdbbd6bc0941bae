//! The outcomes of single tests, from JUnit XML.

use std::fmt;

use roxmltree::{Document, Node};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::NamedTest;

/// How a test came out. Of several, the last in this order counts.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// It ran and passed.
    Passed,
    /// It did not run.
    Skipped,
    /// It failed, or ended in an error.
    Failed,
    /// No JUnit XML from the present tree names it.
    Unknown,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Case {
    name: String,
    class: String,
    file: String,
    pub(crate) outcome: Outcome,
}

pub(crate) fn parse(xml: &str, mask: impl Fn(&str) -> String) -> Result<Vec<Case>, String> {
    let document = Document::parse(xml.trim_start());
    let document = document.map_err(|error| format!("the JUnit file is not valid XML: {error}"))?;
    let case = |node: Node| {
        let has = |tag| node.children().any(|child| child.has_tag_name(tag));
        let status = node.attribute("status").unwrap_or_default().to_ascii_lowercase();
        let outcome = if has("failure") || has("error") || status.starts_with("fail") {
            Outcome::Failed
        } else if has("skipped") || ["notrun", "skipped", "disabled"].contains(&&*status) {
            Outcome::Skipped
        } else {
            Outcome::Passed
        };
        let text = |name| mask(node.attribute(name).unwrap_or_default().trim());
        Case { name: text("name"), class: text("classname"), file: text("file"), outcome }
    };
    let cases: Vec<_> =
        document.descendants().filter(|n| n.has_tag_name("testcase")).map(case).collect();
    if cases.is_empty() { Err("the JUnit file has no test case".into()) } else { Ok(cases) }
}

/// The worst outcome of the cases that are `test`, by its name alone or after its class.
pub(crate) fn outcome_of(test: &NamedTest, cases: &[Case]) -> Option<Outcome> {
    let wanted = test.name.trim();
    let is_named = |case: &&Case| {
        let between =
            wanted.strip_prefix(&case.class).and_then(|rest| rest.strip_suffix(&case.name));
        let in_file = |file: &str| case.file.ends_with(file) || file.ends_with(&case.file);
        (case.name == wanted || matches!(between, Some("." | "::" | " " | " > " | "#")))
            && test.file.as_deref().is_none_or(|file| in_file(file.trim_start_matches("./")))
    };
    cases.iter().filter(is_named).map(|case| case.outcome).max()
}
