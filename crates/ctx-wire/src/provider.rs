//! The makers of models whose formats ctx can edit.

use ctx_egress::is_loopback;
use ctx_prune::Payment;

/// Who makes and bills a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    /// Anthropic.
    Anthropic,
    /// OpenAI.
    OpenAi,
}

impl Provider {
    /// The provider's name in a model's id.
    pub fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::OpenAi => "openai",
        }
    }

    /// How the provider's subscribers pay.
    pub fn plan(self) -> Payment {
        match self {
            Self::Anthropic => Payment::ClaudePlan,
            Self::OpenAi => Payment::ChatGptPlan,
        }
    }

    /// The id of the model that the provider calls `name`.
    pub fn model_id(self, name: &str) -> String {
        format!("{}/{name}", self.name())
    }

    /// Who serves `model` at the address `host`, unless that is this provider. A server on this
    /// machine counts as a relay to the provider if it is asked for one of the provider's models.
    pub fn other_server(self, host: &str, model: &str) -> Option<String> {
        let (domains, families): (&[&str], &[&str]) = match self {
            Self::Anthropic => (&["anthropic.com"], &["claude"]),
            Self::OpenAi => (&["openai.com", "chatgpt.com"], &["gpt-", "codex", "o1", "o3", "o4"]),
        };
        if is_loopback(host) {
            let is_own_model = families.iter().any(|family| model.starts_with(family))
                && !model.starts_with("gpt-oss");
            return (!is_own_model).then(|| "localhost".into());
        }
        let is_own_domain =
            |domain: &&str| host == *domain || host.ends_with(&format!(".{domain}"));
        (!domains.iter().any(is_own_domain)).then(|| host.into())
    }
}

#[cfg(test)]
mod tests {
    use super::Provider::{Anthropic, OpenAi};

    #[test]
    fn a_model_goes_by_its_makers_name_only_where_the_maker_serves_it() {
        for (provider, host, model, server) in [
            (Anthropic, "api.anthropic.com", "claude-opus-5", None),
            (Anthropic, "127.0.0.1", "claude-opus-5", None),
            (Anthropic, "127.0.0.1", "qwen3", Some("localhost")),
            (Anthropic, "not-anthropic.com", "claude-opus-5", Some("not-anthropic.com")),
            (OpenAi, "eu.api.openai.com", "ft:mine", None),
            (OpenAi, "localhost", "gpt-oss:20b", Some("localhost")),
        ] {
            assert_eq!(provider.other_server(host, model).as_deref(), server);
        }
    }
}
