//! `ctx evidence status` and `ctx evidence finish`.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ctx_evidence::{
    CriterionState, Desk, NamedTest, Notes, OutputFolder, Report, Run, Summary, Verdict,
};
use ctx_review::coverage::CoverageReport;
use schemars::JsonSchema;
use serde::Serialize;

use super::reply::Reply;
use crate::input;
use crate::output::{self, BAD, GOOD, plain};
use crate::report_files;
use crate::review::coverage;

/// Judge the run, and write its reports and signature. It exits with 0 only for VERIFIED
#[derive(clap::Args)]
#[command(after_help = "Notes are shown as the author's. They hold until others are given.\n\n\
    Example:\n  ctx evidence finish --change 'Accept an empty list' --test parses_empty --skipped Windows")]
pub(super) struct Args {
    /// What you changed
    #[arg(long = "change", value_name = "TEXT")]
    changes: Vec<String>,
    /// A test that you added or changed, as its runner names it. It must pass in the JUnit XML
    #[arg(long = "test", value_name = "NAME")]
    tests: Vec<String>,
    /// What you did not do or check
    #[arg(long, value_name = "TEXT")]
    skipped: Vec<String>,
    /// What the work cannot do
    #[arg(long = "limitation", value_name = "TEXT")]
    limitations: Vec<String>,
    /// The same as JSON, as `ctx schema evidence-notes` describes it
    #[arg(long, value_name = "FILE")]
    notes_file: Option<PathBuf>,
    /// What `ctx coverage` wrote [default: .ctx/coverage.json]
    #[arg(long, value_name = "FILE")]
    coverage_report: Option<PathBuf>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Finished<'a> {
    /// The run's folder, or the copy that was asked for.
    bundle: PathBuf,
    #[serde(flatten)]
    report: &'a Report,
}

pub(super) fn status(desk: &Desk) -> Result<Reply> {
    let run = desk.current()?;
    reply_for(run.folder(), &desk.status(&run)?, "")
}

pub(super) fn run(desk: &mut Desk, args: Args) -> Result<Reply> {
    let mut notes = Notes::default();
    if let Some(file) = &args.notes_file {
        let (name, text) = input::text(Some(file), 1 << 20)?;
        notes = serde_json::from_str(&text).with_context(|| format!("{name} is not notes"))?;
    }
    notes.changes.extend(args.changes.into_iter().map(|summary| Summary { file: None, summary }));
    notes.tests.extend(args.tests.into_iter().map(|name| NamedTest {
        name,
        file: None,
        behavior: None,
    }));
    notes.skipped.extend(args.skipped);
    notes.limitations.extend(args.limitations);
    finish(desk, notes, args.coverage_report.as_deref()).map(|(reply, _)| reply)
}

/// Judges and seals the current run. Returns the reply, and the report as Markdown.
pub(super) fn finish(
    desk: &mut Desk,
    notes: Notes,
    stamp: Option<&Path>,
) -> Result<(Reply, String)> {
    let stamp = coverage::load(desk, stamp)?;
    let run = desk.current()?;
    seal(desk, &run, notes, stamp, None)
}

pub(super) fn seal(
    desk: &mut Desk,
    run: &Run,
    notes: Notes,
    stamp: Result<CoverageReport, String>,
    copy: Option<OutputFolder>,
) -> Result<(Reply, String)> {
    let report = desk.finish(run, notes, stamp)?;
    let json = output::to_json(&report)?;
    let markdown = report.to_markdown();
    let html = super::html::render(&report, run.folder());
    let files = [("report.json", &*json), ("report.md", &markdown), ("report.html", &html)];
    desk.seal(run, &report, &files)?;
    report_files::remember(desk, &run.folder().join("report.html"))?;
    let bundle = match copy {
        Some(folder) => folder.fill(run)?,
        None => run.folder().into(),
    };
    let last = format!("The signed bundle, with report.html, is {}\n", plain(bundle.display()));
    Ok((reply_for(&bundle, &report, &last)?, markdown))
}

fn reply_for(bundle: &Path, report: &Report, last: &str) -> Result<Reply> {
    let mut text = String::new();
    for CriterionState { criterion, passed, reason, .. } in &report.criteria {
        let state = if *passed { "met" } else { "not met" };
        let what = plain(&criterion.text);
        writeln!(
            text,
            "{}  {state:7}  {}: {what}\n{:17}{}",
            criterion.id,
            criterion.kind,
            "",
            plain(reason)
        )?;
    }
    for line in report.edits_of_checks.iter().chain(&report.blockers).chain(&report.limitations) {
        writeln!(text, "{}", plain(line))?;
    }
    let is_verified = report.verdict == Verdict::Verified;
    let style = if is_verified { GOOD } else { BAD }.bold();
    writeln!(text, "{last}{style}{}{style:#}", report.verdict)?;
    Reply::new(text, &Finished { bundle: bundle.into(), report }, is_verified.into())
}
