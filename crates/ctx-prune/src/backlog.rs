//! The results that no protection holds any more and that have not been cut yet.
//!
//! Each result enters once, when its batch leaves the recent tail, and leaves when it is cut. So
//! the work for a request grows with this list, and not with the history.

use crate::conversation::{Conversation, Item};
use crate::liveness::{FileId, Liveness, Moment};
use crate::view::View;
use crate::{Form, Position, TAIL_TOKENS, stub};

/// A smaller gain is not worth a possible recall.
const MIN_GAIN: u64 = 30;

#[derive(Debug, Default)]
pub(crate) struct Backlog {
    /// How many messages of the window have left the tail, and the size of their text.
    settled: usize,
    settled_tokens: u64,
    pub(crate) candidates: Vec<Candidate>,
}

#[derive(Debug)]
pub(crate) struct Candidate {
    pub(crate) position: Position,
    files: Vec<FileId>,
    /// About how many tokens its summary would take.
    summary_tokens: u64,
}

/// A result that should shrink at the next cut.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stale {
    pub(crate) position: Position,
    pub(crate) form: Form,
    /// About how many tokens that saves.
    pub(crate) gain: u64,
}

impl Backlog {
    /// Lets whole batches out of the tail while enough text is left behind them.
    pub(crate) fn settle(&mut self, conversation: &Conversation, view: &View, liveness: &Liveness) {
        let item = |position: &Position| &conversation.items()[*position];
        loop {
            // A batch ends at the next reply, which also shows that the model has seen it whole.
            let tail = &conversation.window()[self.settled..];
            let next_reply = tail.iter().skip(1).position(|p| item(p).message.reply().is_some());
            let Some(batch) = next_reply.map(|index| &tail[..=index]) else { return };
            let tokens: u64 = batch.iter().map(|position| item(position).text_tokens).sum();
            if self.settled_tokens + tokens + TAIL_TOKENS > view.text_tokens() {
                return;
            }
            self.settled += batch.len();
            self.settled_tokens += tokens;
            let open = batch.iter().filter(|&&position| {
                view.stub(position).is_none_or(|stub| stub.form == Form::Excerpt)
            });
            self.candidates
                .extend(open.filter_map(|&at| Candidate::new(item(&at), at, view, liveness)));
        }
    }

    /// The candidates that are no longer live at `moment`, oldest first.
    pub(crate) fn stale<'a>(
        &'a self,
        conversation: &'a Conversation,
        view: &'a View,
        liveness: &'a Liveness,
        moment: Moment,
    ) -> impl Iterator<Item = Stale> + 'a {
        self.candidates.iter().filter_map(move |candidate| {
            let position = candidate.position;
            let item = &conversation.items()[position];
            let form =
                liveness.verdict(item, position, &candidate.files, view.score(position), moment)?;
            let excerpt = if form == Form::Excerpt { stub::EXCERPT_TOKENS } else { 0 };
            let sent = view.stub(position).map_or(item.text_tokens, stub::tokens);
            let gain = sent.saturating_sub(candidate.summary_tokens + excerpt);
            let shrinks = view.stub(position).is_none_or(|stub| stub.form != form);
            (shrinks && gain >= MIN_GAIN).then_some(Stale { position, form, gain })
        })
    }

    /// Forgets the candidates that cannot shrink any further.
    pub(crate) fn drop_summarized(&mut self, view: &View) {
        self.candidates.retain(|candidate| {
            view.stub(candidate.position).is_none_or(|stub| stub.form == Form::Excerpt)
        });
    }
}

impl Candidate {
    fn new(item: &Item, position: Position, view: &View, liveness: &Liveness) -> Option<Self> {
        let (result, answer) = (item.message.result()?, item.answer.as_deref()?);
        let mut pins = view.ledger().pins().iter();
        let is_protected = result.is_error
            || item.content().images > 0
            || item.is_host_edited()
            || answer.call.is_none()
            || answer.action.guidance
            || pins.any(|pin| pin.holds(answer.reference, answer.action.reads()));
        if is_protected {
            return None;
        }
        let summary_tokens = stub::estimate(item, view.holders());
        (item.text_tokens >= summary_tokens + MIN_GAIN).then(|| Self {
            position,
            files: liveness.files_read(answer),
            summary_tokens,
        })
    }
}
