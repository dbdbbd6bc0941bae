//! How an engine decides on a cut. Nothing here changes it.

use std::collections::{BTreeMap, BTreeSet};

use ctx_egress::Masker;

use super::state::Engine;
use crate::check::check;
use crate::conversation::{Change, Position, Role, tokens};
use crate::cost::{Situation, Wait};
use crate::edits::{Cut, Event, Outgoing, Trigger};
use crate::plan::{Plan, Refused, Request};
use crate::selection::Selection;

impl Engine {
    /// Decides whether to cut before `request`. A cut has passed the checker, and takes effect
    /// when it comes back as a [`Step::Ledger`](crate::Step::Ledger).
    ///
    /// A stub quotes its original out of context, so secrets in it are blanked out first.
    pub fn plan(&self, request: &Request) -> Result<Plan, Refused> {
        self.plan_masked(request, &Masker::blank())
    }

    /// As [`Self::plan`], with stubs written from the originals as `masker` masks them.
    pub fn plan_masked(&self, request: &Request, masker: &Masker) -> Result<Plan, Refused> {
        if let Some(wait) = self.forbids_cut(request) {
            return Ok(Plan::Keep(wait));
        }
        let (selection, has_room) = (self.selection(), self.has_room_for_reading(request.limit));
        let stale_after = |turns| self.scale().gain(selection.change(turns, has_room));
        let situation = self.situation(request, stale_after(0));
        let trigger = match situation.decide(|| stale_after(self.tuning.lookahead)) {
            Ok(trigger) => trigger,
            // The change took away a copy that a stub points to, so that stub is rewritten.
            Err(_) if situation.edited && selection.has_orphans() => Trigger::HistoryChanged,
            Err(wait) => return Ok(Plan::Keep(wait)),
        };
        let (stubs, folds) = selection.edits(has_room, masker);
        if stubs.is_empty() && folds.is_empty() {
            return Ok(Plan::Keep(Wait::NothingStale));
        }
        let limit = request.limit.filter(|_| !request.never_compacts);
        let drops_reasoning = self.is_bound(&request.model);
        self.checked(Cut { trigger, limit, stubs, folds, drops_reasoning }).map(Plan::Cut)
    }

    /// How much smaller `cut` would make the next prompt.
    pub fn gain(&self, cut: &Cut) -> u64 {
        let (conversation, view) = (&self.conversation, &self.view);
        let sent = |at: Position| match self.outgoing(at) {
            Outgoing { fold: None, .. } => view.sent(conversation, at),
            folded => Change::of_result(tokens(folded.text(conversation).len()), 0).removed,
        };
        let change = |positions: Vec<Position>, added: u64| {
            let removed = positions.into_iter().map(sent).reduce(|sum, bulk| sum + bulk);
            Change { removed: removed.unwrap_or_default(), added }
        };
        let stubs = cut.stubs.iter().map(|stub| {
            change(conversation.find(stub.omission.reference).into_iter().collect(), stub.tokens())
        });
        let folds = cut.folds.iter().map(|fold| {
            change(conversation.members(fold.reference).unwrap_or_default(), fold.tokens())
        });
        self.scale().gain(stubs.chain(folds).sum())
    }

    /// About how much larger [`Self::release`] would make the next prompt.
    pub fn cost_of_release(&self, positions: &[Position]) -> u64 {
        let freed = |&at: &Position| match self.outgoing(at).fold {
            Some(_) => self.conversation.step_around(at),
            None => vec![at],
        };
        self.whole_tokens(positions.iter().flat_map(freed).collect::<BTreeSet<_>>())
    }

    /// The events that make the messages at `positions` whole again. The rest of a fold stays folded.
    pub fn release(&self, positions: &[Position], masker: &Masker) -> Vec<Event> {
        let edit = |&at: &Position| {
            let Outgoing { stub, fold, .. } = self.outgoing(at);
            fold.map(|fold| fold.reference.first).or(stub.map(|stub| stub.omission.reference))
        };
        let mut refs: Vec<_> = positions.iter().filter_map(edit).collect();
        refs.dedup();
        let folds = self.selection().folds_around(positions, masker);
        let rest = (!folds.is_empty()).then(|| Cut { folds, ..Cut::new(Trigger::HistoryChanged) });
        let limit = self.costs.limit();
        let release = (!refs.is_empty()).then_some(Event::Release { refs, asked: false });
        release.into_iter().chain(rest.map(|cut| Event::Cut(Cut { limit, ..cut }))).collect()
    }

    /// The whole results that a classifier could score, oldest first: no protection holds them,
    /// nothing has replaced them, and they have no score yet.
    pub fn unsure(&self) -> Vec<Position> {
        self.selection().unsure()
    }

    pub(super) fn selection(&self) -> Selection<'_> {
        self.selector.select(&self.conversation, &self.view)
    }

    /// Why there can be no cut, whatever it would save.
    fn forbids_cut(&self, request: &Request) -> Option<Wait> {
        if self.ledger().rejected().contains(&request.model.id) {
            Some(Wait::Rejected)
        } else if self.conversation.turn() < self.held_until && !request.is_asked {
            Some(Wait::Released)
        } else {
            let must_keep_reasoning =
                self.is_bound(&request.model) && !self.is_between_tasks(request);
            must_keep_reasoning.then_some(Wait::BoundReasoning)
        }
    }

    /// Whether the model has answered, and `request` begins something new. It can then do without
    /// its earlier reasoning. A user's word in the middle of its work is not that.
    fn is_between_tasks(&self, request: &Request) -> bool {
        let mut has_prompt = request.is_asked;
        for &position in self.conversation.window().iter().rev() {
            match &self.conversation.message(position).role {
                Role::User => has_prompt = true,
                Role::Reply(reply) => return has_prompt && reply.calls.is_empty(),
                _ => {}
            }
        }
        has_prompt
    }

    /// `limit` is the size at which the host compacts.
    pub(super) fn has_room_for_reading(&self, limit: Option<u64>) -> bool {
        let prompt = self.prompt_tokens();
        prompt < self.tuning.room_for_reading && limit.is_none_or(|limit| prompt < limit / 10 * 9)
    }

    fn situation(&self, request: &Request, stale: u64) -> Situation<'_> {
        let turn = self.conversation.turn();
        let window = self.conversation.window().iter().map(|&at| &self.conversation.items()[at]);
        let mut new = window.rev().take_while(|item| item.turn == turn);
        let new_tokens: f64 = new.clone().map(|item| self.scale().size(item.bulk)).sum();
        let prompt = self.prompt_tokens();
        let would_be_compacted = |limit: u64| {
            self.costs.has_postponed_compaction()
                || (prompt + self.omitted_tokens()) * 10 >= limit * 9
        };
        let is_between_tasks = self.is_between_tasks(request);
        let reasoning_loss = self.costs.reasoning_loss(&request.model, prompt);
        Situation {
            tuning: &self.tuning,
            tariff: request.model.tariff_at(prompt),
            prompt,
            cached: prompt.saturating_sub(self.costs.fixed() + new_tokens as u64),
            stale,
            rent: self.costs.rent,
            unpruned_bill: self.meter().without.bill.cost,
            saved: self.costs.saved_by_cuts(),
            limit: request.limit,
            left_by_compaction: self.conversation.profile().left_by_compaction,
            never_compacts: request.never_compacts,
            is_postponing: !request.never_compacts && request.limit.is_some_and(would_be_compacted),
            reasoning_loss: if is_between_tasks { 0.0 } else { reasoning_loss },
            is_asked: request.is_asked,
            edited: self.costs.is_history_changed(),
            cold_chance: self.costs.caches.cold_chance(&request.model, request.now),
            is_new_turn: request.is_asked
                || new.any(|item| matches!(item.message.role, Role::User)),
        }
    }

    fn checked(&self, cut: Cut) -> Result<Cut, Refused> {
        let conversation = &self.conversation;
        let mut packet: Vec<Outgoing> = self.packet().collect();
        let index: BTreeMap<Position, usize> =
            conversation.window().iter().copied().zip(0..).collect();
        let index = |position: Position| index.get(&position).copied();
        for stub in &cut.stubs {
            if let Some(index) = conversation.find(stub.omission.reference).and_then(index) {
                packet[index].stub = Some(stub);
            }
        }
        for fold in &cut.folds {
            let members = conversation.members(fold.reference).unwrap_or_default();
            for (count, index) in members.into_iter().filter_map(index).enumerate() {
                let (fold, leads_fold) = (Some(fold), count == 0);
                packet[index] = Outgoing { stub: None, fold, leads_fold, ..packet[index] };
            }
            for index in fold.notes.iter().filter_map(|&note| index(conversation.find(note)?)) {
                packet[index].is_replaced_note = true;
            }
        }
        let violations = check(conversation, self.ledger(), &packet);
        if violations.is_empty() { Ok(cut) } else { Err(Refused(violations)) }
    }
}
