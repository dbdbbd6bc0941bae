//! What is known of a host whose requests can be led through a gateway.

use ctx_home::Environment;
use ctx_wire::{Dialect, Provider};

/// How a host talks to its one provider. A replay reads its log by the same facts.
#[derive(Clone, Copy)]
pub struct ProviderFacts {
    /// Its format, and its conventions within that.
    pub dialect: Dialect,
    /// The maker of the models that it is built for.
    pub provider: Provider,
    /// The model that it uses unless it is told otherwise.
    pub default_model: &'static str,
    /// The least that its current models take. A request does not say what its model's window is.
    pub least_window: u64,
    /// The option that has it keep no log of a conversation.
    pub option_for_no_log: &'static str,
    /// The size of prompt at which it compacts, unless it has been told not to.
    pub compaction_limit: fn(&ModelInUse) -> Option<u64>,
    /// Whether it may ask for its provider's beta features, in this environment.
    pub allows_betas: fn(&Environment) -> bool,
    /// Whether its user has chosen the shorter of the cache's lifetimes.
    pub is_held_to_minutes: fn(&Environment) -> bool,
}

/// The model of one request, and the host's settings for it.
pub struct ModelInUse<'a> {
    /// The provider's name for it.
    pub name: &'a str,
    /// The request asks for Anthropic's window of a million tokens.
    pub has_long_window: bool,
    /// The host's variables.
    pub environment: &'a Environment,
}
