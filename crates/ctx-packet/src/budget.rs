//! Fills the budgets, one priority at a time. A fragment that does not fit whole is included in
//! part, or omitted.

use std::borrow::Cow;

use ctx_core::{Priority, Reason};
use ctx_egress::Masker;
use ctx_rank::{Choice, File, Offer, Ranking};
use foldhash::HashMap;

use crate::candidate::Candidate;
use crate::measure::measure;
use crate::{Budgets, CompileError, Counter};

fn tokens_of<'a>(candidates: impl IntoIterator<Item = &'a Candidate<'a>>) -> u64 {
    candidates
        .into_iter()
        .filter(|candidate| candidate.omitted.is_none())
        .map(|candidate| candidate.entry.tokens)
        .sum()
}

/// The room that is left after the mandatory content, in a packet whose `framing` has this size.
pub(crate) fn room(
    candidates: &[Candidate],
    budgets: &Budgets,
    framing: u64,
) -> Result<u64, CompileError> {
    let mandatory = tokens_of(
        candidates.iter().filter(|candidate| candidate.entry.priority == Priority::Mandatory),
    );
    let limits = [
        ("budget", framing + mandatory, budgets.total),
        ("model's capacity", framing + mandatory, budgets.room()),
        ("mandatory budget", mandatory, budgets.of(Priority::Mandatory)),
    ];
    let worst =
        limits.into_iter().max_by_key(|&(_, needed, allowed)| needed.saturating_sub(allowed));
    if let Some((limit, needed, allowed)) = worst.filter(|&(_, needed, allowed)| needed > allowed) {
        return Err(CompileError::DoesNotFit { limit, needed, allowed });
    }
    Ok(budgets.limit() - framing - mandatory)
}

/// Whether all the candidates that are not mandatory fit in `room`, and each priority fits in its
/// own budget.
pub(crate) fn holds_all(candidates: &[Candidate], budgets: &Budgets, room: u64) -> bool {
    let groups = || candidates.chunk_by(|a, b| a.entry.priority == b.entry.priority);
    candidates.iter().all(|candidate| candidate.omitted.is_some() || candidate.is_counted())
        && groups().all(|group| tokens_of(group) <= budgets.of(group[0].entry.priority))
        && groups()
            .filter(|group| group[0].entry.priority != Priority::Mandatory)
            .map(tokens_of)
            .sum::<u64>()
            <= room
}

/// Shares out the room among candidates that have been ranked.
pub(crate) struct BudgetFiller<'a> {
    pub(crate) budgets: &'a Budgets,
    pub(crate) ranking: &'a Ranking,
    pub(crate) counter: &'a dyn Counter,
    pub(crate) masker: &'a Masker,
}

impl BudgetFiller<'_> {
    /// Marks the candidates that do not fit in `room` as omitted, and returns the room that is
    /// left. For each file that is included in part, it adds an omitted candidate with the
    /// remaining lines.
    pub(crate) fn fill(
        &self,
        candidates: &mut Vec<Candidate>,
        mut room: u64,
    ) -> Result<u64, CompileError> {
        let mut rests = Vec::new();
        let groups = candidates.chunk_by_mut(|a, b| a.entry.priority == b.entry.priority);
        for group in groups.filter(|group| group[0].entry.priority != Priority::Mandatory) {
            let priority_budget = self.budgets.of(group[0].entry.priority);
            let reason = match () {
                () if priority_budget <= room => Reason::PriorityBudget,
                () if self.budgets.room() < self.budgets.total => Reason::ModelCapacity,
                () => Reason::Budget,
            };
            let uncounted = group
                .iter_mut()
                .filter(|candidate| candidate.omitted.is_none() && !candidate.is_counted());
            uncounted.for_each(|candidate| candidate.omitted = Some(reason));
            if tokens_of(&*group) > room.min(priority_budget) {
                rests.extend(self.fill_group(group, room.min(priority_budget), reason)?);
            }
            room -= tokens_of(&*group);
        }
        // A duplicate of something that did not fit whole is not in the packet either.
        let omitted = candidates.iter().filter_map(|candidate| {
            Some((candidate.reference, (candidate.omitted?, candidate.entry.tokens)))
        });
        let in_part = rests
            .iter()
            .filter_map(|rest| Some((rest.reference, (rest.omitted?, rest.entry.tokens))));
        let cut: HashMap<_, _> = omitted.chain(in_part).collect();
        for candidate in &mut *candidates {
            if let Some(&(reason, tokens)) =
                candidate.omitted.and_then(|reason| cut.get(&reason.winner()?))
            {
                candidate.omitted = Some(reason);
                candidate.entry.tokens = tokens;
            }
        }
        candidates.extend(rests);
        Ok(room)
    }

    fn fill_group<'c>(
        &self,
        group: &mut [Candidate<'c>],
        mut room: u64,
        reason: Reason,
    ) -> Result<Vec<Candidate<'c>>, CompileError> {
        let eligible = group.iter_mut().filter(|candidate| candidate.omitted.is_none());
        let (indivisible, mut eligible): (Vec<_>, Vec<_>) =
            eligible.partition(|candidate| candidate.source.is_indivisible);
        take_whole_sources(indivisible, &mut room, reason);
        let choices = self.choose(&eligible, room);
        let mut rests = Vec::new();
        for (candidate, choice) in eligible.iter_mut().zip(choices) {
            let parts = match choice {
                Choice::Lines(taken) => candidate.split(taken, self.masker),
                Choice::Whole => None,
                Choice::Nothing => {
                    candidate.omitted = Some(reason);
                    continue;
                }
            };
            match parts {
                Some(mut parts) => {
                    measure(&mut parts[0], self.counter)?;
                    let [part, mut rest] = parts;
                    if take(part.entry.tokens, &mut room) {
                        rest.omitted = Some(reason);
                        rest.entry.tokens =
                            candidate.entry.tokens.saturating_sub(part.entry.tokens);
                        **candidate = part;
                        rests.push(rest);
                    } else {
                        candidate.omitted = Some(reason);
                    }
                }
                None => {
                    candidate.omitted = (!take(candidate.entry.tokens, &mut room)).then_some(reason)
                }
            }
        }
        for candidate in eligible {
            let is_wanted = candidate.omitted.is_some()
                && candidate.score.as_ref().is_some_and(|score| self.ranking.is_wanted(score));
            if is_wanted && take(candidate.entry.tokens, &mut room) {
                candidate.omitted = None;
            }
        }
        Ok(rests)
    }

    fn choose(&self, eligible: &[&mut Candidate], room: u64) -> Vec<Choice> {
        let texts: Vec<Cow<str>> =
            eligible.iter().map(|candidate| candidate.line_for_line()).collect();
        let offers = eligible.iter().zip(&texts).filter_map(|(candidate, text)| {
            let file = File { path: &candidate.entry.path, text, recency: 0.0 };
            Some(Offer {
                file,
                score: candidate.score.as_ref()?,
                tokens: candidate.entry.tokens,
                is_divisible: candidate.is_divisible(),
            })
        });
        // A text that cannot be counted has failed the compile already.
        let count = |text: &str| self.counter.count(text).unwrap_or_default();
        ctx_rank::choose(self.ranking, &offers.collect::<Vec<_>>(), room, &count)
    }
}

/// Includes each source whose `candidates` all fit in `room`. Sources are tried in the order of
/// their best candidates.
fn take_whole_sources(candidates: Vec<&mut Candidate>, room: &mut u64, reason: Reason) {
    let mut sizes = HashMap::<&str, u64>::default();
    for candidate in &candidates {
        *sizes.entry(&candidate.source.id).or_default() += candidate.entry.tokens;
    }
    let mut fits = HashMap::default();
    for candidate in candidates {
        let id = candidate.source.id.as_str();
        let is_taken = *fits.entry(id).or_insert_with(|| take(sizes[id], room));
        candidate.omitted = (!is_taken).then_some(reason);
    }
}

/// Subtracts `tokens` from `room` if they fit, and returns whether they did.
fn take(tokens: u64, room: &mut u64) -> bool {
    room.checked_sub(tokens).map(|left| *room = left).is_some()
}
