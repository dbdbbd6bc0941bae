//! The window as the model sees it: the ledger's stubs laid over the conversation.

use std::collections::BTreeMap;
use std::sync::Arc;

use ctx_core::{Reducer, Ref};

use crate::conversation::{Conversation, digest};
use crate::names::{Holders, name_keys};
use crate::score::Score;
use crate::{Event, Ledger, Position, Scored, Stub, stub};

#[derive(Debug, Default)]
pub(crate) struct View {
    ledger: Ledger,
    /// By position, the ledger's stubs that fit their results, in the window or not.
    fitted: Vec<Option<Arc<Stub>>>,
    scores: BTreeMap<Position, Score>,
    totals: Totals,
}

/// Sums over the window.
#[derive(Debug, Default)]
struct Totals {
    holders: Holders,
    /// The unpruned size, of text alone and with images.
    text_tokens: u64,
    tokens: u64,
    omitted: u64,
    /// The results of recalls, which a run without ctx would not have.
    recalled: u64,
}

impl View {
    pub(crate) fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    pub(crate) fn stub(&self, position: Position) -> Option<&Stub> {
        self.fitted.get(position)?.as_deref()
    }

    pub(crate) fn score(&self, position: Position) -> Option<Score> {
        self.scores.get(&position).copied()
    }

    pub(crate) fn take_scores(&mut self, conversation: &Conversation, scored: &Scored) {
        let turn = conversation.turn();
        let score =
            |(&reference, &needed)| Some((conversation.find(reference)?, Score { needed, turn }));
        self.scores.extend(scored.scores.iter().filter_map(score));
    }

    pub(crate) fn holders(&self) -> &Holders {
        &self.totals.holders
    }

    pub(crate) fn text_tokens(&self) -> u64 {
        self.totals.text_tokens
    }

    pub(crate) fn omitted(&self) -> u64 {
        self.totals.omitted
    }

    pub(crate) fn recalled(&self) -> u64 {
        self.totals.recalled
    }

    /// The size of the messages as they are sent.
    pub(crate) fn tokens(&self) -> u64 {
        self.totals.tokens - self.totals.omitted
    }

    /// Forgets the window, so that it can be added again.
    pub(crate) fn clear_window(&mut self) {
        self.totals = Totals::default();
    }

    /// Counts in the next message of the window.
    pub(crate) fn add(&mut self, conversation: &Conversation, position: Position) {
        let item = &conversation.items()[position];
        if let Some(stub) = self.fitted.get_mut(position).filter(|_| item.is_host_edited()) {
            *stub = None;
        }
        self.totals.text_tokens += item.text_tokens;
        self.totals.tokens += item.tokens();
        self.totals.recalled += if item.is_recall() { item.text_tokens } else { 0 };
        self.count(conversation, position, true);
    }

    /// Records an event, and says whether the next request changes with it.
    pub(crate) fn apply(&mut self, conversation: &Conversation, event: &Event) -> bool {
        let targets: BTreeMap<Position, Ref> =
            event.refs().filter_map(|r| Some((conversation.find(r)?, r))).collect();
        let sent: Vec<Position> =
            targets.keys().copied().filter(|&position| conversation.is_sent(position)).collect();
        let was_stubbed = sent.iter().any(|&position| self.stub(position).is_some());
        sent.iter().for_each(|&position| self.count(conversation, position, false));
        self.ledger.apply(event);
        self.fitted.resize(conversation.items().len(), None);
        for (position, reference) in targets {
            let item = &conversation.items()[position];
            let fits = |stub: &&Arc<Stub>| {
                let (text, omission) = (&item.message.content.text, &stub.omission);
                !item.is_host_edited()
                    && omission.bytes == text.len() as u64
                    && omission.digest == digest(text)
            };
            self.fitted[position] = self.ledger.shared(reference).filter(fits).cloned();
        }
        sent.iter().for_each(|&position| self.count(conversation, position, true));
        was_stubbed || sent.iter().any(|&position| self.stub(position).is_some())
    }

    /// Adds what `position` sends to the totals, or takes it out of them.
    fn count(&mut self, conversation: &Conversation, position: Position, add: bool) {
        let item = &conversation.items()[position];
        let stub = self.stub(position);
        let omitted = stub.map_or(0, |stub| item.text_tokens.saturating_sub(stub::tokens(stub)));
        let stub_names = stub.map(|stub| name_keys(&stub.text));
        let names = stub_names.as_ref().unwrap_or(&item.names);
        if add {
            self.totals.holders.add(names);
            self.totals.omitted += omitted;
        } else {
            self.totals.holders.remove(names);
            self.totals.omitted -= omitted;
        }
    }
}
