//! Turns the stale results into the stubs of one cut.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use ctx_core::{Label, Omission};
use ctx_egress::Masker;
use foldhash::HashMap;

use super::holders::Holders;
use super::liveness::Liveness;
use crate::conversation::{Conversation, Position, describe, digest, reminders};
use crate::edits::{Draft, Form, Project, Stub, View};

/// A stub in each of these `forms`. `goes` says which messages are folded by the same cut.
pub(super) fn write(
    (conversation, view, liveness, project): (&Conversation, &View, &Liveness, &Project),
    forms: &BTreeMap<Position, Form>,
    goes: impl Fn(Position) -> bool,
    holders: &mut Holders,
    masker: &Masker,
) -> BTreeMap<Position, Stub> {
    // Newest first, so that a shared name stays in the stub that outlives a compaction.
    let mut stubs = BTreeMap::new();
    let first_holders =
        LazyCell::new(|| first_holders(conversation, |at| view.folded(at).is_some() || goes(at)));
    let mut winners: HashMap<Position, Position> = HashMap::default();
    for (&position, &form) in forms.iter().rev() {
        let is_whole = |at: &Position| !forms.contains_key(at) && view.is_whole(*at) && !goes(*at);
        let mut successors =
            std::iter::successors(liveness.successor(position), |&at| liveness.successor(at));
        let winner =
            successors.find_map(|at| winners.get(&at).copied().or(Some(at).filter(is_whole)));
        winners.extend(winner.map(|winner| (position, winner)));
        let item = &conversation.items()[position];
        let (Some(info), Some(call)) = (&item.result, conversation.call(position)) else {
            continue;
        };
        let original = item.message.content.text();
        let (reference, reason) =
            (item.reference, Liveness::reason(conversation, position, winner));
        // Masked before it is shortened, so that no cut splits a secret or parts it from its name.
        let masked = masker.mask(original);
        let source = describe(call, Some(masker));
        let both = reminders(original).zip(reminders(&masked.text));
        let is_first =
            |reminder: &str| first_holders.get(reminder).is_none_or(|&at| at == position);
        let new_reminders: Vec<&str> =
            both.filter(|(own, _)| is_first(own)).map(|(_, masked)| masked).collect();
        let draft = Draft {
            original: &masked.text,
            source: &source,
            action: &info.action,
            project,
            reference,
            reason,
            form,
            is_outdated: liveness.has_changed_since(item),
            reminders: &new_reminders,
            name_share: liveness.tuning.name_share,
        };
        let text = draft.write(|name| holders.has(name));
        if text.len() >= original.len() {
            continue;
        }
        holders.add(&text);
        let bytes = original.len() as u64;
        let label = Label::default().at_least(masked.taint());
        let omission = Omission { reference, digest: digest(original), bytes, label, reason };
        stubs.insert(position, Stub { omission, form, text });
    }
    stubs
}

/// For each of the host's reminders, the first message that stays and holds it.
fn first_holders(
    conversation: &Conversation,
    is_folded: impl Fn(Position) -> bool,
) -> HashMap<&str, Position> {
    let staying = conversation.window().iter().rev().copied().filter(|&at| !is_folded(at));
    let by_host = staying.filter(|&at| conversation.message(at).reply().is_none());
    by_host
        .flat_map(|at| {
            reminders(conversation.content(at).text()).map(move |reminder| (reminder, at))
        })
        .collect()
}

/// The stubs that point to a copy which is gone, or is about to go.
pub(super) fn orphans(
    conversation: &Conversation,
    view: &View,
    goes: impl Fn(Position) -> bool,
) -> Vec<Position> {
    let is_whole = |at: Position| {
        let is_kept = conversation.is_sent(at) && !conversation.items()[at].is_host_edited();
        is_kept && view.is_whole(at) && !goes(at)
    };
    let is_orphan = |stub: &Stub| {
        let winner = stub.omission.reason.winner();
        winner.is_some_and(|winner| !conversation.find(winner).is_some_and(is_whole))
    };
    let window = conversation.window().iter().copied();
    window.filter(|&at| view.stub(at).is_some_and(is_orphan) && view.folded(at).is_none()).collect()
}
