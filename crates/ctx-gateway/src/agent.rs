//! The hosts that a gateway can serve. What is known of each is in the table of [`Host`]s.

use std::fmt;

use ctx_logs::{Host, ProviderFacts};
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
    /// The agent for `host`, or `None` if ctx does not reach that host through a gateway.
    pub fn of_host(host: Host) -> Option<Self> {
        [Self::Claude, Self::Codex].into_iter().find(|agent| agent.host() == host)
    }

    /// What the user types in this agent for ctx's commands. Codex refuses a `/` command that is
    /// not its own.
    pub fn own_command(self) -> &'static str {
        match self {
            Self::Claude => "/ctx",
            Self::Codex => ":ctx",
        }
    }

    /// The agent's command-line arguments that resume the conversation with this `id`.
    pub fn resume_arguments(self, id: &str) -> String {
        match self {
            Self::Claude => format!("--resume {id}"),
            Self::Codex => format!("resume {id}"),
        }
    }

    /// The name of the agent's program.
    pub fn name(self) -> &'static str {
        self.host().name()
    }

    /// The agent that a thread belongs to, which is the first part of the thread's `name`.
    pub(crate) fn of_thread(name: &str) -> Option<Self> {
        let (host, _) = name.split_once('.')?;
        [Self::Claude, Self::Codex].into_iter().find(|agent| agent.name() == host)
    }

    /// The agent's row in the table of hosts.
    pub fn host(self) -> Host {
        match self {
            Self::Claude => Host::Claude,
            Self::Codex => Host::Codex,
        }
    }

    /// What is known of the agent's provider.
    pub(crate) fn routed(self) -> ProviderFacts {
        self.host().routed().expect("both hosts can be routed")
    }

    /// What a thread needs to know about this agent.
    pub fn rules(self) -> HostRules {
        let ProviderFacts { dialect, provider, least_window, .. } = self.routed();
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
