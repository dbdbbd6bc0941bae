//! `ctx evidence run` and `ctx evidence attach`.

use std::fmt::Write as _;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use ctx_core::text::{clip, counted};
use ctx_evidence::{Attachment, Check, CriterionId, Desk, FileToAttach, Kind, Record};
use schemars::JsonSchema;
use serde::Serialize;

use super::reply::Reply;
use crate::output::{Outcome, plain, plain_lines};
use crate::timed_command::TimedCommand;

/// The most bytes of a command's output that are shown. With the notes that follow the output, a
/// reply stays under the 16,000 characters that a model may see.
const SHOWN_BYTES: usize = 15_000;

/// Run a command, and record its output, its exit code and the tree that it ran on
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ctx evidence run AC-001 --junit out/junit.xml -- npm test\n  \
    ctx evidence run AC-002 --expect-exit 1 -- cargo test the_bug"
)]
pub(super) struct RunArgs {
    /// The criterion, such as AC-001
    pub(super) criterion: CriterionId,
    /// test, build, lint, typecheck, diff, file-read, browser, screenshot or log [default: the
    /// criterion's]
    #[arg(long = "type", value_name = "TYPE")]
    pub(super) kind: Option<Kind>,
    /// The exit code that it should have. Any but 0 reproduces a failure
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(super) expect_exit: i32,
    /// The JUnit XML that it writes, for the outcomes of single tests: a file, a folder or a quoted
    /// glob
    #[arg(long, value_name = "PATH")]
    pub(super) junit: Vec<PathBuf>,
    /// What it is meant to show, for the report
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(super) summary: Option<String>,
    #[command(flatten)]
    pub(super) command: TimedCommand,
}

/// Copy a screenshot, log, video or trace into the bundle
#[derive(clap::Args, serde::Deserialize)]
#[command(after_help = "Example:\n  ctx evidence attach /tmp/checkout.png --label 'The new form'")]
pub(super) struct AttachArgs {
    /// The file
    #[serde(rename = "path")]
    file: PathBuf,
    /// What to call it [default: its name]
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,
    /// What it shows, for the report
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    description: Option<String>,
    /// Record it as evidence for this screenshot, browser or log criterion
    #[arg(long, value_name = "ID")]
    criterion: Option<CriterionId>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Ran {
    #[serde(flatten)]
    record: Record,
    /// The masked output. Long output is shortened to its start and its end.
    output: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Attached {
    #[serde(flatten)]
    attachment: Attachment,
    /// The evidence that was recorded for the attachment, if a criterion was given.
    evidence: Option<Record>,
}

pub(super) fn run(desk: &mut Desk, args: RunArgs) -> Result<Reply> {
    let run = desk.current()?;
    let (_, criteria) = desk.criteria(&run)?;
    let criterion = criteria.iter().find(|criterion| criterion.id == args.criterion);
    let own = criterion.map(|criterion| criterion.kind);
    let check = Check {
        expected_exit: args.expect_exit,
        time: Duration::from_secs(args.command.timeout),
        junit: args.junit,
        summary: args.summary,
        ..Check::new(args.criterion, args.kind.or(own).unwrap_or(Kind::Test), args.command.words)
    };
    let record = desk.check(&run, &check)?;
    describe(desk, record)
}

pub(super) fn describe(desk: &Desk, record: Record) -> Result<Reply> {
    let run = desk.current()?;
    let path = run.folder().join(&record.artifact.path);
    let output = record.artifact.excerpt(run.folder(), SHOWN_BYTES, &path).unwrap_or_default();
    let mut text = plain_lines(&output);
    let (_, criteria) = desk.criteria(&run)?;
    let needed = criteria.iter().find(|c| c.id == record.criterion && c.kind != record.kind);
    if let Some(seen) = &record.command {
        let expected = if seen.exit_code == Some(seen.expected_exit) {
            "as expected"
        } else {
            "not as expected"
        };
        writeln!(text, "{} for {}: {}, {expected}.", record.id, record.criterion, seen.ending)?;
        let changed =
            seen.changed.iter().map(|name| format!("{name} changed while it ran, so it is stale"));
        let needed =
            needed.map(|c| format!("{} needs the type {}, so this cannot meet it", c.id, c.kind));
        let failure = record.failure().filter(|_| seen.exit_code == Some(seen.expected_exit));
        let failure = failure.map(|why| format!("it has failed all the same, since it {why}"));
        let names = (!seen.failed_names.is_empty())
            .then(|| format!("failed: {}", seen.failed_names.join(", ")));
        let failure = failure.or(names);
        for warning in changed.chain(failure.or(seen.junit_problem.clone())).chain(needed) {
            writeln!(text, "note: {}", plain(clip(&warning, 300)))?;
        }
    }
    let outcome = (!record.has_failed()).into();
    Reply::new(text, &Ran { record, output }, outcome)
}

pub(super) fn attach(desk: &mut Desk, args: &AttachArgs) -> Result<Reply> {
    let run = desk.current()?;
    let upload = FileToAttach {
        file: &args.file,
        label: args.label.as_deref(),
        description: args.description.as_deref(),
        criterion: args.criterion,
    };
    let (attachment, evidence) = desk.attach(&run, upload)?;
    let file = &attachment.artifact;
    let size = counted(file.bytes as usize, "byte");
    let mut text = format!("Attached {}: {size}, digest {}\n", file.path, file.digest);
    if let Some(record) = &evidence {
        writeln!(text, "It is {} for {}.", record.id, record.criterion)?;
    }
    Reply::new(text, &Attached { attachment, evidence }, Outcome::Yes)
}
