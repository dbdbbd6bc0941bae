//! The commands, and how `ctx --help` groups them.

use std::fmt::Write as _;

use clap::{CommandFactory, Parser, Subcommand};

use crate::output::BOLD;
use crate::{
    architecture, compile, evaluate, evidence, host, lift, log, manual, mask, pi, recall, replay,
    review, schema, verify,
};

/// Each job, with its commands in the order that they are used.
pub(crate) const GROUPS: [(&str, &[&str]); 6] = [
    ("Prune and mask", &["replay", "recall", "mask", "log"]),
    ("Set up Pi", &["install", "uninstall", "capabilities", "preflight", "probe"]),
    ("Pack prompts and check answers", &["compile", "explain", "lift", "plan", "evaluate"]),
    ("Show that work is done", &["evidence", "review", "coverage", "architecture", "preview"]),
    ("Check signatures", &["verify", "key"]),
    ("Look things up", &["schema", "completions", "man"]),
];

/// A context compiler for coding agents: it decides what a model is sent.
#[derive(Parser)]
#[command(name = "ctx", version, max_term_width = 100)]
#[command(after_help = "Start with `ctx replay`. `ctx COMMAND --help` has examples.\n\
    Exit status: 0 for yes, 1 for a check that said no, 2 for could not run.")]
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
    Install(pi::Install),
    Uninstall(pi::Uninstall),
    Capabilities(host::CapabilitiesArgs),
    Preflight(host::PreflightArgs),
    Probe(host::ProbeArgs),
    Schema(schema::Args),
    Completions(manual::CompletionsArgs),
    Man(manual::ManArgs),
    /// Serve the Pi extension over standard input and output
    #[command(hide = true)]
    Sidecar,
}

/// The whole command line. clap has no groups of subcommands, so their list is in the template.
pub(crate) fn command() -> clap::Command {
    let (command, heading) = (Cli::command(), BOLD.underline());
    let mut list = String::new();
    for (job, names) in GROUPS {
        let _ = write!(list, "\n{heading}{job}:{heading:#}\n");
        for found in names.iter().filter_map(|name| command.find_subcommand(name)) {
            let about = found.get_about().map(ToString::to_string).unwrap_or_default();
            let _ = writeln!(list, "  {BOLD}{:14}{BOLD:#}{about}", found.get_name());
        }
    }
    command.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n{list}\n{heading}Options:{heading:#}\n{{options}}{{after-help}}"
    ))
}

/// The commands under `command` that users see, each followed by its own.
pub(crate) fn shown(command: &clap::Command) -> Vec<&clap::Command> {
    let own = command.get_subcommands().filter(|it| !it.is_hide_set() && it.get_name() != "help");
    own.flat_map(|it| [vec![it], shown(it)].concat()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_in_a_group_and_fits_its_line() {
        let command = command();
        let mut grouped = GROUPS.map(|(_, names)| names).concat();
        let own = command.get_subcommands().filter(|it| !it.is_hide_set());
        let mut names: Vec<_> = own.map(clap::Command::get_name).collect();
        names.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(grouped, names);
        let help = command.clone().render_help().to_string();
        assert_eq!(help.lines().find(|line| line.len() > 80), None);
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
