//! The commands for one conversation, as they are typed in a shell or into the agent.

use std::io::IsTerminal;

use anyhow::{Context, Result, bail, ensure};
use clap::{Parser, Subcommand};
use ctx_gateway::hooks::Typed;
use ctx_home::Home;

use super::{show, steer, values};
use crate::output::{self, Outcome, plain_lines};
use crate::pick::{Picked, Which, is_inside_an_agent};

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
        /// List every result and digest
        #[arg(long)]
        all: bool,
    },
    #[command(flatten)]
    Steering(Steering),
}

impl Steering {
    fn which(&self) -> &Which {
        match self {
            Self::Cut(args) => &args.which,
            Self::Off(args) => &args.which,
            Self::On(args) => &args.which,
            Self::Pin(args) => &args.which,
            Self::Reset(args) => &args.which,
            Self::Allow(args) => &args.which,
            Self::Reveal(args) => &args.which,
        }
    }

    /// Whether it lets a secret out, or switches a protection off.
    fn is_users_own(&self) -> bool {
        match self {
            Self::Off(_) | Self::Reveal(_) => true,
            Self::Allow(args) => !args.values.is_empty(),
            _ => false,
        }
    }

    /// Its text, and whether it did what was asked.
    fn apply(&self, picked: &mut Picked) -> Result<(String, Outcome)> {
        let text = match self {
            Self::Cut(_) => match steer::cut(picked)? {
                Ok(done) => done,
                Err(why_not) => return Ok((why_not, Outcome::No)),
            },
            Self::Off(args) => steer::off(args, picked)?,
            Self::On(args) => steer::on(args, picked)?,
            Self::Pin(args) => steer::pin(args, picked)?,
            Self::Reset(_) => steer::reset(picked)?,
            Self::Allow(args) => values::allow(args, picked)?,
            Self::Reveal(args) => values::reveal(args, picked)?,
        };
        Ok((text, Outcome::Yes))
    }
}

pub(crate) fn run_in_shell(command: &Steering) -> Result<Outcome> {
    if command.is_users_own() && is_inside_an_agent() {
        bail!(
            "that command is the user's own, and does not run in an agent's shell. They can type it \
             after /ctx (in Codex, :ctx), or run it in another terminal"
        );
    }
    if matches!(command, Steering::Reveal(_)) {
        ensure!(std::io::stdout().is_terminal(), "a value is shown only on a terminal");
    }
    let mut picked = command.which().open(&Home::locate()?)?;
    output::note(format_args!("in {}, {}", picked.host, picked.id));
    let (text, outcome) = command.apply(&mut picked)?;
    output::styled(&plain_lines(&text)).map(|()| outcome)
}

/// What the user sees for a command that they have `typed` into their agent.
pub(super) fn run_in_agent(home: &Home, typed: &Typed) -> String {
    let text = try_in_agent(home, typed).unwrap_or_else(|error| format!("{error:#}"));
    plain_lines(&text).trim_end().into()
}

fn try_in_agent(home: &Home, typed: &Typed) -> Result<String> {
    let words = shlex::split(&typed.words).context("a quote is not closed")?;
    let name = typed.agent.own_command();
    let parser = <InAgent as clap::CommandFactory>::command().name(name).bin_name(name);
    let parsed: InAgent =
        clap::FromArgMatches::from_arg_matches(&parser.try_get_matches_from(words)?)?;
    // Paths are typed from there. If it is gone, only they are affected.
    let _ = std::env::set_current_dir(&typed.folder);
    let own = || {
        Picked::stored(home, &typed.conversation)?.context(
            "ctx has no record of this conversation: it has made no request yet, or is not logged.",
        )
    };
    match parsed.command.unwrap_or(InAgentCommand::Show { all: false }) {
        InAgentCommand::Show { all } => Ok(show::in_agent(home, &own()?, all)),
        InAgentCommand::Steering(command) => {
            ensure!(
                typed.is_attended || !command.is_users_own(),
                "that command needs a user at a terminal."
            );
            let which = command.which();
            let mut picked = if which.session.is_some() { which.open(home)? } else { own()? };
            Ok(command.apply(&mut picked)?.0)
        }
    }
}
