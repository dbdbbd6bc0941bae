//! The window as the model sees it: the ledger's edits laid over the conversation.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use ctx_core::{Reducer, Ref};

use super::event::{Event, Stub};
use super::fold::{Detail, Fold};
use super::ledger::Ledger;
use super::outgoing::Outgoing;
use crate::config::NeverCut;
use crate::conversation::{
    Bulk, Change, Conversation, Key, NameCounts, Position, digest, name_keys,
};

#[derive(Debug, Default)]
pub(crate) struct View {
    ledger: Ledger,
    /// The user's lasting rules, which keep results whole as pins do.
    pub(crate) never_cut: NeverCut,
    /// By position, the ledger's stubs that fit their results, in the window or not.
    fitted: Vec<Option<Arc<Stub>>>,
    /// By position, the ledger's fold that holds each message, if the fold fits.
    folded: Vec<Option<Arc<Folded>>>,
    /// The host's notes that those folds leave out.
    replaced_notes: BTreeSet<Position>,
    /// The replies before this position are sent without their reasoning.
    reasoning_from: Position,
    totals: Totals,
}

/// A fold that fits the conversation.
#[derive(Debug)]
pub(crate) struct Folded {
    pub(crate) fold: Arc<Fold>,
    pub(crate) members: Vec<Position>,
    pub(crate) notes: Vec<Position>,
}

/// A stub that points to a later copy of its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Pointer {
    pub(crate) copy: Position,
    pub(crate) stub: Position,
}

/// Sums over the window.
#[derive(Debug, Default)]
struct Totals {
    name_counts: NameCounts,
    /// The unpruned size.
    whole: Bulk,
    /// What stubs and folds change, and the reasoning that is left out.
    stubbed: Change,
    dropped_reasoning: Change,
    /// The size in tokens of the results of recalls, which a run without ctx would not have.
    recalled: u64,
    /// The size in tokens of the instructions that the window begins with.
    opening: u64,
    /// The messages that [must precede a reply](crate::Message::must_precede_reply).
    clinging: Vec<Position>,
    /// The size in tokens of the recaps that tell every round.
    full_recaps: u64,
    pointers: BTreeSet<Pointer>,
}

impl View {
    pub(crate) fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    pub(crate) fn stub(&self, position: Position) -> Option<&Stub> {
        self.fitted.get(position)?.as_deref()
    }

    pub(crate) fn folded(&self, position: Position) -> Option<&Folded> {
        self.folded.get(position)?.as_deref()
    }

    pub(crate) fn is_whole(&self, position: Position) -> bool {
        self.stub(position).is_none() && self.folded(position).is_none()
    }

    pub(crate) fn outgoing(&self, conversation: &Conversation, position: Position) -> Outgoing<'_> {
        let item = &conversation.items()[position];
        let folded = self.folded(position);
        // A compaction can remove the start of a fold. The first member that is still sent then
        // leads it.
        let leads = |Folded { members, .. }: &Folded| {
            let earlier = &members[..members.partition_point(|&member| member < position)];
            earlier.last().is_none_or(|&before| !conversation.is_sent(before))
        };
        Outgoing {
            position,
            stub: self.stub(position).filter(|_| folded.is_none() && !item.is_host_edited()),
            fold: folded.map(|folded| &*folded.fold),
            leads_fold: folded.is_some_and(leads),
            is_replaced_note: self.replaced_notes.contains(&position),
            without_reasoning: position < self.reasoning_from && item.reasoning().is_some(),
        }
    }

    /// The size of what is sent for a message that is in no fold.
    pub(crate) fn sent(&self, conversation: &Conversation, position: Position) -> Bulk {
        let bulk = conversation.items()[position].bulk;
        match self.stub(position) {
            Some(stub) => Change::of_result(stub.tokens(), 0).removed,
            None if position < self.reasoning_from => bulk - bulk.of_reasoning(),
            None => bulk,
        }
    }

    /// The size of the instructions that the window begins with. They are cached with the system
    /// prompt.
    pub(crate) fn opening(&self) -> u64 {
        self.totals.opening
    }

    /// What follows a mark before the reply at `marked`: its size when whole, and what edits change
    /// of it.
    pub(crate) fn young_part(
        &self,
        conversation: &Conversation,
        marked: Position,
    ) -> (Bulk, Change) {
        let kept_reply = LazyCell::new(|| self.kept_reply_before(conversation, marked));
        let earlier = self.totals.clinging.iter().rev().skip_while(|&&at| at > marked);
        let moved = earlier.take_while(|&&at| Some(at) > *kept_reply);
        let mut whole = Bulk::default();
        let mut change = Change::default();
        for &position in conversation.window_from(marked).iter().chain(moved) {
            let bulk = conversation.items()[position].bulk;
            whole = whole + bulk;
            change += self.outgoing(conversation, position).change(bulk);
        }
        (whole, change)
    }

    /// The latest reply before `end` that is in no fold.
    fn kept_reply_before(
        &self,
        conversation: &Conversation,
        mut end: Position,
    ) -> Option<Position> {
        loop {
            let reply = (0..end).rfind(|&at| conversation.message(at).reply().is_some())?;
            match self.folded(reply) {
                Some(folded) => end = folded.members[0],
                None => return Some(reply),
            }
        }
    }

    /// The names in what is sent for a message.
    pub(crate) fn names<'a>(
        &self,
        conversation: &'a Conversation,
        position: Position,
    ) -> Cow<'a, [Key]> {
        let item = &conversation.items()[position];
        let sent = self.outgoing(conversation, position);
        match sent.replacement() {
            Some(text) => name_keys(text).into_vec().into(),
            None if !sent.is_whole() => Cow::default(),
            None if sent.without_reasoning => item.names_without_reasoning().into_vec().into(),
            None => Cow::from(&*item.names),
        }
    }

    pub(crate) fn name_counts(&self) -> &NameCounts {
        &self.totals.name_counts
    }

    pub(crate) fn whole(&self) -> Bulk {
        self.totals.whole
    }

    /// What all the edits in force change.
    pub(crate) fn change(&self) -> Change {
        [self.totals.stubbed, self.totals.dropped_reasoning].into_iter().sum()
    }

    pub(crate) fn stubbed(&self) -> Change {
        self.totals.stubbed
    }

    pub(crate) fn recalled(&self) -> u64 {
        self.totals.recalled
    }

    /// The size of the recaps that tell every round.
    pub(crate) fn full_recaps(&self) -> u64 {
        self.totals.full_recaps
    }

    /// The stubs that point to a copy at `first` or later.
    pub(crate) fn pointers_from(&self, first: Position) -> impl Iterator<Item = Pointer> {
        self.totals.pointers.range(Pointer { copy: first, stub: 0 }..).copied()
    }

    /// The replies before this position are sent without their reasoning.
    pub(crate) fn reasoning_from(&self) -> Position {
        self.reasoning_from
    }

    /// The reply that the stable part ends before, if that part holds any message.
    pub(crate) fn marked(&self, conversation: &Conversation) -> Option<Position> {
        let reply = conversation.find(self.ledger.mark().before?)?;
        (conversation.is_sent(reply) && self.folded(reply).is_none()).then_some(reply)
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
        let whole = self.totals.whole + item.bulk;
        self.totals.whole = whole;
        if whole.text() == whole.system {
            self.totals.opening = whole.system;
        }
        if item.message.must_precede_reply {
            self.totals.clinging.push(position);
        }
        self.totals.recalled += if item.is_recall() { item.text_tokens } else { 0 };
        self.count(conversation, position, true);
    }

    /// Ends the fold that holds `target`, if one does.
    pub(crate) fn unfold(&mut self, target: Position) {
        if let Some(folded) = self.folded.get_mut(target).and_then(Option::take) {
            folded.members.iter().for_each(|&member| self.folded[member] = None);
            self.replaced_notes.retain(|note| !folded.notes.contains(note));
        }
    }

    /// Records an event, and gives the first message of the next request that changes with it.
    pub(crate) fn apply(&mut self, conversation: &Conversation, event: &Event) -> Option<Position> {
        let named: BTreeSet<Position> =
            event.refs().filter_map(|reference| conversation.find(reference)).collect();
        let old = named
            .iter()
            .filter_map(|&at| self.folded(at))
            .flat_map(|folded| folded.members.clone());
        let new = event.folds().iter().filter_map(|fold| conversation.members(fold.reference));
        let old_notes =
            named.iter().filter_map(|&at| self.folded(at)).flat_map(|folded| folded.notes.clone());
        let new_notes = event.folds().iter().flat_map(|fold| fold.notes_in(conversation));
        let touched: BTreeSet<Position> = named
            .iter()
            .copied()
            .chain(old)
            .chain(new.flatten())
            .chain(old_notes)
            .chain(new_notes)
            .collect();
        let sent: Vec<Position> =
            touched.into_iter().filter(|&at| conversation.is_sent(at)).collect();

        let first_edited = |view: &Self| {
            sent.iter().copied().find(|&at| !view.is_whole(at) || view.replaced_notes.contains(&at))
        };
        let first_before = first_edited(self);
        sent.iter().for_each(|&position| self.count(conversation, position, false));
        self.ledger.apply(event);
        self.fit(conversation, &named);
        sent.iter().for_each(|&position| self.count(conversation, position, true));
        let first_with_reasoning = event.drops_reasoning().then_some(self.reasoning_from);
        if event.drops_reasoning() {
            self.drop_reasoning(conversation);
        }
        [first_before, first_edited(self), first_with_reasoning].into_iter().flatten().min()
    }

    /// Lays what the ledger now has for the `named` messages over the conversation.
    fn fit(&mut self, conversation: &Conversation, named: &BTreeSet<Position>) {
        self.fitted.resize(conversation.items().len(), None);
        self.folded.resize(conversation.items().len(), None);
        for &position in named {
            if self.folded(position).is_some_and(|folded| folded.members[0] == position) {
                self.unfold(position);
            }
        }
        for &position in named {
            self.fitted[position] = self.fitting_stub(conversation, position);
            if let Some(folded) = self.fitting_fold(conversation, conversation.reference(position))
            {
                self.replaced_notes.extend(&folded.notes);
                let folded = Arc::new(folded);
                folded.members.iter().for_each(|&at| self.folded[at] = Some(Arc::clone(&folded)));
            }
        }
    }

    fn fitting_stub(&self, conversation: &Conversation, position: Position) -> Option<Arc<Stub>> {
        let item = &conversation.items()[position];
        let text = item.message.content.text();
        let stub = self.ledger.shared_stub(item.reference)?;
        let fits = !item.is_host_edited()
            && stub.omission.bytes == text.len() as u64
            && stub.omission.digest == digest(text);
        fits.then(|| Arc::clone(stub))
    }

    fn fitting_fold(&self, conversation: &Conversation, first: Ref) -> Option<Folded> {
        let fold = self.ledger.shared_fold(first)?;
        let members = conversation.members(fold.reference)?;
        let is_free =
            |&at: &Position| !conversation.is_host_edited(at) && self.folded(at).is_none();
        let fits = members.iter().all(is_free)
            && fold.fingerprint == Fold::fingerprint_of(conversation, &members);
        fits.then(|| Folded {
            fold: Arc::clone(fold),
            members,
            notes: fold.notes_in(conversation).collect(),
        })
    }

    fn drop_reasoning(&mut self, conversation: &Conversation) {
        self.reasoning_from = conversation.items().len();
        self.clear_window();
        conversation.window().iter().for_each(|&position| self.add(conversation, position));
    }

    /// Adds what `position` sends to the totals, or takes it out of them.
    fn count(&mut self, conversation: &Conversation, position: Position, add: bool) {
        let bulk = conversation.items()[position].bulk;
        let sent = self.outgoing(conversation, position);
        let change = sent.change(bulk);
        let none = Change::default();
        let (stubbed, dropped) = if sent.is_whole() { (none, change) } else { (change, none) };
        let is_full_recap = sent.fold.is_some_and(|fold| fold.detail == Detail::Full);
        let full_recap = if is_full_recap { stubbed.added } else { 0 };
        // A copy that this branch lacks gets `Position::MAX`, so that it counts as not sent.
        let copy = sent.stub.and_then(|stub| stub.omission.reason.winner());
        let pointer = copy.map(|copy| Pointer {
            copy: conversation.find(copy).unwrap_or(Position::MAX),
            stub: position,
        });
        let names = self.names(conversation, position);
        let totals = &mut self.totals;
        if add {
            totals.pointers.extend(pointer);
            totals.full_recaps += full_recap;
            totals.name_counts.add(&names);
            totals.stubbed += stubbed;
            totals.dropped_reasoning += dropped;
        } else {
            if let Some(pointer) = pointer {
                totals.pointers.remove(&pointer);
            }
            totals.full_recaps = totals.full_recaps.saturating_sub(full_recap);
            totals.name_counts.remove(&names);
            totals.stubbed -= stubbed;
            totals.dropped_reasoning -= dropped;
        }
    }
}
