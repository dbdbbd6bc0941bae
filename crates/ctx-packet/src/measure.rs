//! Counts the candidates' tokens. In a large tree most are too far down to matter, and stay
//! uncounted.

use ctx_core::Priority;
use rayon::prelude::*;

use crate::candidate::Candidate;
use crate::counter::split_point;
use crate::render::{Style, cdata};
use crate::{CompileError, Counter};

/// This many tokens are counted beyond those that may be chosen, so a small tree is counted whole.
const MARGIN: u64 = 100_000;
/// This many candidates are counted in parallel before their sum is checked.
const BATCH: usize = 16;

/// Counts enough of `candidates` to show whether they all fit in `room`.
pub(crate) fn until_too_many(
    candidates: &mut [Candidate],
    room: u64,
    counter: &dyn Counter,
) -> Result<(), CompileError> {
    until(candidates, counter, room, u64::MAX)
}

/// Counts every candidate that could be chosen for `room`. `candidates` are in rank order.
pub(crate) fn within_reach(
    candidates: &mut [Candidate],
    room: u64,
    counter: &dyn Counter,
) -> Result<(), CompileError> {
    // A few huge files must not hide the rest.
    until(candidates, counter, ctx_rank::reach(room).saturating_add(MARGIN), room / 2 + 1)
}

/// Counts every mandatory or indivisible candidate. The others of each priority are counted in
/// order until their sum exceeds `enough`. One candidate adds at most `most_each` to that sum.
fn until(
    candidates: &mut [Candidate],
    counter: &dyn Counter,
    enough: u64,
    most_each: u64,
) -> Result<(), CompileError> {
    for group in candidates.chunk_by_mut(|a, b| a.entry.priority == b.entry.priority) {
        let mut sum = 0;
        for batch in group.chunks_mut(BATCH) {
            let is_due = |candidate: &Candidate| {
                sum <= enough
                    || candidate.entry.priority == Priority::Mandatory
                    || candidate.source.is_indivisible
            };
            let due = batch.par_iter_mut().filter(|candidate| {
                candidate.omitted.is_none() && !candidate.is_counted() && is_due(candidate)
            });
            due.map(|candidate| measure(candidate, counter))
                .find_first(Result::is_err)
                .transpose()?;
            sum += batch.iter().map(|candidate| candidate.entry.tokens.min(most_each)).sum::<u64>();
        }
    }
    Ok(())
}

/// Sizes `candidate` as the larger of its renderings, so that every format holds the same
/// fragments.
pub(crate) fn measure(
    candidate: &mut Candidate,
    counter: &dyn Counter,
) -> Result<(), CompileError> {
    let count = |text: &str| counter.count(text).map_err(CompileError::Counter);
    let entry = &candidate.entry;
    let trust = candidate.label.trust;
    let text = &*candidate.text;
    // Only the first lines can join a token of the framing, so the rest is counted once.
    let (lead, rest) = text.split_at(split_point(text, 0));
    let rest_tokens = count(rest)?;
    let size = |style: Style| {
        let (open, close) = style.frame(entry, trust, text);
        match cdata(text) {
            escaped if style == Style::Xml && escaped != text => {
                count(&format!("{open}{escaped}{close}"))
            }
            _ => Ok(count(&format!("{open}{lead}"))? + rest_tokens + count(&close)?),
        }
    };
    let in_markdown = size(Style::Markdown)?;
    let in_xml = size(Style::Xml)?;
    candidate.in_markdown = in_markdown;
    candidate.entry.tokens = in_markdown.max(in_xml);
    Ok(())
}
