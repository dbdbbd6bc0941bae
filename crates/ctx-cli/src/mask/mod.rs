//! `ctx mask`: files with their secrets replaced.

mod args;
mod check;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use ctx_egress::Masker;
use ctx_home::Home;
pub(crate) use ctx_scan::Report;
use ctx_scan::{MAX_BYTES, Secret, Text};

pub(crate) use self::args::Args;
use crate::input;
use crate::output::{self, Outcome};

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

/// The name and the bytes of each file. All the files are in memory at once, so the limit applies
/// to their total size.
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
