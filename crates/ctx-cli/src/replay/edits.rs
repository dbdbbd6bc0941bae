//! `ctx replay --edits`: each stub, fold and cache mark, for other programs to check.

use anyhow::Result;
use ctx_prune::{AnyRef, Replayed};
use schemars::JsonSchema;
use serde::Serialize;

use super::report::Report;
use crate::output;

/// One line of `--edits`. A later edit of a message replaces the earlier one.
#[derive(Serialize, JsonSchema)]
pub(crate) struct EditLine<'a> {
    /// The log, when there is more than one.
    #[serde(skip_serializing_if = "Option::is_none")]
    log: Option<&'a str>,
    /// The line, from 1, of the reply to the first request that carries the edit.
    request: usize,
    #[serde(flatten)]
    edit: Edit<'a>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Edit<'a> {
    Stub {
        /// The line of the tool result.
        result: usize,
        #[serde(flatten)]
        sent: Replacement<'a>,
    },
    /// The replies and results on these lines. Whatever else lies between them stays.
    Fold {
        first: usize,
        last: usize,
        #[serde(flatten)]
        sent: Replacement<'a>,
    },
    /// A cache mark, which holds until the next one.
    Mark {
        /// The line of the reply that the stable part ends before. 0 is the system prompt alone.
        mark: usize,
        /// The seconds for which the stable part is cached.
        ttl: u64,
    },
}

#[derive(Serialize, JsonSchema)]
struct Replacement<'a> {
    #[serde(rename = "ref")]
    reference: AnyRef,
    /// The stub or recap that is sent in place of the original.
    text: &'a str,
}

pub(super) fn print(report: &Report) -> Result<()> {
    let mut lines = Vec::new();
    for log in &report.logs {
        let name = (report.logs.len() > 1).then_some(log.path.as_str());
        for request in log.detail.iter().flat_map(|replay| &replay.requests) {
            for line in lines_of(request, name) {
                serde_json::to_writer(&mut lines, &line)?;
                lines.push(b'\n');
            }
        }
    }
    output::exact(&lines)
}

fn lines_of<'a>(request: &'a Replayed, log: Option<&'a str>) -> impl Iterator<Item = EditLine<'a>> {
    // Messages from an earlier log have no line in this log, so their edits are left out.
    let stubs = request.edits.iter().filter(|edit| edit.origin > 0).map(|edit| {
        let reference = AnyRef::Message(edit.stub.omission.reference);
        Edit::Stub { result: edit.origin, sent: Replacement { reference, text: &edit.stub.text } }
    });
    let folds = request.folds.iter().filter(|folding| folding.origins.0 > 0).map(|folding| {
        let (first, last) = folding.origins;
        let reference = AnyRef::Fold(folding.fold.reference);
        Edit::Fold { first, last, sent: Replacement { reference, text: &folding.fold.text } }
    });
    let mark = request.mark.filter(|_| request.origin > 0);
    let mark = mark.map(|mark| Edit::Mark { mark: mark.origin, ttl: mark.ttl as u64 });
    stubs.chain(folds).chain(mark).map(move |edit| EditLine { log, request: request.origin, edit })
}
