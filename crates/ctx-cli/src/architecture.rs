//! `ctx architecture`.

use std::fmt::Write as _;
use std::path::Path;

use anyhow::Result;
use ctx_review::Section;
use ctx_review::architecture::{self, CONFIG, Check, CheckError, Problem};

use crate::output::{self, BAD, DIM, GOOD, Outcome, plain};

/// Check the working tree's imports against a draw.io diagram
#[derive(clap::Args)]
#[command(
    after_help = "It exits with 0 if the code keeps to the diagram, with 1 if not, and with 2 if nothing was checked.\n\
    It is set up by the nearest .pi/pi-verify.json, such as:\n  \
    {\"architecture\": {\"diagram\": \"docs/architecture.drawio\", \"root\": \"src\"}}\n\n\
    Examples:\n  ctx architecture\n  ctx architecture --write"
)]
pub(crate) struct Args {
    /// First make the diagram say what the code does. It keeps your layout, or makes a first one
    #[arg(long)]
    write: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result<Outcome> {
    let here = std::env::current_dir()?.canonicalize()?;
    if args.write {
        for path in architecture::write(&here)? {
            output::note(format_args!("wrote {}", path.display()));
        }
    }
    let section = match architecture::check(&here) {
        Ok(Some(check)) => Section::Available(check),
        Ok(None) => Section::without(format!(
            "no {CONFIG} here or above has an `architecture`; --write makes one"
        )),
        Err(error @ CheckError::NothingRead(_)) => Section::without(error.to_string()),
        Err(error) => return Err(error.into()),
    };
    let outcome = match section.get() {
        Ok(check) => check.problems.is_empty().into(),
        Err(why) => {
            output::error(format_args!("not checked: {why}"));
            Outcome::Incomplete
        }
    };
    let printed = match section.get() {
        _ if args.json => output::json(&section),
        Ok(check) => print(check, &here),
        Err(_) => Ok(()),
    };
    // A reader that stops early, such as `head`, does not turn a failed check into a pass.
    match printed {
        Err(error) if !output::is_closed_pipe(&error) => Err(error),
        _ => Ok(outcome),
    }
}

fn print(check: &Check, here: &Path) -> Result<()> {
    // Paths are printed relative to the current folder, so that an editor can open them.
    let project = architecture::project(here).unwrap_or_default();
    let up = "../".repeat(here.strip_prefix(project).map_or(0, |rest: &Path| rest.iter().count()));
    let line = |problem: &Problem| format!("{up}{}", plain(problem));
    let mut text = String::new();
    check
        .unused
        .iter()
        .try_for_each(|unused| writeln!(text, "{DIM}{} (allowed){DIM:#}", line(unused)))?;
    check.problems.iter().try_for_each(|problem| writeln!(text, "{}", line(problem)))?;
    let style = if check.problems.is_empty() { GOOD } else { BAD };
    output::styled(&format!("{text}{style}{}{style:#}\n", plain(check)))
}
