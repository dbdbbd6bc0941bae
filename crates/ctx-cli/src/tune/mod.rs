//! `ctx tune`: what cuts cannot save, and the settings that would.

mod text;

use std::path::PathBuf;

use anyhow::Result;
use ctx_home::Home;
use ctx_logs::{Host, LogError, Offers};
use ctx_tune::{Advice, FollowUp, History, Logbook};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use crate::agents::agent::Agent;
use crate::ask::confirm;
use crate::input::now_ms;
use crate::logs::{Input, Inputs};
use crate::output::{self, Outcome, plain};

/// Thirty days in milliseconds.
const MONTH: i64 = 30 * 24 * 3_600_000;

/// List what else would lower your bill, and change it if you agree
///
/// It reads your agents' own logs. Nothing leaves this machine, and without --apply nothing is
/// changed.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx tune\n  ctx tune --apply\n  ctx tune --undo")]
pub(crate) struct Args {
    /// Session logs, or folders to search for them [default: your own]
    #[arg(value_name = "LOG|DIR")]
    paths: Vec<PathBuf>,
    /// Only this host's logs: pi, claude or codex. Several can be given
    #[arg(long, value_delimiter = ',')]
    host: Vec<Host>,
    /// The requests from a date (2026-12-01, in UTC) or of the last while (12h, 6mo) [default: 30d
    /// or, without --apply, all in the logs that you name]
    #[arg(long, value_name = "WHEN", value_parser = crate::since::parse)]
    since: Option<i64>,
    /// Ask about each change, and make it in the host's own settings
    #[arg(long, conflicts_with = "json")]
    apply: bool,
    /// Take out every change that --apply has made
    #[arg(long, exclusive = true)]
    undo: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Report {
    /// The start of the period, in Unix milliseconds.
    since: i64,
    agents: Vec<Advice>,
    /// What has come of the changes that `--apply` made.
    applied: Vec<FollowUp>,
}

pub(crate) fn run(args: &Args) -> Result<Outcome> {
    let mut logbook = Logbook::open(&Home::locate()?)?;
    if args.undo {
        return undo(&mut logbook);
    }
    let since = args.since.unwrap_or(if args.paths.is_empty() || args.apply {
        now_ms() - MONTH
    } else {
        0
    });
    let (histories, outcome) = read(args, since)?;
    let report = Report {
        since,
        agents: Advice::for_each_host(&histories, since),
        applied: logbook.follow_up(&histories),
    };
    if args.apply {
        apply(&report, &histories, &mut logbook)?;
    } else if args.json {
        output::json(&report)?;
    } else {
        output::styled(&text::render(&report.agents, &report.applied))?;
    }
    Ok(outcome)
}

fn read(args: &Args, since: i64) -> Result<(Vec<History>, Outcome)> {
    let is_wanted = |host: &Host| args.host.is_empty() || args.host.contains(host);
    let hosts: Vec<Host> = Host::ALL.into_iter().filter(is_wanted).collect();
    let inputs = Inputs::without_sample(&args.paths, &hosts, since)?;
    let with_ctx: Vec<Host> = Agent::installed_hosts();
    let read: Vec<_> =
        inputs.par_iter().map(|input| histories_in(input, &hosts, &with_ctx)).collect();
    let mut histories = Vec::new();
    let mut outcome = Outcome::Yes;
    for (input, result) in inputs.iter().zip(read) {
        let error = match result {
            Ok(own) => {
                histories.extend(own);
                continue;
            }
            Err(error) => error,
        };
        // A folder may well hold other JSON lines than logs.
        let is_no_log = matches!(error.downcast_ref(), Some(LogError::NoHeader | LogError::Empty));
        if !(is_no_log && matches!(input, Input::Found(_))) {
            output::error(format_args!("cannot read {}: {error}", input.name()));
            outcome = Outcome::Incomplete;
        }
    }
    Ok((histories, outcome))
}

/// The conversation in `input`, and those of subagents that share its file.
fn histories_in(input: &Input, hosts: &[Host], with_ctx: &[Host]) -> Result<Vec<History>> {
    let (Some(mut log), Some(path)) = (input.open(hosts)?, input.path()) else {
        return Ok(Vec::new());
    };
    // The runs of `ctx trial` say nothing about what the user needs.
    if ctx_trial::is_trial_workspace(log.cwd.as_ref()) {
        return Ok(Vec::new());
    }
    let stored = input.stored(log.host);
    let has_ctx = stored.is_some() || with_ctx.contains(&log.host);
    let subagent = |log| {
        let mut history = History::of(log, Offers::default(), has_ctx);
        history.is_subagent = true;
        history
    };
    let mut histories: Vec<History> =
        std::mem::take(&mut log.subagents).into_iter().map(subagent).collect();
    let mut own = History::of(log, Offers::read(path)?, has_ctx);
    own.is_subagent = path.iter().any(|part| part == "subagents");
    if let Some(recording) =
        stored.filter(ctx_gateway::Conversation::was_cut).and_then(|stored| stored.recording())
    {
        own.replay_from(recording);
    }
    histories.push(own);
    Ok(histories)
}

fn apply(report: &Report, histories: &[History], logbook: &mut Logbook) -> Result<()> {
    let now = now_ms();
    let mut asked = 0;
    let mut made = 0;
    for advice in &report.agents {
        for finding in advice
            .findings
            .iter()
            .filter(|finding| finding.is_well_founded && finding.setting.is_some())
        {
            output::aside(&format!("\n{}", text::finding(finding, advice)));
            asked += 1;
            if confirm("Make this change?")? {
                logbook.apply(finding, advice, histories, now)?;
                made += 1;
            }
        }
    }
    output::styled(&match (asked, made) {
        (0, _) => "There is no setting to offer. `ctx tune` says what it found, and how much evidence it has.\n".into(),
        (_, 0) => "\nNothing was changed.\n".into(),
        _ => format!(
            "\nMade {made} of {asked}, for new conversations. `ctx tune` will show what they save, and `ctx tune --undo` takes them out.\n"
        ),
    })
}

fn undo(logbook: &mut Logbook) -> Result<Outcome> {
    let mut has_any = false;
    while let Some((setting, was_there)) = logbook.undo_latest()? {
        let verdict = if was_there { "Undone" } else { "Left, since you have changed it" };
        output::styled(&format!("{verdict}: {}\n", plain(setting)))?;
        has_any = true;
    }
    if !has_any {
        output::styled("`ctx tune --apply` has changed nothing.\n")?;
    }
    Ok(Outcome::Yes)
}
