//! A request as it comes to a thread, and as it leaves.

use std::path::PathBuf;

use ctx_core::Digest;
use ctx_home::ProjectRules;
use ctx_prune::Switches;
use ctx_store::Conditions;
use ctx_wire::RequestOptions;
use serde_json::Value;

use crate::gate::Target;

/// What a request is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// The request continues its conversation.
    #[default]
    Turn,
    /// The request asks for a summary. It may hold results that no earlier request has carried, but
    /// no cut is decided for it.
    Compaction,
    /// The request is for a title, a count of tokens or the like. The edits in force apply to it,
    /// and nothing is decided or remembered.
    Aside,
}

/// Where the host says that a thread is.
#[derive(Clone, Debug, Default)]
pub struct ThreadLocation {
    /// The thread's working folder, if the host has reported it.
    pub folder: Option<String>,
    /// The folder that the thread's next command starts in, if the host has reported it.
    pub shell_folder: Option<String>,
    /// The folder to begin in, if nothing else names one.
    pub first_folder: Option<String>,
    /// Every folder that the thread, its parent or their subagents have been in.
    pub visited: Vec<PathBuf>,
    /// The rules that the thread's parent is bound by.
    pub inherited: ProjectRules,
}

/// What is known of a request beside its body.
#[derive(Clone, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct Incoming {
    /// The host name in the request's address.
    pub destination: String,
    /// What the request is for.
    pub purpose: Purpose,
    /// Where the request's thread is.
    pub whereabouts: ThreadLocation,
    /// For a subagent's request, what the user has switched off for the parent thread.
    pub inherited_switches: Switches,
    /// The prompt size in tokens at which the host compacts, if that is known.
    pub compaction_limit: Option<u64>,
    /// The declaration of the recall tool, if that may be added to a request which lacks it.
    pub lendable_recall_tool: Option<Value>,
    /// The request may ask for the provider's beta features. The caller then adds their headers.
    pub allows_betas: bool,
    /// The user has chosen the shorter of the cache's lifetimes in the host's settings.
    pub is_held_to_minutes: bool,
    /// The request's form shows that a subscription pays for it.
    pub is_subscription: bool,
    /// The host keeps no log of its conversation, so nothing of it may be stored.
    pub is_unrecorded: bool,
}

impl Incoming {
    /// A request with the purpose [`Purpose::Turn`] that goes to the host name `destination`.
    pub fn to(destination: &str) -> Self {
        Self { destination: destination.into(), ..Self::default() }
    }
}

/// A request that may leave.
#[derive(Clone, Debug)]
pub struct Outgoing {
    /// The request's JSON, or `None` if the given bytes are sent unchanged.
    pub json: Option<String>,
    /// The request asks for reasoning that follows an edit to be dropped, which needs a beta
    /// header.
    pub relaxes_binding: bool,
    /// The host itself offers the recall tool in the request.
    pub has_recall_tool: bool,
    /// What the request has turned out to be for.
    pub purpose: Purpose,
    /// The provider's name for its model.
    pub model: String,
    /// The request begins with all of the thread's history.
    pub(super) extends_thread: bool,
    /// The keys of the messages in its history.
    pub(super) messages: Vec<Digest>,
    pub(super) options: RequestOptions,
    pub(super) conditions: Conditions,
    /// See [`Body::cached_settings`](ctx_wire::Body::cached_settings).
    pub(super) settings: Digest,
    pub(super) target: Target,
    pub(super) stand_ins: Vec<String>,
    /// The request's time, in Unix milliseconds.
    pub(super) at: i64,
    /// The folder that the calls of its answer start in.
    pub(super) folder: String,
}
