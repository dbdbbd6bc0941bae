//! `ctx recall`: the original of an omission.

use std::fmt::Write as _;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::builder::NonEmptyStringValueParser;
use ctx_core::text::counted;
use ctx_home::Home;
use ctx_logs::Log;
use ctx_packet_store::{NotRecalled, PacketFolder, recall, recall_file};
use ctx_prune::{AnyRef, Conversation};
use regex::Regex;
use schemars::JsonSchema;
use serde::Serialize;

use crate::input;
use crate::output::{self, BOLD, DIM, Outcome, plain};
use crate::pick::SessionOption;

/// Print omitted text as it was, or search a session
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    ctx recall r4k9x2m\n  \
    ctx recall r4k9x2m --session run.jsonl --grep 'error|warning'\n  \
    ctx recall --search parseHeader --session run.jsonl\n  \
    ctx recall r4k9x2m --packet packet")]
pub(crate) struct Args {
    /// The ref that a stub, a recap or `ctx explain` shows, or the path of a file
    #[arg(value_name = "REF", required_unless_present = "search")]
    reference: Option<String>,
    #[command(flatten)]
    which: SessionOption,
    /// The folder of the packet that omitted it
    #[arg(long, value_name = "DIR", conflicts_with_all = ["search", "session"])]
    packet: Option<PathBuf>,
    /// List the results, calls and prose that hold this text, or else all its words, in any letter
    /// case, newest first
    #[arg(long, value_name = "TEXT", conflicts_with_all = ["reference", "grep"])]
    #[arg(value_parser = NonEmptyStringValueParser::new(), allow_hyphen_values = true)]
    search: Option<String>,
    /// The first line (or search result) to print, from 1
    #[arg(long, value_name = "N", default_value_t = 1)]
    offset: usize,
    /// The most lines (or search results) to print
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Print only the lines that match this regular expression, with their numbers
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    grep: Option<Regex>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Recalled {
    #[serde(rename = "ref")]
    reference: AnyRef,
    /// The number of lines in the whole original.
    total_lines: usize,
    /// What would be printed without `--json`.
    text: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Search {
    /// Newest first.
    results: Vec<Hit>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Hit {
    #[serde(flatten)]
    found: ctx_prune::Found,
    /// The line of the log that holds the result, or 0 if it was not read from a log.
    log_line: usize,
}

pub(crate) fn run(args: &Args) -> Result<Outcome> {
    let Some(typed) = &args.reference else {
        return search(args, &open(&args.which)?.1, args.search.as_deref().unwrap_or_default());
    };
    let original = match &args.packet {
        None => {
            if !typed.contains(['.', '/']) {
                typed.parse::<AnyRef>()?;
            }
            let (name, conversations) = open(&args.which)?;
            from_log(&conversations, typed).ok_or_else(|| {
                format!(
                    "nothing on the active branch of {name} has the ref or the path {typed}. Originals never \
                     expire, so check the ref and the log, or use --search"
                )
            })
        }
        Some(folder) => from_packet(folder, typed)?,
    };
    match original {
        Ok((reference, original)) => print(args, reference, &original),
        Err(why) => {
            output::error(why);
            Ok(Outcome::No)
        }
    }
}

fn from_log(conversations: &[Conversation], typed: &str) -> Option<(AnyRef, String)> {
    let (reference, original) = conversations.iter().find_map(|conversation| {
        let reference = conversation.reference_for(typed).ok()?;
        Some((reference, conversation.original(reference)?))
    })?;
    if !original.changed_files.is_empty() {
        let files: Vec<&str> = original.changed_files.into_iter().collect();
        output::note(format_args!("changed later in the session: {}", files.join(", ")));
    }
    Some((reference, original.text.into()))
}

/// The masked text of a fragment of the packet in `folder`, or why it cannot be given.
fn from_packet(folder: &Path, typed: &str) -> Result<Result<(AnyRef, String), String>> {
    let manifest = PacketFolder::at(folder).unverified_manifest()?;
    let home = Home::locate()?;
    let here = input::working_folder();
    let path = typed.trim_start_matches("./");
    let found = match typed
        .parse()
        .ok()
        .filter(|_| manifest.entries().all(|(_, entry, _)| entry.path != path))
    {
        Some(reference) => recall(&home, &manifest, reference, here)?.map(|text| (reference, text)),
        None => recall_file(&home, &manifest, path, here)?,
    };
    Ok(found.map(|(reference, text)| (AnyRef::Message(reference), text)).map_err(|why| match why {
        NotRecalled::UnknownRef(_) | NotRecalled::UnknownPath(_) => {
            format!("{why}; `ctx explain` lists them")
        }
        _ => why.to_string(),
    }))
}

/// Opens the conversation that `which` picks. Returns its name for messages, and a list of that
/// conversation and of any subagents that share its file.
fn open(which: &SessionOption) -> Result<(String, Vec<Conversation>)> {
    let (name, mut log) = if let Some(path) = which.log() {
        let name = path.display().to_string();
        (name.clone(), Log::open(path).context(name)?)
    } else {
        let picked = which.open(&Home::locate()?)?;
        (picked.id.clone(), picked.recording()?)
    };
    for note in &log.notes {
        output::note(format_args!("{name}: {note}"));
    }
    let subagents = std::mem::take(&mut log.subagents);
    let each = std::iter::once(log).chain(subagents);
    Ok((name, each.map(|log| Conversation::from_steps(&log.cwd, log.steps)).collect()))
}

impl Args {
    fn skipped(&self) -> usize {
        self.offset.saturating_sub(1)
    }

    fn most(&self) -> usize {
        self.limit.map_or(usize::MAX, NonZeroUsize::get)
    }
}

fn print(args: &Args, reference: AnyRef, original: &str) -> Result<Outcome> {
    let lines = original.split_inclusive('\n').zip(1usize..).skip(args.skipped());
    let text: String = match &args.grep {
        None => lines.take(args.most()).map(|(line, _)| line).collect(),
        Some(pattern) => {
            let lines = lines.map(|(line, number)| (line.trim_end_matches(['\r', '\n']), number));
            let matching = lines.filter(|(line, _)| pattern.is_match(line)).take(args.most());
            matching.flat_map(|(line, number)| [number.to_string(), format!(":{line}\n")]).collect()
        }
    };
    let total_lines = original.lines().count();
    let is_found = !text.is_empty() || (args.grep.is_none() && args.skipped() == 0);
    if !is_found {
        output::note(format_args!(
            "nothing selected; the original has {}",
            counted(total_lines, "line")
        ));
    }
    if args.json {
        output::json(&Recalled { reference, total_lines, text })?;
    } else {
        output::exact(text.as_bytes())?;
    }
    Ok(is_found.into())
}

fn search(args: &Args, conversations: &[Conversation], text: &str) -> Result<Outcome> {
    let mut hits = Vec::new();
    for conversation in conversations {
        let found = conversation.search(text, None).context("cannot search for that text")?;
        hits.extend(
            found
                .into_iter()
                .map(|found| Hit { log_line: conversation.message(found.position).origin, found }),
        );
    }
    let results: Vec<Hit> = hits.into_iter().skip(args.skipped()).take(args.most()).collect();
    let is_found = !results.is_empty();
    if args.json {
        output::json(&Search { results })?;
    } else if is_found {
        let mut listing = String::new();
        for Hit { found, log_line } in &results {
            let line = if *log_line > 0 { format!("log line {log_line}, ") } else { String::new() };
            writeln!(
                listing,
                "{BOLD}{}{BOLD:#}  {}  {DIM}{line}{}{DIM:#}\n    {}: {}",
                found.reference,
                plain(&found.source),
                counted(found.matches, "hit"),
                found.line,
                plain(&found.snippet)
            )?;
        }
        output::styled(&listing)?;
    } else {
        output::note("nothing on the active branch holds that text");
    }
    Ok(is_found.into())
}
