//! `ctx show`: a conversation as its model has it now.

mod line;
mod page;
mod report;

use std::path::PathBuf;

use anyhow::Result;
use ctx_home::Home;

pub(crate) use self::line::Line;
pub(crate) use self::report::Report;
use crate::output::{self, Outcome, plain_lines};
use crate::pick::{PickedConversation, SessionOption};

/// How many of the largest pieces of each state are listed in a terminal, and in an agent.
const LISTED: usize = 5;
const LISTED_IN_AGENT: usize = 2;

/// Show what the model has in a conversation, why, and what that saves
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    ctx show\n  \
    ctx show --text --session 3f2a\n  \
    ctx show --html conversation.html\n  \
    ctx show --line")]
#[expect(clippy::struct_excessive_bools, reason = "they are switches")]
pub(crate) struct Args {
    #[command(flatten)]
    which: SessionOption,
    /// List every result and recap, oldest first
    #[arg(long)]
    all: bool,
    /// Print the messages as they are sent, masked
    #[arg(long, conflicts_with_all = ["all", "follow"])]
    text: bool,
    /// Go on to print a line after each request, until you interrupt it
    #[arg(long, short)]
    follow: bool,
    /// Print one line for a status bar. It takes Claude Code's JSON on standard input
    #[arg(long, conflicts_with_all = ["all", "text", "follow", "html"])]
    line: bool,
    /// Also write a page with its size over time, each cut and each subagent
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print JSON. With --follow, one line of it for each request
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result<Outcome> {
    let home = Home::locate()?;
    if args.line {
        return line::print(&home, &args.which, args.json);
    }
    let mut picked = args.which.open(&home)?;
    let mut report = Report::of(&home, &picked);
    if let Some(path) = &args.html {
        page::write(&home, &mut picked, &report, path)?;
    }
    report.text = args.text.then(|| picked.session().text_as_sent());
    match &report.text {
        _ if args.json && args.follow => {}
        _ if args.json => output::json(&report)?,
        Some(text) => output::styled(&plain_lines(text))?,
        None => output::styled(&report.styled(if args.all { usize::MAX } else { LISTED }))?,
    }
    if args.follow {
        line::follow(&home, &picked, args.json)?;
    }
    Ok(Outcome::Yes)
}

/// The summary that `/ctx` shows.
pub(super) fn in_agent(home: &Home, picked: &PickedConversation, lists_all: bool) -> String {
    let listed = if lists_all { usize::MAX } else { LISTED_IN_AGENT };
    Report::of(home, picked).lines(listed).join("\n")
}
