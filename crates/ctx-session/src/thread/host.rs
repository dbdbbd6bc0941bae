//! What a thread is told of its host.

use ctx_prune::Profile;
use ctx_wire::{Dialect, Provider};

/// The facts about a host that hold for all its requests.
#[derive(Clone)]
pub struct HostRules {
    /// What the request log calls it.
    pub name: &'static str,
    /// Its tools.
    pub profile: Profile,
    /// How it writes a request.
    pub dialect: Dialect,
    /// Whose models it asks.
    pub provider: Provider,
    /// The least that those models take.
    pub least_window: u64,
}
