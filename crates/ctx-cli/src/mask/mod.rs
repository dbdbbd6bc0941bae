//! `ctx mask`: files with their secrets replaced.

mod check;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use ctx_egress::Masker;
use ctx_home::Home;
pub(crate) use ctx_scan::Report;
use ctx_scan::{MAX_BYTES, Secret, Text};

use crate::input;
use crate::output::{self, Outcome};

/// Replace the secrets in files, or check that a commit adds none
#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("checking").args(["check", "staged"]).multiple(true)))]
#[command(after_help = "Examples:\n  \
    env | ctx mask\n  \
    ctx mask --check .env config/database.yml\n  \
    ctx mask --staged\n  \
    git diff main... | ctx mask --check\n  \
    ctx mask --staged --add-false-alarms")]
#[expect(clippy::struct_excessive_bools, reason = "they are switches")]
pub(crate) struct Args {
    /// The files [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// List the secrets instead, and exit 1 if there are any. Of a piped diff, only added lines count
    #[arg(long)]
    check: bool,
    /// Check what the next commit adds, to these files or to any
    #[arg(long)]
    staged: bool,
    /// The findings that a check passes over [default: the repository's .ctx-false-alarms]
    #[arg(long, value_name = "FILE", requires = "checking")]
    false_alarms: Option<PathBuf>,
    /// Add all that the check finds to that list. They are still masked in what is sent
    #[arg(long, requires = "checking", conflicts_with = "json")]
    add_false_alarms: bool,
    /// List the kind and position of each secret as JSON, never its value
    #[arg(long)]
    json: bool,
}

impl Args {
    /// The files to read, where `-` is standard input.
    fn inputs(&self) -> Vec<PathBuf> {
        if self.files.is_empty() { vec!["-".into()] } else { self.files.clone() }
    }
}

pub(crate) fn run(args: &Args) -> Result<Outcome> {
    let home = Home::locate()?;
    let masker = home.masker(&home.settings_in(&std::env::current_dir()?)?.mask)?;
    if args.check || args.staged { check::run(args, masker) } else { replace(args, masker) }
}

/// Prints the files one after another, or with `--json` what would be replaced in them.
fn replace(args: &Args, mut masker: Masker) -> Result<Outcome> {
    let files = read_all(&args.inputs())?;
    let mut texts = Vec::new();
    for (name, bytes) in &files {
        let text = Text::decode(name, bytes)?;
        masker.note_file(name, text.bytes());
        // A value that only a later file names as a secret must not be printed bare before that.
        if !texts.is_empty() {
            masker.learn_from(text.bytes());
        }
        texts.push((name, text));
    }
    let mut report = Report::default();
    for (name, text) in texts {
        let findings = masker.learn_and_find(text.bytes());
        if args.json {
            report.append(Report::of_file(Secret::locate(name, text.bytes(), &findings)));
        } else {
            output::exact(&text.encode(masker.replace(text.bytes(), &findings)))?;
        }
    }
    if args.json {
        output::json(&report)?;
    }
    Ok(Outcome::Yes)
}

/// The name and the bytes of each file. They are all held at once, so one limit covers them.
fn read_all(paths: &[PathBuf]) -> Result<Vec<(String, Vec<u8>)>> {
    let mut files = Vec::new();
    let mut total = 0;
    for path in paths {
        let (name, bytes) = input::read(Some(path), MAX_BYTES)?;
        total += bytes.len() as u64;
        ensure!(total <= MAX_BYTES, "with {name}, the files are larger than the limit of 1 GiB");
        files.push((name, bytes));
    }
    Ok(files)
}
