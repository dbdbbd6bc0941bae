//! What an engine knows.

use std::collections::BTreeMap;

use crate::config::{Config, NeverCut, Tuning};
use crate::conversation::{Change, Conversation, NameCounts, Position, Reply};
use crate::cost::{CostTracker, Density, Meter, Scale, UsageBasis};
use crate::edits::{Event, Ledger, Outgoing, Stub, Undo, View};
use crate::models::{Binding, Model};
use crate::selection::Selector;

/// Decides, request by request, what one branch of a conversation sends.
///
/// All its state is a function of the steps that it was given, so a new engine that is given the
/// same steps sends the same bytes and makes the same plans.
#[derive(Debug)]
pub struct Engine {
    pub(super) tuning: Tuning,
    pub(super) conversation: Conversation,
    pub(super) view: View,
    pub(super) selector: Selector,
    pub(super) costs: CostTracker,
    pub(super) undo: Undo,
    /// The round until which the user wants the released results whole.
    pub(super) held_until: u32,
    /// For each model, its replies with reasoning that ctx has not dropped.
    pub(super) replies_with_reasoning: BTreeMap<String, Vec<Position>>,
    /// Something changed other than at the end of the window, which must be read again. This is
    /// only ever true in the middle of taking in steps.
    pub(super) is_window_outdated: bool,
}

impl Engine {
    /// An engine for a caller that can only replace the text of results: it makes stubs and no
    /// folds. Paths start from `cwd`.
    pub fn new(cwd: &str) -> Self {
        Self::with(Config {
            tuning: Tuning { folds: false, ..Tuning::default() },
            ..Config::new(cwd)
        })
    }

    /// An engine with no steps yet.
    pub fn with(config: Config) -> Self {
        Self::with_basis(config, UsageBasis::AsSent, None)
    }

    pub(crate) fn with_basis(
        Config { cwd, profile, tuning, never_cut }: Config,
        basis: UsageBasis,
        hindsight: Option<Density>,
    ) -> Self {
        let mut view = View::default();
        view.never_cut = never_cut;
        Self {
            tuning,
            costs: CostTracker::new(basis, hindsight, &profile),
            conversation: Conversation::new(&cwd, profile),
            view,
            selector: Selector::new(&tuning),
            undo: Undo::default(),
            replies_with_reasoning: BTreeMap::new(),
            held_until: 0,
            is_window_outdated: false,
        }
    }

    /// Whether any change to what has been sent would have `model`'s provider reject the request.
    pub fn is_bound(&self, model: &Model) -> bool {
        let rejects =
            model.binding == Binding::Rejects || self.ledger().rejected().contains(&model.id);
        rejects && self.sends_reasoning_of(&model.id)
    }

    /// Whether the next request carries reasoning from `model`.
    pub fn sends_reasoning_of(&self, model: &str) -> bool {
        let conversation = &self.conversation;
        let keeps_it = |at: Position| {
            conversation.content(at).reasoning().is_some() && !self.outgoing(at).without_reasoning
        };
        let mut replies = self.replies_with_reasoning.get(model).into_iter().flatten().rev();
        replies.any(|&at| conversation.is_sent(at) && keeps_it(at))
    }

    /// The event that takes back every edit since `model` last answered, if there has been one.
    pub fn rejection(&self, model: &str) -> Option<Event> {
        self.undo.rejection(self.ledger(), model)
    }

    /// The size that the messages at `positions` have when they are whole.
    pub fn whole_tokens(&self, positions: impl IntoIterator<Item = Position>) -> u64 {
        let size = |at: Position| self.scale().size(self.conversation.items()[at].bulk);
        positions.into_iter().map(size).sum::<f64>() as u64
    }

    pub(super) fn scale(&self) -> Scale {
        self.costs.scale()
    }

    pub(crate) fn sent_names(&self) -> &NameCounts {
        self.view.name_counts()
    }

    pub(crate) fn has_edits(&self) -> bool {
        self.view.change() != Change::default()
    }

    pub(crate) fn costs(&self) -> &CostTracker {
        &self.costs
    }

    /// The text of the next request if nothing were pruned, at four bytes a token.
    pub(crate) fn text_tokens(&self) -> u64 {
        self.view.whole().text()
    }

    /// The likely size of the next prompt.
    pub fn prompt_tokens(&self) -> u64 {
        self.costs.next_prompt(&self.view)
    }

    /// How much smaller the edits in force make the next prompt.
    pub fn omitted_tokens(&self) -> u64 {
        self.scale().gain(self.view.change())
    }

    /// The part of [`Self::omitted_tokens`] that releasing every stub and fold would bring back.
    pub fn stubbed_tokens(&self) -> u64 {
        self.scale().gain(self.view.stubbed())
    }

    /// The messages of the next request, each with the edits that are in force for it.
    pub fn packet(&self) -> impl Iterator<Item = Outgoing<'_>> {
        self.conversation.window().iter().map(|&position| self.outgoing(position))
    }

    /// The stub that is in force for the message at `position`.
    ///
    /// # Panics
    /// If this engine never gave out that position.
    pub fn stub(&self, position: Position) -> Option<&Stub> {
        self.outgoing(position).stub
    }

    /// The message at `position`, with the edits that are in force for it.
    ///
    /// # Panics
    /// If this engine never gave out that position.
    pub fn outgoing(&self, position: Position) -> Outgoing<'_> {
        self.view.outgoing(&self.conversation, position)
    }

    /// The branch, with every original.
    pub fn conversation(&self) -> &Conversation {
        &self.conversation
    }

    /// The constants that the engine goes by.
    pub fn tuning(&self) -> Tuning {
        self.tuning
    }

    /// What the user never wants cut.
    pub fn never_cut(&self) -> &NeverCut {
        &self.view.never_cut
    }

    /// Whether the next request will differ from the last in more than its new messages.
    pub fn is_history_changed(&self) -> bool {
        self.costs.is_history_changed()
    }

    /// The decisions in force.
    pub fn ledger(&self) -> &Ledger {
        self.view.ledger()
    }

    /// The bill so far, with and without pruning.
    pub fn meter(&self) -> &Meter {
        self.costs.meter()
    }

    /// As [`Self::meter`], including the request that `reply` answered at the time `at`. A host may
    /// hand the reply over only with its next request, or never.
    pub fn meter_after(&self, reply: &Reply, at: i64) -> Meter {
        let mut costs = self.costs.clone();
        costs.note_request(reply, at, (&self.conversation, &self.view), 0);
        *costs.meter()
    }
}
