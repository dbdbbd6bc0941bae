//! `ctx replay`: what ctx would have sent in recorded sessions, and what that saves.

mod alternatives;
mod chart;
mod classifier;
mod comparison;
mod edits;
mod figures;
mod html;
mod parts;
mod played;
mod pricing;
mod recorded;
mod report;
mod summary;
mod table;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use ctx_core::text::counted;
use ctx_home::{Home, Keep, Settings};
use ctx_logs::{Host, Log, LogError};
use ctx_prune::{Pricing, Tuning};
use ctx_session::classifier::CompareError;
use indicatif::{ProgressBar, ProgressStyle};
use maud::Markup;
use rayon::prelude::*;

pub(crate) use self::edits::EditLine;
use self::played::{LogReplayer, ReplayedLog};
pub(crate) use self::report::Report;
use self::report::{LogReport, Skipped};
use self::summary::{MOST_SHOWN, Summary};
use crate::logs::{Input, Inputs};
use crate::output::{self, Outcome};
use crate::pick::{PickedConversation, SessionOption};

/// With notes on more files than this, they are counted instead of listed.
const MOST_NOTES: usize = 10;

/// Show where your agents' money goes, and what ctx would save
///
/// It reads the logs of Pi, Claude Code and Codex. With no argument it finds your own or, if there
/// are none, takes a scripted sample. Logs are only read, and without --classifier nothing leaves
/// this machine.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    ctx replay\n  \
    ctx replay --host claude --since 30d --html report.html\n  \
    ctx replay --model claude-opus-5-6 --api-key\n  \
    ctx replay run.jsonl --tariff read=0.05\n  \
    ctx replay run.jsonl --classifier http://127.0.0.1:11434/v1 --model nimble")]
#[expect(clippy::struct_excessive_bools, reason = "they are switches")]
pub(crate) struct Args {
    /// Session logs, or folders to search for them
    #[arg(value_name = "LOG|DIR")]
    paths: Vec<PathBuf>,
    /// One conversation that has passed through ctx, by its id or the start of that
    #[arg(long, value_name = "ID|LOG", conflicts_with = "paths")]
    session: Option<String>,
    /// Only this host's logs: pi, claude or codex. Several can be given
    #[arg(long, value_delimiter = ',')]
    host: Vec<Host>,
    /// Only the requests from a date (2026-12-01, in UTC) or of the last while (12h, 30d, 6mo)
    #[arg(long, value_name = "WHEN", value_parser = crate::since::parse)]
    since: Option<i64>,
    /// Show every log and its file, also when there are over 20
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    pricing: pricing::Args,
    /// How many tokens of the newest history stay whole [default: `prune.keep` in the settings]
    #[arg(long, value_name = "TOKENS")]
    keep: Option<Keep>,
    /// Make stubs and no folds, as `prune.fold = false` in the settings
    #[arg(long)]
    stubs_only: bool,
    /// Print one JSON line for each stub, fold and cache mark, in place of the table
    #[arg(long, conflicts_with = "json")]
    edits: bool,
    /// Print JSON, in place of the table
    #[arg(long)]
    json: bool,
    /// Also write a page with charts, stubs and recaps
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    classifier: classifier::Args,
}

pub(crate) fn run(args: &Args) -> Result<Outcome> {
    let is_wanted = |host: &Host| args.host.is_empty() || args.host.contains(host);
    let hosts: Vec<Host> = Host::ALL.into_iter().filter(is_wanted).collect();
    let Inputs { source, logs: inputs } = match args.session.clone() {
        Some(session) => Inputs::picked(&SessionOption { session: Some(session) })?,
        None => Inputs::find(&args.paths, &hosts, args.since)?,
    };
    if let Some(since) = args.since.and_then(|since| jiff::Timestamp::from_millisecond(since).ok())
    {
        output::note(format_args!("only requests since {} UTC count", since.strftime("%F %R")));
    }
    if let Some(page) = &args.html {
        let logs: Vec<&Path> = inputs.iter().filter_map(Input::path).collect();
        refuse_to_overwrite_a_log(page, &logs)?;
    }
    let classifier = args.classifier.open(args.pricing.model.as_deref())?;
    let settings = settings();
    // With many logs, those that get a place on the page are played a second time.
    let is_once_enough = args.all || inputs.len() <= MOST_SHOWN || classifier.is_some();
    let pricing = args.pricing.pricing(&settings, classifier.is_some())?;
    let has_other_prices = pricing.substitute.is_some() || pricing.payer.is_some();
    let has_other_rules = args.keep.is_some() || args.stubs_only || classifier.is_some();
    let player = LogReplayer {
        hosts: &hosts,
        pricing: &pricing,
        is_what_if: has_other_prices || has_other_rules,
        tuning: &tuning(args, &settings),
        classifier: classifier.as_ref(),
        is_exported: args.edits || args.html.is_some(),
        keeps_edits: args.edits || (args.html.is_some() && is_once_enough),
        is_recorded: matches!(inputs[..], [Input::Stored(_)]),
    };
    let (played, skipped, outcome) = split_results(&inputs, play_all(player, &inputs)?);
    if played.is_empty() && !skipped.is_empty() {
        return Ok(Outcome::Incomplete);
    }
    if args.pricing.tariff.is_none() {
        note_own_tariffs(&settings, &played);
    }
    let mut report = Report::new(source, player, LogReport::of_each(played, args.since), skipped);
    show_notes(&report);
    if report.logs.is_empty() && !args.host.is_empty() {
        output::note("only the logs of the hosts that --host names are read");
    }
    if let Some(page) = &args.html {
        if !player.keeps_edits {
            add_details(&mut report, player, &inputs);
        }
        ctx_home::write_private(page, html::render(&Summary::of(&report, args.all)).as_bytes())?;
        output::note(format_args!("wrote {}", page.display()));
    }
    if args.edits {
        edits::print(&report)?;
    } else if args.json {
        output::json(&report)?;
    } else {
        output::styled(&table::render(&Summary::of(&report, args.all), args.all)?)?;
    }
    if report.total.requests == 0 {
        output::error("there was no request to replay");
        return Ok(Outcome::Incomplete);
    }
    Ok(outcome)
}

/// The charts and the cuts of a conversation as it really ran, for a page.
pub(crate) fn history_of(picked: &mut PickedConversation) -> Result<Markup> {
    let settings = settings();
    let player = LogReplayer {
        hosts: &Host::ALL,
        pricing: &Pricing { overrides: ctx_session::overrides(&settings), ..Pricing::default() },
        tuning: &ctx_session::tuned(Tuning::default(), &settings),
        classifier: None,
        is_exported: true,
        keeps_edits: true,
        is_recorded: true,
        is_what_if: false,
    };
    let id = picked.id.clone();
    let log = picked.recording()?;
    let played = player.play_log(id, log, picked.steerable().ok())?;
    let logs = LogReport::of_each(vec![played], None);
    let history = |log: &LogReport| Some(html::history(&log.figures, log.detail.as_ref()?));
    Ok(logs.first().and_then(history).unwrap_or_default())
}

fn settings() -> Settings {
    let saved = Home::locate().ok().map(|home| home.settings());
    let warn = |error: &_| output::note(format_args!("{error}; replaying with the defaults"));
    saved.and_then(|settings| settings.inspect_err(warn).ok()).unwrap_or_default()
}

/// Prints how many logs each tariff in `settings` has priced. Otherwise a tariff with a mistyped
/// name would be ignored silently.
fn note_own_tariffs(settings: &Settings, played: &[ReplayedLog]) {
    for name in settings.tariff.keys() {
        let count = played.iter().filter(|log| log.own_tariffs.contains(name)).count();
        let effect = match count {
            0 => "fits no model in these logs; a `*` in a name stands for any text".into(),
            _ => format!("gives the prices in {}", counted(count, "log")),
        };
        output::note(format_args!("[tariff.{name:?}] in your settings {effect}"));
    }
}

/// The tuning of a live run, with the overrides in `args`.
fn tuning(args: &Args, settings: &Settings) -> Tuning {
    let live = ctx_session::tuned(Tuning::default(), settings);
    Tuning {
        tail_tokens: args.keep.map_or(live.tail_tokens, Keep::tokens),
        folds: live.folds && !args.stubs_only,
        ..live
    }
}

/// Replays each of `inputs`, and returns the results in the same order.
fn play_all(player: LogReplayer, inputs: &[Input]) -> Result<Vec<Result<Vec<ReplayedLog>>>> {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} logs")?;
    let progress = ProgressBar::new(inputs.len() as u64).with_style(style);
    let one = |input| player.play(input).inspect(|_| progress.inc(1));
    // A local model answers one call at a time, and the first call that fails ends the replay.
    let go_on = |outcome: Result<_>| match outcome {
        Err(error) if matches!(error.downcast_ref(), Some(CompareError::Stopped(_))) => Err(error),
        other => Ok(other),
    };
    let outcomes = match player.classifier {
        Some(_) => inputs.iter().map(one).map(go_on).collect(),
        None => Ok(inputs.par_iter().with_max_len(1).map(one).collect()),
    };
    progress.finish_and_clear();
    outcomes
}

/// Separates the replayed conversations from the files that failed, and prints why each file was
/// skipped. A file that was found in a folder and is not a log is no error, since a folder may hold
/// other JSON lines.
fn split_results(
    inputs: &[Input],
    results: Vec<Result<Vec<ReplayedLog>>>,
) -> (Vec<ReplayedLog>, Vec<Skipped>, Outcome) {
    let mut played = Vec::new();
    let mut skipped = Vec::new();
    let mut foreign = Vec::new();
    for (input, result) in inputs.iter().zip(results) {
        let error = match result {
            Ok(conversations) => {
                played.extend(conversations);
                continue;
            }
            Err(error) => error,
        };
        let is_no_log = matches!(error.downcast_ref(), Some(LogError::NoHeader | LogError::Empty));
        if is_no_log && matches!(input, Input::Found(_)) {
            foreign.push(format!("skipped {}: {error}", input.name()));
        } else {
            output::error(format_args!("cannot read {}: {error}", input.name()));
        }
        skipped.push(Skipped { path: input.name(), reason: error.to_string() });
    }
    note_each(&foreign, "skipped file");
    let outcome = if skipped.len() > foreign.len() { Outcome::Incomplete } else { Outcome::Yes };
    (played, skipped, outcome)
}

/// Plays the logs that the page shows again, and keeps their edits.
fn add_details(report: &mut Report, player: LogReplayer, inputs: &[Input]) {
    let summary = Summary::of(report, false);
    let shown: HashSet<String> =
        summary.logs[..summary.shown].iter().map(|log| log.path.clone()).collect();
    let holds_one = |input: &&Input| shown.iter().any(|path| path.starts_with(&input.name()));
    let play = |input| LogReplayer { keeps_edits: true, ..player }.play(input).unwrap_or_default();
    let played: Vec<ReplayedLog> =
        inputs.par_iter().filter(holds_one).flat_map_iter(play).collect();
    for ReplayedLog { path, detail, .. } in played {
        if let Some(log) = report.logs.iter_mut().find(|log| log.path == path) {
            log.detail = detail;
        }
    }
}

pub(crate) fn refuse_to_overwrite_a_log(page: &Path, logs: &[&Path]) -> Result<()> {
    let Ok(target) = page.canonicalize() else { return Ok(()) };
    let mut paths = logs.iter().filter_map(|log| log.canonicalize().ok());
    if !target.is_file() {
        bail!("--html {} is not a regular file; name a file for the page", page.display());
    }
    if paths.any(|path| path == target) || Log::open(page).is_ok() {
        bail!("--html {} would overwrite a session log; name another file", page.display());
    }
    Ok(())
}

/// One line for each log that has notes.
fn show_notes(report: &Report) {
    let line = |log: &LogReport| {
        let more = match log.notes.len().checked_sub(1)? {
            0 => String::new(),
            more => format!("; --json has {}", counted(more, "more note")),
        };
        Some(format!("{}: {}{more}", log.path, log.notes[0]))
    };
    note_each(&report.logs.iter().filter_map(line).collect::<Vec<_>>(), "log");
}

fn note_each(notes: &[String], subject: &str) {
    if notes.len() > MOST_NOTES {
        return output::note(format_args!("--json has notes on {}", counted(notes.len(), subject)));
    }
    notes.iter().for_each(output::note);
}
