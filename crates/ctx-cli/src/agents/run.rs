//! `ctx run`.

use std::ffi::OsString;
use std::process::Command;

use anyhow::{Context, Result};
use ctx_home::Home;

use super::agent::{OFF, Routed, own_program};
use super::receipt;
use crate::input::now_ms;
use crate::output::{self, Outcome};

/// Run Claude Code or Codex with ctx, changing no setting
///
/// The agent gets the terminal, and its exit status is this command's. A receipt follows on
/// standard error.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    ctx run claude\n  \
    ctx run codex -- resume --last\n  \
    ctx run --without claude")]
pub(crate) struct Args {
    /// Run it with no ctx at all, even if ctx is installed in it. For Pi, set `CTX_OFF=1`
    #[arg(long)]
    without: bool,
    /// Have the agent take this process's place, and print no receipt
    #[arg(long)]
    no_receipt: bool,
    /// End when the `ctx run` that has started this does
    #[arg(long, hide = true)]
    attended: bool,
    /// The agent
    #[arg(ignore_case = true)]
    agent: Routed,
    /// The agent's own arguments
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
}

pub(crate) fn run(
    Args { without, no_receipt, attended, agent, arguments }: Args,
) -> Result<Outcome> {
    if attended {
        ctx_process::end_with_parent();
    }
    if without {
        output::note("ctx is off for this run, so nothing is masked or cut");
        hand_over(agent.setup()?.command_without_ctx(arguments)?.env(OFF, "1"))
    } else if no_receipt || attended {
        hand_over(agent.setup()?.command(arguments)?.env_remove(OFF))
    } else {
        run_with_receipt(agent, arguments)
    }
}

/// Runs the agent, and then prints the receipt. A gateway lasts as long as the process that starts
/// it, so a second `ctx run` starts the gateway and then becomes the agent.
fn run_with_receipt(agent: Routed, arguments: Vec<OsString>) -> Result<Outcome> {
    let home = Home::locate()?;
    let start = now_ms();
    let mut command = Command::new(own_program()?);
    command.args(["run", "--attended", agent.agent().name(), "--"]).args(arguments);
    let ended = ctx_process::run_in_foreground(command).context("cannot start the agent")?;
    output::aside(&receipt::of_run(&home, agent.agent(), ended.process, start));
    std::process::exit(ended.status)
}

fn hand_over(command: &mut Command) -> Result<Outcome> {
    #[cfg(unix)]
    let error = std::os::unix::process::CommandExt::exec(command);
    #[cfg(not(unix))]
    let error = match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(2)),
        Err(error) => error,
    };
    Err(error).with_context(|| format!("cannot start {}", command.get_program().display()))
}
