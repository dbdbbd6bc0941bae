//! What is known of a host whose requests can be led through a gateway.

use ctx_home::Environment;
use ctx_wire::{Dialect, Provider};

/// How a host talks to its one provider. A replay reads its log by the same facts.
#[derive(Clone, Copy)]
pub struct ProviderFacts {
    /// The format of the host's requests, and the host's conventions within that format.
    pub dialect: Dialect,
    /// The maker of the models that the host is built for.
    pub provider: Provider,
    /// The model that the host uses by default.
    pub default_model: &'static str,
    /// The smallest window among the host's current models, in tokens. A request does not say what
    /// its model's window is.
    pub least_window: u64,
    /// The command-line option that stops the host from logging a conversation.
    pub option_for_no_log: &'static str,
    /// The prompt size in tokens at which the host compacts, or `None` if compaction is switched
    /// off.
    pub compaction_limit: fn(&ModelInUse) -> Option<u64>,
    /// Whether the host may ask for its provider's beta features in this environment.
    pub allows_betas: fn(&Environment) -> bool,
    /// Whether the user has chosen the shorter of the cache's lifetimes.
    pub is_held_to_minutes: fn(&Environment) -> bool,
}

/// The model of one request, and the host's settings for it.
pub struct ModelInUse<'a> {
    /// The provider's name for the model.
    pub name: &'a str,
    /// The request asks for Anthropic's window of a million tokens.
    pub has_long_window: bool,
    /// The host's variables.
    pub environment: &'a Environment,
}
