//! Holds each message of a packet to the rules.

use std::collections::HashSet;

use ctx_core::Digest;

use super::folds;
use super::protections::{is_guidance, is_pinned, reminders, size_in_tail};
use super::rule::{Rule, Violation};
use super::settled::Settled;
use crate::config::Tuning;
use crate::conversation::{Block, Conversation, Position, Role};
use crate::edits::{Cut, Ledger, Outgoing, Stub, View};

/// Every rule that `packet` breaks, first for its stubs and then for its folds. The edits that
/// `ledger` already holds were judged when they were cut, and are now checked only against the rest
/// of the packet.
///
/// The recent tail has its default size. For another, use [`check_with_tail`].
pub fn check(conversation: &Conversation, ledger: &Ledger, packet: &[Outgoing]) -> Vec<Violation> {
    check_with_tail(conversation, ledger, packet, Tuning::default().tail_tokens)
}

/// As [`check()`], where the newest `tail_tokens` of text must stay whole.
pub fn check_with_tail(
    conversation: &Conversation,
    ledger: &Ledger,
    packet: &[Outgoing],
    tail_tokens: u64,
) -> Vec<Violation> {
    check_after(&Settled::default(), conversation, ledger, packet, tail_tokens)
}

/// As [`check_with_tail`], for a new `cut`, given only the end of the packet: the `rest` that it
/// may change.
pub(crate) fn check_cut(
    conversation: &Conversation,
    view: &View,
    cut: &Cut,
    rest: &[Outgoing],
    tail_tokens: u64,
) -> Vec<Violation> {
    let settled = Settled::before(rest, conversation, view);
    let mut violations = check_after(&settled, conversation, view.ledger(), rest, tail_tokens);
    if let (Some(first), false) = (rest.first(), settled.positions.is_empty()) {
        let stubs = cut.stubs.iter().map(|stub| stub.omission.reference);
        let folds = cut
            .folds
            .iter()
            .flat_map(|fold| fold.notes.iter().copied().chain([fold.reference.first]));
        let changed = stubs.chain(folds).filter_map(|reference| conversation.find(reference));
        let too_early = changed.filter(|&position| position < first.position);
        violations
            .extend(too_early.map(|position| Violation { position, rule: Rule::InStablePart }));
    }
    violations
}

fn check_after(
    settled: &Settled,
    conversation: &Conversation,
    ledger: &Ledger,
    packet: &[Outgoing],
    tail_tokens: u64,
) -> Vec<Violation> {
    let window = &conversation.window()[settled.positions.len()..];
    if let Some(position) = first_misplaced(window, packet) {
        return vec![Violation { position, rule: Rule::Order }];
    }
    let mut violations = Vec::new();
    let mut whole = foldhash::HashSet::default();
    // Going backwards, this is the size of the text after the message.
    let mut after = 0;
    let mut age = Age::Unseen;
    for &Outgoing { position, stub, fold, .. } in packet.iter().rev() {
        if let Some(stub) = stub {
            let mut broken = Vec::new();
            let recorded = ledger.stub(stub.omission.reference);
            let is_own = conversation.reference(position) == stub.omission.reference;
            let is_same = |recorded: &Stub| std::ptr::eq(recorded, stub) || recorded == stub;
            if !(is_own && recorded.is_some_and(is_same)) {
                broken =
                    broken_by_new_stub(settled, conversation, ledger, packet, position, stub, age);
            }
            let winner = stub.omission.reason.winner().map(|winner| conversation.find(winner));
            if winner.is_some_and(|found| !found.is_some_and(|at| whole.contains(&at))) {
                broken.push(Rule::WinnerMissing);
            }
            violations.extend(broken.into_iter().map(|rule| Violation { position, rule }));
        } else if fold.is_none() && !conversation.is_host_edited(position) {
            whole.insert(position);
        }
        if after < tail_tokens {
            after += size_in_tail(conversation, position);
        }
        if conversation.message(position).reply().is_some() {
            age = if after < tail_tokens { Age::InTail } else { Age::Old };
        }
    }
    let orphans = settled.pointers.iter().filter(|pointer| !whole.contains(&pointer.copy));
    violations.extend(
        orphans.map(|orphan| Violation { position: orphan.stub, rule: Rule::WinnerMissing }),
    );
    violations.reverse();
    violations.extend(folds::check(settled, conversation, ledger, packet, tail_tokens));
    violations.extend(reasoning_gaps(conversation, packet));
    violations.extend(lost_notes(conversation, ledger, packet));
    violations
}

/// The notes that new folds leave out, and that no later one stands in for.
fn lost_notes(conversation: &Conversation, ledger: &Ledger, packet: &[Outgoing]) -> Vec<Violation> {
    let start = |sent: &Outgoing| {
        let is_note = matches!(conversation.message(sent.position).role, Role::Host | Role::System);
        let text = conversation.content(sent.position).text();
        conversation
            .profile()
            .replaceable_notes
            .iter()
            .find(|start| is_note && text.contains(*start))
    };
    let is_replaced = |index: usize| {
        let own = start(&packet[index]);
        own.is_some()
            && packet[index + 1..].iter().any(|later| later.is_whole() && start(later) == own)
    };
    let folds = packet.iter().filter(|sent| sent.leads_fold).filter_map(|sent| sent.fold);
    let recorded = folds.filter_map(|fold| ledger.fold_from(fold.reference.first));
    let judged: HashSet<_> = recorded.flat_map(|fold| &fold.notes).collect();
    let is_new = |sent: &Outgoing| {
        sent.is_replaced_note && !judged.contains(&conversation.reference(sent.position))
    };
    let lost = (0..packet.len()).filter(|&index| is_new(&packet[index]) && !is_replaced(index));
    lost.map(|index| Violation { position: packet[index].position, rule: Rule::NoteLost }).collect()
}

fn first_misplaced(window: &[Position], packet: &[Outgoing]) -> Option<Position> {
    let given = |index: usize| packet.get(index).map(|sent| sent.position);
    let mut indices = 0..window.len().max(packet.len());
    let index = indices.find(|&index| given(index) != window.get(index).copied())?;
    window.get(index).copied().or(given(index))
}

/// Reasoning can be bound to the reasoning before it, so it may only be left out from the start.
fn reasoning_gaps(conversation: &Conversation, packet: &[Outgoing]) -> Vec<Violation> {
    let keeps_reasoning = |sent: &Outgoing| {
        conversation.content(sent.position).reasoning().is_some() && !sent.without_reasoning
    };
    let later =
        packet.iter().filter(|sent| sent.fold.is_none()).skip_while(|sent| !keeps_reasoning(sent));
    let gaps = later.filter(|sent| sent.without_reasoning);
    gaps.map(|sent| Violation { position: sent.position, rule: Rule::ReasoningGap }).collect()
}

/// How old a result is, judged by how many tokens there are from the next reply onwards.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Age {
    /// No reply follows it.
    Unseen,
    InTail,
    Old,
}

fn broken_by_new_stub(
    settled: &Settled,
    conversation: &Conversation,
    ledger: &Ledger,
    packet: &[Outgoing],
    position: Position,
    stub: &Stub,
    age: Age,
) -> Vec<Rule> {
    let message = conversation.message(position);
    let Some(result) = message.result() else { return vec![Rule::NotAResult] };
    let original = message.content.text();
    let omission = &stub.omission;
    let leads_back = conversation.find(omission.reference) == Some(position)
        && omission.digest == Digest::of_bytes("tool-result", original.as_bytes());
    let earlier = ledger.stub(conversation.reference(position));
    // The host's own edits can move the tail back over a result that was rightly cut before.
    let is_first_cut = earlier.is_none();
    // A pinned result is still a stub if its release was rejected. That stub must stay true.
    let is_repair = earlier.is_some_and(|stub| stub.omission.reason.winner().is_some());
    let is_pinned = ledger.pins().iter().any(|pin| is_pinned(conversation, position, pin));
    let call = conversation.call(position);
    let is_held_earlier = |reminder: &str| {
        let mut earlier = packet
            .iter()
            .take_while(|sent| sent.position != position)
            .filter(|sent| sent.fold.is_none());
        settled.holds(conversation, reminder)
            || earlier.any(|sent| {
                reminders(conversation.content(sent.position).text()).any(|held| held == reminder)
            })
    };
    let rules = [
        (Rule::Unpaired, call.is_none()),
        (Rule::Unseen, is_first_cut && age == Age::Unseen),
        (Rule::InTail, is_first_cut && age == Age::InTail),
        (Rule::Error, result.is_error),
        (Rule::Image, !message.content.blocks().all(|block| matches!(block, Block::Text(_)))),
        (Rule::Guidance, call.is_some_and(is_guidance)),
        (Rule::Pinned, is_pinned && !is_repair),
        (Rule::HostEdited, conversation.is_host_edited(position)),
        (
            Rule::ReminderLost,
            reminders(&stub.text).next().is_none() && !reminders(original).all(is_held_earlier),
        ),
        (Rule::Unrecallable, !leads_back),
        (Rule::RefNotShown, !stub.text.contains(&omission.reference.to_string())),
        (Rule::NoSmaller, stub.text.len() >= original.len()),
    ];
    rules.into_iter().filter_map(|(rule, is_broken)| is_broken.then_some(rule)).collect()
}
