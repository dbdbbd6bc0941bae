//! How `ctx --help` and the reference list the commands.

use std::fmt::Write as _;

use crate::output::BOLD;

/// Each job, with its commands in the order that they are used.
pub(crate) const GROUPS: [(&str, &[&str]); 8] = [
    ("Every day", &["replay", "run", "install", "show", "status", "tune"]),
    ("Steer a conversation", &["cut", "off", "on", "pin", "reset", "recall"]),
    ("Secrets", &["allow", "reveal", "mask", "log"]),
    ("Try and set up", &["trial", "probe", "uninstall", "completions", "man", "schema"]),
    ("Pack prompts and check answers", &["compile", "explain", "lift"]),
    ("Show that work is done", &["evidence", "review", "coverage", "architecture", "preview"]),
    ("Check signatures", &["verify", "key"]),
    ("Audit Pi and ctx itself", &["capabilities", "preflight", "plan", "evaluate"]),
];

/// `command`, with help that fits one screen: the commands of every day, and the names of the other
/// [`GROUPS`]. clap cannot group subcommands, so the list is written into the help template.
pub(crate) fn grouped(command: clap::Command) -> clap::Command {
    let [(every_day, names), others @ ..] = GROUPS;
    let mut list = format!("{BOLD}{every_day}:{BOLD:#}\n");
    for found in names.iter().filter_map(|name| command.find_subcommand(name)) {
        let about = found.get_about().map(ToString::to_string).unwrap_or_default();
        let _ = writeln!(list, "  {BOLD}{:9}{BOLD:#}{about}", found.get_name());
    }
    list.push('\n');
    for (job, names) in others {
        let _ = writeln!(list, "{:32}{BOLD}{}{BOLD:#}", format!("{job}:"), names.join(" "));
    }
    command.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{}{{after-help}}",
        list.trim_end()
    ))
}

/// The visible subcommands of `command`, each followed by its own subcommands.
pub(crate) fn shown(command: &clap::Command) -> Vec<&clap::Command> {
    let own = command
        .get_subcommands()
        .filter(|subcommand| !subcommand.is_hide_set() && subcommand.get_name() != "help");
    own.flat_map(|subcommand| [vec![subcommand], shown(subcommand)].concat()).collect()
}
