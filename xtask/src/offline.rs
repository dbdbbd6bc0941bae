//! The tests in Claude Code and Codex, which have no switch that keeps them off the network.

use std::process::Command;

use anyhow::Result;

use crate::shell::{cargo, run};

const TESTS: &str = "test --locked --workspace --all-features --test hosts";

/// Runs the tests in a network namespace that has only loopback. They also get a mount namespace,
/// so that a test can mount a disk and fill it.
pub(crate) fn test(filter: Option<&str>) -> Result<()> {
    let variables = crate::pi::install()?;
    run(cargo(TESTS).arg("--no-run").envs(variables.clone()))?;
    run(without_network(&cargo(TESTS), "--net --mount").args(filter).envs(variables))
}

/// The `cargo` command with only loopback for a network, in the `namespaces` that `unshare` names.
pub(crate) fn without_network(cargo: &Command, namespaces: &str) -> Command {
    let mut command = Command::new("unshare");
    command.arg("--map-root-user").args(namespaces.split(' '));
    command.args(["sh", "-c", r#"ip link set lo up && exec "$@""#, "sh"]);
    command.arg(cargo.get_program()).args(cargo.get_args()).arg("--offline");
    for (removed, _) in cargo.get_envs() {
        command.env_remove(removed);
    }
    command
}
