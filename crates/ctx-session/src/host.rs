//! What an adapter says of its host.

use std::fmt;

use ctx_core::FormatError;
use ctx_core::text::clip;
use ctx_prune::Request;

/// The current state of the host.
#[derive(Clone, Debug, Default)]
pub struct HostState {
    /// The host's name in the request log.
    pub name: &'static str,
    /// The request that the host would make next.
    pub request: Request,
    /// The host name in that request's address, if it is known.
    pub destination: Option<String>,
    /// The largest prompt that the model takes, in tokens, if that is known.
    pub window: Option<u64>,
    /// The user has switched masking off for this conversation.
    pub is_unmasked: bool,
    /// The user has switched masking off for the host's whole process.
    pub is_unmasked_by_host: bool,
    /// What stops pruning on the host's side, if anything does.
    pub halt: Option<Halt>,
}

impl HostState {
    /// A name for the model and address that requests go to, which together decide their cache.
    pub(crate) fn route(&self) -> String {
        let model = &self.request.model.id;
        self.destination.as_ref().map_or_else(|| model.clone(), |host| format!("{model} at {host}"))
    }
}

/// Why a session is not pruning. Unless it [stands by](Self::is_standby), the stubs in force stay.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Halt {
    /// This version of the host lacks the hooks that pruning needs.
    Unsupported(String),
    /// The conversation holds a decision that a newer ctx made.
    NewerLedger(FormatError),
    /// Another pruner, of this name, is loaded.
    OtherPruner(String),
    /// Something else owns the recall tool's name.
    RecallTaken,
    /// The model cannot call the recall tool.
    RecallInactive,
    /// A provider's own checkpoint holds the older context. The host's compaction is left alone.
    Checkpoint,
    /// A settings file is not valid, as this message says.
    InvalidSettings(String),
    /// The user has switched automatic pruning off. They can still ask for a cut.
    Off,
    /// The user has switched automatic pruning off for this conversation only.
    SwitchedOff,
}

impl fmt::Display for Halt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unsupported(version) => {
                return write!(f, "version {version} of the host is too old");
            }
            Self::NewerLedger(error) => return error.fmt(f),
            Self::OtherPruner(name) => {
                return write!(f, "another context pruner is loaded ({})", clip(name, 40));
            }
            Self::RecallTaken => "another extension owns the recall tool's name",
            Self::RecallInactive => "the model is not offered the recall tool",
            Self::Checkpoint => "a provider's own checkpoint holds the context",
            Self::InvalidSettings(error) => error,
            Self::Off => {
                "cuts are off, by CTX_PRUNE, `prune.auto` or the main conversation's switch"
            }
            Self::SwitchedOff => "you have switched cuts off for this conversation",
        })
    }
}

impl Halt {
    /// Whether the halt is the user's own choice. The user can then still ask for a cut.
    pub fn is_chosen(&self) -> bool {
        matches!(self, Self::Off | Self::SwitchedOff)
    }

    /// Whether results must go out whole: nothing could recall them, or something else prunes them.
    pub fn is_standby(&self) -> bool {
        matches!(self, Self::OtherPruner(_) | Self::RecallTaken | Self::RecallInactive)
    }
}
