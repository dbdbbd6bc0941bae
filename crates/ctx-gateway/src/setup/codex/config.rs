//! Codex's configuration, as far as it says where requests go.

use std::collections::BTreeSet;

use toml_edit::{DocumentMut, Item};

use super::file::ConfigFile;
use crate::agent::Agent;
use crate::setup::error::SetupError;

/// The provider that is built in, and is used unless another is chosen.
const OPENAI: &str = "openai";
/// The other built-in providers, whose base URLs Codex lets nobody set.
const FIXED: [&str; 3] = ["ollama", "lmstudio", "bedrock"];
const SYSTEM: &str = "/etc/codex/config.toml";
/// What an organisation sets here outranks the command line.
const MANAGED: &str = "/etc/codex/managed_config.toml";

/// The layers of Codex's configuration, from the weakest to the strongest. A project's own layer is
/// left out, since it cannot set a provider.
pub(super) struct Config {
    layers: Vec<DocumentMut>,
    managed: DocumentMut,
}

/// One `-c key=value`. Codex takes a value that is not TOML for a string.
pub(super) fn of_override(text: &str) -> DocumentMut {
    let (key, value) = text.split_once('=').unwrap_or_default();
    let quoted = || {
        format!("{key}={}", toml_edit::Value::from(value.trim().trim_matches(['"', '\'']))).parse()
    };
    text.parse().or_else(|_| quoted()).unwrap_or_default()
}

pub(super) fn lookup<'a>(document: &'a DocumentMut, key: &[impl AsRef<str>]) -> Option<&'a Item> {
    key.iter().try_fold(document.as_item(), |item, part| item.get(part.as_ref()))
}

/// The TOML key that holds the base URL of `provider`.
pub(super) fn base_url_key(provider: &str) -> Vec<&str> {
    if provider == OPENAI {
        vec!["openai_base_url"]
    } else {
        vec!["model_providers", provider, "base_url"]
    }
}

/// The built-in provider, and those that `document` has a table for.
pub(super) fn providers_in(document: &DocumentMut) -> BTreeSet<String> {
    let tables = document.get("model_providers").and_then(Item::as_table_like);
    let names = tables.into_iter().flat_map(|tables| tables.iter()).map(|(name, _)| name);
    names.chain([OPENAI]).map(String::from).collect()
}

impl Config {
    /// The configuration that has these `layers` of the user's over the system's.
    pub(super) fn new(layers: impl IntoIterator<Item = DocumentMut>) -> Result<Self, SetupError> {
        let system = ConfigFile::read(SYSTEM.into())?.document;
        let managed = ConfigFile::read(MANAGED.into())?.document;
        Ok(Self { layers: [system].into_iter().chain(layers).collect(), managed })
    }

    fn strongest_first(&self) -> impl Iterator<Item = &DocumentMut> {
        self.layers.iter().chain([&self.managed]).rev()
    }

    pub(super) fn text(&self, key: &[&str]) -> Option<String> {
        let text = self.strongest_first().find_map(|layer| lookup(layer, key)?.as_str());
        text.filter(|text| !text.is_empty()).map(String::from)
    }

    /// The provider in use.
    pub(super) fn provider(&self) -> String {
        self.text(&["model_provider"]).unwrap_or_else(|| OPENAI.into())
    }

    pub(super) fn providers(&self) -> BTreeSet<String> {
        self.strongest_first().flat_map(providers_in).collect()
    }

    /// Whether Codex has a provider of this name.
    pub(super) fn has_provider(&self, provider: &str) -> bool {
        self.providers().contains(provider) || FIXED.iter().any(|name| provider.contains(name))
    }

    pub(super) fn base_url(&self, provider: &str) -> Option<String> {
        self.text(&base_url_key(provider))
    }

    /// Fails unless the user can give `provider` another base URL. ctx moves the user's providers
    /// rather than adding its own, since Codex would then hide the earlier threads.
    pub(super) fn check_can_move(&self, provider: &str) -> Result<(), SetupError> {
        let is_defined =
            provider == OPENAI || self.text(&["model_providers", provider, "name"]).is_some();
        let why = if !is_defined || provider.contains("bedrock") {
            format!(
                "its provider {provider:?} has no table with a `name` and a base URL that can be set"
            )
        } else if lookup(&self.managed, &base_url_key(provider)).is_some() {
            format!("{MANAGED} sets its base URL")
        } else {
            return Ok(());
        };
        Err(SetupError::Bypassed(Agent::Codex, why))
    }

    /// The variables that Codex adds to the environment of the commands that it runs.
    pub(super) fn command_variables(&self) -> impl Iterator<Item = (&str, &str)> {
        let tables = self.strongest_first().filter_map(|layer| {
            lookup(layer, &["shell_environment_policy", "set"])?.as_table_like()
        });
        tables
            .flat_map(|table| table.iter())
            .filter_map(|(name, value)| Some((name, value.as_str()?)))
    }
}
