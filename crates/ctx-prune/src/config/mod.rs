//! What an engine is set up with.

mod never_cut;
mod profile;
mod tuning;

pub use never_cut::NeverCut;
pub use profile::{Profile, RECALL_TOOL};
pub use tuning::Tuning;

/// Everything about an engine that is not in its steps.
#[derive(Clone, Debug)]
pub struct Config {
    /// The folder that relative paths start from.
    pub cwd: String,
    /// The host.
    pub profile: Profile,
    /// The constants that decisions go by.
    pub tuning: Tuning,
    /// What the user never wants cut.
    pub never_cut: NeverCut,
}

impl Config {
    /// The default profile and tuning, for a conversation in `cwd`.
    pub fn new(cwd: &str) -> Self {
        Self {
            cwd: cwd.into(),
            profile: Profile::default(),
            tuning: Tuning::default(),
            never_cut: NeverCut::default(),
        }
    }
}
