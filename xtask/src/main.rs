//! The workspace's own tasks: `cargo xtask --help`.
#![expect(clippy::print_stdout, clippy::print_stderr, reason = "this is a build script's output")]

mod architecture;
mod artifacts;
mod bench;
mod checks;
mod circles;
mod constants;
mod dist;
mod fuzz;
mod offline;
mod pi;
mod prices;
mod release;
mod shell;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Format, lints, tests, docs, generated files, the architecture and import circles. Needs git and a C++ compiler
    Check,
    /// Only the rule that no files of a crate import each other in a circle
    Circles,
    /// Open the pages that ctx writes in Chromium, which must be on PATH or in CHROMIUM
    Browser,
    /// Install the pinned Pi hosts and Node, check the extension, and test it in the newest. Needs npm
    Pi {
        /// Run only the tests whose names hold this
        filter: Option<String>,
        /// Test in the older hosts too
        #[arg(long)]
        older: bool,
    },
    /// Test in the pinned Claude Code and Codex, cut off from the network. Needs Linux, npm, unshare, ip, tmux, openssl and faketime
    Hosts {
        /// Run only the tests whose names hold this
        filter: Option<String>,
    },
    /// Build the libraries' examples outside the checkout, each as a program of its own
    Libraries {
        /// Only the libraries whose names hold this
        filter: Option<String>,
    },
    /// All of those, and the older hosts, the packages, the dependencies and the workflows. Needs micromamba, or the pinned cargo-deny and actionlint
    ReleaseCheck {
        /// Report the advisories as not run, since their database cannot be reached
        #[arg(long)]
        offline: bool,
    },
    /// Build the release binary, and put its archive and npm packages into target/dist. Needs npm and tar
    Dist {
        /// Rust's name for the platform [default: this machine's]
        #[arg(long)]
        target: Option<String>,
    },
    /// Run 10,000 requests through the gateway and 2,000 in real Pi, with random kills and other trouble
    Soak,
    /// Regenerate the generated files
    Artifacts,
    /// Regenerate the table of list prices. Needs curl and npm
    Prices {
        /// A copy of `LiteLLM`'s price list, in place of a download
        list: Option<std::path::PathBuf>,
    },
    /// Run the benchmarks and hold them to their targets
    Bench,
    /// Fuzz each parser. Needs a C++ compiler
    Fuzz {
        /// Only this one, by its folder in xtask/fuzz/seeds
        target: Option<String>,
        /// How long, for each
        #[arg(long, default_value_t = 180)]
        seconds: u32,
    },
}

fn main() -> Result<()> {
    std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))?;
    match Task::parse() {
        Task::Check => checks::check(),
        Task::Circles => circles::check(),
        Task::Libraries { filter } => release::outside::check(filter.as_deref()),
        Task::Browser => checks::browser(),
        Task::ReleaseCheck { offline } => release::check(offline),
        Task::Dist { target } => dist::build(target.as_deref()).map(drop),
        Task::Soak => bench::soak(),
        Task::Pi { filter, older } => pi::test(filter.as_deref(), older),
        Task::Hosts { filter } => offline::test(filter.as_deref()),
        Task::Artifacts => artifacts::write(),
        Task::Fuzz { target, seconds } => fuzz::run_all(seconds, target.as_deref()),
        Task::Prices { list } => prices::write(list.as_deref()),
        Task::Bench => bench::run_all(),
    }
}
