//! The results and rounds that no protection holds any more and that have not been cut yet.
//!
//! Each result enters once, when its round leaves the recent tail, and leaves when it is cut. So
//! the work for a request grows with this list, and not with the history.

use foldhash::HashSet;

use super::liveness::{FileId, Liveness};
use super::old_round::{OldRound, Reminders};
use super::protections::is_protected;
use crate::config::Tuning;
use crate::conversation::{Conversation, Item, Key, Position};
use crate::edits::{Form, View, estimate};

#[derive(Debug, Default)]
pub(crate) struct Backlog {
    /// How many messages of the window have left the tail, and the size of their work.
    pub(super) messages: usize,
    tokens: u64,
    pub(crate) candidates: Vec<Candidate>,
    pub(super) rounds: Vec<OldRound>,
    reminders: HashSet<Key>,
}

#[derive(Debug)]
pub(crate) struct Candidate {
    pub(crate) position: Position,
    pub(crate) files: Vec<FileId>,
    /// About how many tokens the result's stub would take.
    pub(crate) summary_tokens: u64,
}

impl Backlog {
    /// The rounds that have left the tail since the backlog was last extended.
    pub(crate) fn arrivals(
        &self,
        conversation: &Conversation,
        view: &View,
        liveness: &Liveness,
        tuning: &Tuning,
    ) -> Self {
        let item = |position: &Position| &conversation.items()[*position];
        let mut new = Self::default();
        loop {
            // A batch is a reply and all that follows up to the next reply, which shows that the
            // model has seen the batch whole.
            let tail = &conversation.window()[self.messages + new.messages..];
            let next_reply = tail.iter().skip(1).position(|p| item(p).message.reply().is_some());
            let Some(batch) = next_reply.map(|index| &tail[..=index]) else { return new };
            let tokens: u64 = batch.iter().map(|position| item(position).bulk.work).sum();
            if self.tokens + new.tokens + tokens + tuning.tail_tokens > view.whole().work {
                return new;
            }
            new.messages += batch.len();
            new.tokens += tokens;
            if tuning.folds {
                let mut known = Reminders { earlier: &self.reminders, new: &mut new.reminders };
                let state = (conversation, view, liveness);
                new.rounds.extend(OldRound::at(batch[0], state, tuning, &mut known));
            }
            for &position in batch {
                let item = item(&position);
                if can_shrink(view, position) && can_have_stub(item, conversation, view) {
                    let summary_tokens = estimate(item);
                    if item.text_tokens >= summary_tokens + tuning.min_gain {
                        let files = liveness.files_read(item);
                        new.candidates.push(Candidate { position, files, summary_tokens });
                    }
                }
            }
        }
    }

    pub(crate) fn extend(&mut self, arrivals: Self) {
        self.messages += arrivals.messages;
        self.tokens += arrivals.tokens;
        self.candidates.extend(arrivals.candidates);
        self.rounds.extend(arrivals.rounds);
        self.reminders.extend(arrivals.reminders);
    }

    /// Forgets the candidates that cannot shrink any further.
    pub(crate) fn drop_summarized(&mut self, view: &View) {
        self.candidates.retain(|candidate| can_shrink(view, candidate.position));
        self.rounds.retain(|round| view.folded(round.reply()).is_none());
    }
}

fn can_shrink(view: &View, position: Position) -> bool {
    view.folded(position).is_none()
        && view.stub(position).is_none_or(|stub| stub.form == Form::Excerpt)
}

fn can_have_stub(item: &Item, conversation: &Conversation, view: &View) -> bool {
    item.has_worked()
        && item.reasoning().is_none()
        && item.content().attachments() == 0
        && !is_protected(item, conversation, view)
}
