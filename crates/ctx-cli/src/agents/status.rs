//! `ctx status`.

use std::fmt::Write as _;

use anyhow::Result;
use clap::ValueEnum;
use ctx_core::text::{compact, counted, dollars};
use ctx_gateway::Health;
use ctx_home::{Home, Watch, install};
use ctx_store::Store;
use schemars::JsonSchema;
use serde::Serialize;

use super::agent::{Agent, own_program, pi_folder};
use super::week::{self, Week};
use crate::output::{self, BAD, BOLD, GOOD, Outcome, plain};

/// Show where ctx works, and what it did in the last week
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx status")]
pub(crate) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Report {
    /// What is wrong with ctx's own settings.
    problems: Vec<String>,
    agents: Vec<Row>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Row {
    agent: ctx_logs::Host,
    #[serde(flatten)]
    health: Health,
    last_week: Week,
}

pub(crate) fn run(args: &Args) -> Result<Outcome> {
    let home = Home::locate()?;
    let mut weeks = week::of_each_agent(&home)?;
    let store = Store::at(&home);
    let now = jiff::Timestamp::now().as_millisecond();
    let mut settings = Watch::new(home);
    settings.refresh(&std::env::current_dir()?);
    let row = |agent: &Agent| {
        let mut health =
            agent.routed().map_or_else(pi_health, |routed| Ok(routed.setup()?.health()))?;
        // A store that cannot be read is among the problems already.
        let unmarked = store.unmarked_routes(agent.name(), now).unwrap_or_default();
        health.notices.extend(unmarked.iter().map(ToString::to_string));
        Ok(Row {
            agent: agent.host(),
            health,
            last_week: weeks.remove(agent.name()).unwrap_or_default(),
        })
    };
    let agents = Agent::value_variants().iter().map(row).collect::<Result<_>>()?;
    let report = Report {
        problems: settings.error().map(ToString::to_string).into_iter().collect(),
        agents,
    };
    if args.json { output::json(&report) } else { output::styled(&describe(&report)) }?;
    Ok((report.problems.is_empty()
        && report.agents.iter().all(|row| row.health.problems.is_empty()))
    .into())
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

fn describe(report: &Report) -> String {
    let mut text = String::new();
    for problem in &report.problems {
        let _ = writeln!(text, "{BAD}Settings:{BAD:#} {}", plain(problem));
    }
    for (agent, Row { agent: host, health, .. }) in
        Agent::value_variants().iter().zip(&report.agents)
    {
        let state = match (health.installed, health.problems.is_empty()) {
            (false, _) => format!("not installed; `ctx install {}` adds it", agent.name()),
            (true, true) => format!("{GOOD}installed{GOOD:#}"),
            (true, false) => format!("{BAD}needs attention{BAD:#}"),
        };
        let _ = writeln!(text, "{BOLD}{:13}{BOLD:#}{state}", host.to_string());
        for line in health.problems.iter().chain(&health.notices) {
            let _ = writeln!(text, "{:13}{}", "", plain(line));
        }
    }
    let rows: Vec<_> =
        report.agents.iter().filter(|row| row.last_week.requests > 0).map(cells).collect();
    if rows.is_empty() {
        return text + "\nNo request has passed through ctx in the last week.\n";
    }
    let head = [
        "last week",
        "requests",
        "prompt",
        "cached",
        "output",
        "saving",
        "cuts",
        "recalls",
        "masked",
    ];
    let method = "Tokens are as the provider reported them. The saving is modelled at list prices, less the cost of the recall tool.";
    let _ = write!(text, "\n{}", output::table(&head, &rows, 1..9));
    for Row { agent, last_week: week, .. } in
        report.agents.iter().filter(|row| row.last_week.short_reads > 0)
    {
        let short = counted(week.short_reads as usize, "request");
        let _ = writeln!(
            text,
            "In {agent}, {short} read much less from the cache than ctx had predicted."
        );
    }
    format!("{text}{method}\n")
}

fn cells(Row { agent, last_week: week, .. }: &Row) -> Vec<String> {
    let saved = week.unpruned_dollars - week.dollars;
    let sign = if saved < 0.0 { "-" } else { "" };
    let saving = if week.cuts == 0 && saved.abs() < 0.01 {
        "no cut yet".into()
    } else {
        format!("{sign}{} of {}", dollars(saved.abs()), dollars(week.unpruned_dollars))
    };
    let tokens = [week.prompt, week.cached, week.output].map(compact);
    let counts = [week.cuts, week.recalls, week.masked].map(|count| count.to_string());
    [&[agent.to_string(), week.requests.to_string()][..], &tokens, &[saving], &counts].concat()
}
