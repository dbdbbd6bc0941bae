//! The parts of a history that a provider's rules look at. This module shares no code with the
//! edits that it checks.

use std::collections::BTreeSet;

use serde_json::Value;

/// One item of a history, without its text.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub(crate) role: String,
    /// The item's `type`.
    pub(crate) kind: String,
    /// The ids of the calls that the item makes.
    pub(crate) calls: Vec<String>,
    /// The ids of the calls that the item answers.
    pub(crate) results: Vec<String>,
}

/// A rule that a history breaks.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum Fault {
    #[error("the call {0} has no result")]
    UnansweredCall(String),
    #[error("the result for {0} has no call")]
    ResultWithoutCall(String),
    #[error("it begins with a reply")]
    BeginsWithReply,
    #[error("a system message is not between the user's message and a reply")]
    MisplacedSystemMessage,
    #[error("two changes of configuration are side by side")]
    AdjacentUpdates,
}

impl Outline {
    /// The outline of a message or an item.
    pub fn of(item: &Value) -> Self {
        let text = |value: &Value| value.as_str().map(String::from);
        let mut outline = Self {
            role: text(&item["role"]).unwrap_or_default(),
            kind: text(&item["type"]).unwrap_or_default(),
            ..Self::default()
        };
        let blocks = item["content"].as_array().into_iter().flatten();
        for piece in blocks.chain([item]) {
            match piece["type"].as_str().unwrap_or_default() {
                "tool_use" => outline.calls.extend(text(&piece["id"])),
                "tool_result" => outline.results.extend(text(&piece["tool_use_id"])),
                kind if kind.ends_with("_call") => outline.calls.extend(text(&piece["call_id"])),
                kind if kind.ends_with("_output") => {
                    outline.results.extend(text(&piece["call_id"]))
                }
                _ => {}
            }
        }
        outline
    }
}

/// The calls in `asking` that `answering` has no result for, and the results that lack their call.
pub(crate) fn unpaired(asking: &[&Outline], answering: &[&Outline]) -> Vec<Fault> {
    let calls: BTreeSet<&String> = asking.iter().flat_map(|item| &item.calls).collect();
    let results: BTreeSet<&String> = answering.iter().flat_map(|item| &item.results).collect();
    let unanswered = calls.difference(&results).map(|&id| Fault::UnansweredCall(id.clone()));
    let unasked = results.difference(&calls).map(|&id| Fault::ResultWithoutCall(id.clone()));
    unanswered.chain(unasked).collect()
}
