//! The mark of a call that a script may not have made.

/// The id of a call that a script makes only on a condition that is not known.
pub(crate) const ON_A_BRANCH: &str = "on a branch";
