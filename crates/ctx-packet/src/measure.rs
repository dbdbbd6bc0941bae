//! Counts the candidates' tokens. In a large tree most are too far down to matter, and stay uncounted.

use ctx_core::Priority;
use rayon::prelude::*;

use crate::candidate::Candidate;
use crate::counter::seam;
use crate::render::{Style, cdata};
use crate::{CompileError, Counter};

/// So many tokens are counted beyond those that may be chosen, and so a small tree is counted whole.
const MARGIN: u64 = 100_000;
/// So many are counted side by side, before their sum is looked at.
const BATCH: usize = 16;

/// Counts enough of `candidates` to show whether they all fit in `room`.
pub(crate) fn until_too_many(
    candidates: &mut [Candidate],
    room: u64,
    counter: &dyn Counter,
) -> Result<(), CompileError> {
    until(candidates, counter, room, u64::MAX)
}

/// Counts all that could be chosen for `room`, of `candidates` in rank order.
pub(crate) fn within_reach(
    candidates: &mut [Candidate],
    room: u64,
    counter: &dyn Counter,
) -> Result<(), CompileError> {
    // A few huge files must not hide the rest.
    until(candidates, counter, ctx_rank::reach(room).saturating_add(MARGIN), room / 2 + 1)
}

/// Counts the mandatory candidates and the indivisible ones, and of each other priority the first
/// that have `enough` tokens, where one counts for `most_each` at most.
fn until(
    candidates: &mut [Candidate],
    counter: &dyn Counter,
    enough: u64,
    most_each: u64,
) -> Result<(), CompileError> {
    for group in candidates.chunk_by_mut(|a, b| a.entry.priority == b.entry.priority) {
        let mut sum = 0;
        for batch in group.chunks_mut(BATCH) {
            let is_due = |it: &Candidate| {
                sum <= enough
                    || it.entry.priority == Priority::Mandatory
                    || it.source.is_indivisible
            };
            let due = batch
                .par_iter_mut()
                .filter(|it| it.omitted.is_none() && !it.is_counted() && is_due(it));
            due.map(|it| measure(it, counter)).find_first(Result::is_err).transpose()?;
            sum += batch.iter().map(|it| it.entry.tokens.min(most_each)).sum::<u64>();
        }
    }
    Ok(())
}

/// Sizes `candidate` as the larger of its renderings, so that every format holds the same ones.
pub(crate) fn measure(
    candidate: &mut Candidate,
    counter: &dyn Counter,
) -> Result<(), CompileError> {
    let count = |text: &str| counter.count(text).map_err(CompileError::Counter);
    let (entry, trust, text) = (&candidate.entry, candidate.label.trust, &*candidate.text);
    // Only the first lines can join a token of the framing, so the rest is counted once.
    let (lead, rest) = text.split_at(seam(text, 0));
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
    let (in_markdown, in_xml) = (size(Style::Markdown)?, size(Style::Xml)?);
    (candidate.in_markdown, candidate.entry.tokens) = (in_markdown, in_markdown.max(in_xml));
    Ok(())
}
