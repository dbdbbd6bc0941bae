//! What an engine is asked before each request, and what it answers.

use crate::check::Violation;
use crate::cost::{Pauses, Wait};
use crate::edits::Cut;
use crate::models::Model;

/// The request that is about to be made.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The model that will answer.
    pub model: Model,
    /// The time, in Unix milliseconds.
    pub now: i64,
    /// The prompt size in tokens at which the host compacts, if that is known.
    pub limit: Option<u64>,
    /// The host never compacts, so nothing but a cut keeps the prompt within `limit`.
    pub never_compacts: bool,
    /// The user has asked for a cut, so one that pays need not wait for a better moment.
    pub is_asked: bool,
    /// The user wants a cut whatever it costs.
    pub is_ordered: bool,
    /// The pauses in this user's recent conversations.
    pub usual_pauses: Pauses,
}

/// What to do about a request.
#[derive(Clone, Debug, PartialEq)]
pub enum Plan {
    /// Send the request with the stubs and recaps that are already in force.
    Keep(Wait),
    /// Record this cut as an [`Event::Cut`](crate::Event::Cut), and then send the request.
    Cut(Cut),
}

/// A plan that the checker refused. Nothing has changed, and the stubs in force stay.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a planned cut failed its check: {}", .0[0])]
pub struct Refused(pub(crate) Vec<Violation>);

impl Refused {
    /// Every broken rule. There is at least one.
    pub fn violations(&self) -> &[Violation] {
        &self.0
    }
}
