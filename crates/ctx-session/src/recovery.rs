//! Recovers after a provider has rejected a request that had new edits to history, or cache marks.
//!
//! A rejected request is not billed, so the cause is found by trying: the same request once more,
//! then without ctx's marks, and then without the edits. The marks or the edits are blamed only if
//! the try without them succeeds.

use std::sync::LazyLock;

use ctx_prune::{Engine, Event, Position};
use regex::Regex;

use crate::outbox::Outbox;

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?i){text}")).expect("the pattern is valid")
}

static BLAMES_REQUEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(400|422)\b|invalid.?(request|argument|signature)|validation.?e|prefix.mismatch")
});
static BLAMES_SIZE_OR_ACCOUNT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"too (long|large)|context.(window|length)|exceed|credit|billing|quota|usage limit")
});
static BLAMES_REASONING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"signature|prefix.mismatch|different conversation"));
static BLAMES_MARKS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"cache.?(control|point)|breakpoint|prompt.?cach|\bttl\b"));
/// Matches errors about the history. Repeating the same request would only repeat such an error.
static BLAMES_HISTORY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(messages|input|contents)[.\[]\d|tool.(use|result|call)|call.id|thinking|reasoning")
});

/// What has been changed, so that a rejected request is worth making again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recovery {
    /// Nothing has changed. The error may have another cause than the cut, and may not recur.
    Repeated,
    /// The request is sent without ctx's cache marks. If it then succeeds, its route may get no
    /// more marks.
    MarksLeftOut,
    /// The edits since the model last answered are taken back. If the request then succeeds, no
    /// more are made for that model.
    CutTakenBack,
    /// The reasoning so far is left out, since it is bound to text that has changed.
    ReasoningDropped,
}

#[derive(Debug, Default)]
pub(crate) struct Retries {
    /// The last message of the request that is being retried, and the recovery that is being tried.
    latest: Option<(Option<Position>, Recovery)>,
    /// The last message of a request whose cut was taken back, and whose reasoning was to blame.
    wrongly_blamed: Option<Position>,
    /// The last message of a request that is sent without its marks.
    unmarked: Option<Position>,
    /// A score of the evidence that marks are refused. An error that names marks counts double.
    evidence_against_marks: u32,
}

/// The score at which marks are blamed. One vague error may have come and gone by chance.
const ENOUGH_EVIDENCE: u32 = 2;

impl Retries {
    /// Allows cuts again after the `wrongly_blamed` request. This waits until that request has been
    /// answered, since a cut made before the answer could not be taken back.
    pub(crate) fn clear_wrong_blame(&mut self, engine: &Engine, outbox: &mut Outbox) {
        let last = engine.conversation().window().last().copied();
        if self.wrongly_blamed.take_if(|request| Some(*request) != last).is_some() {
            outbox.record(Event::ClearRejections);
        }
    }

    /// Whether the next request is to be sent without its marks.
    pub(crate) fn withholds_marks(&self, engine: &Engine) -> bool {
        self.unmarked.is_some() && self.unmarked == engine.conversation().window().last().copied()
    }

    /// Whether the latest retry left out the marks, and the marks are to blame. This returns `true`
    /// only once for a retry.
    pub(crate) fn take_blame_on_marks(&mut self) -> bool {
        self.latest.take_if(|(_, how)| *how == Recovery::MarksLeftOut).is_some()
            && self.evidence_against_marks >= ENOUGH_EVIDENCE
    }

    /// As [`Self::take_blame_on_marks`], but only once a reply has followed the retry without
    /// marks.
    pub(crate) fn has_got_past_marks(&mut self, engine: &Engine) -> bool {
        let conversation = engine.conversation();
        let mut since =
            conversation.window().iter().rev().take_while(|&&at| Some(at) != self.unmarked);
        self.unmarked.is_some()
            && since.any(|&at| conversation.message(at).reply().is_some())
            && self.take_blame_on_marks()
    }

    /// Chooses how to retry after `error`, if a retry could help. `had_marks` says that the request
    /// carried cache marks that ctx added.
    pub(crate) fn recover(
        &mut self,
        engine: &Engine,
        model: &str,
        error: &str,
        had_marks: bool,
        outbox: &mut Outbox,
    ) -> Option<Recovery> {
        let last = engine.conversation().window().last().copied();
        let tried = self.latest.take().filter(|(request, _)| *request == last).map(|(_, how)| how);
        let is_rejection =
            BLAMES_REQUEST.is_match(error) && !BLAMES_SIZE_OR_ACCOUNT.is_match(error);
        let blames_reasoning = is_rejection && BLAMES_REASONING.is_match(error);
        let was_without_cut = tried == Some(Recovery::CutTakenBack);
        let names_marks = BLAMES_MARKS.is_match(error);
        let is_vague = !(names_marks || blames_reasoning || BLAMES_HISTORY.is_match(error));
        let suspects_marks = is_rejection && had_marks && (names_marks || is_vague);
        let rejection = engine.rejection(model).filter(|_| is_rejection && !was_without_cut);
        let has_suspect = rejection.is_some() || suspects_marks;
        let recovery = match rejection {
            _ if is_vague && tried.is_none() && has_suspect => Recovery::Repeated,
            _ if suspects_marks => {
                self.unmarked = last;
                self.evidence_against_marks += if names_marks { ENOUGH_EVIDENCE } else { 1 };
                Recovery::MarksLeftOut
            }
            Some(rejection) => {
                outbox.record(rejection);
                Recovery::CutTakenBack
            }
            None if blames_reasoning && engine.sends_reasoning_of(model) => {
                outbox.record(Event::DropReasoning);
                self.wrongly_blamed = last.filter(|_| was_without_cut);
                Recovery::ReasoningDropped
            }
            None => {
                if was_without_cut {
                    // The request fails without the cut too, so nothing shows that the cut was to
                    // blame.
                    outbox.record(Event::ClearRejections);
                }
                return None;
            }
        };
        self.latest = Some((last, recovery));
        Some(recovery)
    }
}
