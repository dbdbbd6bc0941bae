//! Fills the budgets in rank order. A fragment that does not fit is passed over for smaller ones.

use std::collections::BTreeMap;

use ctx_core::{Priority, Reason};
use foldhash::HashMap;
use rayon::prelude::*;

use crate::candidate::Candidate;
use crate::counter::seam;
use crate::render::{Style, cdata};
use crate::{Budgets, CompileError, Counter};

/// Sizes each candidate as the larger of its renderings, so that every format holds the same ones.
pub(crate) fn measure(
    candidates: &mut [Candidate],
    counter: &dyn Counter,
) -> Result<(), CompileError> {
    let measure = |candidate: &mut Candidate| -> Result<(), String> {
        let (path, trust, text) = (&candidate.entry.path, candidate.label.trust, &*candidate.text);
        // Only the first lines can join a token of the framing, so the rest is counted once.
        let (lead, rest) = text.split_at(seam(text, 0));
        let rest_tokens = counter.count(rest)?;
        let mut most = 0;
        for style in [Style::Markdown, Style::Xml] {
            let (open, close) = style.frame(path, trust, text);
            let tokens = match cdata(text) {
                escaped if style == Style::Xml && escaped != text => {
                    counter.count(&format!("{open}{escaped}{close}"))?
                }
                _ => {
                    counter.count(&format!("{open}{lead}"))?
                        + rest_tokens
                        + counter.count(&close)?
                }
            };
            if style == Style::Markdown {
                candidate.in_markdown = tokens;
            }
            most = most.max(tokens);
        }
        candidate.entry.tokens = most;
        Ok(())
    };
    let open = candidates.par_iter_mut().filter(|candidate| candidate.omitted.is_none());
    let failure = open.map(measure).find_first(Result::is_err);
    failure.transpose().map(drop).map_err(CompileError::Counter)
}

/// Marks what does not fit. `framing` is the size of a packet with no fragments.
pub(crate) fn apply(
    candidates: &mut [Candidate],
    budgets: &Budgets,
    framing: u64,
) -> Result<(), CompileError> {
    let is_mandatory =
        |c: &&Candidate| c.omitted.is_none() && c.entry.priority == Priority::Mandatory;
    let mandatory: u64 = candidates.iter().filter(is_mandatory).map(|c| c.entry.tokens).sum();
    let own_budget = |priority| budgets.priority.get(&priority).copied().unwrap_or(u64::MAX);
    let limits = [
        ("budget", framing + mandatory, budgets.total),
        ("model's capacity", framing + mandatory, budgets.room()),
        ("mandatory budget", mandatory, own_budget(Priority::Mandatory)),
    ];
    let worst =
        limits.into_iter().max_by_key(|&(_, needed, allowed)| needed.saturating_sub(allowed));
    if let Some((limit, needed, allowed)) = worst.filter(|&(_, needed, allowed)| needed > allowed) {
        return Err(CompileError::DoesNotFit { limit, needed, allowed });
    }

    let (mut total, mut by_priority) = (framing, BTreeMap::new());
    let mut cut = HashMap::default();
    for candidate in candidates {
        if let Some(reason) = candidate.omitted {
            // A duplicate of something that did not fit is not in the packet in any form.
            if let Some(&(reason, tokens)) = reason.winner().and_then(|winner| cut.get(&winner)) {
                (candidate.omitted, candidate.entry.tokens) = (Some(reason), tokens);
            }
            continue;
        }
        let (tokens, priority) = (candidate.entry.tokens, candidate.entry.priority);
        let used = by_priority.entry(priority).or_insert(0);
        candidate.omitted = if *used + tokens > own_budget(priority) {
            Some(Reason::PriorityBudget)
        } else if total + tokens > budgets.total.min(budgets.room()) {
            Some(if budgets.room() < budgets.total {
                Reason::ModelCapacity
            } else {
                Reason::Budget
            })
        } else {
            (total, *used) = (total + tokens, *used + tokens);
            None
        };
        cut.extend(candidate.omitted.map(|reason| (candidate.reference, (reason, tokens))));
    }
    Ok(())
}
