//! The `ctx` command: arguments, settings and terminal output. The work is done in the libraries.

mod agents;
mod architecture;
mod ask;
mod bundle;
mod cli;
mod compile;
mod desk;
mod evaluate;
mod evidence;
mod help;
mod host;
mod input;
mod interrupt;
mod lift;
mod log;
mod logs;
mod manual;
mod mask;
mod output;
mod page;
mod pick;
mod recall;
mod replay;
mod report_files;
mod review;
mod schema;
mod since;
mod timed_command;
mod trial;
mod tune;
mod verification;
mod verify;

use std::process::ExitCode;

use clap::FromArgMatches;

use crate::cli::{Cli, Command};
use crate::output::Outcome;

/// The system's allocator keeps much of what a gateway has freed, and maps each large body anew.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let parsed = Cli::from_arg_matches(&cli::command().get_matches());
    let outcome = match parsed.unwrap_or_else(|error| error.exit()).command {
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
        Command::Install(args) => agents::install::install(&args),
        Command::Uninstall(args) => agents::install::uninstall(&args),
        Command::Run(args) => agents::run::run(args),
        Command::Status(args) => agents::status::run(&args),
        Command::Tune(args) => tune::run(&args),
        Command::Trial(args) => trial::run(&args),
        Command::Show(args) => agents::show::run(&args),
        Command::Steering(command) => agents::commands::run_in_shell(&command),
        Command::Capabilities(args) => host::capabilities(&args),
        Command::Preflight(args) => host::preflight(&args),
        Command::Probe(args) => host::probe(&args),
        Command::Sidecar => agents::serve::sidecar(),
        Command::Gateway(args) => agents::serve::gateway(&args),
        Command::Hook(args) => agents::serve::hook(&args),
        Command::Mcp(args) => agents::serve::mcp(&args),
        Command::Completions(args) => manual::completions(&args, cli::command()),
        Command::Man(args) => manual::man(&args, cli::command()),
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
