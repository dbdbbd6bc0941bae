//! `ctx trial`: tasks in the user's real agent, with ctx and without.

mod page;
mod text;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use ctx_core::text::{counted, dollars};
use ctx_home::Home;
use ctx_trial::{Arm, Candidate, End, Progress, Report, Task, Tasks, Trial, TrialError};

pub(crate) use self::text::sentences;
use crate::agents::agent::{Agent, own_program};
use crate::ask::confirm;
use crate::input::working_folder;
use crate::interrupt::Interrupted;
use crate::output::{self, Outcome};

/// The caps on spending, in dollars, where the user gives none.
const CAP_FOR_TASKS: f64 = 20.0;
const CAP_FOR_CHECK: f64 = 5.0;
/// About what a run of 40 requests costs on a large model, in dollars.
const USUAL_RUN: f64 = 2.0;

/// Run tasks in your real agent with ctx and without, and compare
///
/// It uses your own sign-in and spends your money, so it asks first. With no tasks, it tests what
/// ctx assumes of your provider and model.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    ctx trial claude\n  \
    ctx trial --draw 10 --check 'npm test' --setup 'npm ci' --tasks tasks.toml\n  \
    ctx trial claude --tasks tasks.toml --cap 50 -- --permission-mode acceptEdits")]
pub(crate) struct Args {
    /// The agent
    #[arg(ignore_case = true, required_unless_present = "draw")]
    agent: Option<Agent>,
    /// The TOML file of tasks. `ctx schema trial-tasks` describes it
    #[arg(long, value_name = "FILE")]
    tasks: Option<PathBuf>,
    /// Run no agent: write so many tasks from this repository's commits into the file of --tasks
    #[arg(long, value_name = "N", requires_all = ["tasks", "check"], conflicts_with = "agent")]
    draw: Option<NonZeroUsize>,
    /// With --draw, the shell command that runs the tests
    #[arg(long, value_name = "COMMAND", requires = "draw")]
    check: Option<String>,
    /// With --draw, a shell command that prepares a fresh copy
    #[arg(long, value_name = "COMMAND", requires = "draw")]
    setup: Option<String>,
    /// Stop once the trial has cost this much, at list prices [default: 20, or 5 with no tasks]
    #[arg(long, value_name = "DOLLARS", value_parser = parse_cap)]
    cap: Option<f64>,
    /// The longest that one run of the agent, a setup or a check may take
    #[arg(long, value_name = "MINUTES", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=1_440))]
    minutes: u64,
    /// The folder for the report, and for the state from which a trial is resumed
    #[arg(long, value_name = "DIR", default_value = "ctx-trial")]
    out: PathBuf,
    /// Spend without asking
    #[arg(long)]
    yes: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The agent's own arguments, such as those for its model and its permissions
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<String>,
}

fn parse_cap(text: &str) -> Result<f64, &'static str> {
    let cap = text.trim().trim_start_matches('$').parse().ok();
    cap.filter(|cap: &f64| cap.is_finite() && *cap > 0.0)
        .ok_or("give an amount of dollars, such as 20")
}

pub(crate) fn run(args: &Args) -> Result<Outcome> {
    dispatch(args).map_err(|error| match error.downcast_ref() {
        Some(TrialError::Interrupted) if args.agent.is_none() || args.tasks.is_none() => {
            Interrupted.into()
        }
        Some(TrialError::Interrupted) => {
            output::note(
                "interrupted. The runs that have ended are kept, and the same command goes on",
            );
            Interrupted.into()
        }
        _ => error,
    })
}

fn dispatch(args: &Args) -> Result<Outcome> {
    let home = Home::locate()?;
    // Invalid settings must fail here. Otherwise they would silently pause the cuts in the runs
    // with ctx.
    home.settings()?;
    let Some(host) = args.agent.map(Agent::host) else { return draw(args, &home) };
    let agent = ctx_trial::Agent {
        host,
        arguments: args.arguments.clone(),
        ctx: own_program()?,
        home: home.clone(),
    };
    let made = match &args.tasks {
        Some(file) => run_tasks(args, agent, Tasks::read(file)?, &home)?,
        None => run_check(args, &agent)?,
    };
    let Some(report) = made else { return Ok(Outcome::No) };
    write(&report, &args.out, &home)?;
    if args.json { output::json(&report) } else { output::styled(&text::render(&report)) }?;
    let holds = report.assumptions.iter().all(|assumption| assumption.holds);
    Ok(if report.is_complete { holds.into() } else { Outcome::Incomplete })
}

impl Args {
    fn time(&self) -> Duration {
        Duration::from_mins(self.minutes)
    }

    fn agrees_to(&self, cost: &str) -> Result<bool> {
        output::aside(&format!("{cost}\n"));
        Ok(self.yes || confirm("Go on?")?)
    }
}

/// Tests what ctx assumes of the provider and the model. Returns `None` if the user does not agree
/// to the cost.
fn run_check(args: &Args, agent: &ctx_trial::Agent) -> Result<Option<Report>> {
    let cap = args.cap.unwrap_or(CAP_FOR_CHECK);
    let cost = format!(
        "This makes about 25 requests of up to 70K tokens in {}, with your own sign-in. That is $1 to $3 \
         on a large model. It stops once it has cost {}.",
        agent.host,
        dollars(cap)
    );
    if !args.agrees_to(&cost)? {
        return Ok(None);
    }
    let on_progress = |turn| output::aside(&format!("turn {turn} of 4\n"));
    let (assumptions, run) = ctx_trial::check_assumptions(agent, cap, args.time(), on_progress)?;
    Ok(Some(Report::of_assumptions(agent.host, assumptions, &run)))
}

fn run_tasks(
    args: &Args,
    agent: ctx_trial::Agent,
    tasks: Tasks,
    home: &Home,
) -> Result<Option<Report>> {
    let host = agent.host;
    let cap = args.cap.unwrap_or(CAP_FOR_TASKS);
    let mut trial = Trial::open(&args.out, agent, tasks)?;
    let (done, all) = trial.counts();
    if done < all && trial.spent() < cap {
        if !args.agrees_to(&cost_of(&trial, host, cap))? {
            return Ok(None);
        }
        if done == 0 {
            output::aside("Making sure that each check fails before the work\n");
            trial.check_tasks(args.time())?;
        }
    }
    let end = trial.run(cap, args.time(), |progress| print_progress(&progress, all));
    let report = Report::of_tasks(host, &trial);
    if end.is_err() && !report.pairs.is_empty() {
        output::aside("\n");
        write(&report, &args.out, home)?;
    }
    if end? == End::AtCap {
        let cap = dollars(cap);
        output::note(format_args!(
            "stopped at the cap of {cap}. The same command with a higher --cap goes on"
        ));
    }
    Ok(Some(report))
}

fn cost_of(trial: &Trial, host: ctx_logs::Host, cap: f64) -> String {
    let (done, all) = trial.counts();
    let rest = |each: f64| dollars(each * (all - done) as f64);
    let mut estimate = match trial.mean_cost() {
        Some(each) => format!("At the rate so far they cost {}.", rest(each)),
        None => format!("At a guess of ${USUAL_RUN} each they cost {}.", rest(USUAL_RUN)),
    };
    if trial.spent() > 0.0 {
        estimate = format!("{estimate} The trial has cost {} until now.", dollars(trial.spent()));
    }
    format!(
        "This makes {} of {host}, with your own sign-in and the permissions that you give it. {estimate}\n\
         It stops once it has cost {} in all, at list prices. The requests under way then can add to that.",
        counted(all - done, "run"),
        dollars(cap)
    )
}

fn print_progress(progress: &Progress, all: usize) {
    output::aside(&match progress {
        Progress::Begins { number, task, arm } => {
            let arm = if *arm == Arm::With { "with" } else { "without" };
            format!("run {number} of {all}: task {task}, {arm} ctx: ")
        }
        Progress::BrokenOff(printed) => {
            format!("the provider broke it off:\n{}", output::plain_lines(printed))
        }
        Progress::Ended(run) => {
            let outcome = if run.is_solved { "solved" } else { "not solved" };
            format!(
                "{outcome}, {}, {}\n",
                counted(run.requests as usize, "request"),
                dollars(run.dollars)
            )
        }
    });
}

fn write(report: &Report, folder: &Path, home: &Home) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    let signed = report.signed(&home.signing_key()?).map_err(|cause| anyhow!(cause))?;
    let name = if report.comparison.is_some() { "report" } else { "check" };
    let envelope = folder.join(format!("{name}.json"));
    let page = folder.join(format!("{name}.html"));
    ctx_home::write_with_mode(&envelope, signed.as_bytes(), 0o644)?;
    ctx_home::write_with_mode(&page, page::render(report).as_bytes(), 0o644)?;
    output::note(format_args!("wrote {} and the signed {}", page.display(), envelope.display()));
    Ok(())
}

fn draw(args: &Args, home: &Home) -> Result<Outcome> {
    let file = args.tasks.clone().unwrap_or_default();
    let count = args.draw.map_or(0, NonZeroUsize::get);
    ensure!(!file.exists(), "{} is there already; name a new file", file.display());
    let pattern = Task {
        check: args.check.clone().unwrap_or_default(),
        setup: args.setup.clone(),
        ..Task::default()
    };
    let on_progress = |Candidate { commit, flaw }: Candidate| {
        output::aside(&format!("{commit:.10}: {}\n", flaw.unwrap_or("a task")));
    };
    let tasks = ctx_trial::tasks_from_history(
        home,
        working_folder(),
        &pattern,
        count,
        args.time(),
        on_progress,
    )?;
    if tasks.tasks.is_empty() {
        output::note(
            "no recent commit changes tests and other files so that the check fails before it and passes after",
        );
        return Ok(Outcome::No);
    }
    ctx_home::write_with_mode(&file, tasks.to_toml().as_bytes(), 0o644)?;
    output::styled(&format!(
        "Wrote {} to {}. Each prompt is a commit's message, so read them: one may say too little, or give the answer away.\n",
        counted(tasks.tasks.len(), "task"),
        output::plain(file.display())
    ))?;
    Ok(Outcome::Yes)
}
