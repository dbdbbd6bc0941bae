//! Judges a packet from the conversation alone. It shares no selection logic with the engine.

use crate::conversation::{Conversation, digest};
use crate::{Ledger, Position, Stub, TAIL_TOKENS};

/// One message of a packet.
#[derive(Clone, Copy, Debug)]
pub struct Sent<'a> {
    /// Which message.
    pub position: Position,
    /// What replaces its content, if anything does.
    pub stub: Option<&'a Stub>,
}

/// A broken rule, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("message {position} {rule}")]
pub struct Violation {
    /// The message concerned.
    pub position: Position,
    /// What is wrong with it.
    pub rule: Rule,
}

/// What a packet must never do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum Rule {
    #[error("is missing, repeated or out of order")]
    Order,
    #[error("is changed, and is not a tool result")]
    NotAResult,
    #[error("is cut, and answers no call")]
    Unpaired,
    #[error("is cut before the model has seen it whole")]
    Unseen,
    #[error("is cut, and its batch is in the recent tail")]
    InTail,
    #[error("is cut, and is an error")]
    Error,
    #[error("is cut, and holds an image")]
    Image,
    #[error("is cut, and holds instructions, a skill or memory")]
    Guidance,
    #[error("is cut, and is pinned")]
    Pinned,
    #[error("is cut, and the host has edited it")]
    HostEdited,
    #[error("has a stub whose ref or digest does not lead back to it")]
    Unrecallable,
    #[error("has a stub that does not show its ref")]
    RefNotShown,
    #[error("has a stub that is no smaller than it")]
    NoSmaller,
    #[error("has a stub that points to a copy which is not sent whole after it")]
    WinnerMissing,
}

/// Every rule that `packet` breaks. Stubs that `ledger` already holds were judged when they were
/// cut, and are now checked only against the rest of the packet.
pub fn check(conversation: &Conversation, ledger: &Ledger, packet: &[Sent]) -> Vec<Violation> {
    let window = conversation.window();
    let given = |index: usize| packet.get(index).map(|sent| sent.position);
    let mut indices = 0..window.len().max(packet.len());
    if let Some(index) = indices.find(|&index| given(index) != window.get(index).copied()) {
        let position = window.get(index).copied().or(given(index)).unwrap_or_default();
        return vec![Violation { position, rule: Rule::Order }];
    }

    let mut violations = Vec::new();
    let mut is_whole = vec![false; conversation.items().len()];
    // Going backwards: the text after this message, and from the first reply after it onwards.
    let (mut after, mut after_batch) = (0, None);
    for &Sent { position, stub } in packet.iter().rev() {
        let item = &conversation.items()[position];
        if let Some(stub) = stub {
            let mut broken = Vec::new();
            let recorded = ledger.stub(stub.omission.reference);
            if !recorded.is_some_and(|recorded| std::ptr::eq(recorded, stub) || recorded == stub) {
                broken = new_stub(conversation, ledger, position, stub, after_batch);
            }
            let winner = stub.omission.reason.winner().map(|winner| conversation.find(winner));
            if winner.is_some_and(|found| !found.is_some_and(|at| is_whole[at])) {
                broken.push(Rule::WinnerMissing);
            }
            violations.extend(broken.into_iter().map(|rule| Violation { position, rule }));
        } else {
            is_whole[position] = !item.is_host_edited();
        }
        after += item.text_tokens;
        if item.message.reply().is_some() {
            after_batch = Some(after);
        }
    }
    violations.reverse();
    violations
}

fn new_stub(
    conversation: &Conversation,
    ledger: &Ledger,
    position: Position,
    stub: &Stub,
    after_batch: Option<u64>,
) -> Vec<Rule> {
    let item = &conversation.items()[position];
    let (Some(result), Some(answer)) = (item.message.result(), &item.answer) else {
        return vec![Rule::NotAResult];
    };
    let original = &item.message.content;
    let omission = &stub.omission;
    let leads_back = conversation.find(omission.reference) == Some(position)
        && omission.digest == digest(&original.text);
    let is_pinned = ledger.pins().iter().any(|p| p.holds(answer.reference, answer.action.reads()));
    // The host's own edits can move the tail back over a result that was rightly cut before.
    let is_first_cut = ledger.stub(answer.reference).is_none();
    let rules = [
        (Rule::Unpaired, conversation.call(position).is_none()),
        (Rule::Unseen, is_first_cut && after_batch.is_none()),
        (Rule::InTail, is_first_cut && after_batch.is_some_and(|tokens| tokens < TAIL_TOKENS)),
        (Rule::Error, result.is_error),
        (Rule::Image, original.images > 0),
        (Rule::Guidance, answer.action.guidance),
        (Rule::Pinned, is_pinned),
        (Rule::HostEdited, item.is_host_edited()),
        (Rule::Unrecallable, !leads_back),
        (Rule::RefNotShown, !stub.text.contains(&omission.reference.to_string())),
        (Rule::NoSmaller, stub.text.len() >= original.text.len()),
    ];
    rules.into_iter().filter_map(|(rule, is_broken)| is_broken.then_some(rule)).collect()
}
