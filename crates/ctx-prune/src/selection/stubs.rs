//! Turns the stale results into the stubs of one cut.

use std::collections::BTreeMap;

use ctx_core::{Label, Omission};
use ctx_egress::Masker;
use foldhash::HashMap;

use super::holders::Holders;
use super::liveness::Liveness;
use crate::conversation::{Conversation, Position, describe, digest, reminders};
use crate::edits::{Draft, Form, Pointer, Project, Stub, View};

/// Writes a stub for each position in `forms`. `goes` says which messages the same cut folds.
pub(super) fn write(
    (conversation, view, liveness, project): (&Conversation, &View, &Liveness, &Project),
    forms: &BTreeMap<Position, Form>,
    goes: impl Fn(Position) -> bool,
    holders: &mut Holders,
    masker: &Masker,
) -> BTreeMap<Position, Stub> {
    // Newest first, so that a shared name stays in the stub that outlives a compaction.
    let mut stubs = BTreeMap::new();
    let mut first_holders = HashMap::default();
    let mut winners: HashMap<Position, Position> = HashMap::default();
    for (&position, &form) in forms.iter().rev() {
        let is_whole = |at: &Position| !forms.contains_key(at) && view.is_whole(*at) && !goes(*at);
        let mut successors =
            std::iter::successors(liveness.successor(position), |&at| liveness.successor(at));
        let winner =
            successors.find_map(|at| winners.get(&at).copied().or(Some(at).filter(is_whole)));
        if let Some(winner) = winner {
            winners.insert(position, winner);
        }
        let item = &conversation.items()[position];
        let (Some(info), Some(call)) = (&item.result, conversation.call(position)) else {
            continue;
        };
        let original = item.message.content.text();
        let reference = item.reference;
        let reason = Liveness::reason(conversation, position, winner);
        // Masked before it is shortened, so that no cut splits a secret or parts it from its name.
        let masked = masker.mask(original);
        let source = describe(call, Some(masker));
        let both = reminders(original).zip(reminders(&masked.text));
        let mut is_first = |reminder| {
            let find =
                || first_holder(conversation, reminder, |at| view.folded(at).is_some() || goes(at));
            first_holders.entry(reminder).or_insert_with(find).is_none_or(|at| at == position)
        };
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

/// The first message that stays and holds this `reminder` of the host's.
fn first_holder(
    conversation: &Conversation,
    reminder: &str,
    is_folded: impl Fn(Position) -> bool,
) -> Option<Position> {
    let staying = conversation.window().iter().copied().filter(|&at| !is_folded(at));
    let mut by_host = staying.filter(|&at| conversation.message(at).reply().is_none());
    by_host.find(|&at| reminders(conversation.content(at).text()).any(|held| held == reminder))
}

/// The stubs from `floor` on that point to a copy which is gone, or is about to go.
pub(super) fn orphans(
    conversation: &Conversation,
    view: &View,
    floor: Position,
    goes: impl Fn(Position) -> bool,
) -> Vec<Position> {
    let is_whole = |at: Position| {
        let is_kept = conversation.is_sent(at) && !conversation.items()[at].is_host_edited();
        is_kept && view.is_whole(at) && !goes(at)
    };
    let is_orphan = |pointer: &Pointer| pointer.stub >= floor && !is_whole(pointer.copy);
    view.pointers_from(floor).filter(is_orphan).map(|pointer| pointer.stub).collect()
}
