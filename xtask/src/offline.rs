//! The tests in Claude Code and Codex, which have no switch that keeps them off the network.

use std::process::Command;

use anyhow::Result;

use crate::shell::{cargo, run};

const TESTS: &str = "test --locked --workspace --all-features --test hosts";

/// Runs them in a network namespace that has only loopback. They may mount a disk to fill.
pub(crate) fn test(filter: Option<&str>) -> Result<()> {
    let variables = crate::pi::install()?;
    run(cargo(TESTS).arg("--no-run").envs(variables.clone()))?;
    run(sealed(&cargo(TESTS), "--net --mount").args(filter).envs(variables))
}

/// The `cargo` command with only loopback for a network, in the `namespaces` that `unshare` names.
pub(crate) fn sealed(cargo: &Command, namespaces: &str) -> Command {
    let mut sealed = Command::new("unshare");
    sealed.arg("--map-root-user").args(namespaces.split(' '));
    sealed.args(["sh", "-c", r#"ip link set lo up && exec "$@""#, "sh"]);
    sealed.arg(cargo.get_program()).args(cargo.get_args()).arg("--offline");
    for (removed, _) in cargo.get_envs() {
        sealed.env_remove(removed);
    }
    sealed
}
