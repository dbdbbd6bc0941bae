//! `ctx evidence`: a verification run, from its criteria to its signed bundle.

mod finish;
mod html;
mod take;
mod tool;

use std::fmt::Write as _;
use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use ctx_evidence::{Criterion, Desk, EvidenceId, Kind, Support};
use ctx_home::Home;
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::finish::Finished;
pub(crate) use self::take::{Attached, Ran, TimedCommand};
use crate::input;
use crate::output::{self, Outcome, plain};

/// Gather evidence for finished work into a signed bundle
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctx evidence start 'Fix the parser' --criterion 'test:The tests pass'\n  \
    ctx evidence run AC-001 --type test -- npm test\n  \
    ctx evidence judge EV-001 --verdict supports --notes 'The new case is among them'\n  \
    ctx evidence finish"
)]
pub(crate) struct Args {
    #[command(subcommand)]
    step: Step,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Step {
    Start(Start),
    Run(take::RunArgs),
    Attach(take::AttachArgs),
    Judge(Judge),
    /// Show how this repository's run stands, and write nothing
    #[command(after_help = "Example:\n  ctx evidence status")]
    Status,
    Finish(finish::Args),
    #[command(hide = true)]
    Tool(tool::Args),
}

/// Open a run for this repository, and print its criteria
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctx evidence start 'Fix the parser' --criterion 'test:The tests pass'"
)]
struct Start {
    /// What the work is for
    goal: String,
    /// Something to show [default: one for tests, and one for the diff]
    #[arg(long = "criterion", value_name = "TYPE:TEXT", value_parser = criterion)]
    criteria: Vec<(Kind, String)>,
}

/// Say whether evidence shows what its criterion asks. This is labelled as self-review
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctx evidence judge EV-001 --verdict supports --notes 'All 12 pass'"
)]
struct Judge {
    /// The evidence, such as EV-001
    evidence: EvidenceId,
    /// supports, does-not-support or unclear
    #[arg(long)]
    verdict: Support,
    /// What you saw in it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    notes: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Started {
    goal: String,
    criteria: Vec<Criterion>,
    /// The run's folder.
    bundle: PathBuf,
}

/// What a step has to say, to a person or a model and as JSON.
struct Said {
    text: String,
    json: serde_json::Value,
    outcome: Outcome,
}

impl Said {
    fn new(text: String, json: &impl Serialize, outcome: Outcome) -> Result<Self> {
        Ok(Self { text, json: serde_json::to_value(json)?, outcome })
    }
}

fn criterion(typed: &str) -> Result<(Kind, String), String> {
    let (kind, text) =
        typed.split_once(':').ok_or("write it as TYPE:TEXT, such as 'test:It parses'")?;
    Ok((kind.parse()?, text.into()))
}

pub(crate) fn desk() -> Result<Desk> {
    Ok(Desk::open(&Home::locate()?, &std::env::current_dir()?, input::now()?)?)
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    let desk = &mut desk()?;
    let said = match args.step {
        Step::Start(args) => start(desk, args),
        Step::Run(args) => take::run(desk, &args.into()),
        Step::Attach(args) => take::attach(desk, &args),
        Step::Judge(args) => judge(desk, &args),
        Step::Status => finish::status(desk),
        Step::Finish(args) => finish::run(desk, args),
        Step::Tool(args) => return tool::run(desk, &args),
    }?;
    if args.json { output::json(&said.json) } else { output::styled(&said.text) }?;
    Ok(said.outcome)
}

fn start(desk: &Desk, args: Start) -> Result<Said> {
    let run = desk.start(&args.goal, args.criteria)?;
    let (goal, criteria) = desk.criteria(&run)?;
    let mut text = format!("Opened a run in {}\n", plain(run.folder().display()));
    for Criterion { id, kind, text: what } in &criteria {
        writeln!(text, "{id}  {kind}: {}", plain(what))?;
    }
    Said::new(text, &Started { goal, criteria, bundle: run.folder().into() }, Outcome::Yes)
}

fn judge(desk: &Desk, args: &Judge) -> Result<Said> {
    let judgement = desk.judge(&desk.current()?, args.evidence, args.verdict, &args.notes)?;
    let text = format!("{}: {} ({})\n", judgement.evidence, judgement.verdict, judgement.by);
    Said::new(text, &judgement, Outcome::Yes)
}
