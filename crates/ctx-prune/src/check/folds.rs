//! Holds the folds of a packet to the rules.

use std::collections::HashSet;

use super::protections::{is_guidance, is_pinned, reminders, size, size_in_tail};
use super::rule::{Rule, Violation};
use super::settled::Settled;
use crate::conversation::{Block, Conversation, Position, Role};
use crate::edits::{Fold, Ledger, Outgoing};

pub(super) fn check(
    settled: &Settled,
    conversation: &Conversation,
    ledger: &Ledger,
    packet: &[Outgoing],
    tail_tokens: u64,
) -> Vec<Violation> {
    let mut violations = parted_calls(conversation, packet);
    let folded = packet.iter().enumerate().filter_map(|(index, sent)| Some((index, sent.fold?)));
    let folded: Vec<(usize, &Fold)> = folded.collect();
    let mut kept_reminders = None;
    for group in folded.chunk_by(|a, b| a.1.reference == b.1.reference) {
        let (first, fold) = group[0];
        let (last, _) = group[group.len() - 1];
        let mut broken = Vec::new();
        if !group.iter().all(|&(index, _)| packet[index].leads_fold == (index == first)) {
            broken.push(Rule::Order);
        }
        let recorded = ledger.fold_from(fold.reference.first);
        if !recorded.is_some_and(|recorded| std::ptr::eq(recorded, fold) || recorded == fold) {
            let members: Vec<Position> =
                group.iter().map(|&(index, _)| packet[index].position).collect();
            let kept = kept_reminders.get_or_insert_with(|| reminders_sent(conversation, packet));
            let is_kept =
                |reminder: &str| kept.contains(reminder) || settled.holds(conversation, reminder);
            let new = NewFold { conversation, ledger, fold, members: &members, tail_tokens };
            broken.extend(new.broken(&packet[first..=last], &packet[last + 1..], &is_kept));
        }
        violations.extend(
            broken.into_iter().map(|rule| Violation { position: packet[first].position, rule }),
        );
    }
    violations
}

/// A result and the reply that called for it go together, or stay together.
fn parted_calls(conversation: &Conversation, packet: &[Outgoing]) -> Vec<Violation> {
    let mut reply = None;
    let mut violations = Vec::new();
    for sent in packet {
        let fold = sent.fold.map(|fold| fold.reference);
        let round = conversation.items()[sent.position].round;
        // A result whose reply the host has removed does not belong to the reply before that.
        let is_parted = |(of_reply, reply_round)| reply_round == round && of_reply != fold;
        match conversation.message(sent.position).role {
            Role::Reply(_) => reply = Some((fold, round)),
            Role::Result(_) if reply.is_some_and(is_parted) => {
                violations.push(Violation { position: sent.position, rule: Rule::PartsCall });
            }
            _ => {}
        }
    }
    violations
}

fn reminders_sent<'a>(conversation: &'a Conversation, packet: &[Outgoing]) -> HashSet<&'a str> {
    let unfolded = packet.iter().filter(|sent| sent.fold.is_none());
    unfolded.flat_map(|sent| reminders(conversation.content(sent.position).text())).collect()
}

struct NewFold<'a> {
    conversation: &'a Conversation,
    ledger: &'a Ledger,
    fold: &'a Fold,
    members: &'a [Position],
    /// How much of the newest text must stay whole.
    tail_tokens: u64,
}

impl NewFold<'_> {
    /// The rules that the fold breaks. `range` is the packet from the fold's first message to its
    /// last, and `after` is the rest.
    fn broken(
        &self,
        range: &[Outgoing],
        after: &[Outgoing],
        is_reminder_kept: &dyn Fn(&str) -> bool,
    ) -> Vec<Rule> {
        let Self { conversation, ledger, fold, members, tail_tokens } = *self;
        let role = |at: Position| &conversation.message(at).role;
        let fresh = self.newly_folded();
        let any = |is: &dyn Fn(Position) -> bool| fresh.iter().any(|&at| is(at));
        let can_be_recalled = |block| block != Block::Opaque;
        let is_refusal = |at: Position| {
            matches!(role(at), Role::Result(result) if result.is_error)
                && conversation.content(at).text().starts_with("The user ")
        };
        let leads_back = conversation.members(fold.reference).as_deref() == Some(members)
            && fold.fingerprint == Fold::fingerprint_of(conversation, members);
        let later = after.iter().skip_while(|sent| !matches!(role(sent.position), Role::Reply(_)));
        let mut sums = later.scan(0, |sum, sent| {
            *sum += size_in_tail(conversation, sent.position);
            Some(*sum)
        });
        // The host's own edits can move the tail back over rounds that were rightly folded before.
        let ends_anew = fresh.last() == members.last();
        let whole_size =
            |&at: &Position| size(conversation, at) + conversation.content(at).attachment_tokens();
        let rules = [
            (Rule::NotARound, any(&|at| !matches!(role(at), Role::Reply(_) | Role::Result(_)))),
            (
                Rule::Answer,
                any(&|at| matches!(role(at), Role::Reply(reply) if reply.calls.is_empty())),
            ),
            (Rule::Refusal, any(&is_refusal)),
            (Rule::SpansPrompt, range.iter().any(|sent| matches!(role(sent.position), Role::User))),
            (
                Rule::Unpaired,
                any(&|at| matches!(role(at), Role::Result(_)) && conversation.call(at).is_none()),
            ),
            (Rule::InTail, ends_anew && !sums.any(|sum| sum >= tail_tokens)),
            (
                Rule::Image,
                any(&|at| !conversation.message(at).content.blocks().all(can_be_recalled)),
            ),
            (Rule::Guidance, any(&|at| conversation.call(at).is_some_and(is_guidance))),
            (
                Rule::Pinned,
                any(&|at| ledger.pins().iter().any(|pin| is_pinned(conversation, at, pin))),
            ),
            (Rule::HostEdited, members.iter().any(|&at| conversation.is_host_edited(at))),
            (
                Rule::ReminderLost,
                any(&|at| {
                    let mut own = reminders(conversation.content(at).text());
                    matches!(role(at), Role::Result(_)) && !own.all(is_reminder_kept)
                }),
            ),
            (Rule::Unrecallable, !leads_back),
            (Rule::RefNotShown, !fold.text.contains(&fold.reference.to_string())),
            (Rule::NoSmaller, fold.text.len() as u64 / 4 >= members.iter().map(whole_size).sum()),
        ];
        rules.into_iter().filter_map(|(rule, is_broken)| is_broken.then_some(rule)).collect()
    }

    /// The members that were in none of the folds that this one replaces. The others were judged
    /// when they were first folded.
    fn newly_folded(&self) -> Vec<Position> {
        let earlier = self.fold.takes_in.iter().filter_map(|&first| self.ledger.fold_from(first));
        let earlier = earlier.filter_map(|fold| self.conversation.members(fold.reference));
        let earlier: HashSet<Position> = earlier.flatten().collect();
        self.members.iter().copied().filter(|at| !earlier.contains(at)).collect()
    }
}
