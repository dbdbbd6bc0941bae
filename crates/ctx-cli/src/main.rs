//! The `ctx` command: arguments, settings and terminal output. The work is done in the libraries.

mod architecture;
mod bundle;
mod compile;
mod evaluate;
mod evidence;
mod host;
mod input;
mod interrupt;
mod lift;
mod log;
mod mask;
mod output;
mod page;
mod pi;
mod recall;
mod replay;
mod review;
mod schema;
mod verify;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::output::Outcome;

/// A context compiler for coding agents: it decides what a model is sent.
#[derive(Parser)]
#[command(name = "ctx", version, max_term_width = 100)]
#[command(after_help = "Exit status: 0 for yes, 1 for a check that said no, 2 for could not run.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Replay(replay::Args),
    Recall(recall::Args),
    Mask(mask::Args),
    Compile(compile::Args),
    Explain(compile::explain::Args),
    Lift(lift::Args),
    Verify(verify::Args),
    Key(verify::KeyArgs),
    Log(log::Args),
    Plan(evaluate::PlanArgs),
    Evaluate(evaluate::Args),
    Evidence(evidence::Args),
    Review(review::Args),
    Coverage(review::coverage::Args),
    Preview(review::PreviewArgs),
    Architecture(architecture::Args),
    Install(pi::Install),
    Uninstall(pi::Uninstall),
    Capabilities(host::CapabilitiesArgs),
    Preflight(host::PreflightArgs),
    Probe(host::ProbeArgs),
    Schema(schema::Args),
    /// Serve the Pi extension over standard input and output
    #[command(hide = true)]
    Sidecar,
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Replay(args) => replay::run(&args),
        Command::Recall(args) => recall::run(&args),
        Command::Mask(args) => mask::run(&args),
        Command::Compile(args) => compile::run(&args),
        Command::Explain(args) => compile::explain::run(&args),
        Command::Verify(args) => verify::run(&args),
        Command::Key(args) => verify::key(&args),
        Command::Log(args) => log::run(&args),
        Command::Lift(args) => lift::run(&args),
        Command::Plan(_) => evaluate::plan(),
        Command::Evaluate(args) => evaluate::run(&args),
        Command::Evidence(args) => evidence::run(args),
        Command::Review(args) => review::run(&args),
        Command::Coverage(args) => review::coverage::run(&args),
        Command::Preview(args) => review::preview(&args),
        Command::Architecture(args) => architecture::run(&args),
        Command::Install(args) => pi::install(&args),
        Command::Uninstall(args) => pi::uninstall(&args),
        Command::Capabilities(args) => host::capabilities(&args),
        Command::Preflight(args) => host::preflight(&args),
        Command::Probe(args) => host::probe(&args),
        Command::Sidecar => pi::sidecar(),
        Command::Schema(args) => schema::run(&args),
    };
    match outcome {
        Ok(Outcome::Yes) => ExitCode::SUCCESS,
        Ok(Outcome::No) => ExitCode::from(1),
        Ok(Outcome::Incomplete) => ExitCode::from(2),
        Err(error) if output::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) if error.is::<interrupt::Interrupted>() => ExitCode::from(130),
        Err(error) => {
            output::error(format_args!("{error:#}"));
            ExitCode::from(2)
        }
    }
}
