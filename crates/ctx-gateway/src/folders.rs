//! The gateways' folders, within the user's data folder.

/// It has all that gateways keep beside the store.
pub(crate) const GATEWAY: &str = "gateway";
/// It has a folder for each gateway that serves one process.
pub(crate) const RUNS: &str = "gateway/runs";
