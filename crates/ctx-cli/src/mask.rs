//! `ctx mask`: a file with its secrets replaced.

use std::fmt::Write as _;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use ctx_egress::{Finding, Kind};
use ctx_home::Home;
use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use schemars::JsonSchema;
use serde::Serialize;

use crate::input;
use crate::output::{self, Outcome, plain};

const MAX_BYTES: u64 = 1 << 30;

/// Replace the secrets in a file, and change no other byte
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  env | ctx mask\n  git diff --cached | ctx mask --check")]
pub(crate) struct Args {
    /// The file [default: standard input]
    file: Option<PathBuf>,
    /// List the secrets instead, and exit 1 if there are any
    #[arg(long)]
    check: bool,
    /// List the kind and position of each secret as JSON, never its value
    #[arg(long)]
    json: bool,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Report {
    findings: Vec<Place>,
}

#[derive(Serialize, JsonSchema)]
struct Place {
    kind: Kind,
    /// From 1.
    line: usize,
    /// In bytes, from 1.
    column: usize,
    /// The byte offsets of the value. For UTF-16 input, they are of its text as UTF-8.
    start: usize,
    end: usize,
}

pub(crate) fn run(args: &Args) -> Result<Outcome> {
    let home = Home::locate()?;
    let mut masker = home.masker(&home.settings_in(&std::env::current_dir()?)?.mask)?;
    let (name, bytes) = input::read(args.file.as_deref(), MAX_BYTES)?;
    // In UTF-16 no rule would see a secret. Any other bytes are searched as they are.
    let utf16 = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding).filter(|&e| e != UTF_8);
    let decoded = utf16.map(|encoding| encoding.decode_without_bom_handling(&bytes));
    ensure!(
        !matches!(decoded, Some((_, true))),
        "{name} starts as UTF-16, and is not valid UTF-16"
    );
    let text = decoded.as_ref().map_or(&bytes[..], |(text, _)| text.as_bytes());
    args.file.iter().for_each(|path| masker.note_file(&path.to_string_lossy(), text));
    let findings = masker.learn_and_find(text);

    if args.json {
        output::json(&Report { findings: places(text, &findings) })?;
    } else if args.check {
        let mut listing = String::new();
        let mut places = places(text, &findings);
        // A key whose lines are numbered or quoted is masked line by line, and is still one secret.
        places.dedup_by(|later, key| {
            let goes_on = later.kind == key.kind
                && key.kind == Kind::PRIVATE_KEY
                && text[key.end..later.start].split(|&byte| byte == b'\n').count() == 2;
            key.end = if goes_on { later.end } else { key.end };
            goes_on
        });
        for Place { kind, line, column, .. } in places {
            writeln!(listing, "{}:{line}:{column}: {kind}", plain(&name))?;
        }
        output::exact(listing.as_bytes())?;
    } else if let Some(encoding) = utf16 {
        let to_bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        let masked = masker.replace(text, &findings);
        output::exact(
            &String::from_utf8_lossy(&masked).encode_utf16().flat_map(to_bytes).collect::<Vec<_>>(),
        )?;
    } else {
        output::exact(&masker.replace(text, &findings))?;
    }
    Ok((!args.check || findings.is_empty()).into())
}

fn places(text: &[u8], findings: &[Finding]) -> Vec<Place> {
    let (mut line, mut line_start, mut counted) = (1, 0, 0);
    let place = |Finding { kind, span, .. }: &Finding| {
        for at in (counted..span.start).filter(|&at| text[at] == b'\n') {
            (line, line_start) = (line + 1, at + 1);
        }
        counted = span.start;
        Place {
            kind: *kind,
            line,
            column: span.start - line_start + 1,
            start: span.start,
            end: span.end,
        }
    };
    findings.iter().map(place).collect()
}
