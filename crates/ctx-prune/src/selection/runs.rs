//! Which old rounds may be folded at one request, and in which runs.

use foldhash::HashSet;

use super::liveness::{FileId, Liveness};
use super::old_round::OldRound;
use crate::config::Tuning;
use crate::conversation::{Change, Conversation, Position, Role};
use crate::edits::{View, recap};

/// Rounds that follow each other, with no answer or prompt between.
pub(super) struct Run<'a> {
    pub(super) rounds: Vec<&'a OldRound>,
    /// About what folding them changes.
    pub(super) change: Change,
}

pub(super) struct Runs<'a> {
    pub(super) conversation: &'a Conversation,
    pub(super) view: &'a View,
    pub(super) liveness: &'a Liveness,
    pub(super) tuning: &'a Tuning,
}

impl Runs<'_> {
    /// The runs among `rounds` when the conversation is at the round `now`. `is_wanted` says
    /// whether a result that shows some files should stay as it is.
    pub(super) fn of<'a>(
        &self,
        rounds: &[&'a OldRound],
        now: u32,
        is_wanted: impl Fn(Position, &[FileId]) -> bool,
    ) -> Vec<Run<'a>> {
        let mut runs = Vec::<Run>::new();
        let mut shown = HashSet::default();
        for &round in rounds {
            let is_in_use = |id| shown.contains(&id) || self.liveness.is_worked_on(id, now);
            let mut stays = self.shows_more_than_a_recap(round, now)
                && self.unseen_changes(round).any(is_in_use);
            for (&result, files) in round.members[1..].iter().zip(&round.read) {
                if is_wanted(result, files) {
                    stays = true;
                    shown.extend(files.iter().copied());
                }
            }
            if !stays && !self.conversation.items()[round.reply()].has_late_result {
                self.add(&mut runs, round);
            }
        }
        let pays =
            |Change { removed, added }| removed.with_attachments() >= added + self.tuning.min_gain;
        runs.retain(|run| pays(run.change));
        runs
    }

    fn add<'a>(&self, runs: &mut Vec<Run<'a>>, round: &'a OldRound) {
        let sent = round.members.iter().map(|&at| self.view.sent(self.conversation, at));
        let removed = sent.reduce(|sum, bulk| sum + bulk).unwrap_or_default();
        let last = |run: &Run| run.rounds.last().and_then(|round| round.members.last().copied());
        let goes_on = |run: &Run| {
            last(run).is_some_and(|last| follows(self.conversation, last, round.reply()))
        };
        if !runs.last().is_some_and(goes_on) {
            let change = Change { added: recap::HEADER_TOKENS, ..Change::default() };
            runs.push(Run { rounds: Vec::new(), change });
        }
        if let Some(run) = runs.last_mut() {
            run.rounds.push(round);
            run.change += Change { removed, added: round.recap_tokens };
        }
    }

    /// Whether `round` is worth keeping while a file that it changed is in use. A whole write is
    /// that file's copy. An edit is kept only while it is cheap, since a recap has its new lines.
    fn shows_more_than_a_recap(&self, round: &OldRound, now: u32) -> bool {
        let reply = &self.conversation.items()[round.reply()];
        let token_rounds = reply.bulk.work * u64::from(now - reply.round);
        round.writes_whole || token_rounds <= self.tuning.change_token_rounds
    }

    /// The files that `round` changed, and that have not been shown whole since.
    fn unseen_changes(&self, round: &OldRound) -> impl Iterator<Item = FileId> {
        let changed_at = self.conversation.items()[round.reply()].round;
        round
            .changed
            .iter()
            .copied()
            .filter(move |&id| !self.liveness.is_copied_since(id, changed_at))
    }
}

/// Whether the reply at `next` comes straight after the round that ends at `last`. The host's own
/// notes may lie between: they stay, and are sent after the recap.
pub(super) fn follows(conversation: &Conversation, last: Position, next: Position) -> bool {
    let is_note =
        |at| matches!(conversation.message(at).role, Role::Host | Role::System | Role::Summary);
    (last + 1..next).all(is_note)
}
