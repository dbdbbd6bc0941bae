//! The way on after a provider has rejected a request that had new edits to history.
//!
//! A rejected request is not billed, so the cause is found by trying: the same request once more,
//! and then without the edits. They are blamed only if that last try succeeds.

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
/// Such an error would only come again for the same request.
static BLAMES_HISTORY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(messages|input|contents)[.\[]\d|tool.(use|result|call)|call.id|thinking|reasoning")
});

/// What has been changed, so that a rejected request is worth making again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recovery {
    /// Nothing. The error may have had another cause than the cut, and may not come again.
    Repeated,
    /// The edits since the model last answered are taken back. If the request then succeeds, no
    /// more are made for that model.
    CutTakenBack,
    /// The reasoning so far is left out, since it is bound to text that has changed.
    ReasoningDropped,
}

#[derive(Debug, Default)]
pub(crate) struct Retries {
    /// The last message of the request that is being made again, and how.
    latest: Option<(Option<Position>, Recovery)>,
    /// The last message of a request whose cut was taken back, and whose reasoning was to blame.
    wrongly_blamed: Option<Position>,
}

impl Retries {
    /// Lets cuts go on after such a request. This waits until it has been answered, since a cut
    /// that came before that answer could not be taken back.
    pub(crate) fn forgive(&mut self, engine: &Engine, outbox: &mut Outbox) {
        let last = engine.conversation().window().last().copied();
        if self.wrongly_blamed.take_if(|request| Some(*request) != last).is_some() {
            outbox.record(Event::ClearRejections);
        }
    }

    pub(crate) fn recover(
        &mut self,
        engine: &Engine,
        model: &str,
        error: &str,
        outbox: &mut Outbox,
    ) -> Option<Recovery> {
        let last = engine.conversation().window().last().copied();
        let tried = self.latest.take().filter(|(request, _)| *request == last).map(|(_, how)| how);
        let is_rejection =
            BLAMES_REQUEST.is_match(error) && !BLAMES_SIZE_OR_ACCOUNT.is_match(error);
        let blames_reasoning = is_rejection && BLAMES_REASONING.is_match(error);
        let was_without_cut = tried == Some(Recovery::CutTakenBack);
        let recovery = match engine.rejection(model).filter(|_| is_rejection && !was_without_cut) {
            Some(_) if tried.is_none() && !blames_reasoning && !BLAMES_HISTORY.is_match(error) => {
                Recovery::Repeated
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
                    // It fails without the cut too, so nothing shows that the cut was to blame.
                    outbox.record(Event::ClearRejections);
                }
                return None;
            }
        };
        self.latest = Some((last, recovery));
        Some(recovery)
    }
}
