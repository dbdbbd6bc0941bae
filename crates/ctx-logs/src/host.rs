//! The table of hosts, for a live run and a replay alike.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use ctx_prune::Profile;
use ctx_wire::json;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::lines::Line;
use crate::routed::ProviderFacts;
use crate::{claude, codex, pi};

/// A coding agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    /// Pi, or one of its forks.
    Pi,
    /// Claude Code.
    Claude,
    /// Codex.
    Codex,
}

/// A name that is no host's.
#[derive(Debug, thiserror::Error)]
#[error("the hosts are pi, claude and codex")]
pub struct UnknownHost;

/// What is known of one host.
struct Facts {
    name: &'static str,
    title: &'static str,
    profile: fn() -> Profile,
    log_folders: fn() -> Vec<PathBuf>,
    /// Whether no other host writes such a record.
    is_own_record: fn(&Value) -> bool,
    routed: Option<ProviderFacts>,
}

impl Host {
    /// Every host.
    pub const ALL: [Self; 3] = [Self::Pi, Self::Claude, Self::Codex];

    fn facts(self) -> Facts {
        match self {
            Self::Pi => Facts {
                name: "pi",
                title: "Pi",
                profile: pi::profile,
                log_folders: || pi::session_folder().into_iter().collect(),
                is_own_record: |record| record["type"] == "session",
                routed: None,
            },
            Self::Claude => Facts {
                name: "claude",
                title: "Claude Code",
                profile: claude::profile,
                log_folders: claude::log_folders,
                is_own_record: claude::is_own,
                routed: Some(claude::ROUTED),
            },
            Self::Codex => Facts {
                name: "codex",
                title: "Codex",
                profile: codex::profile,
                log_folders: codex::log_folders,
                is_own_record: codex::is_own,
                routed: Some(codex::ROUTED),
            },
        }
    }

    /// The name of the host's program.
    pub fn name(self) -> &'static str {
        self.facts().name
    }

    /// What the engine needs to know of the host.
    pub fn profile(self) -> Profile {
        (self.facts().profile)()
    }

    /// The folders in which the host keeps this user's logs. They need not exist.
    pub fn log_folders(self) -> Vec<PathBuf> {
        (self.facts().log_folders)()
    }

    /// How the host talks to its provider. This is `None` for Pi, which has many providers and
    /// names one with each request.
    pub fn routed(self) -> Option<ProviderFacts> {
        self.facts().routed
    }

    /// The host that wrote `line`, if only one host writes such lines.
    pub(crate) fn of_line(line: &Line) -> Option<Self> {
        let record: Value = json::parse_each(&line.text).ok()?.into_iter().next()?;
        Self::ALL.into_iter().find(|host| (host.facts().is_own_record)(&record))
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.facts().title)
    }
}

impl FromStr for Host {
    type Err = UnknownHost;

    fn from_str(name: &str) -> Result<Self, UnknownHost> {
        match name.to_ascii_lowercase().replace(['-', '_', ' '], "").as_str() {
            "pi" => Ok(Self::Pi),
            "claude" | "claudecode" => Ok(Self::Claude),
            "codex" => Ok(Self::Codex),
            _ => Err(UnknownHost),
        }
    }
}
