//! Which old steps may be folded at one request, and in which runs.

use foldhash::HashSet;

use super::liveness::{FileId, Liveness};
use super::old_step::OldStep;
use crate::config::Tuning;
use crate::conversation::{Change, Conversation, Position, Role};
use crate::edits::{View, recap};

/// Steps that follow each other, with no answer or prompt between.
pub(super) struct Run<'a> {
    pub(super) steps: Vec<&'a OldStep>,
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
    /// The runs among `steps` at `turn`. `is_wanted` says whether a result that shows some files
    /// should stay as it is.
    pub(super) fn of<'a>(
        &self,
        steps: &[&'a OldStep],
        turn: u32,
        is_wanted: impl Fn(Position, &[FileId]) -> bool,
    ) -> Vec<Run<'a>> {
        let (mut runs, mut shown) = (Vec::<Run>::new(), HashSet::default());
        for &step in steps {
            let is_in_use = |id| shown.contains(&id) || self.liveness.is_worked_on(id, turn);
            let mut stays = self.shows_more_than_a_digest(step, turn)
                && self.unseen_changes(step).any(is_in_use);
            for (&result, files) in step.members[1..].iter().zip(&step.read) {
                if is_wanted(result, files) {
                    stays = true;
                    shown.extend(files.iter().copied());
                }
            }
            if !stays && !self.conversation.items()[step.reply()].has_late_result {
                self.add(&mut runs, step);
            }
        }
        let pays =
            |Change { removed, added }| removed.with_attachments() >= added + self.tuning.min_gain;
        runs.retain(|run| pays(run.change));
        runs
    }

    fn add<'a>(&self, runs: &mut Vec<Run<'a>>, step: &'a OldStep) {
        let sent = step.members.iter().map(|&at| self.view.sent(self.conversation, at));
        let removed = sent.reduce(|sum, bulk| sum + bulk).unwrap_or_default();
        let last = |run: &Run| run.steps.last().and_then(|step| step.members.last().copied());
        let goes_on = |run: &Run| {
            last(run).is_some_and(|last| follows(self.conversation, last, step.reply()))
        };
        if !runs.last().is_some_and(goes_on) {
            let change = Change { added: recap::HEADER_TOKENS, ..Change::default() };
            runs.push(Run { steps: Vec::new(), change });
        }
        if let Some(run) = runs.last_mut() {
            run.steps.push(step);
            run.change += Change { removed, added: step.digest_tokens };
        }
    }

    /// Whether `step` is worth keeping while a file that it changed is in use. A whole write is
    /// that file's copy. An edit is kept only while it is cheap, since a digest has its new lines.
    fn shows_more_than_a_digest(&self, step: &OldStep, turn: u32) -> bool {
        let reply = &self.conversation.items()[step.reply()];
        let token_turns = reply.bulk.work * u64::from(turn - reply.turn);
        step.writes_whole || token_turns <= self.tuning.change_token_turns
    }

    /// The files that `step` changed, and that have not been shown whole since.
    fn unseen_changes(&self, step: &OldStep) -> impl Iterator<Item = FileId> {
        let turn = self.conversation.items()[step.reply()].turn;
        step.changed.iter().copied().filter(move |&id| !self.liveness.is_copied_since(id, turn))
    }
}

/// Whether the reply at `next` comes straight after the step that ends at `last`. The host's own
/// notes may lie between: they stay, and are sent after the digest.
pub(super) fn follows(conversation: &Conversation, last: Position, next: Position) -> bool {
    let is_note =
        |at| matches!(conversation.message(at).role, Role::Host | Role::System | Role::Summary);
    (last + 1..next).all(is_note)
}
