//! What a thread is told of its host.

use ctx_prune::Profile;
use ctx_wire::{Dialect, Provider};

/// The facts about a host that hold for all its requests.
#[derive(Clone)]
pub struct HostRules {
    /// The host's name in the request log.
    pub name: &'static str,
    /// The host's tools.
    pub profile: Profile,
    /// How the host writes a request.
    pub dialect: Dialect,
    /// The provider of the host's models.
    pub provider: Provider,
    /// The smallest context window among those models, in tokens.
    pub least_window: u64,
}
