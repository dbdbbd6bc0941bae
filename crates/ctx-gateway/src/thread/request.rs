//! A request as it comes to a thread, and as it leaves.

use axum::body::Bytes;
use ctx_logs::Terms;
use ctx_session::Target;

use super::projects::Whereabouts;
use crate::wire::Purpose;

pub(crate) struct Incoming<'a> {
    pub(crate) json: &'a str,
    pub(crate) purpose: Purpose,
    pub(crate) whereabouts: &'a Whereabouts,
    /// The working folder, if its headers name one.
    pub(crate) folder: Option<&'a str>,
    /// It is a subagent's, and the main thread of its session is offered the recall tool.
    pub(crate) has_parent_with_recall: bool,
    /// The host keeps no log of its conversation, so nothing of it may be stored.
    pub(crate) is_unrecorded: bool,
    /// It asks for Anthropic's window of a million tokens.
    pub(crate) has_long_window: bool,
    /// The name of the upstream's host.
    pub(crate) destination: &'a str,
}

/// A request that may leave.
pub(crate) struct Outgoing {
    /// `None` if it is the host's own.
    pub(crate) json: Option<Bytes>,
    /// It asks for reasoning that follows an edit to be dropped, which needs a beta header.
    pub(crate) relaxes_binding: bool,
    pub(crate) has_recall_tool: bool,
    /// It begins with all of the thread's history.
    pub(crate) extends_thread: bool,
    pub(crate) terms: Terms,
    pub(crate) purpose: Purpose,
    pub(crate) model: String,
    pub(crate) target: Target,
    pub(crate) stand_ins: Vec<String>,
    pub(crate) at: i64,
}
