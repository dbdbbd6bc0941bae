//! The records and notices that a session collects for its caller.

use std::fmt;

use ctx_core::text::{compact, counted};
use ctx_egress::{Kind, SecretSite};
use ctx_prune::{Cut, Event, Refused, Step, Trigger};
use ctx_store::UnmarkedRoute;

use crate::classifier::ClassifierFault;
use crate::requests::LogError;

/// Something to store with the conversation. It takes effect only when it comes back as a [`Step`],
/// so a session that is given the stored steps again sends the same bytes.
#[derive(Clone, Debug)]
pub enum Record {
    /// A decision.
    Ledger(Event),
    /// Where the conversation holds secrets that only this process's environment shows.
    SecretSites(Vec<SecretSite>),
}

impl From<Record> for Step {
    fn from(record: Record) -> Self {
        match record {
            Record::Ledger(event) => Self::Ledger(event),
            Record::SecretSites(sites) => Self::SecretSites(Ok(sites)),
        }
    }
}

/// Something that the user should hear of.
#[derive(Debug)]
pub enum Notice {
    /// A cut has been made. Nothing is wrong, so this is only for a user who is watching.
    Cut(CutNews),
    /// Values had been sent before they showed themselves to be secrets.
    LateSecrets {
        /// How many values had been sent.
        count: usize,
        /// The kind of the first value.
        kind: Kind,
    },
    /// Stubs should have been released, and stay because the whole history would not fit.
    TooLargeToRelease,
    /// Earlier reasoning was bound to stubs that have been released, so it is no longer sent.
    ReasoningDropped,
    /// Requests on a route no longer get cache marks.
    MarksGivenUp(UnmarkedRoute),
    /// The checker refused a plan.
    PlanRefused(Refused),
    /// The classifier has stopped. The fault may quote a server, so mask it before it is shown.
    ClassifierPaused(ClassifierFault),
    /// The request log cannot be written.
    LogFailed(LogError),
}

/// A cut, in one line.
#[derive(Debug)]
pub struct CutNews {
    pub(crate) what: String,
    pub(crate) trigger: Trigger,
    /// The prompt's size in tokens before and after the cut.
    pub(crate) before: u64,
    pub(crate) after: u64,
}

impl fmt::Display for CutNews {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { what, trigger, before, after } = self;
        write!(f, "{what}, {} → {} tokens, since {trigger}.", compact(*before), compact(*after))
    }
}

/// What `cut` leaves out, such as `folded 12 rounds and cut 3 results`.
pub(crate) fn describe_cut(cut: &Cut) -> String {
    let rounds: usize = cut.folds.iter().map(|fold| fold.reference.rounds as usize).sum();
    let folded = (rounds > 0).then(|| format!("folded {}", counted(rounds, "round")));
    let stubbed =
        (!cut.stubs.is_empty()).then(|| format!("cut {}", counted(cut.stubs.len(), "result")));
    folded.into_iter().chain(stubbed).collect::<Vec<_>>().join(" and ")
}

#[derive(Debug, Default)]
pub(crate) struct Outbox {
    pub(crate) records: Vec<Record>,
    pub(crate) notices: Vec<Notice>,
}

impl Outbox {
    pub(crate) fn record(&mut self, event: Event) {
        self.records.push(Record::Ledger(event));
    }

    pub(crate) fn note_logging(&mut self, logged: Result<(), LogError>) {
        self.notices.extend(logged.err().map(Notice::LogFailed));
    }

    pub(crate) fn notify(&mut self, notice: Notice) {
        self.notices.push(notice);
    }
}
