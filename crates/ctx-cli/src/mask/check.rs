//! `ctx mask --check` and `--staged`: a list of secrets, and a status for a hook or a CI job.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use ctx_core::text::counted;
use ctx_egress::Masker;
use ctx_scan::{Checker, FALSE_ALARMS_FILE, FalseAlarms, MAX_BYTES, Report, Repository, Secret};

use super::Args;
use crate::input;
use crate::output::{self, Outcome, plain};

pub(super) fn run(args: &Args, masker: Masker) -> Result<Outcome> {
    let checker = Checker::new(masker, Repository::around(input::working_folder())?);
    let repository = checker.repository();
    let mut report =
        if args.staged { checker.staged(&args.files)? } else { check(&checker, &args.inputs())? };
    if args.add_false_alarms {
        let path = args.false_alarms.clone().unwrap_or_else(|| repository.false_alarms_path());
        return add_false_alarms(&path, report);
    }
    report.remove_false_alarms(&match &args.false_alarms {
        Some(path) => FalseAlarms::read(path)?,
        None if args.staged => FalseAlarms::staged(repository)?,
        None => FalseAlarms::read_if_present(&repository.false_alarms_path())?,
    });
    if args.json {
        output::json(&report)?;
    } else {
        list(&report)?;
        add_notes(&report, args.staged);
    }
    report.unchecked.iter().for_each(output::error);
    Ok(if report.secrets.is_empty() { completeness(&report) } else { Outcome::No })
}

fn completeness(report: &Report) -> Outcome {
    if report.unchecked.is_empty() { Outcome::Yes } else { Outcome::Incomplete }
}

fn check(checker: &Checker, paths: &[PathBuf]) -> Result<Report> {
    let (streams, files): (Vec<_>, Vec<_>) = paths.iter().partition(|path| is_stream(path));
    let mut report = Report::of_each(&files, |path| checker.file(path));
    for stream in streams {
        let (name, bytes) = input::read(Some(stream), MAX_BYTES)?;
        if bytes.trim_ascii().is_empty() && !is_in_empty_commit(checker) {
            report.unchecked.push(format!(
                "{name} is empty, so nothing was checked. The command before it may have failed"
            ));
        } else {
            report.append(checker.diff(&name, &bytes)?);
        }
    }
    Ok(report)
}

/// Whether `path` is a command's output: standard input, or a pipe such as `<(git diff)`.
fn is_stream(path: &Path) -> bool {
    path == Path::new("-") || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// Whether git is running a hook for a commit that changes no file, as a reworded one does. Only
/// then is an empty diff known not to be the output of a command that failed.
fn is_in_empty_commit(checker: &Checker) -> bool {
    std::env::var_os("GIT_INDEX_FILE").is_some()
        && checker.repository().has_staged_changes().is_ok_and(|has_any| !has_any)
}

fn list(report: &Report) -> Result<()> {
    let mut listing = String::new();
    for Secret { path, line, column, kind, .. } in report.distinct() {
        writeln!(listing, "{}:{line}:{column}: {kind}", plain(path))?;
    }
    output::exact(listing.as_bytes())
}

fn add_notes(report: &Report, is_staged: bool) {
    if report.false_alarms > 0 {
        let count = counted(report.false_alarms, "listed false alarm");
        output::note(format_args!("passed over {count}"));
    }
    if is_staged && !report.secrets.is_empty() {
        output::note(format_args!(
            "if these are not secrets, run `ctx mask --staged --add-false-alarms FILE`, and \
             stage {FALSE_ALARMS_FILE}"
        ));
    } else if is_staged && report.checked == 0 && report.unchecked.is_empty() {
        output::note("nothing is staged, so the next commit adds no secret");
    }
}

fn add_false_alarms(path: &Path, mut report: Report) -> Result<Outcome> {
    // The list comes with the repository, and a link could lead to any of the user's files.
    ensure!(!path.is_symlink(), "{} is a link, so it is not written", path.display());
    let mut known = FalseAlarms::read_if_present(path)?;
    report.remove_false_alarms(&known);
    let added = known.add(&report.secrets);
    if added > 0 {
        ctx_home::write_with_mode(path, known.text().as_bytes(), 0o644)?;
    }
    list(&report)?;
    output::note(format_args!("added {} to {}", counted(added, "false alarm"), path.display()));
    report.unchecked.iter().for_each(output::error);
    Ok(completeness(&report))
}
