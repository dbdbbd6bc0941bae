//! Turns the stale results into the stubs of one cut.

use std::collections::BTreeMap;

use ctx_core::{Label, Omission};
use ctx_egress::Masker;
use foldhash::HashMap;

use crate::backlog::Stale;
use crate::conversation::{Conversation, digest};
use crate::liveness::Liveness;
use crate::names::{Key, name_keys};
use crate::stub::{Draft, describe};
use crate::view::View;
use crate::{Form, Position, Stub};

/// The stubs for `stale`, oldest first, with new ones for the stubs that they would make untrue.
pub(crate) fn stubs(
    conversation: &Conversation,
    view: &View,
    liveness: &Liveness,
    stale: &[Stale],
    masker: &Masker,
) -> Vec<(Position, Stub)> {
    let mut forms: BTreeMap<Position, Form> = stale.iter().map(|s| (s.position, s.form)).collect();
    let repairs = orphans(conversation, view, |position| forms.contains_key(&position));
    forms.extend(repairs.into_iter().map(|position| (position, Form::Summary)));

    // How the count of each name's holders changes with this cut.
    let mut change: HashMap<Key, i64> = HashMap::default();
    for &position in forms.keys() {
        let old = view.stub(position).map(|stub| name_keys(&stub.text));
        for &name in old.as_ref().unwrap_or(&conversation.items()[position].names) {
            *change.entry(name).or_default() -= 1;
        }
    }

    // Newest first, so that a shared name stays in the stub that outlives a compaction.
    let mut stubs = Vec::new();
    let mut winners: HashMap<Position, Position> = HashMap::default();
    for (&position, &form) in forms.iter().rev() {
        let is_whole = |at: &Position| !forms.contains_key(at) && view.stub(*at).is_none();
        let mut successors =
            std::iter::successors(liveness.successor(position), |&at| liveness.successor(at));
        let winner =
            successors.find_map(|at| winners.get(&at).copied().or(Some(at).filter(is_whole)));
        winners.extend(winner.map(|winner| (position, winner)));
        let item = &conversation.items()[position];
        let (Some(answer), Some(call)) = (&item.answer, conversation.call(position)) else {
            continue;
        };
        let original = &item.message.content.text;
        let (reference, reason) =
            (answer.reference, Liveness::reason(conversation, position, winner));
        // Masked before it is shortened, so that no cut splits a secret or parts it from its name.
        let masked = masker.mask(original);
        let source = describe(call, Some(masker));
        let draft = Draft {
            original: &masked.text,
            source: &source,
            action: &answer.action,
            reference,
            reason,
            form,
            is_outdated: liveness.has_changed_since(item),
        };
        let text = draft.write(|name| {
            i64::from(view.holders().count(name)) + change.get(&name).unwrap_or(&0) > 0
        });
        if text.len() >= original.len() {
            continue;
        }
        for name in name_keys(&text) {
            *change.entry(name).or_default() += 1;
        }
        let bytes = original.len() as u64;
        let label = Label::default().at_least(masked.taint());
        let omission = Omission { reference, digest: digest(original), bytes, label, reason };
        stubs.push((position, Stub { omission, form, text }));
    }
    stubs.reverse();
    stubs
}

/// The stubs that point to a copy which is gone, or is about to go.
pub(crate) fn orphans(
    conversation: &Conversation,
    view: &View,
    goes: impl Fn(Position) -> bool,
) -> Vec<Position> {
    let is_whole = |at: Position| {
        let is_kept = conversation.is_sent(at) && !conversation.items()[at].is_host_edited();
        is_kept && view.stub(at).is_none() && !goes(at)
    };
    let is_orphan = |stub: &Stub| {
        let winner = stub.omission.reason.winner();
        winner.is_some_and(|winner| !conversation.find(winner).is_some_and(is_whole))
    };
    let window = conversation.window().iter().copied();
    window.filter(|&position| view.stub(position).is_some_and(is_orphan)).collect()
}
