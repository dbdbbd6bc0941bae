//! `ctx explain`: why something is in a packet, or is not.

use std::fmt::Write as _;
use std::path::PathBuf;

use anyhow::Result;
use ctx_core::text::{compact, counted};
use ctx_core::{Priority, Reason, Ref};
use ctx_home::Home;
use ctx_packet::{Entry, Manifest, Omitted, Part, Placement};
use ctx_packet_store::{PacketFolder, Residual};
use ctx_proof::{LOGIC, Unmapped};
use schemars::JsonSchema;
use serde::Serialize;

use crate::input;
use crate::output::{self, BAD, DIM, GOOD, Outcome, plain};

/// Say why each fragment is in a packet or out of it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx explain packet src/parser.rs")]
pub(crate) struct Args {
    /// The folder that `ctx compile --out` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Only this file or folder, source or ref
    path: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Report<'a> {
    fragments: Vec<Row<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Row<'a> {
    #[serde(rename = "ref")]
    reference: Ref,
    #[serde(flatten)]
    entry: &'a Entry,
    /// Null for a fragment that is in the packet.
    reason: Option<Reason>,
    explanation: String,
}

pub(crate) fn run(args: &Args) -> Result<Outcome> {
    let folder = PacketFolder::at(&args.folder);
    let manifest = folder.unverified_manifest()?;
    let is_edited = folder.differs_from(&manifest)?;
    if is_edited {
        output::error("the packet has been edited; this explains it as it was compiled");
    }
    let residual = Residual::load(&Home::locate()?, &manifest, input::working_folder())?;
    let mut rows = rows(&manifest);
    for row in rows.iter_mut().filter(|row| row.entry.source == LOGIC) {
        for Unmapped { span, cause } in &residual.source_map.unmapped {
            let (path, line) = (&span.path, span.line);
            if let Some(why) = cause {
                write!(row.explanation, "; {path} line {line} is left out: {why}")?;
            }
        }
    }
    if let Some(typed) = &args.path {
        let real = std::path::Path::new(typed).canonicalize().ok();
        let inside =
            real.as_ref().and_then(|real| real.strip_prefix(&residual.root).ok()?.to_str());
        let wanted = inside.unwrap_or(typed).replace('\\', "/");
        let wanted = wanted.trim_start_matches("./").trim_end_matches('/');
        rows.retain(|row| {
            let path = residual.names.get(&row.reference).unwrap_or(&row.entry.path);
            let is_under = path
                .strip_prefix(wanted)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
            is_under
                || (row.entry.source == LOGIC
                    && residual.source_map.spans.iter().any(|span| span.path == wanted))
                || wanted.is_empty()
                || row.entry.source == *typed
                || typed.parse() == Ok(row.reference)
        });
        if rows.is_empty() {
            output::note(format_args!(
                "{typed} was not among the sources: it is ignored, was not named, or did not exist"
            ));
        }
    }
    let is_explained = !rows.is_empty() && !is_edited;
    if args.json {
        output::json(&Report { fragments: rows })?;
        return Ok(is_explained.into());
    }
    let mut text = String::new();
    for Row { reference, entry, reason, explanation } in &rows {
        let (style, word) = if reason.is_some() { (BAD, "out") } else { (GOOD, "in ") };
        writeln!(
            text,
            "{style}{word}{style:#} {reference} {}  {DIM}{}{DIM:#}",
            plain(&entry.path),
            plain(explanation)
        )?;
    }
    for (key, claims) in manifest.contradictions.iter().filter(|_| args.path.is_none()) {
        let said = claims.iter().map(|claim| {
            format!("{} says {}", claim.source, claim.value.as_deref().unwrap_or("(private)"))
        });
        writeln!(
            text,
            "Sources disagree on {}",
            plain(format!("{key}: {}", said.collect::<Vec<_>>().join(", ")))
        )?;
    }
    output::styled(&text)?;
    Ok(is_explained.into())
}

fn rows(manifest: &Manifest) -> Vec<Row<'_>> {
    let paths: std::collections::HashMap<Ref, &str> =
        manifest.included.iter().map(|i| (i.reference, i.entry.path.as_str())).collect();
    let included = manifest.included.iter().map(|included| {
        let Entry { priority, source, tokens, masked, .. } = &included.entry;
        let why = match &included.entry.part {
            Some(part) => format!("{} fit", lines(part)),
            None if *priority == Priority::Mandatory => "never cut".into(),
            None => "it fit in its turn".into(),
        };
        let masked = if *masked > 0 {
            format!(", {} masked", counted(*masked, "value"))
        } else {
            String::new()
        };
        let explanation = format!(
            "{priority} priority, from {source:?}, {tokens} tokens{masked}: {why}{}",
            remarks(&included.entry)
        );
        Row { reference: included.reference, entry: &included.entry, reason: None, explanation }
    });
    let omitted = manifest.omissions.iter().map(|omitted| {
        let reason = omitted.omission.reason;
        let entry = &omitted.entry;
        let why = match reason.winner().and_then(|winner| paths.get(&winner)) {
            Some(winner) => format!("the same text is in as {winner}"),
            None => why_omitted(manifest, omitted),
        };
        let explanation = format!(
            "{reason}, {} priority, from {:?}: {why}{}",
            entry.priority,
            entry.source,
            remarks(entry)
        );
        Row { reference: omitted.omission.reference, entry, reason: Some(reason), explanation }
    });
    included.chain(omitted).collect()
}

fn lines(part: &Part) -> String {
    let count: usize =
        part.lines.iter().map(|(first, last)| (last + 1).saturating_sub(*first)).sum();
    format!("{count} of {} lines", part.of)
}

/// Says where `entry` ranked and why, and how its text was converted.
fn remarks(entry: &Entry) -> String {
    let ranked = entry.placing.as_ref().map(|Placement { rank, reasons }| {
        let because = [
            (!reasons.words.is_empty()).then(|| format!("has {}", reasons.words.join(", "))),
            reasons.in_path.then(|| "its path matches".into()),
            (reasons.used_by > 0).then(|| format!("used by {}", counted(reasons.used_by, "file"))),
            reasons.entry_point.then(|| "an entry point".into()),
            reasons.recent.then(|| "changed of late".into()),
        ];
        let because = because
            .into_iter()
            .flatten()
            .fold(reasons.role.to_string(), |all, reason: String| format!("{all}; {reason}"));
        format!(". Rank {rank}: {because}")
    });
    ranked
        .into_iter()
        .chain(entry.converted.map(|converted| format!(". Its text: {}", converted.how)))
        .collect()
}

fn why_omitted(manifest: &Manifest, Omitted { omission, entry, .. }: &Omitted) -> String {
    let budgets = &manifest.budgets;
    let no_room =
        |limit: u64| format!("its {} tokens did not fit in what was left of {limit}", entry.tokens);
    match omission.reason {
        _ if let Some(part) = &entry.part => format!("its other {} did not fit", lines(part)),
        Reason::Budget | Reason::ModelCapacity | Reason::PriorityBudget if entry.tokens == 0 => {
            "it ranked far below what fits".into()
        }
        Reason::Budget => no_room(budgets.total),
        Reason::ModelCapacity => {
            no_room(budgets.capacity.unwrap_or(0).saturating_sub(budgets.reserve))
        }
        Reason::PriorityBudget => {
            no_room(budgets.priority.get(&entry.priority).copied().unwrap_or(0))
        }
        Reason::Stale => "it is older than its maximum age, or not at the expected revision".into(),
        Reason::Binary => format!("its {}B are not text", compact(omission.bytes)),
        Reason::TooLarge => {
            format!("its {}B are over the limit for one file", compact(omission.bytes))
        }
        Reason::Link => "it links to a folder, to nothing, or out of the workspace".into(),
        Reason::Unreadable => "it is not a regular file, or may not be read".into(),
        Reason::Missing => "it is optional, and was not there or was not allowed to run".into(),
        Reason::Duplicate { .. } | Reason::Superseded { .. } => {
            "another fragment has its text".into()
        }
    }
}
