//! `ctx status`.

use std::fmt::Write as _;

use anyhow::Result;
use clap::ValueEnum;
use ctx_gateway::{Health, PlanUse};
use ctx_home::{Home, SettingsWatch, install};
use ctx_store::Store;
use schemars::JsonSchema;
use serde::Serialize;

use super::agent::{Agent, own_program, pi_folder};
use super::usage::{Grouping, Period, Usage};
use super::usage_table;
use crate::input::now_ms;
use crate::output::{self, BAD, BOLD, GOOD, Outcome, plain};

/// A week in milliseconds.
const WEEK: i64 = 7 * 24 * 3_600_000;

/// Show where ctx works, and what it has saved
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx status\n  ctx status --since 30d --by project")]
pub(crate) struct Args {
    /// The requests from a date (2026-12-01, in UTC) or of the last while (12h, 30d, 6mo) [default:
    /// 7d]
    #[arg(long, value_name = "WHEN", value_parser = crate::since::parse)]
    since: Option<i64>,
    /// What to group them by
    #[arg(long, value_name = "WHAT", ignore_case = true, default_value = "agent")]
    by: Grouping,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Report {
    /// What is wrong with ctx's own settings.
    problems: Vec<String>,
    agents: Vec<Row>,
    period: Period,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Row {
    agent: ctx_logs::Host,
    #[serde(flatten)]
    health: Health,
    /// The last seven days, whatever the period is.
    last_week: Usage,
    /// What the agent's provider last reported about a subscription's limits.
    plan: Option<PlanUse>,
}

pub(crate) fn run(args: &Args) -> Result<Outcome> {
    let home = Home::locate()?;
    let store = Store::at(&home);
    let now = now_ms();
    let week = Period::read(&home, now - WEEK, Grouping::Agent)?;
    let period = Period::read(&home, args.since.unwrap_or(now - WEEK), args.by)?;
    let mut settings = SettingsWatch::new(home.clone());
    settings.refresh(&std::env::current_dir()?);
    let row = |agent: &Agent| {
        let mut health =
            agent.routed().map_or_else(pi_health, |routed| Ok(routed.setup()?.health()))?;
        // A store that cannot be read is among the problems already.
        let unmarked = store.unmarked_routes(agent.name(), now).unwrap_or_default();
        health.notices.extend(unmarked.iter().map(ToString::to_string));
        let own_week = week.groups.iter().find(|group| group.name == agent.name());
        Ok(Row {
            agent: agent.host(),
            health,
            last_week: own_week.map(|group| group.usage.clone()).unwrap_or_default(),
            plan: agent.routed().and_then(|routed| PlanUse::latest(&home, routed.agent())),
        })
    };
    let agents = Agent::value_variants().iter().map(row).collect::<Result<_>>()?;
    let report = Report {
        problems: settings.error().map(ToString::to_string).into_iter().collect(),
        agents,
        period,
    };
    if args.json { output::json(&report) } else { output::styled(&describe(&report, args, now)) }?;
    let are_agents_healthy = report.agents.iter().all(|row| row.health.problems.is_empty());
    Ok((report.problems.is_empty() && are_agents_healthy).into())
}

fn pi_health() -> Result<Health> {
    let agent = pi_folder()?;
    let folder = ctx_pi::install::folder(&agent);
    let installed = install::is_installed(&folder);
    let is_other = installed && !install::has_program(&folder, &own_program()?);
    let problem = is_other
        .then(|| "its copy of ctx is missing or is another version; run `ctx install pi`".into());
    let installed = Agent::Pi.is_installed()?;
    Ok(Health { installed, problems: problem.into_iter().collect(), notices: Vec::new() })
}

fn describe(report: &Report, args: &Args, now: i64) -> String {
    let mut text = String::new();
    for problem in &report.problems {
        let _ = writeln!(text, "{BAD}Settings:{BAD:#} {}", plain(problem));
    }
    for (agent, Row { agent: host, health, plan, .. }) in
        Agent::value_variants().iter().zip(&report.agents)
    {
        let state = match (health.installed, health.problems.is_empty()) {
            (false, _) => format!("not installed; `ctx install {}` adds it", agent.name()),
            (true, true) => format!("{GOOD}installed{GOOD:#}"),
            (true, false) => format!("{BAD}needs attention{BAD:#}"),
        };
        let _ = writeln!(text, "{BOLD}{:13}{BOLD:#}{state}", host.to_string());
        let plan = plan.as_ref().and_then(|plan| usage_table::plan(plan, now));
        for line in health.problems.iter().chain(&health.notices).chain(&plan) {
            let _ = writeln!(text, "{:13}{}", "", plain(line));
        }
    }
    let since = args.since.and_then(|since| jiff::Timestamp::from_millisecond(since).ok());
    let since = since.map(|since| format!("since {}", since.strftime("%F %H:00")));
    if report.period.total.requests == 0 {
        let when = since.unwrap_or_else(|| "in the last week".into());
        return format!("{text}\nNo request has passed through ctx {when}.\n");
    }
    format!(
        "{text}\n{}",
        usage_table::render(&report.period, since.as_deref().unwrap_or("last week"))
    )
}
