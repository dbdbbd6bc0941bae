//! `ctx coverage`, and reading back what it wrote.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use ctx_core::Format;
use ctx_core::text::counted;
use ctx_evidence::Desk;
use ctx_review::coverage::{CoverageReport, Run};
use schemars::JsonSchema;
use serde::Serialize;

use crate::output::{self, Outcome, plain, plain_lines};
use crate::timed_command::TimedCommand;
use crate::{desk, input, report_files};

const STAMP: &str = "coverage.json";

/// Run your coverage command, and stamp its report for a review
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ctx coverage -- npx vitest run --coverage --coverage.reporter=lcov\n  \
    ctx coverage -- go test -coverprofile=coverage.out ./...\n  \
    ctx coverage --lcov target/lcov.info -- cargo llvm-cov --lcov --output-path target/lcov.info"
)]
pub(crate) struct Args {
    /// The LCOV, Go cover profile, Cobertura or JaCoCo XML that it writes: a file, folder or glob.
    /// Several are merged [default: lcov.info, coverage.out, coverage.xml or the like]
    #[arg(long, visible_alias = "report", value_name = "PATH")]
    lcov: Vec<PathBuf>,
    /// Where to write the stamped report [default: .ctx/coverage.json]
    #[arg(long, visible_alias = "out", value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    command: TimedCommand,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Stamped {
    /// The stamped report.
    report: PathBuf,
    /// How many of the repository's files it covers.
    files: usize,
    #[serde(flatten)]
    run: Run,
}

pub(crate) fn run(args: &Args) -> Result<Outcome> {
    let mut desk = desk::open()?;
    let time = Duration::from_secs(args.command.timeout);
    desk.echo = Some(|text| output::aside(&plain_lines(text)));
    let stamp = desk.measure(&args.command.words, &args.lcov, time)?;
    let stamp = stamp.map_err(|why| anyhow!("nothing is stamped: {why}"))?;
    let report = match &args.output {
        Some(path) => path.clone(),
        None => report_files::own_folder(&desk)?.join(STAMP),
    };
    report_files::write(&report, &serde_json::to_string(&stamp.to_stored())?)?;
    let CoverageReport { run, files } = stamp;
    if run.uncommitted > 0 {
        output::note(
            "there are uncommitted changes, so a review will refuse this; commit, and run it again",
        );
    }
    let outcome = (run.exit_code == 0).into();
    if args.json {
        return output::json(&Stamped { report, files: files.len(), run }).map(|()| outcome);
    }
    let files = counted(files.len(), "file");
    let path = plain(report.display());
    let code = run.exit_code;
    let text = format!(
        "Stamped {files} at {:.12} in {path}. The command exited with {code}.\n",
        run.revision
    );
    output::styled(&text).map(|()| outcome)
}

/// Reads the stamp in the file `named`, and fails if it cannot. With no `named` file it reads the
/// default one, and the inner error says why there is no stamp.
pub(crate) fn load(desk: &Desk, named: Option<&Path>) -> Result<Result<CoverageReport, String>> {
    let read = |path: &Path| {
        let (name, text) = input::text(Some(path), 256 << 20)?;
        let json = serde_json::from_str(&text).ok();
        let json =
            json.with_context(|| format!("{name} has no stamp; `ctx coverage` makes one"))?;
        CoverageReport::from_stored(json).context(name)
    };
    let default = desk.repository.root().join(report_files::OWN).join(STAMP);
    Ok(match named {
        Some(path) => Ok(read(path)?),
        None if default.is_file() => read(&default).map_err(|error| error.root_cause().to_string()),
        None => Err("it was not collected; `ctx coverage` does that".into()),
    })
}
