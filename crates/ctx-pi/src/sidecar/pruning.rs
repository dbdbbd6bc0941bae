//! What to do at each point of a run.

use std::fmt;
use std::sync::LazyLock;

use ctx_core::text::clip;
use ctx_core::{Format, Ref};
use ctx_prune::{Cut, Event, Plan, Position, RECALL_TOOL, Request, Wait};
use regex::Regex;
use serde_json::json;

use super::Sidecar;
use super::protocol::{Action, LedgerEntry, Recall, Reply};
use crate::branch::Failure;

/// An error that blames the request, one that blames its size or the account instead, and one
/// that blames its reasoning.
static REJECTED: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        r"(?i)\b(400|422)\b|invalid.?(request|argument|signature)|validation.?e|prefix.mismatch",
        r"(?i)too (long|large)|context.(window|length)|exceed|credit|billing|quota|usage limit",
        r"(?i)signature|prefix.mismatch|different conversation",
    ]
    .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
});

/// Why ctx is not pruning.
#[derive(Debug)]
pub(super) enum Halt {
    OldHost(String),
    /// Results must go out whole: nothing could recall them, or something else prunes them.
    Standby(String),
    /// The stubs in force stay, and no more are made.
    Paused(String),
    /// As paused, and Pi's compaction is left alone too.
    Checkpoint,
    /// As paused, but `/ctx-prune` still cuts.
    Off,
}

impl fmt::Display for Halt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OldHost(version) => write!(
                f,
                "status only, since Pi {version} lacks the hooks that ctx needs. Upgrade Pi to 1.0 \
                 or later"
            ),
            Self::Standby(why) => write!(f, "standing by, since {why}"),
            Self::Paused(why) => write!(f, "paused: {why}"),
            Self::Checkpoint => {
                f.write_str("paused: a provider's own checkpoint holds the context")
            }
            Self::Off => f.write_str("automatic pruning is off (/ctx-settings)"),
        }
    }
}

impl Sidecar {
    pub(super) fn halt(&self) -> Option<Halt> {
        let host = &self.host;
        Some(if !host.is_supported() {
            Halt::OldHost(host.version.clone())
        } else if let Some(error) = &self.newer_ledger {
            Halt::Paused(error.to_string())
        } else if let Some(name) = host.other_pruner() {
            Halt::Standby(format!("another context pruner is loaded ({})", clip(name, 40)))
        } else if host.recall == Recall::Taken {
            Halt::Standby(format!("another extension owns the tool name {RECALL_TOOL}"))
        } else if host.recall == Recall::Inactive {
            Halt::Standby(format!("the {RECALL_TOOL} tool is not active"))
        } else if self.branch.has_checkpoint {
            Halt::Checkpoint
        } else {
            match self.settings.error() {
                Some(error) => Halt::Paused(error.to_string()),
                None if self.settings.settings().prune.auto => return None,
                None => Halt::Off,
            }
        })
    }

    /// Tells the user why ctx is not pruning, once for each reason that they did not choose.
    pub(super) fn announce(&mut self, reply: &mut Reply) {
        let reason = self.halt().filter(|halt| !matches!(halt, Halt::Off));
        let reason = reason.map(|halt| format!("ctx: {halt}."));
        if let Some(text) = reason.as_ref().filter(|_| reason != self.told) {
            // What was being added to an invalid file may be private, and is not masked yet.
            if self.settings.error().is_some() { reply.alarm(text) } else { reply.warn(text) }
        }
        self.told = reason;
    }

    pub(super) fn request(&self) -> Request {
        self.host.request(&self.branch.prices)
    }

    pub(super) fn before_request(&mut self, reply: &mut Reply) {
        self.announce(reply);
        match self.halt() {
            None => drop(self.cut(&self.request(), reply)),
            Some(Halt::Standby(_)) if self.must_withdraw() => {
                // By now it is too late to compact. Stubs that nobody can recall are still better
                // than a request that is sure to be refused.
                if self.whole_fits(self.host.window().map(|window| window / 20 * 19)) {
                    self.release(self.stubbed(), false, reply);
                } else {
                    reply
                        .warn("ctx: the whole history does not fit, so stubs stay until /compact.");
                }
            }
            Some(_) => {}
        }
    }

    /// Plans a cut and records it, or says why there is none.
    pub(super) fn cut(&mut self, request: &Request, reply: &mut Reply) -> Result<Cut, String> {
        let cut = self.plan(request)?.map_err(|wait| wait.to_string())?;
        self.record(Event::Cut(cut.clone()), reply);
        Ok(cut)
    }

    pub(super) fn plan(&mut self, request: &Request) -> Result<Result<Cut, Wait>, String> {
        match self.engine.plan_masked(request, self.secrets.vault.masker()) {
            Ok(Plan::Cut(cut)) => Ok(Ok(cut)),
            Ok(Plan::Keep(wait)) => Ok(Err(wait)),
            Err(refused) => Err(self.last_error.insert(refused.to_string()).clone()),
        }
    }

    pub(super) fn record(&self, event: Event, reply: &mut Reply) {
        let refs = event.stubs().iter().map(|stub| stub.omission.reference);
        let entry = |r| Some((r, self.branch.entry_id(self.engine.conversation().find(r)?).into()));
        let entries = refs.filter_map(entry).collect();
        reply.record.push(json!(LedgerEntry { event, entries }.to_stored()));
    }

    /// The results that the next request would send as stubs.
    pub(super) fn stubbed(&self) -> Vec<Ref> {
        self.engine.packet().filter_map(|sent| Some(sent.stub?.omission.reference)).collect()
    }

    pub(super) fn whole_fits(&mut self, size: Option<u64>) -> bool {
        size.is_none_or(|size| self.engine.prompt_tokens() + self.engine.omitted_tokens() <= size)
    }

    fn must_withdraw(&mut self) -> bool {
        self.engine.omitted_tokens() > 0 && matches!(self.halt(), Some(Halt::Standby(_)))
    }

    pub(super) fn at_boundary(&mut self, reply: &mut Reply) {
        if self.must_withdraw() && !self.whole_fits(self.host.limit()) {
            reply.action = Some(Action::Compact);
        }
    }

    /// Pi sizes the unpruned history at times, and looks before ctx has had its turn to cut.
    pub(super) fn at_threshold(&mut self, tokens: u64, reply: &mut Reply) {
        let (Some(limit), halt) = (self.host.limit(), self.halt()) else { return };
        // Within this limit, Pi must be going by a smaller window that a router has just picked.
        if tokens <= limit || matches!(halt, Some(Halt::Standby(_) | Halt::Checkpoint)) {
            return;
        }
        let prompt = self.engine.prompt_tokens();
        if prompt <= limit {
            // With nothing omitted, Pi's own estimate is as good as this one.
            reply.action = (self.engine.omitted_tokens() > 0).then_some(Action::Cancel);
        } else if halt.is_none()
            && let Ok(Ok(cut)) = self.plan(&self.request())
            && prompt.saturating_sub(self.engine.gain(&cut)) <= limit / 10 * 8
        {
            self.record(Event::Cut(cut), reply);
            reply.action = Some(Action::Cancel);
        }
    }

    pub(super) fn after_failure(&mut self, reply: &mut Reply) {
        let Some(Failure { entry, model, error }) = self.branch.failure.clone() else { return };
        let [blames_request, blames_other, blames_reasoning] = &*REJECTED;
        if !blames_request.is_match(&error) || blames_other.is_match(&error) {
            return;
        }
        let was_retried = self.retried.take().is_some_and(|mark| Some(mark) == self.turn_mark());
        let text = if let Some(event) = self.engine.rejection(&model).filter(|_| !was_retried) {
            self.record(event, reply);
            self.retried = self.turn_mark();
            "after a cut. The cut is taken back and the request repeated; ctx stops cutting for \
             this model on this branch, until /ctx-reset"
        } else if blames_reasoning.is_match(&error) && self.engine.sends_reasoning_of(&model) {
            self.record(Event::DropReasoning, reply);
            "since its reasoning is bound to text that has changed, as masking can make it. That \
             reasoning is left out from now on, and the request repeated"
        } else {
            if was_retried {
                // It fails without the cut too, so the cut was not to blame.
                self.record(Event::Forgive, reply);
            }
            return;
        };
        reply.action = Some(Action::Retry { entry });
        reply.warn(format!("ctx: {model} rejected the request {text}."));
        self.last_error = Some(format!("{model} rejected a request: {}", clip(&error, 200)));
    }

    /// The same for every try of one request.
    fn turn_mark(&self) -> Option<Position> {
        self.engine.conversation().window().last().copied()
    }

    /// Records that `refs` are whole again. That is an edit too, so where the provider rejects
    /// reasoning that follows one, the reasoning has to go.
    pub(super) fn release(&self, refs: Vec<Ref>, asked: bool, reply: &mut Reply) {
        let changes_history = !refs.is_empty();
        self.record(Event::Release { refs, asked }, reply);
        if changes_history && self.engine.is_bound(&self.request().model) {
            self.record(Event::DropReasoning, reply);
            reply.warn(
                "ctx: this model's earlier reasoning is bound to the stubs, and goes with them.",
            );
        }
    }
}
