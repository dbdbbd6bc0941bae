//! How an engine places the cache mark, and chooses its lifetime.
//!
//! The mark moves only with a request that writes what follows it anyway, and its lifetime changes
//! only with one that writes everything.

use super::state::Engine;
use crate::config::Tuning;
use crate::conversation::{Position, Role};
use crate::cost::{CachedHistory, Pause};
use crate::edits::{CacheMark, Outgoing, RequestMarks};
use crate::models::{Model, Payment, Reuse, Tariff};
use crate::plan::Request;

impl Engine {
    /// The new cache mark for a `request` that gets no cut, if the mark should change. It takes
    /// effect when it comes back as an [`Event::Mark`](crate::Event::Mark).
    pub fn plan_mark(&self, request: &Request) -> Option<CacheMark> {
        let CachedHistory { mark: floor, young, .. } = self.cached_history(request);
        if young.cold_chance < 1.0 && self.reuse(&request.model) != Reuse::SystemPrompt {
            return None;
        }
        let window = self.conversation.window_from(floor).iter();
        self.next_mark(request, floor, window.map(|&position| self.outgoing(position)))
    }

    /// The marks that the next request to `model` should carry, if it should carry any.
    pub fn request_marks(&self, model: &Model) -> Option<RequestMarks> {
        let marked = self.view.marked(&self.conversation);
        let is_for_an_hour = self.ledger().mark().is_for_an_hour && model.tariff.long.is_some();
        if self.reuse(model) != Reuse::ToMark || (marked.is_none() && !is_for_an_hour) {
            return None;
        }
        let ends = [self.costs.cached_mark().filter(|&old| Some(old) < marked), marked];
        let mut marks = RequestMarks { is_for_an_hour, ..RequestMarks::default() };
        for sent in self.packet() {
            if ends.contains(&Some(sent.position)) {
                marks.after_rounds.push(marks.rounds);
            }
            marks.rounds += usize::from(self.is_round(sent));
        }
        Some(marks)
    }

    /// Whether the cache surely holds nothing for `request`, not even the stable part.
    pub fn is_all_cold(&self, request: &Request) -> bool {
        self.costs.is_all_cold(&request.model, request.now)
    }

    /// For each request so far, how many tokens it was expected to read from the cache.
    pub fn predicted_reads(&self) -> &[u64] {
        self.costs.predicted_reads()
    }

    /// Whether usage has shown that cache marks do not hit at the provider of `model`.
    pub fn marks_miss(&self, model: &Model) -> bool {
        model.reuse() == Reuse::ToMark && self.costs.caches.loses_stable_part(model)
    }

    /// The pause that `request` ends, if there has been one that a longer lifetime might bridge.
    pub fn pause_before(&self, request: &Request) -> Option<Pause> {
        self.costs.caches.pause_before(&request.model, request.now)
    }

    /// The mark for a `request` whose messages from `floor` on are `rewritten`, if it is a new one.
    pub(super) fn next_mark<'a>(
        &self,
        request: &Request,
        floor: Position,
        rewritten: impl Iterator<Item = Outgoing<'a>>,
    ) -> Option<CacheMark> {
        let mut mark = CacheMark::default();
        if self.reuse(&request.model) != Reuse::SystemPrompt {
            let rewritten: Vec<Outgoing> = rewritten.collect();
            mark.is_for_an_hour = self.asks_for_an_hour(request, floor, &rewritten);
            let end = self.end_of_stable_part(floor, &rewritten, mark.is_for_an_hour);
            mark.before = end.map(|reply| self.conversation.reference(reply));
        }
        // A mark that only covers the opening prompt is not worth changing a request for.
        let is_idle = self.ledger().mark() == CacheMark::default() && !mark.is_for_an_hour;
        (mark != self.ledger().mark() && !(is_idle && self.is_first_round(mark))).then_some(mark)
    }

    fn is_first_round(&self, mark: CacheMark) -> bool {
        let mut window = self.conversation.window().iter();
        let first = window.find(|&&at| self.conversation.message(at).reply().is_some());
        mark.before == first.map(|&reply| self.conversation.reference(reply))
    }

    /// Chooses the reply that the stable part ends before. That is the oldest round that may still
    /// be folded, unless far more text follows it that will never change.
    fn end_of_stable_part(
        &self,
        floor: Position,
        rewritten: &[Outgoing],
        is_for_an_hour: bool,
    ) -> Option<Position> {
        let Tuning { stable_per_held, stable_per_held_for_an_hour, .. } = self.tuning;
        let weight = if is_for_an_hour { stable_per_held_for_an_hour } else { stable_per_held };
        let perishable = self.selection_from(floor).perishable();
        let mut worth = 0.0;
        let mut best: Option<(f64, Position)> = None;
        for sent in rewritten {
            let item = &self.conversation.items()[sent.position];
            let is_whole_reply = sent.fold.is_none() && item.message.reply().is_some();
            if is_whole_reply && best.is_none_or(|(most, _)| worth > most) {
                best = Some((worth, sent.position));
            }
            let size = self.size_as_sent(sent);
            let may_change = sent.fold.is_none() && perishable.contains(&sent.position);
            worth += if may_change { -weight * size } else { size };
        }
        best.map(|(_, reply)| reply)
    }

    pub(super) fn size_as_sent(&self, sent: &Outgoing) -> f64 {
        let bulk = self.conversation.items()[sent.position].bulk;
        self.scale().size(bulk) - self.scale().shrinkage(sent.change(bulk))
    }

    fn asks_for_an_hour(&self, request: &Request, floor: Position, rewritten: &[Outgoing]) -> bool {
        let Request { model, usual_pauses, .. } = request;
        // A model that is cold after a switch says nothing of the others, which share the mark.
        let pause = self.pause_before(request).filter(|_| self.is_all_cold(request));
        let Some(pause) = pause else { return self.ledger().mark().is_for_an_hour };
        let pauses = self.costs.caches.pauses.with(Some(pause));
        let has_habit = pauses.rewarding > 0;
        model.reuse() == Reuse::ToMark
            && model.payment == Payment::PerToken
            && pauses.repay_an_hour(*usual_pauses, model.tariff)
            && (has_habit || self.can_afford_an_hour(model, floor, rewritten))
    }

    /// Any request may be the last, so an hour must not put the run far behind its unpruned bill.
    fn can_afford_an_hour(&self, model: &Model, floor: Position, rewritten: &[Outgoing]) -> bool {
        let end = self.end_of_stable_part(floor, rewritten, true).unwrap_or(0);
        let size_before = |end: Position| {
            let messages = rewritten.iter().take_while(|sent| sent.position < end);
            self.costs.fixed() as f64 + messages.map(|sent| self.size_as_sent(sent)).sum::<f64>()
        };
        let unpruned = self.prompt_tokens() + self.omitted_tokens();
        let Tariff { write, long, .. } = model.tariff_at(unpruned);
        let extra = size_before(end) * (long.unwrap_or(write) - write);
        let saved_now = (unpruned as f64 - size_before(Position::MAX)) * write;
        let bill = self.meter().without.bill.cost + unpruned as f64 * write;
        extra - self.costs.saved_by_cuts() - saved_now <= self.tuning.tolerated_loss * bill
    }

    /// What the cache of `model` keeps after an edit, as far as usage has not shown otherwise.
    fn reuse(&self, model: &Model) -> Reuse {
        if self.marks_miss(model) { Reuse::SystemPrompt } else { model.reuse() }
    }

    /// Whether `sent` is a recap, or a reply that a request shows.
    fn is_round(&self, sent: Outgoing) -> bool {
        let item = &self.conversation.items()[sent.position];
        let Role::Reply(reply) = &item.message.role else { return sent.leads_fold };
        let says_something = !reply.calls.is_empty() || !item.content().text().trim().is_empty();
        sent.leads_fold || (sent.fold.is_none() && says_something)
    }
}
