//! `ctx evidence`: a verification run, from its criteria to its signed bundle.

mod check;
mod discard;
mod finish;
mod html;
mod judge;
mod reply;
mod start;
mod take;
mod tool;

use anyhow::Result;
use clap::Subcommand;

pub(crate) use self::discard::Discarded;
pub(crate) use self::finish::Finished;
pub(crate) use self::start::Started;
pub(crate) use self::take::{Attached, Ran};
use crate::desk;
use crate::output::{self, Outcome};

/// Gather evidence for finished work into a signed bundle
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctx evidence start 'Fix the parser' --criterion 'test:The tests pass'\n  \
    ctx evidence run AC-001 -- npm test\n  \
    ctx evidence judge EV-001 --verdict supports --notes 'The new case is among them'\n  \
    ctx evidence finish"
)]
pub(crate) struct Args {
    #[command(subcommand)]
    step: Action,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Action {
    /// Run the repository's own checks, and write the bundle. It exits with 0 only for VERIFIED
    #[command(after_help = check::EXAMPLE)]
    Check(check::Args),
    Start(start::Args),
    Run(take::RunArgs),
    Attach(take::AttachArgs),
    Judge(judge::Args),
    /// Show how this repository's run stands, and write nothing
    #[command(after_help = "Example:\n  ctx evidence status")]
    Status,
    Finish(finish::Args),
    /// Close the open run. It is deleted, unless it has been finished
    #[command(after_help = "Example:\n  ctx evidence discard")]
    Discard,
    #[command(hide = true)]
    Tool(tool::Args),
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    let desk = &mut desk::open()?;
    let reply = match args.step {
        Action::Check(args) => check::run(desk, &args),
        Action::Start(args) => start::run(desk, args),
        Action::Run(args) => take::run(desk, args),
        Action::Attach(args) => take::attach(desk, &args),
        Action::Judge(args) => judge::run(desk, &args),
        Action::Status => finish::status(desk),
        Action::Finish(args) => finish::run(desk, args),
        Action::Discard => discard::run(desk),
        Action::Tool(args) => return tool::run(desk, &args),
    }?;
    if args.json { output::json(&reply.json) } else { output::styled(&reply.text) }?;
    Ok(reply.outcome)
}
