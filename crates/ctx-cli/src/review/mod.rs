//! `ctx review` and `ctx preview`.

pub(crate) mod coverage;
mod diff;
mod highlight;
pub(crate) mod html;
mod picture;
mod room;

use std::fmt::Write as _;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ctx_review::{Comparison, RepositoryError, Review, Section};
use schemars::JsonSchema;
use serde::Serialize;

use crate::desk;
use crate::output::{self, Outcome, plain};
use crate::page::page;
use crate::report_files::{latest, own_folder, remember, write};

const PAGE: &str = "review.html";
/// The page of an evidence bundle.
const EVIDENCE_PAGE: &str = "report.html";
/// The diagram at the base and at the target. No project's own diagram is likely to have these
/// names.
const DIAGRAMS: [&str; 2] = ["review-before.drawio", "review-after.drawio"];

/// Compare two commits: the diff, its coverage, the architecture
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx review\n  ctx review --base main --output /tmp/review")]
pub(crate) struct Args {
    /// Compare from the merge-base with this [default: where the branch was created, or left the
    /// default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Compare with the base itself, and not with the merge-base
    #[arg(long, requires = "base")]
    exact: bool,
    /// The later commit [default: HEAD]
    #[arg(long, value_name = "REF")]
    target: Option<String>,
    /// The folder for review.html, review.json and the diagram [default: .ctx, which git ignores]
    #[arg(long, visible_alias = "out", value_name = "DIR")]
    output: Option<PathBuf>,
    /// What `ctx coverage` wrote [default: .ctx/coverage.json]
    #[arg(long, value_name = "FILE")]
    coverage_report: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Open the latest review or evidence report in the browser
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  BROWSER=firefox ctx preview\n  ctx preview --output /tmp/review"
)]
pub(crate) struct PreviewArgs {
    /// Open the review or evidence report in this folder, such as one from a CI job
    #[arg(long, visible_alias = "out", value_name = "DIR")]
    output: Option<PathBuf>,
    /// Print the page's path as JSON, and open nothing
    #[arg(long)]
    json: bool,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Reviewed<'a> {
    /// The HTML file.
    page: PathBuf,
    #[serde(flatten)]
    review: &'a Review,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Preview {
    /// The HTML file.
    page: PathBuf,
}

pub(crate) fn run(args: &Args) -> Result<Outcome> {
    let mut desk = desk::open()?;
    let range = match args.base.as_deref() {
        Some(base) if args.exact => desk.repository.exact_range(base, args.target.as_deref()),
        base => desk.repository.range(base, args.target.as_deref()),
    };
    if let Err(error @ RepositoryError::NoMergeBase(_)) = &range {
        anyhow::bail!("{error}; --exact compares them as they are");
    }
    let stamp = coverage::load(&desk, args.coverage_report.as_deref())?;
    let mut review = Review::of(&desk.repository, range?, &mut desk.masker)?;
    review.cover(stamp, &desk.masker);
    if let (Some(file), Section::Unavailable { reason }) = (&args.coverage_report, &review.coverage)
    {
        anyhow::bail!("{} is refused: {reason}; run `ctx coverage` on the target", file.display());
    }
    if review.files.is_empty() {
        output::note("the review is empty, since no file differs between the base and the target");
    }
    let folder = match &args.output {
        Some(folder) => fs::create_dir_all(folder)
            .and_then(|()| std::path::absolute(folder))
            .with_context(|| format!("cannot create {}", folder.display()))?,
        None => own_folder(&desk)?,
    };
    let path = write_bundle(&folder, &review)?;
    remember(&desk, &path)?;
    if args.json {
        return output::json(&Reviewed { page: path, review: &review }).map(|()| Outcome::Yes);
    }
    let mut text = String::new();
    for (name, value) in review.facts() {
        writeln!(text, "{name}: {}", plain(value))?;
    }
    writeln!(text, "Wrote {}. `ctx preview` opens it.", plain(path.display()))?;
    output::styled(&text).map(|()| Outcome::Yes)
}

/// Writes the review's page, JSON and diagrams into `folder`, and returns the path of the page.
fn write_bundle(folder: &Path, review: &Review) -> Result<PathBuf> {
    let diagrams = write_diagrams(folder, &review.architecture)?;
    let (html, json) = rayon::join(
        || page("ctx review", &html::with_diagrams(review, &diagrams)),
        // Indented, the lines of a large diff would take twice the bytes.
        || output::to_json_line(review),
    );
    let path = folder.join(PAGE);
    write(&path, &html)?;
    write(&folder.join("review.json"), &json?)?;
    Ok(path)
}

/// Writes the diagrams of the base and the target, where they have one, and returns the files'
/// names.
fn write_diagrams(folder: &Path, comparison: &Comparison) -> Result<Vec<&'static str>> {
    let mut written = Vec::new();
    for (name, end) in DIAGRAMS.into_iter().zip([&comparison.before, &comparison.after]) {
        let path = folder.join(name);
        if let Ok(check) = end.get() {
            write(&path, &check.drawing)?;
            written.push(name);
        } else if let Err(error) = fs::remove_file(&path) {
            // A diagram that an earlier review left would be mistaken for this review's.
            ensure!(
                error.kind() == ErrorKind::NotFound,
                "cannot remove {}: {error}",
                path.display()
            );
        }
    }
    Ok(written)
}

/// The newer of the pages that `folder` may hold.
fn page_in(folder: &Path) -> Result<PathBuf> {
    let pages = [EVIDENCE_PAGE, PAGE].map(|name| folder.join(name));
    let pages = pages.into_iter().filter(|page| page.is_file());
    let newest = pages.max_by_key(|page| page.metadata().and_then(|file| file.modified()).ok());
    let missing = || format!("{} has no {PAGE} or {EVIDENCE_PAGE}", folder.display());
    Ok(std::path::absolute(newest.with_context(missing)?)?)
}

pub(crate) fn preview(args: &PreviewArgs) -> Result<Outcome> {
    let advice = "`ctx review` or `ctx evidence finish` writes one";
    let page = match &args.output {
        Some(folder) => page_in(folder)?,
        None => {
            latest(&desk::open()?).with_context(|| format!("there is no report yet; {advice}"))?
        }
    };
    ensure!(page.is_file(), "{} is gone; {advice}", page.display());
    if args.json {
        return output::json(&Preview { page }).map(|()| Outcome::Yes);
    }
    output::styled(&format!("{}\n", plain(page.display())))?;
    opener::open_browser(&page).context("cannot start a browser; set BROWSER, or open the file")?;
    Ok(Outcome::Yes)
}
