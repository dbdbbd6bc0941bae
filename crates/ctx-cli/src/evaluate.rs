//! `ctx plan`, `ctx evaluate`, and `ctx verify` of the corpus report.

use std::path::Path;

use anyhow::Result;
use ctx_eval::{PACKAGED_JSON, PACKAGED_MARKDOWN};

use crate::input;
use crate::output::{self, Outcome};
use crate::verification::Report;

const SELF_AUDIT: &str = "this audits ctx itself, and reads nothing of your work";

/// Print the cases of ctx's audit of itself, and run nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx plan > plan.json")]
pub(crate) struct PlanArgs {
    /// Print JSON, as it does anyway
    #[arg(long)]
    json: bool,
}

/// Audit ctx's own answer checker on built-in cases, with no model
#[derive(clap::Args)]
#[command(after_help = "Exit 0 means that every gate which needs no model has passed.\n\n\
        Examples:\n  ctx evaluate --json\n  ctx evaluate --markdown > report.md")]
pub(crate) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print Markdown, which is the default
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
}

pub(crate) fn plan() -> Result<Outcome> {
    output::note(SELF_AUDIT);
    output::json(&ctx_eval::plan()?).map(|()| Outcome::Yes)
}

pub(crate) fn run(args: &Args) -> Result<Outcome> {
    output::note(SELF_AUDIT);
    let report = ctx_eval::evaluate()?;
    let text = if args.json { report.to_json() } else { report.to_markdown() };
    output::exact(text.as_bytes())?;
    Ok(report.has_passed().into())
}

/// Checks the report in `folder`, or else the packaged one.
pub(crate) fn check(folder: Option<&Path>) -> Result<Report> {
    output::note(format_args!("{SELF_AUDIT}. To check yours, name a packet, a bundle or a log"));
    let read = |file: &str, packaged: &str| match folder {
        Some(folder) => input::read(Some(&folder.join(file)), 1 << 20).map(|(_, bytes)| bytes),
        None => Ok(packaged.into()),
    };
    let json = read("report.json", PACKAGED_JSON)?;
    let markdown = read("report.md", PACKAGED_MARKDOWN)?;
    let mut report =
        Report::within("This is same-build integrity, not a signature or independent evidence.");
    for (what, holds) in ctx_eval::verify(&json, &markdown)? {
        report.note(&what, (!holds).then(|| format!("not so: {what}")));
    }
    Ok(report)
}
