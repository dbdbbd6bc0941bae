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
    /// It carries its conversation on.
    #[default]
    Turn,
    /// It asks for a summary. It may hold results that no turn has carried, but nothing is decided.
    Compaction,
    /// A title, a count of tokens and the like. The edits in force apply to it, and nothing is
    /// decided or remembered.
    Aside,
}

/// Where the host says that a thread is.
#[derive(Clone, Debug, Default)]
pub struct ThreadLocation {
    /// Its working folder, if the host has reported that.
    pub folder: Option<String>,
    /// The folder that its next command starts in, if the host has reported that.
    pub shell_folder: Option<String>,
    /// The folder to begin in, if nothing else names one.
    pub first_folder: Option<String>,
    /// Every folder that it, its parent or their subagents have been in.
    pub visited: Vec<PathBuf>,
    /// The rules that its parent is bound by.
    pub inherited: ProjectRules,
}

/// What is known of a request beside its body.
#[derive(Clone, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct Incoming {
    /// The host name in the address that it goes to.
    pub destination: String,
    /// What it is for.
    pub purpose: Purpose,
    /// Where its thread is.
    pub whereabouts: ThreadLocation,
    /// What the user has switched off for its parent, if it is a subagent's.
    pub inherited_switches: Switches,
    /// The size of prompt at which the host compacts, if that is known.
    pub compaction_limit: Option<u64>,
    /// The declaration of the recall tool, if that may be added to a request which lacks it.
    pub lendable_recall_tool: Option<Value>,
    /// It may ask for the provider's beta features. The caller then adds their headers.
    pub allows_betas: bool,
    /// The user has chosen the shorter of the cache's lifetimes in the host's settings.
    pub is_held_to_minutes: bool,
    /// Its form shows that a subscription pays for it.
    pub is_subscription: bool,
    /// The host keeps no log of its conversation, so nothing of it may be stored.
    pub is_unrecorded: bool,
}

impl Incoming {
    /// A turn that goes to the host name `destination`.
    pub fn to(destination: &str) -> Self {
        Self { destination: destination.into(), ..Self::default() }
    }
}

/// A request that may leave.
#[derive(Clone, Debug)]
pub struct Outgoing {
    /// Its JSON, or `None` if the bytes that were given go as they are.
    pub json: Option<String>,
    /// It asks for reasoning that follows an edit to be dropped, which needs a beta header.
    pub relaxes_binding: bool,
    /// The host itself offers the recall tool in it.
    pub has_recall_tool: bool,
    /// What it has turned out to be for.
    pub purpose: Purpose,
    /// The provider's name for its model.
    pub model: String,
    /// It begins with all of the thread's history.
    pub(super) extends_thread: bool,
    /// The keys of the messages in its history.
    pub(super) messages: Vec<Digest>,
    pub(super) terms: RequestOptions,
    pub(super) conditions: Conditions,
    /// See [`Body::cached_settings`](ctx_wire::Body::cached_settings).
    pub(super) settings: Digest,
    pub(super) target: Target,
    pub(super) stand_ins: Vec<String>,
    pub(super) at: i64,
    /// The folder that the calls of its answer start in.
    pub(super) folder: String,
}
