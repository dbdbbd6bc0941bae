//! The commands for one conversation, as they are typed in a shell or into the agent.

use std::io::IsTerminal;

use anyhow::{Context, Result, bail, ensure};
use clap::{Parser, Subcommand};
use ctx_gateway::hooks::TypedCommand;
use ctx_home::Home;
use ctx_logs::Host;
use ctx_session::SwitchChanges;
use ctx_session::snapshot::Figures;
use schemars::JsonSchema;
use serde::Serialize;

use super::{show, steer, values};
use crate::output::{self, Outcome, plain_lines};
use crate::pick::{PickedConversation, is_inside_an_agent};

const NO_RECORD: &str = "ctx is running. This conversation has made no request yet, or is not \
    logged, so there is nothing to show or steer. `off` and `on` work already.";

#[derive(Subcommand)]
pub(crate) enum Steering {
    Cut(steer::CutArgs),
    Off(steer::OffArgs),
    On(steer::OnArgs),
    Pin(steer::PinArgs),
    Reset(steer::ResetArgs),
    Allow(values::AllowArgs),
    Reveal(values::RevealArgs),
}

/// Show what the model has in this conversation, or steer it
#[derive(Parser)]
#[command(no_binary_name = true, color = clap::ColorChoice::Never)]
struct InAgent {
    #[command(subcommand)]
    command: Option<InAgentCommand>,
}

#[derive(Subcommand)]
enum InAgentCommand {
    /// Show the summary, as with no command
    #[command(alias = "status")]
    Show {
        /// List every result and recap
        #[arg(long)]
        all: bool,
    },
    /// Only points to the shell. The parser would otherwise suggest `reveal`, which shows secrets.
    #[command(hide = true)]
    Recall {
        #[arg(allow_hyphen_values = true)]
        words: Vec<String>,
    },
    #[command(flatten)]
    Steering(Steering),
}

impl Steering {
    fn target(&self) -> &steer::Target {
        match self {
            Self::Cut(args) => &args.target,
            Self::Off(args) => &args.target,
            Self::On(args) => &args.target,
            Self::Pin(args) => &args.target,
            Self::Reset(args) => &args.target,
            Self::Allow(args) => &args.target,
            Self::Reveal(args) => &args.target,
        }
    }

    /// Whether only the user may run this command, because it lets a secret out or switches a
    /// protection off.
    fn is_for_user_only(&self) -> bool {
        match self {
            Self::Off(_) | Self::Reveal(_) => true,
            Self::Allow(args) => !args.values.is_empty(),
            _ => false,
        }
    }

    fn changes(&self) -> Option<SwitchChanges> {
        match self {
            Self::Off(args) => Some(args.changes()),
            Self::On(args) => Some(args.changes()),
            _ => None,
        }
    }

    /// Runs the command. Returns the text for the user, and whether it did what was asked.
    fn apply(&self, picked: &mut PickedConversation) -> Result<(String, bool)> {
        let text = match self {
            Self::Cut(_) => return steer::cut(picked),
            Self::Off(args) => steer::switch(args.changes(), picked)?,
            Self::On(args) => steer::switch(args.changes(), picked)?,
            Self::Pin(args) => steer::pin(args, picked)?,
            Self::Reset(_) => steer::reset(picked)?,
            Self::Allow(args) => values::allow(args, picked)?,
            Self::Reveal(args) => values::reveal(args, picked)?,
        };
        Ok((text, true))
    }
}

/// What a steering command prints as JSON.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Steered {
    agent: Host,
    id: String,
    /// Whether the command did what was asked.
    is_done: bool,
    /// What the command prints without `--json`.
    text: String,
    /// The conversation's figures after the command.
    figures: Figures,
}

pub(crate) fn run_in_shell(command: &Steering) -> Result<Outcome> {
    if command.is_for_user_only() && is_inside_an_agent() {
        bail!(
            "that command is the user's own, and does not run in an agent's shell. They can type it \
             after /ctx (in Codex, :ctx), or run it in another terminal"
        );
    }
    if matches!(command, Steering::Reveal(_)) {
        ensure!(std::io::stdout().is_terminal(), "a value is shown only on a terminal");
    }
    let mut picked = command.target().which.open(&Home::locate()?)?;
    let folder = picked.session().engine().conversation().cwd();
    output::note(format_args!("in {}, {}, in {folder}", picked.host, picked.id));
    let (text, is_done) = command.apply(&mut picked)?;
    if command.target().json {
        let figures = picked.session().figures();
        output::json(&Steered { agent: picked.host, id: picked.id, is_done, text, figures })?;
    } else {
        output::styled(&plain_lines(&text))?;
    }
    Ok(is_done.into())
}

/// What the user sees for a command that they have `typed` into their agent.
pub(super) fn run_in_agent(home: &Home, typed: &TypedCommand) -> String {
    let text = try_in_agent(home, typed).unwrap_or_else(|error| format!("{error:#}"));
    plain_lines(&text).trim_end().into()
}

fn try_in_agent(home: &Home, typed: &TypedCommand) -> Result<String> {
    let words = shlex::split(&typed.words).context("a quote is not closed")?;
    let name = typed.agent.own_command();
    let parser = <InAgent as clap::CommandFactory>::command().name(name).bin_name(name);
    let parsed: InAgent =
        clap::FromArgMatches::from_arg_matches(&parser.try_get_matches_from(words)?)?;
    // Typed paths are relative to the agent's folder. If that folder is gone, the commands that
    // take no path still work.
    let _ = std::env::set_current_dir(&typed.folder);
    let stored = PickedConversation::stored(home, &typed.conversation)?;
    let command = match parsed.command.unwrap_or(InAgentCommand::Show { all: false }) {
        InAgentCommand::Show { all } => {
            return Ok(show::in_agent(home, &stored.context(NO_RECORD)?, all));
        }
        InAgentCommand::Recall { words } => {
            bail!("To see an original, run `ctx recall {}` in a shell.", words.join(" "));
        }
        InAgentCommand::Steering(command) => command,
    };
    ensure!(
        typed.is_attended || !command.is_for_user_only(),
        "that command needs a user at a terminal."
    );
    let which = &command.target().which;
    let mut picked = match (stored, command.changes()) {
        _ if which.session.is_some() => which.open(home)?,
        (None, Some(changes)) => return steer::switch_early(changes, home, &typed.conversation),
        (stored, _) => stored.context(NO_RECORD)?,
    };
    Ok(command.apply(&mut picked)?.0)
}
