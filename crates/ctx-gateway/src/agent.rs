//! The agents that a gateway can serve.

use std::fmt;

use ctx_egress::is_loopback;
use ctx_home::Environment;
use ctx_logs::Host;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A coding agent whose provider's address can be set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Agent {
    /// Claude Code, which speaks Anthropic's Messages format.
    Claude,
    /// Codex, which speaks OpenAI's Responses format.
    Codex,
}

impl Agent {
    /// The name of its program.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
        }
    }

    pub(crate) fn host(self) -> Host {
        match self {
            Self::Claude => Host::Claude,
            Self::Codex => Host::Codex,
        }
    }

    /// The option that has it keep no log of a conversation.
    pub(crate) fn option_for_no_log(self) -> &'static str {
        match self {
            Self::Claude => "--no-session-persistence",
            Self::Codex => "--ephemeral",
        }
    }

    /// The maker whose format it speaks.
    pub(crate) fn provider(self) -> &'static str {
        match self {
            Self::Claude => "anthropic",
            Self::Codex => "openai",
        }
    }

    /// The id of the model that it calls `name`.
    pub(crate) fn model_id(self, name: &str) -> String {
        format!("{}/{name}", self.provider())
    }

    /// Who serves `model` at the upstream called `host`, unless that is the maker. A server on
    /// this machine is taken for a relay to the maker if it is asked for one of the maker's models.
    pub(crate) fn other_provider(self, host: &str, model: &str) -> Option<String> {
        let (domains, families): (&[&str], &[&str]) = match self {
            Self::Claude => (&["anthropic.com"], &["claude"]),
            Self::Codex => (&["openai.com", "chatgpt.com"], &["gpt-", "codex", "o1", "o3", "o4"]),
        };
        if is_loopback(host) {
            let is_makers = families.iter().any(|family| model.starts_with(family))
                && !model.starts_with("gpt-oss");
            return (!is_makers).then(|| "localhost".into());
        }
        let is_makers = |domain: &&str| host == *domain || host.ends_with(&format!(".{domain}"));
        (!domains.iter().any(is_makers)).then(|| host.into())
    }

    /// The size of prompt at which it compacts a conversation with `model` by default, unless its
    /// `environment` has switched that off.
    pub(crate) fn compaction_limit(
        self,
        model: &str,
        has_long_window: bool,
        environment: &Environment,
    ) -> Option<u64> {
        const CLAUDES_RESERVE: u64 = 33_000;
        const CLAUDES_USUAL_WINDOW: u64 = 400_000;
        if self == Self::Codex {
            return Some(self.least_window() / 10 * 9);
        }
        if ["DISABLE_AUTO_COMPACT", "DISABLE_COMPACT"].iter().any(|name| environment.is_on(name)) {
            return None;
        }
        let is_older = ["-3-", "-4-"].iter().any(|generation| model.contains(generation));
        let usual =
            if is_older && !has_long_window { self.least_window() } else { CLAUDES_USUAL_WINDOW };
        let chosen =
            environment.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW").and_then(|size| size.parse().ok());
        chosen.unwrap_or(usual).checked_sub(CLAUDES_RESERVE)
    }

    /// The least that its current models take. A request does not say what its model's window is.
    pub(crate) fn least_window(self) -> u64 {
        match self {
            Self::Claude => 200_000,
            Self::Codex => 272_000,
        }
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.host().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_goes_by_its_makers_name_only_where_the_maker_serves_it() {
        for (agent, host, model, provider) in [
            (Agent::Claude, "api.anthropic.com", "claude-opus-5", None),
            (Agent::Claude, "127.0.0.1", "claude-opus-5", None),
            (Agent::Claude, "127.0.0.1", "qwen3", Some("localhost")),
            (Agent::Claude, "not-anthropic.com", "claude-opus-5", Some("not-anthropic.com")),
            (Agent::Codex, "eu.api.openai.com", "ft:mine", None),
            (Agent::Codex, "localhost", "gpt-oss:20b", Some("localhost")),
        ] {
            assert_eq!(agent.other_provider(host, model).as_deref(), provider);
        }
    }
}
