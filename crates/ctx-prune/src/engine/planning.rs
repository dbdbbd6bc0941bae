//! How an engine decides on a cut. Nothing here changes the engine.

use std::collections::{BTreeMap, BTreeSet};

use ctx_egress::Masker;

use super::state::Engine;
use crate::check::check_cut;
use crate::conversation::{Change, Item, Position, Role, tokens};
use crate::cost::{CachedHistory, Candidate, Situation, Wait};
use crate::edits::{Cut, Event, Outgoing, Trigger};
use crate::models::{HOUR, Payment};
use crate::plan::{Plan, Refused, Request};
use crate::selection::{Estimate, Moment, Selection};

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
        let moment = self.moment_of(request);
        let (floor, trigger) = match self.choose(request, moment) {
            Ok(choice) => choice,
            Err(wait) => return Ok(Plan::Keep(wait)),
        };
        let (stubs, folds) = self.selection_from(floor).edits(moment, masker);
        if stubs.is_empty() && folds.is_empty() {
            return Ok(Plan::Keep(Wait::NothingStale));
        }
        let limit = request.limit.filter(|_| !request.never_compacts);
        let drops_reasoning = self.is_bound(&request.model);
        let cut = Cut { trigger, limit, stubs, folds, drops_reasoning, mark: None };
        let rewritten = self.packet_with(&cut, floor);
        let tail_tokens = self.tuning.tail_tokens;
        let violations = check_cut(&self.conversation, &self.view, &cut, &rewritten, tail_tokens);
        if !violations.is_empty() {
            return Err(Refused(violations));
        }
        let mark = self.next_mark(request, floor, rewritten.into_iter());
        Ok(Plan::Cut(Cut { mark, ..cut }))
    }

    /// The first message that a cut before `request` may change, and why that cut is made.
    fn choose(&self, request: &Request, moment: Moment) -> Result<(Position, Trigger), Wait> {
        let situation = self.situation(request);
        // A change to history took away a copy that a stub points to, so that stub is rewritten.
        if situation.edited && self.selection().has_orphans() {
            return Ok((0, Trigger::HistoryChanged));
        }
        let mark = situation.cached.mark;
        let candidate = |selection: &Selection| {
            let Estimate { first, change } = selection.estimate(moment);
            let first = first.unwrap_or(Position::MAX);
            Candidate { first, stale: self.scale().gain(change), rent: self.costs.rent }
        };
        let young = self.selection_from(mark);
        let shallow = candidate(&young);
        let deep = || {
            let deep = candidate(&self.selection());
            let older = deep.stale.saturating_sub(shallow.stale);
            let rent = deep.rent.with_older(older, self.costs.stable_age(), situation.tariff);
            Candidate { rent, ..deep }
        };
        let more_soon = || {
            let soon = young.estimate(moment.after(self.tuning.lookahead)).change;
            self.scale().gain(soon).saturating_sub(shallow.stale)
        };
        let (cut, trigger) = situation.choose(shallow, deep, more_soon)?;
        Ok((if cut.is_deep(&situation.cached) { 0 } else { mark }, trigger))
    }

    /// How much smaller `cut` would make the next prompt.
    pub fn gain(&self, cut: &Cut) -> u64 {
        let conversation = &self.conversation;
        let view = &self.view;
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
            Some(_) => self.conversation.round_around(at),
            None => vec![at],
        };
        self.whole_tokens(positions.iter().flat_map(freed).collect::<BTreeSet<_>>())
    }

    /// The events that make the messages at `positions` whole again. The rest of a fold stays
    /// folded.
    pub fn release(&self, positions: &[Position], masker: &Masker) -> Vec<Event> {
        let edit = |&at: &Position| {
            let Outgoing { stub, fold, .. } = self.outgoing(at);
            fold.map(|fold| fold.reference.first).or(stub.map(|stub| stub.omission.reference))
        };
        let mut refs: Vec<_> = positions.iter().filter_map(edit).collect();
        refs.dedup();
        let folds = self.selection().folds_around(positions, masker);
        let mut events = Vec::new();
        if !refs.is_empty() {
            events.push(Event::Release { refs, asked: false });
        }
        if !folds.is_empty() {
            let limit = self.costs.limit();
            events.push(Event::Cut(Cut { limit, folds, ..Cut::new(Trigger::HistoryChanged) }));
        }
        events
    }

    /// The whole results that a classifier could score, oldest first: no protection holds them,
    /// nothing has replaced them, and they have no score yet.
    pub fn unsure(&self) -> Vec<Position> {
        self.selection().unsure()
    }

    fn selection(&self) -> Selection<'_> {
        self.selection_from(0)
    }

    pub(super) fn selection_from(&self, floor: Position) -> Selection<'_> {
        self.selector.select(&self.conversation, &self.view, floor)
    }

    /// Why there can be no cut, whatever it would save.
    fn forbids_cut(&self, request: &Request) -> Option<Wait> {
        if self.ledger().rejected().contains(&request.model.id) {
            Some(Wait::Rejected)
        } else if self.conversation.round() < self.held_until && !request.is_asked {
            Some(Wait::Released)
        } else {
            let must_keep_reasoning =
                self.is_bound(&request.model) && !self.is_between_turns(request);
            must_keep_reasoning.then_some(Wait::BoundReasoning)
        }
    }

    /// Whether the model has answered, and `request` begins something new. It can then do without
    /// its earlier reasoning. A prompt that interrupts its work does not count.
    fn is_between_turns(&self, request: &Request) -> bool {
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

    /// The present moment, in a host that compacts at `limit`.
    pub(super) fn moment(&self, limit: Option<u64>) -> Moment {
        let prompt = self.prompt_tokens();
        let is_below_limit = limit.is_none_or(|limit| prompt < limit / 10 * 9);
        Moment {
            round: self.conversation.round(),
            has_room: is_below_limit && prompt < self.tuning.room_for_reading,
        }
    }

    /// The moment at which `request` is judged. When the user has been away for over an hour, no
    /// file counts as in use any more.
    pub(super) fn moment_of(&self, request: &Request) -> Moment {
        let moment = self.moment(request.limit);
        if self.costs.caches.is_idle_for(HOUR, request.now) { moment.much_later() } else { moment }
    }

    /// The messages from the latest reply on, newest first. No request has carried them yet.
    fn unsent(&self) -> impl Iterator<Item = &Item> {
        let round = self.conversation.round();
        let window = self.conversation.window().iter().map(|&at| &self.conversation.items()[at]);
        window.rev().take_while(move |item| item.round == round)
    }

    pub(super) fn cached_history(&self, request: &Request) -> CachedHistory {
        let unsent: f64 = self.unsent().map(|item| self.scale().size(item.bulk)).sum();
        let size = self.prompt_tokens().saturating_sub(self.costs.fixed() + unsent as u64);
        self.costs.cached_history(&request.model, request.now, size)
    }

    /// As [`Self::cached_history`], for a cut, which changes the stable part too if it drops
    /// reasoning from there.
    fn cached_for_cut(&self, request: &Request) -> CachedHistory {
        let cached = self.cached_history(request);
        let drops_older = self.view.reasoning_from() < cached.mark && self.is_bound(&request.model);
        if drops_older { cached.without_mark() } else { cached }
    }

    pub(super) fn situation(&self, request: &Request) -> Situation<'_> {
        let prompt = self.prompt_tokens();
        let would_be_compacted = |limit: u64| {
            self.costs.has_put_off_compaction()
                || (prompt + self.omitted_tokens()) * 10 >= limit * 9
        };
        let is_between_turns = self.is_between_turns(request);
        let reasoning_loss = self.costs.reasoning_loss(&request.model, prompt);
        Situation {
            tuning: &self.tuning,
            tariff: request.model.tariff_at(prompt),
            prompt,
            cached: self.cached_for_cut(request),
            bill: self.meter().without.bill.cost.max(self.meter().with.bill.cost),
            saved: self.costs.saved_by_cuts(),
            saved_if_reads_are_free: (request.model.payment == Payment::ClaudePlan)
                .then(|| self.meter().saving_if_reads_are_free()),
            limit: request.limit,
            left_by_compaction: self.conversation.profile().left_by_compaction,
            never_compacts: request.never_compacts,
            is_postponing: !request.never_compacts && request.limit.is_some_and(would_be_compacted),
            reasoning_loss: if is_between_turns { 0.0 } else { reasoning_loss },
            is_asked: request.is_asked,
            is_ordered: request.is_ordered,
            edited: self.costs.is_history_changed(),
            is_new_turn: request.is_asked
                || self.unsent().any(|item| matches!(item.message.role, Role::User)),
        }
    }

    /// The messages from `floor` on, as they would be sent with `cut`.
    fn packet_with<'a>(&'a self, cut: &'a Cut, floor: Position) -> Vec<Outgoing<'a>> {
        let conversation = &self.conversation;
        let window = conversation.window_from(floor);
        let mut packet: Vec<Outgoing> = window.iter().map(|&at| self.outgoing(at)).collect();
        let index: BTreeMap<Position, usize> = window.iter().copied().zip(0..).collect();
        let index = |position: Position| index.get(&position).copied();
        for stub in &cut.stubs {
            if let Some(index) = conversation.find(stub.omission.reference).and_then(index) {
                packet[index].stub = Some(stub);
            }
        }
        for fold in &cut.folds {
            let members = conversation.members(fold.reference).unwrap_or_default();
            for (count, index) in members.into_iter().filter_map(index).enumerate() {
                let fold = Some(fold);
                let leads_fold = count == 0;
                packet[index] = Outgoing { stub: None, fold, leads_fold, ..packet[index] };
            }
            for index in fold.notes.iter().filter_map(|&note| index(conversation.find(note)?)) {
                packet[index].is_replaced_note = true;
            }
        }
        packet
    }
}
