//! The engine: steps in, plans out.

use std::collections::BTreeMap;

use ctx_core::Reason;
use ctx_egress::Masker;

use crate::backlog::{Backlog, Stale};
use crate::books::{Basis, Books};
use crate::conversation::{Conversation, Item};
use crate::economics::{LOOKAHEAD, Situation};
use crate::liveness::{Liveness, Moment, RECALLED_HOLD};
use crate::undo::Undo;
use crate::view::View;
use crate::{
    Binding, Cut, Event, Ledger, Message, Meter, Model, Position, Role, Sent, Step, Stub, Trigger,
    Violation, Wait, check, select, tokens,
};

/// Up to this size of prompt, reading stays whole until it has been used.
const ROOM_FOR_READING: u64 = 100_000;

/// The request that is about to be made.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The model that will answer.
    pub model: Model,
    /// The time, in Unix milliseconds.
    pub now: i64,
    /// The prompt size at which the host compacts, if that is known.
    pub limit: Option<u64>,
    /// The host never compacts, so nothing but a cut keeps the prompt within `limit`.
    pub never_compacts: bool,
    /// The person has asked for a cut, so one that pays need not wait for a better moment.
    pub is_asked: bool,
}

/// What to do about a request.
#[derive(Clone, Debug, PartialEq)]
pub enum Plan {
    /// Send it with the stubs that are in force.
    Keep(Wait),
    /// Record this as an [`Event::Cut`], and then send it.
    Cut(Cut),
}

/// A plan that the checker refused. Nothing has changed, and the stubs in force stay.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a planned cut failed its check: {}", .0[0])]
pub struct Refused(Vec<Violation>);

impl Refused {
    /// Every broken rule. There is at least one.
    pub fn violations(&self) -> &[Violation] {
        &self.0
    }
}

/// Decides, request by request, what one branch of a conversation sends.
///
/// All its state is a function of the steps that it was given, so a new engine that is given the
/// same steps sends the same bytes and makes the same plans.
#[derive(Debug)]
pub struct Engine {
    conversation: Conversation,
    view: View,
    liveness: Liveness,
    backlog: Backlog,
    books: Books,
    undo: Undo,
    /// The turn until which the person wants the released results whole.
    held_until: u32,
    /// The latest reply with reasoning from each model.
    last_reasoning: BTreeMap<String, Position>,
    /// Something changed other than at the end of the window, which must be read again.
    outdated: bool,
}

impl Engine {
    /// An engine for a conversation whose relative paths start from `cwd`.
    pub fn new(cwd: &str) -> Self {
        Self::with_basis(cwd, Basis::AsSent)
    }

    pub(crate) fn with_basis(cwd: &str, basis: Basis) -> Self {
        Self {
            conversation: Conversation::new(cwd),
            view: View::default(),
            liveness: Liveness::default(),
            backlog: Backlog::default(),
            books: Books::new(basis),
            undo: Undo::default(),
            last_reasoning: BTreeMap::new(),
            held_until: 0,
            outdated: false,
        }
    }

    /// Takes in what happened next on the branch.
    pub fn push(&mut self, step: Step) {
        match step {
            Step::Message(message) => self.add(message),
            Step::Compaction { summary, keep_from } => {
                self.conversation.compact(summary, keep_from);
                self.books.compacted();
                self.outdated = true;
            }
            Step::HostEdit { target, content } => {
                if self.conversation.edit(target, content) {
                    self.books.host_edited();
                    self.outdated = true;
                }
            }
            Step::Touch { model, at } => self.books.caches.touch(&model, at),
            Step::Ledger(event) => self.record(&event),
        }
    }

    fn add(&mut self, message: Message) {
        if let Some(reply) = message.reply() {
            self.refresh();
            let stale = self.stale_tokens(0, None);
            self.books.enter(reply, message.at, &self.view, stale);
            self.undo.accepted_by(&reply.model.id);
        }
        let position = self.conversation.push(message);
        let item = &self.conversation.items()[position];
        self.liveness.note_read(item);
        match &item.message.role {
            Role::User => self.books.user_spoke(),
            Role::Reply(reply) => {
                if let Some(text) = &reply.reasoning {
                    // Most providers show a summary of the reasoning at best, and bill all of it.
                    let hidden = reply.usage.output.saturating_sub(item.text_tokens);
                    self.books.reasoned(tokens(text.len()) + hidden);
                    self.last_reasoning.insert(reply.model.id.clone(), position);
                }
            }
            _ => {}
        }
        if !self.outdated {
            self.view.add(&self.conversation, position);
            self.liveness.observe(&self.conversation, position);
        }
    }

    fn record(&mut self, event: &Event) {
        if let Event::Scored(scored) = event {
            self.view.take_scores(&self.conversation, scored);
            return self.books.enter_scoring(scored);
        }
        self.refresh();
        self.undo.note(self.view.ledger(), event);
        if self.view.apply(&self.conversation, event) {
            self.books.pruned();
        }
        match event {
            Event::Release { asked: true, .. } => {
                self.held_until = self.conversation.turn() + RECALLED_HOLD;
            }
            Event::DropReasoning => {
                self.last_reasoning.clear();
                self.books.pruned();
                // No model has anything left that ties it to an older history.
                self.undo = Undo::default();
            }
            Event::Cut(_) => self.held_until = 0,
            _ => {}
        }
        let Event::Cut(cut) = event else {
            self.outdated = true;
            return;
        };
        self.books.baseline.limit = cut.limit;
        self.backlog.drop_summarized(&self.view);
        let gone = cut.stubs.iter().filter(|stub| stub.omission.reason == Reason::Stale);
        for position in gone.filter_map(|stub| self.conversation.find(stub.omission.reference)) {
            self.liveness.note_cut(&self.conversation.items()[position]);
        }
    }

    /// Brings everything that is derived from the window up to date.
    fn refresh(&mut self) {
        if std::mem::take(&mut self.outdated) {
            self.view.clear_window();
            self.liveness.clear_window();
            self.backlog = Backlog::default();
            for &position in self.conversation.window() {
                self.view.add(&self.conversation, position);
                self.liveness.observe(&self.conversation, position);
            }
        }
        self.backlog.settle(&self.conversation, &self.view, &self.liveness);
    }

    /// What will be stale after `turns` more requests, if no file is used in them. `limit` is the
    /// size at which the host compacts.
    fn stale(&self, turns: u32, limit: Option<u64>) -> impl Iterator<Item = Stale> {
        let room = limit.map_or(ROOM_FOR_READING, |limit| ROOM_FOR_READING.min(limit / 10 * 9));
        let has_room = self.books.prompt(&self.view) < room;
        let moment = Moment { turn: self.conversation.turn() + turns, has_room };
        self.backlog.stale(&self.conversation, &self.view, &self.liveness, moment)
    }

    fn stale_tokens(&self, turns: u32, limit: Option<u64>) -> u64 {
        self.stale(turns, limit).map(|stale| stale.gain).sum()
    }

    fn situation(&self, request: &Request) -> Situation {
        let window = self.conversation.window().iter().map(|&at| &self.conversation.items()[at]);
        let new = window.rev().take_while(|item| item.turn == self.conversation.turn());
        let prompt = self.books.prompt(&self.view);
        Situation {
            tariff: request.model.tariff,
            prompt,
            cached: prompt.saturating_sub(new.clone().map(Item::tokens).sum()),
            stale: self.stale_tokens(0, request.limit),
            rent: self.books.rent,
            unpruned_bill: self.meter().without.bill.cost,
            saved: self.meter().saving(),
            limit: request.limit,
            edited: self.books.is_edited(),
            cold_chance: self.books.caches.cold_chance(&request.model, request.now),
            turn: self.conversation.turn(),
            is_last_resort: request.never_compacts,
            is_postponing: !request.never_compacts
                && request.limit.is_some_and(|limit| {
                    self.books.baseline.has_compacted
                        || (prompt + self.view.omitted()) * 10 >= limit * 9
                }),
            reasoning_loss: self.books.reasoning_loss(&request.model),
            is_asked: request.is_asked,
            is_new_turn: request.is_asked
                || new.into_iter().any(|item| matches!(item.message.role, Role::User)),
        }
    }

    /// Decides whether to cut before `request`. A cut has passed the checker, and takes effect
    /// when it comes back as a [`Step::Ledger`].
    ///
    /// A stub quotes its original out of context, so secrets in it are blanked out first.
    pub fn plan(&mut self, request: &Request) -> Result<Plan, Refused> {
        self.plan_masked(request, &Masker::blank())
    }

    /// As [`Self::plan`], with stubs written from the originals as `masker` masks them.
    pub fn plan_masked(&mut self, request: &Request, masker: &Masker) -> Result<Plan, Refused> {
        self.refresh();
        if self.ledger().rejected().contains(&request.model.id) {
            return Ok(Plan::Keep(Wait::Rejected));
        }
        if self.conversation.turn() < self.held_until && !request.is_asked {
            return Ok(Plan::Keep(Wait::Released));
        }
        if self.is_bound(&request.model) {
            return Ok(Plan::Keep(Wait::BoundReasoning));
        }
        let trigger =
            match self.situation(request).decide(|| self.stale_tokens(LOOKAHEAD, request.limit)) {
                Ok(trigger) => trigger,
                Err(_) if self.needs_repair() => Trigger::HistoryChanged,
                Err(wait) => return Ok(Plan::Keep(wait)),
            };
        let stale: Vec<Stale> = self.stale(0, request.limit).collect();
        let stubs = select::stubs(&self.conversation, &self.view, &self.liveness, &stale, masker);
        if stubs.is_empty() {
            return Ok(Plan::Keep(Wait::NothingStale));
        }
        let stubs = self.checked(stubs.into_iter().collect())?;
        Ok(Plan::Cut(Cut {
            trigger,
            limit: request.limit.filter(|_| !request.never_compacts),
            stubs,
        }))
    }

    /// The whole results that a classifier could score, oldest first: no protection holds them,
    /// nothing has replaced them, and they have no score yet.
    pub fn unsure(&mut self) -> Vec<Position> {
        self.refresh();
        let is_unsure = |&position: &Position| {
            let item = &self.conversation.items()[position];
            let is_open = self.view.stub(position).is_none() && self.view.score(position).is_none();
            let is_sure = item.is_recall() || self.liveness.successor(position).is_some();
            is_open && !is_sure && item.text_tokens >= crate::score::MIN_TOKENS
        };
        self.backlog
            .candidates
            .iter()
            .map(|candidate| candidate.position)
            .filter(is_unsure)
            .collect()
    }

    /// Whether any change to what has been sent would have `model`'s provider reject the request.
    pub fn is_bound(&self, model: &Model) -> bool {
        let rejects =
            model.binding == Binding::Rejects || self.ledger().rejected().contains(&model.id);
        rejects && self.sends_reasoning_of(&model.id)
    }

    /// Whether the next request carries reasoning from `model`.
    pub fn sends_reasoning_of(&self, model: &str) -> bool {
        self.last_reasoning.get(model).is_some_and(|&at| self.conversation.is_sent(at))
    }

    /// The event that takes back every edit since `model` last answered, if there has been one.
    pub fn rejection(&self, model: &str) -> Option<Event> {
        self.undo.rejection(self.ledger(), model)
    }

    /// How much smaller `cut` would make the next prompt.
    pub fn gain(&self, cut: &Cut) -> u64 {
        let gain = |stub: &Stub| {
            let old = self.ledger().stub(stub.omission.reference);
            let before = old.map_or(stub.omission.bytes as usize, |old| old.text.len());
            tokens(before.saturating_sub(stub.text.len()))
        };
        cut.stubs.iter().map(gain).sum()
    }

    /// The likely size of the next prompt.
    pub fn prompt_tokens(&mut self) -> u64 {
        self.refresh();
        self.books.prompt(&self.view)
    }

    /// How much smaller the stubs in force make the next prompt.
    pub fn omitted_tokens(&mut self) -> u64 {
        self.refresh();
        self.view.omitted()
    }

    /// Whether a change to history has taken away a copy that a stub points to.
    fn needs_repair(&self) -> bool {
        self.books.is_edited()
            && !select::orphans(&self.conversation, &self.view, |_| false).is_empty()
    }

    fn checked(&self, stubs: BTreeMap<Position, Stub>) -> Result<Vec<Stub>, Refused> {
        let with_cut = |sent: Sent<'_>| Sent {
            position: sent.position,
            stub: stubs.get(&sent.position).or(self.view.stub(sent.position)),
        };
        let packet: Vec<Sent> = self.packet().map(with_cut).collect();
        let violations = check(&self.conversation, self.ledger(), &packet);
        if violations.is_empty() {
            Ok(stubs.into_values().collect())
        } else {
            Err(Refused(violations))
        }
    }

    /// The messages of the next request, each with the stub that is in force for it.
    pub fn packet(&self) -> impl Iterator<Item = Sent<'_>> {
        self.conversation
            .window()
            .iter()
            .map(|&position| Sent { position, stub: self.stub(position) })
    }

    /// The stub that is in force for the message at `position`.
    pub fn stub(&self, position: Position) -> Option<&Stub> {
        self.view.stub(position).filter(|_| !self.conversation.items()[position].is_host_edited())
    }

    /// The branch, with every original.
    pub fn conversation(&self) -> &Conversation {
        &self.conversation
    }

    /// The decisions in force.
    pub fn ledger(&self) -> &Ledger {
        self.view.ledger()
    }

    /// The bill so far, with and without pruning.
    pub fn meter(&self) -> &Meter {
        &self.books.meter
    }

    pub(crate) fn books_mut(&mut self) -> &mut Books {
        &mut self.books
    }
}
