//! The hosts that a gateway can serve. What is known of each is in the table of [`Host`]s.

use std::fmt;

use ctx_logs::{Host, Routed};
use ctx_session::thread::HostRules;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A coding agent whose provider's address can be set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Agent {
    /// Claude Code.
    Claude,
    /// Codex.
    Codex,
}

impl Agent {
    /// The name of its program.
    pub fn name(self) -> &'static str {
        self.host().name()
    }

    /// The one that a thread's `name` begins with.
    pub(crate) fn of_thread(name: &str) -> Option<Self> {
        let (host, _) = name.split_once('.')?;
        [Self::Claude, Self::Codex].into_iter().find(|agent| agent.name() == host)
    }

    pub(crate) fn host(self) -> Host {
        match self {
            Self::Claude => Host::Claude,
            Self::Codex => Host::Codex,
        }
    }

    pub(crate) fn routed(self) -> Routed {
        self.host().routed().expect("both hosts can be routed")
    }

    /// What a thread needs to know of it.
    pub fn rules(self) -> HostRules {
        let Routed { dialect, provider, least_window, .. } = self.routed();
        HostRules {
            name: self.name(),
            profile: self.host().profile(),
            dialect,
            provider,
            least_window,
        }
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.host().fmt(f)
    }
}
