//! `ctx evidence check`.

use std::path::PathBuf;

use anyhow::Result;
use ctx_core::text::counted;
use ctx_evidence::{Checked, Desk, Notes, OutputFolder, Run};
use ctx_review::coverage::CoverageReport;

use super::finish;
use super::reply::Reply;
use crate::interrupt::Interrupted;
use crate::output::{self, plain, plain_lines};
use crate::review::coverage;

pub(super) const EXAMPLE: &str = "They are in .ctx-checks.toml, at the repository's root:\n  \
    [[check]]\n  name = \"tests\"\n  command = \"pytest --junitxml=junit.xml\"\n  junit = \"junit.xml\"\n\n\
    Examples:\n  ctx evidence check\n  ctx evidence check --base origin/main --output /tmp/evidence";

#[derive(clap::Args)]
pub(super) struct Args {
    /// What the change is to be merged into. The checks at its merge-base count too [default: the
    /// default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Do not run the base's version of a check that the change edits or removes
    #[arg(long)]
    accept_edits: bool,
    /// Copy the bundle to this folder, in place of any bundle that is there
    #[arg(long, visible_alias = "out", value_name = "DIR")]
    output: Option<PathBuf>,
}

pub(super) fn run(desk: &mut Desk, args: &Args) -> Result<Reply> {
    let copy =
        args.output.as_ref().map(|folder| OutputFolder::prepare(desk, folder)).transpose()?;
    let earlier = desk.current().ok();
    let run = desk.run_for_checks(args.base.as_deref(), args.accept_edits)?;
    note_other_criteria(desk, &run, earlier.as_ref())?;
    desk.echo = Some(|text| output::aside(&plain_lines(text)));
    let mut stamps = Vec::new();
    for criterion in desk.criteria(&run)?.1.iter().filter(|criterion| criterion.check.is_some()) {
        output::note(format_args!("running {}", plain(&criterion.text)));
        let checked = desk.run_check(&run, criterion.id)?;
        if checked.was_interrupted() {
            return Err(Interrupted.into());
        }
        note_problems(&checked);
        stamps.extend(checked.coverage);
    }
    let stamp = match stamps.into_iter().reduce(merged) {
        Some(stamp) => stamp,
        None => coverage::load(desk, None)?,
    };
    Ok(finish::seal(desk, &run, Notes::default(), stamp, copy)?.0)
}

/// Says whether the author's criteria in the `earlier` run count in `run`.
fn note_other_criteria(desk: &Desk, run: &Run, earlier: Option<&Run>) -> Result<()> {
    let Some(earlier) = earlier else { return Ok(()) };
    let is_joined = earlier.folder() == run.folder();
    if !is_joined && earlier.is_finished() {
        return Ok(());
    }
    let (goal, criteria) = desk.criteria(earlier)?;
    if criteria.iter().any(|criterion| criterion.check.is_none()) {
        let goal = plain(&goal);
        output::note(if is_joined {
            format!(
                "joining the open run {goal:?}, whose other criteria count too; `ctx evidence discard` drops it"
            )
        } else {
            format!("leaving out the run {goal:?}, which is on another branch or has other checks")
        });
    }
    Ok(())
}

fn note_problems(Checked { coverage, new_untracked, .. }: &Checked) {
    if let Some(Err(why)) = coverage {
        output::note(format_args!("there is no coverage: {}", plain(why)));
    }
    if let Some(first) = new_untracked.first() {
        let count = counted(new_untracked.len(), "file");
        let first = plain(first);
        output::note(format_args!(
            "that check made {count}, starting with {first}; list what it makes in .gitignore"
        ));
    }
}

/// Merges the coverage of two checks. It fails if either is missing, since the lines that only that
/// check ran would be shown as uncovered.
fn merged(
    first: Result<CoverageReport, String>,
    second: Result<CoverageReport, String>,
) -> Result<CoverageReport, String> {
    let mut stamp = first?;
    stamp.merge(second?).map_err(|error| error.to_string())?;
    Ok(stamp)
}
