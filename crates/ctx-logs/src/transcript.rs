//! The result of every host's log reader.

use ctx_prune::Step;

/// One conversation, as a reader has found it.
#[derive(Debug, Default)]
pub(crate) struct Transcript {
    pub(crate) cwd: Option<String>,
    /// When the conversation began, in Unix milliseconds.
    pub(crate) started: Option<i64>,
    pub(crate) steps: Vec<Step>,
    /// How many of the first requests were made by the conversation that this one was forked from.
    pub(crate) inherited: usize,
    pub(crate) rewound: usize,
    /// The subagents' conversations that are in the same file.
    pub(crate) subagents: Vec<Self>,
}
