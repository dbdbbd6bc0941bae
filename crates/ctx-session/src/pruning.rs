//! When a live conversation is cut, and when its cuts are released.

use ctx_core::Ref;
use ctx_egress::Masker;
use ctx_prune::{
    CacheMark, Cut, Engine, Event, Outgoing, Pin, Plan, Position, Refused, Request, Wait,
};

use crate::host::{Halt, HostState};
use crate::obstacle::Obstacle;
use crate::outbox::{CutNews, Notice, Outbox, describe_cut};

/// Why there is no cut.
#[derive(Clone, Debug, thiserror::Error)]
pub enum NoCut {
    /// The session is not pruning.
    #[error("{0}")]
    Halted(Halt),
    /// A cut would not pay, or is not safe, at this request.
    #[error("{0}")]
    Waiting(Wait),
    /// The checker refused the plan.
    #[error("{0}")]
    Refused(Refused),
}

impl From<&NoCut> for Obstacle {
    fn from(why: &NoCut) -> Self {
        match why {
            NoCut::Waiting(Wait::NothingStale) => Self::TooLittleIsOld,
            NoCut::Waiting(Wait::NotYetWorthIt(_)) => Self::WouldNotPay,
            NoCut::Waiting(Wait::PilingUp(_)) => Self::MoreIsComing,
            NoCut::Waiting(Wait::PlanCouldLose(_)) => Self::PlanCouldLose,
            NoCut::Waiting(Wait::NextTurn(_) | Wait::BoundReasoning) => Self::MidTurn,
            NoCut::Waiting(Wait::Released) => Self::Released,
            NoCut::Waiting(Wait::CompactionIsCheaper(_)) => Self::CompactionIsCheaper,
            NoCut::Waiting(Wait::Rejected) => Self::Rejected,
            NoCut::Halted(Halt::Off | Halt::SwitchedOff) => Self::SwitchedOff,
            NoCut::Halted(Halt::RecallInactive | Halt::RecallTaken) => Self::NoRecallTool,
            NoCut::Halted(Halt::InvalidSettings(_)) => Self::InvalidSettings,
            NoCut::Halted(_) => Self::HostCannot,
            NoCut::Refused(_) => Self::FailedCheck,
        }
    }
}

/// Who has asked for a cut, and at what price.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CutDemand {
    /// Nobody has asked for a cut.
    Unasked,
    /// The user has asked for a cut, provided that it pays.
    IfItPays,
    /// The user has ordered a cut, whatever it costs.
    AtAnyPrice,
}

/// The outcome of a request to send every result whole again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reset {
    /// This many results are released, and nothing is cut for a while.
    Released(usize),
    /// There was nothing to release.
    AlreadyWhole,
    /// The whole history would not fit. Have the host compact, and ask again.
    CompactFirst,
    /// The history does not fit even after a compaction, so nothing is released.
    DoesNotFit,
}

/// A new pin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pinned {
    /// What is pinned.
    pub pin: Pin,
    /// How many results the pin covers so far.
    pub results: usize,
    /// How many of the covered results were cut, and are whole again.
    pub restored: usize,
}

/// Why a pin could not be added or removed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum PinError {
    #[error("{0} would not fit the window")]
    DoesNotFit(Pin),
    #[error("{0} is not pinned")]
    NotPinned(Pin),
}

/// The pruning decisions for one state of the conversation and its host.
pub(crate) struct Pruner<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) masker: &'a Masker,
    pub(crate) host: &'a HostState,
    pub(crate) halt: Option<Halt>,
}

impl Pruner<'_> {
    /// The cut that the next request would get. Nothing is recorded.
    pub(crate) fn plan(&self, demand: CutDemand) -> Result<Cut, NoCut> {
        let (is_asked, is_ordered) =
            (demand != CutDemand::Unasked, demand == CutDemand::AtAnyPrice);
        if let Some(halt) = self.halt.clone().filter(|halt| !(is_asked && halt.is_chosen())) {
            return Err(NoCut::Halted(halt));
        }
        let request = Request { is_asked, is_ordered, ..self.host.request.clone() };
        match self.engine.plan_masked(&request, self.masker).map_err(NoCut::Refused)? {
            Plan::Cut(cut) => Ok(cut),
            Plan::Keep(wait) => Err(NoCut::Waiting(wait)),
        }
    }

    pub(crate) fn cut(&self, demand: CutDemand, outbox: &mut Outbox) -> Result<Cut, NoCut> {
        let cut = self.plan_and_report(demand, outbox)?;
        outbox.record(Event::Cut(cut.clone()));
        Ok(cut)
    }

    fn plan_and_report(&self, demand: CutDemand, outbox: &mut Outbox) -> Result<Cut, NoCut> {
        let planned = self.plan(demand);
        if let Err(NoCut::Refused(refused)) = &planned {
            outbox.notify(Notice::PlanRefused(refused.clone()));
        }
        planned
    }

    /// Decides on the next request, and gives the reason if it gets no cut.
    pub(crate) fn before_request(&self, outbox: &mut Outbox) -> Option<NoCut> {
        if self.must_release() {
            self.release_unrecallable(outbox);
            return self.halt.clone().map(NoCut::Halted);
        }
        match self.cut(CutDemand::Unasked, outbox) {
            Ok(cut) => {
                self.announce(&cut, outbox);
                None
            }
            Err(why) => {
                self.maintain_mark(outbox);
                Some(why)
            }
        }
    }

    fn announce(&self, cut: &Cut, outbox: &mut Outbox) {
        let before = self.engine.prompt_tokens();
        let after = before.saturating_sub(self.engine.gain(cut));
        let news = CutNews { what: describe_cut(cut), trigger: cut.trigger, before, after };
        outbox.notify(Notice::Cut(news));
    }

    /// Records a new cache mark if one is due. While pruning is halted, an existing mark is still
    /// maintained, but no first mark is placed.
    fn maintain_mark(&self, outbox: &mut Outbox) {
        let may_mark = self.halt.is_none() || self.engine.ledger().mark() != CacheMark::default();
        if may_mark
            && !matches!(self.halt, Some(Halt::NewerLedger(_)))
            && let Some(mark) = self.engine.plan_mark(&self.host.request)
        {
            outbox.record(Event::Mark(mark));
        }
    }

    fn release_unrecallable(&self, outbox: &mut Outbox) {
        // By now it is too late to compact. Stubs that nobody can recall are still better than a
        // request that is sure to be refused.
        if self.whole_fits(self.host.window.map(|window| window / 20 * 19)) {
            self.release(self.stubbed(), false, outbox);
        } else {
            outbox.notify(Notice::TooLargeToRelease);
        }
    }

    pub(crate) fn must_compact(&self) -> bool {
        self.must_release() && !self.whole_fits(self.host.request.limit)
    }

    /// Whether the host's compaction can be cancelled. The host may have measured the unpruned
    /// history, or may have measured before ctx had a chance to cut.
    pub(crate) fn avoid_compaction(&self, host_estimate: u64, outbox: &mut Outbox) -> bool {
        let Some(limit) = self.host.request.limit else { return false };
        let stays_out = |halt: &Halt| halt.is_standby() || *halt == Halt::Checkpoint;
        // If its estimate is within the limit, the host must be using a smaller window that a
        // router has picked.
        if host_estimate <= limit || self.halt.as_ref().is_some_and(stays_out) {
            return false;
        }
        let prompt = self.engine.prompt_tokens();
        if prompt <= limit {
            // With nothing omitted, the host's estimate is as good as the engine's.
            return self.engine.omitted_tokens() > 0;
        }
        let makes_room = |cut: &Cut| prompt.saturating_sub(self.engine.gain(cut)) <= limit / 10 * 8;
        let Some(cut) = self.plan_and_report(CutDemand::Unasked, outbox).ok().filter(makes_room)
        else {
            return false;
        };
        self.announce(&cut, outbox);
        outbox.record(Event::Cut(cut));
        true
    }

    pub(crate) fn reset(&self, has_compacted: bool, outbox: &mut Outbox) -> Reset {
        let refs = self.stubbed();
        let is_result =
            |sent: &Outgoing| self.engine.conversation().message(sent.position).result().is_some();
        let count = self.engine.packet().filter(|sent| !sent.is_whole() && is_result(sent)).count();
        if count > 0 && !self.whole_fits(self.host.request.limit) {
            return if has_compacted { Reset::DoesNotFit } else { Reset::CompactFirst };
        }
        if !self.engine.ledger().rejected().is_empty() {
            outbox.record(Event::ClearRejections);
        }
        if count == 0 && !has_compacted {
            return Reset::AlreadyWhole;
        }
        self.release(refs, true, outbox);
        Reset::Released(count)
    }

    pub(crate) fn pin(&self, typed: &str, outbox: &mut Outbox) -> Result<Pinned, PinError> {
        let conversation = self.engine.conversation();
        let pin = Pin::parse(typed, conversation);
        let held = pin.results(conversation);
        let is_cut =
            |&at: &Position| conversation.is_sent(at) && !self.engine.outgoing(at).is_whole();
        let restored: Vec<Position> = held.iter().copied().filter(is_cut).collect();
        let size = self.engine.prompt_tokens() + self.engine.cost_of_release(&restored);
        if !restored.is_empty() && self.host.request.limit.is_some_and(|limit| size > limit) {
            return Err(PinError::DoesNotFit(pin));
        }
        outbox.record(Event::Pin { pin: pin.clone() });
        if !restored.is_empty() {
            for event in self.engine.release(&restored, self.masker) {
                outbox.record(event);
            }
            self.drop_bound_reasoning(outbox);
        }
        Ok(Pinned { pin, results: held.len(), restored: restored.len() })
    }

    pub(crate) fn unpin(&self, typed: &str, outbox: &mut Outbox) -> Result<Pin, PinError> {
        let pin = Pin::parse(typed, self.engine.conversation());
        if !self.engine.ledger().pins().contains(&pin) {
            return Err(PinError::NotPinned(pin));
        }
        outbox.record(Event::Unpin { pin: pin.clone() });
        Ok(pin)
    }

    /// The refs of the next request's edits: each stub's result, and each fold's first reply.
    fn stubbed(&self) -> Vec<Ref> {
        let edit = |sent: Outgoing| match sent.fold {
            Some(fold) => sent.leads_fold.then_some(fold.reference.first),
            None => Some(sent.stub?.omission.reference),
        };
        self.engine.packet().filter_map(edit).collect()
    }

    fn whole_fits(&self, size: Option<u64>) -> bool {
        size.is_none_or(|size| self.engine.prompt_tokens() + self.engine.stubbed_tokens() <= size)
    }

    fn must_release(&self) -> bool {
        self.engine.stubbed_tokens() > 0 && self.halt.as_ref().is_some_and(Halt::is_standby)
    }

    fn release(&self, refs: Vec<Ref>, asked: bool, outbox: &mut Outbox) {
        let changes_history = !refs.is_empty();
        outbox.record(Event::Release { refs, asked });
        if changes_history {
            self.drop_bound_reasoning(outbox);
        }
    }

    /// Drops the reasoning if the provider rejects reasoning that follows an edit. Making messages
    /// whole again is an edit too.
    fn drop_bound_reasoning(&self, outbox: &mut Outbox) {
        if self.engine.is_bound(&self.host.request.model) {
            outbox.record(Event::DropReasoning);
            outbox.notify(Notice::ReasoningDropped);
        }
    }
}
