//! The commands.

use clap::{CommandFactory, Parser, Subcommand};

use crate::{
    agents, architecture, compile, evaluate, evidence, help, host, lift, log, manual, mask, recall,
    replay, review, schema, trial, tune, verify,
};

/// Makes long runs of coding agents cheaper, and keeps secrets out of them.
#[derive(Parser)]
#[command(name = "ctx", version, max_term_width = 100)]
#[command(
    after_help = "Start with `ctx replay`. `ctx COMMAND --help` has examples, and -V the version.\n\
    Exit status: 0 for yes, 1 for a check that said no, 2 for could not run."
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    Replay(replay::Args),
    Recall(recall::Args),
    Mask(mask::Args),
    Compile(compile::Args),
    Explain(compile::explain::Args),
    Lift(lift::Args),
    Verify(verify::Args),
    Key(verify::KeyArgs),
    Log(log::Args),
    Plan(evaluate::PlanArgs),
    Evaluate(evaluate::Args),
    Evidence(evidence::Args),
    Review(review::Args),
    Coverage(review::coverage::Args),
    Preview(review::PreviewArgs),
    Architecture(architecture::Args),
    Install(agents::install::Install),
    Uninstall(agents::install::Uninstall),
    Run(agents::run::Args),
    Status(agents::status::Args),
    Tune(tune::Args),
    Trial(trial::Args),
    Show(agents::show::Args),
    #[command(flatten)]
    Steering(agents::commands::Steering),
    Capabilities(host::CapabilitiesArgs),
    Preflight(host::PreflightArgs),
    Probe(host::ProbeArgs),
    Schema(schema::Args),
    Completions(manual::CompletionsArgs),
    Man(manual::ManArgs),
    /// Serve the Pi extension over standard input and output
    #[command(hide = true)]
    Sidecar,
    /// Serve as the gateway of Claude Code or Codex
    #[command(hide = true)]
    Gateway(agents::serve::GatewayArgs),
    /// Answer a hook of Claude Code or Codex
    #[command(hide = true)]
    Hook(agents::serve::HookArgs),
    /// Serve the recall tool over MCP
    #[command(hide = true)]
    Mcp(agents::serve::McpArgs),
}

/// The whole command line.
pub(crate) fn command() -> clap::Command {
    help::grouped(Cli::command())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::help::{GROUPS, shown};

    #[test]
    fn every_command_is_in_a_group_and_fits_its_line() {
        let command = command();
        let mut grouped = GROUPS.map(|(_, names)| names).concat();
        let own = command.get_subcommands().filter(|subcommand| !subcommand.is_hide_set());
        let mut names: Vec<_> = own.map(clap::Command::get_name).collect();
        names.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(grouped, names);
        let help = command.clone().render_help().to_string();
        assert_eq!(help.lines().find(|line| line.len() > 80), None);
        assert!(help.lines().count() <= 24, "{help}");
    }

    #[test]
    fn every_command_has_examples_that_it_accepts() {
        for found in shown(&command()) {
            let help = found.get_after_help().map(ToString::to_string).unwrap_or_default();
            let examples = help.split_once("Example").map_or("", |(_, examples)| examples);
            let lines: Vec<_> =
                examples.lines().filter_map(|line| line.split_once("ctx ")).collect();
            assert!(!lines.is_empty(), "{} has no example", found.get_name());
            for (_, line) in lines {
                let words =
                    shlex::split(&format!("ctx {}", line.split(" > ").next().unwrap())).unwrap();
                assert!(Cli::try_parse_from(words).is_ok(), "{line}");
            }
        }
    }
}
