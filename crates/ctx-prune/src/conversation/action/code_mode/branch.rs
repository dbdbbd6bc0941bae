//! How a call is flagged when its script may not have made it.

/// The id of a call that a script makes only on a condition that is not known.
pub(crate) const ON_A_BRANCH: &str = "on a branch";
