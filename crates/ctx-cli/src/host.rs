//! `ctx capabilities`, `ctx preflight` and `ctx probe`.

use std::fmt::{Display, Write as _};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use ctx_pi::capabilities::{self, AUDITED, Cell, Eligibility, Matrix, State};
use ctx_preflight::{ClientProbe, Feature, Host, Preflight, Probe};
use schemars::JsonSchema;
use serde::Serialize;

use crate::agents::agent::{Agent, Routed, own_program};
use crate::interrupt;
use crate::output::{self, BAD, BOLD, GOOD, Outcome, plain};

/// Show what each audited version of Pi guarantees
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx capabilities --host 1.11.0")]
pub(crate) struct CapabilitiesArgs {
    /// Show this version of Pi only
    #[arg(long, value_name = "VERSION")]
    host: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
struct Target {
    /// The Pi to start
    #[arg(long, value_name = "PATH", default_value = "pi")]
    pi: PathBuf,
    /// How long each start of the agent may last
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3_600))]
    timeout: u64,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Check that ctx loads in your Pi, without sending a prompt
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx preflight --pi ./node_modules/.bin/pi")]
pub(crate) struct PreflightArgs {
    #[command(flatten)]
    target: Target,
}

/// Test ctx in your agent, against a scripted provider
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx probe\n  ctx probe claude")]
pub(crate) struct ProbeArgs {
    /// The agent
    #[arg(ignore_case = true, default_value = "pi")]
    agent: Agent,
    #[command(flatten)]
    target: Target,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Capabilities {
    /// The decision that holds for all of `hosts`.
    #[serde(flatten)]
    eligibility: Eligibility,
    hosts: Vec<Matrix>,
}

impl Target {
    fn host(&self) -> Result<Host> {
        let ctx = own_program()?;
        Ok(Host { program: self.pi.clone(), ctx, deadline: Duration::from_secs(self.timeout) })
    }
}

pub(crate) fn capabilities(args: &CapabilitiesArgs) -> Result<Outcome> {
    let hosts = match &args.host {
        None => AUDITED.map(Matrix::of).into(),
        Some(typed) => {
            let wrong = || format!("{typed:?} is not a version such as {}", AUDITED.join(", "));
            vec![Matrix::of(&capabilities::version(typed).with_context(wrong)?)]
        }
    };
    let is_audited = hosts.iter().all(Matrix::is_audited);
    if args.json {
        output::json(&Capabilities { eligibility: Eligibility::of(&hosts), hosts })?;
    } else {
        output::styled(&hosts.iter().map(describe).collect::<Vec<_>>().join("\n"))?;
    }
    if !is_audited {
        output::note(
            "that version has not been audited; `ctx probe pi` tests the one that you have",
        );
    }
    Ok(is_audited.into())
}

fn describe(matrix: &Matrix) -> String {
    let mut text = format!(
        "{BOLD}Pi {}{BOLD:#}\n{}: {}\nWhole tasks in compiled form: {}\n",
        matrix.version(),
        if matrix.is_audited() { "Works" } else { "Expected, by its version alone" },
        matrix.works(),
        matrix.summary()
    );
    text += &output::table(&["", "", "", "evidence"], &rows(matrix.cells()), 0..0);
    for mitigation in matrix.mitigations() {
        let _ = writeln!(text, "Mitigation, not a host capability: {mitigation}");
    }
    text
}

fn rows(cells: &[Cell]) -> Vec<Vec<String>> {
    let row = |cell: &Cell| {
        let Cell { id, title, state, evidence } = cell;
        vec![format!("{id:?}"), (*title).into(), state.to_string(), evidence.clone()]
    };
    cells.iter().map(row).collect()
}

pub(crate) fn preflight(PreflightArgs { target }: &PreflightArgs) -> Result<Outcome> {
    let report = interrupt::run(target.host()?.preflight())?;
    if target.json {
        output::json(&report)?;
    } else if report.transcript_valid {
        output::styled(&describe_preflight(&report))?;
    }
    report.failure.iter().for_each(output::error);
    Ok(if report.started { report.transcript_valid.into() } else { Outcome::Incomplete })
}

fn describe_preflight(report: &Preflight) -> String {
    format!(
        "{GOOD}The transcript is valid:{GOOD:#} {} records from Pi {} (self-reported). ctx loads, \
         and no prompt was sent.\nWhole tasks in compiled form: {}. No capability was tried; `ctx \
         probe` does that.\n",
        report.transcript.len(),
        report.self_reported_version.as_deref().unwrap_or_default(),
        report.eligibility.decision()
    )
}

pub(crate) fn probe(ProbeArgs { agent, target }: &ProbeArgs) -> Result<Outcome> {
    let host = target.host()?;
    let Some(agent) = agent.routed().map(Routed::agent) else {
        let report = with_spinner("Pi", host.probe())??;
        if target.json { output::json(&report) } else { output::styled(&describe_probe(&report)) }?;
        return Ok(report.disagreements.is_empty().into());
    };
    let home = ctx_home::Home::locate()?;
    let report = with_spinner(agent, ClientProbe::run(agent, &home, &host.ctx, host.deadline))??;
    if target.json { output::json(&report) } else { output::styled(&describe_client(&report)) }?;
    Ok(report.works().into())
}

fn with_spinner<T>(agent: impl Display, probe: impl Future<Output = T>) -> Result<T> {
    let spinner = indicatif::ProgressBar::new_spinner().with_message(format!("Probing {agent}"));
    spinner.enable_steady_tick(Duration::from_millis(100));
    let report = interrupt::run(probe);
    spinner.finish_and_clear();
    report
}

fn describe_features(features: &[Feature]) -> String {
    let row = |feature: &Feature| {
        let state = if feature.state == State::Present { "works" } else { "does not work" };
        vec![feature.name.into(), state.into(), feature.evidence.clone()]
    };
    output::table(&["", "", "observed"], &features.iter().map(row).collect::<Vec<_>>(), 0..0)
}

fn describe_client(probe: &ClientProbe) -> String {
    let ClientProbe { agent, self_reported_version, features, installed, problems } = probe;
    let version = plain(self_reported_version);
    let table = describe_features(features);
    let how = if *installed { "your installation" } else { "`ctx run`" };
    let mut text = format!(
        "{BOLD}{agent}{BOLD:#}, which reports {version}: {how}, with a copy of your settings, \
         against a scripted provider\n{table}"
    );
    for problem in problems {
        let _ = writeln!(text, "{BAD}Problem:{BAD:#} {}", plain(problem));
    }
    text
}

fn describe_probe(report: &Probe) -> String {
    let matrix = Matrix::of(&report.self_reported_version);
    let version = matrix.version();
    let table = describe_features(&report.features);
    let mut text =
        format!("{BOLD}Pi {version}{BOLD:#} (self-reported), against a scripted provider\n{table}");
    for disagreement in &report.disagreements {
        let _ = writeln!(text, "{BAD}Not as expected:{BAD:#} {}", plain(disagreement));
    }
    if report.disagreements.is_empty() {
        let _ = writeln!(text, "{GOOD}As expected:{GOOD:#} this host gets {}.", matrix.works());
    }
    text
}
