//! The test cases that one command ran.

use crate::EvidenceId;
use crate::junit::Case;

/// The runners that write a test's path from the folder that they work in.
const RUNNERS: [&str; 6] = ["pytest", "unittest", "jest", "vitest", "mocha", "node"];

/// The cases of one piece of evidence.
pub(crate) struct Suite {
    pub(crate) evidence: EvidenceId,
    /// Where the command ran, from the repository's root.
    pub(crate) folder: String,
    /// The command.
    pub(crate) line: String,
    pub(crate) cases: Vec<Case>,
}

impl Suite {
    /// Whether the command may have gone into `project`, which ends in a slash. It may have if it
    /// names that folder, or hides its runner in a script.
    pub(crate) fn may_have_entered(&self, project: &str) -> bool {
        let words = || self.line.split(|c: char| c.is_whitespace() || "'\"=;&|()".contains(c));
        let names_it = words().any(|word| format!("/{word}/").contains(&format!("/{project}")));
        names_it || !words().any(|word| RUNNERS.contains(&ctx_core::name::file_name(word)))
    }
}
