//! `ctx log`: what was sent, to whom, without its content.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ctx_core::text::{compact, counted};
use ctx_core::{Contents, Damage, PublicKey, Store};
use ctx_home::Home;
use ctx_session::requests::{self, Gap, RequestEnd, RequestEvent, SentRequest};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::output::{self, Outcome};

/// Show the requests that have left, without their content
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx log --last 50")]
pub(crate) struct Args {
    /// A request log [default: the latest month's]
    file: Option<PathBuf>,
    /// How many of the latest requests to show; 0 shows all
    #[arg(long, value_name = "N", default_value_t = 20)]
    last: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct Report {
    /// The log's file, if there is one yet.
    path: Option<String>,
    /// Oldest first.
    requests: Vec<Row>,
    /// The requests that left and are not in the log.
    gaps: Vec<Gap>,
}

#[derive(Serialize, JsonSchema)]
struct Row {
    /// The number of the request's event in the log.
    number: u64,
    #[serde(flatten)]
    sent: SentRequest,
    answer: Option<RequestEnd>,
}

/// The events of the signed log at `path`. It fails for a file that has lines but no event and no
/// checkpoint, since that is not a signed log.
pub(crate) fn read<E: DeserializeOwned>(
    path: &Path,
    key: Option<PublicKey>,
) -> Result<Contents<E>> {
    let store = Store::at(path);
    let name = path.display();
    let contents = store.read(key).with_context(|| format!("cannot read {name}"))?;
    let has_lines = matches!(contents.damage.first(), Some(Damage::Unreadable(_)));
    let is_other = has_lines && contents.events.is_empty() && !store.checkpoint_path().exists();
    ensure!(!is_other, "{name} is not a log that ctx has signed");
    Ok(contents)
}

pub(crate) fn run(args: &Args) -> Result<Outcome> {
    let home = Home::locate()?;
    let Some(path) = args.file.clone().or(requests::latest(&home)) else {
        output::error("no request has been logged yet; `ctx install` or `ctx run` starts that");
        if args.json {
            output::json(&Report::default())?;
        }
        return Ok(Outcome::Incomplete);
    };
    let key = own_key(&home, &path)?;
    let contents = read::<RequestEvent>(&path, key)?;
    let is_empty = contents.events.is_empty();
    let mut rows = BTreeMap::new();
    let mut gaps = Vec::new();
    for (number, event) in contents.events {
        match event {
            RequestEvent::Sent(sent) => {
                drop(rows.insert(number, Row { number, sent, answer: None }))
            }
            RequestEvent::Answered { request, answered } => {
                rows.entry(request).and_modify(|row| row.answer = Some(answered));
            }
            RequestEvent::Gap(gap) => gaps.push(gap),
        }
    }
    let missing = describe_gaps(&gaps, &path);
    gaps.extend(requests::unwritten(&path));
    let skipped = if args.last == 0 { 0 } else { rows.len().saturating_sub(args.last) };
    let requests: Vec<Row> = rows.into_values().skip(skipped).collect();
    if args.json {
        output::json(&Report { path: Some(path.display().to_string()), requests, gaps })?;
    } else {
        let head =
            ["time (UTC)", "model", "host", "prompt", "cached", "output", "omissions", "stand-ins"];
        output::styled(&output::table(
            &head,
            &requests.iter().map(cells).collect::<Vec<_>>(),
            3..7,
        ))?;
        let hint = if key.is_none() { "; `ctx verify --key` checks its signatures" } else { "" };
        output::note(format_args!("from {}{hint}", path.display()));
    }
    let problems: Vec<String> =
        contents.damage.iter().map(Damage::to_string).chain(missing).collect();
    for problem in problems.iter().take(5) {
        output::error(format_args!("{}: {problem}", path.display()));
    }
    if is_empty && problems.is_empty() {
        output::error(format_args!("{} has no request", path.display()));
        return Ok(Outcome::Incomplete);
    }
    Ok(problems.is_empty().into())
}

/// The key that has signed the log at `path`, if that is one of the user's own.
fn own_key(home: &Home, path: &Path) -> Result<Option<PublicKey>> {
    let real = path.canonicalize().ok();
    let is_own = real.is_some_and(|real| home.own_paths().iter().any(|own| real.starts_with(own)));
    Ok(if is_own { home.public_key()? } else { None })
}

/// Describes the `recorded` gaps of the log at `path`, and the gaps that have not been written to
/// it yet.
pub(crate) fn describe_gaps(recorded: &[Gap], path: &Path) -> Vec<String> {
    let waiting = |gap| describe_gap(&gap) + ", which a running session may still write";
    let unwritten = requests::unwritten(path).into_iter().map(waiting);
    recorded.iter().map(describe_gap).chain(unwritten).collect()
}

fn describe_gap(&Gap { from, to, requests }: &Gap) -> String {
    let (from, to) = (time(from), time(to));
    let when = if from == to { format!("at {from}") } else { format!("from {from} to {to}") };
    format!("it lacks {} that left {when} UTC", counted(requests as usize, "request"))
}

fn time(at: i64) -> String {
    jiff::Timestamp::from_millisecond(at).unwrap_or_default().strftime("%F %T").to_string()
}

fn cells(Row { sent, answer, .. }: &Row) -> Vec<String> {
    let used = |pick: fn(&RequestEnd) -> u64| {
        answer.as_ref().map_or("-".into(), |answer| compact(pick(answer)))
    };
    let kinds: Vec<String> =
        sent.stand_ins.iter().map(|(kind, count)| format!("{kind} {count}")).collect();
    let kinds =
        if sent.policy_evidence.is_some() { kinds.join(", ") } else { "masking off".into() };
    let model = sent.chain.routed.clone();
    let host = sent.host.clone();
    vec![
        time(sent.at),
        model,
        host,
        used(|a| a.prompt),
        used(|a| a.cached),
        used(|a| a.output),
        sent.omissions.to_string(),
        kinds,
    ]
}
