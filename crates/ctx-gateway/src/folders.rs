//! The gateways' folders, within the user's data folder.

/// Holds everything that gateways keep outside the store.
pub(crate) const GATEWAY: &str = "gateway";
/// Holds a folder for each gateway that serves one process.
pub(crate) const RUNS: &str = "gateway/runs";
