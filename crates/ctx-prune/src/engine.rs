//! The engine: steps in, plans out.

use std::collections::BTreeMap;

use crate::backlog::{Backlog, Stale};
use crate::books::{Basis, Books};
use crate::conversation::{Conversation, Item};
use crate::economics::{LOOKAHEAD, Situation};
use crate::liveness::Liveness;
use crate::view::View;
use crate::{
    Cut, Event, Ledger, Message, Meter, Model, Position, Role, Sent, Step, Stub, Trigger,
    Violation, Wait, check, select,
};

/// The request that is about to be made.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The model that will answer.
    pub model: Model,
    /// The time, in Unix milliseconds.
    pub now: i64,
    /// The prompt size at which the host compacts, if that is known.
    pub limit: Option<u64>,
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
            let stale = self.stale_tokens(0);
            self.books.enter(reply, message.at, &self.view, stale);
        }
        let position = self.conversation.push(message);
        if !self.outdated {
            self.view.add(&self.conversation, position);
            self.liveness.observe(&self.conversation, position);
        }
    }

    fn record(&mut self, event: &Event) {
        self.refresh();
        if self.view.apply(&self.conversation, event) {
            self.books.pruned();
        }
        let Event::Cut(cut) = event else {
            self.outdated = true;
            return;
        };
        self.backlog.drop_summarized(&self.view);
        for position in
            cut.stubs.iter().filter_map(|s| self.conversation.find(s.omission.reference))
        {
            self.liveness.note_cut(&self.conversation.items()[position]);
        }
    }

    /// Brings everything that is derived from the window up to date.
    fn refresh(&mut self) {
        if std::mem::take(&mut self.outdated) {
            self.view.clear_window();
            self.liveness = Liveness::default();
            self.backlog = Backlog::default();
            for &position in self.conversation.window() {
                self.view.add(&self.conversation, position);
                self.liveness.observe(&self.conversation, position);
                if self.view.stub(position).is_some() {
                    self.liveness.note_cut(&self.conversation.items()[position]);
                }
            }
        }
        self.backlog.settle(&self.conversation, &self.view, &self.liveness);
    }

    /// What will be stale after `turns` more requests, if no file is used in them.
    fn stale(&self, turns: u32) -> impl Iterator<Item = Stale> {
        let turn = self.conversation.turn() + turns;
        self.backlog.stale(&self.conversation, &self.view, &self.liveness, turn)
    }

    fn stale_tokens(&self, turns: u32) -> u64 {
        self.stale(turns).map(|stale| stale.gain).sum()
    }

    fn situation(&self, request: &Request) -> Situation {
        let window = self.conversation.window().iter().map(|&at| &self.conversation.items()[at]);
        let new = window.rev().take_while(|item| item.turn == self.conversation.turn());
        let prompt = self.books.prompt(&self.view);
        Situation {
            tariff: request.model.tariff,
            prompt,
            cached: prompt.saturating_sub(new.clone().map(Item::tokens).sum()),
            stale: self.stale_tokens(0),
            rent: self.books.rent,
            unpruned_bill: self.meter().without.bill.cost,
            saved: self.meter().saving(),
            limit: request.limit,
            edited: self.books.is_edited(),
            cold_chance: self.books.caches.cold_chance(&request.model, request.now),
            turn: self.conversation.turn(),
            is_new_turn: new.into_iter().any(|item| matches!(item.message.role, Role::User)),
        }
    }

    /// Decides whether to cut before `request`. A cut has passed the checker, and takes effect
    /// when it comes back as a [`Step::Ledger`].
    pub fn plan(&mut self, request: &Request) -> Result<Plan, Refused> {
        self.refresh();
        let trigger = match self.situation(request).decide(|| self.stale_tokens(LOOKAHEAD)) {
            Ok(trigger) => trigger,
            Err(_) if self.needs_repair() => Trigger::HistoryChanged,
            Err(wait) => return Ok(Plan::Keep(wait)),
        };
        let stale: Vec<Stale> = self.stale(0).collect();
        let stubs = select::stubs(&self.conversation, &self.view, &self.liveness, &stale);
        self.checked(trigger, stubs.into_iter().collect()).map(Plan::Cut)
    }

    /// Whether a change to history has taken away a copy that a stub points to.
    fn needs_repair(&self) -> bool {
        self.books.is_edited()
            && !select::orphans(&self.conversation, &self.view, |_| false).is_empty()
    }

    fn checked(&self, trigger: Trigger, stubs: BTreeMap<Position, Stub>) -> Result<Cut, Refused> {
        let with_cut = |sent: Sent<'_>| Sent {
            position: sent.position,
            stub: stubs.get(&sent.position).or(self.view.stub(sent.position)),
        };
        let packet: Vec<Sent> = self.packet().map(with_cut).collect();
        let violations = check(&self.conversation, self.ledger(), &packet);
        if violations.is_empty() {
            Ok(Cut { trigger, stubs: stubs.into_values().collect() })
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
