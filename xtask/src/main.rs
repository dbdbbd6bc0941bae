//! The workspace's own tasks: `cargo xtask --help`.
#![expect(clippy::print_stdout, clippy::print_stderr, reason = "this is a build script's output")]

mod architecture;
mod artifacts;
mod bench;
mod pi;
mod shell;

use anyhow::Result;
use clap::Parser;

use crate::shell::{cargo, run};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Format, lints, tests, docs, generated files and the architecture. Needs only Rust
    Check,
    /// Open the pages that ctx writes in Chromium, which must be on PATH or in CHROMIUM
    Browser,
    /// Install the pinned Pi hosts and Node, check the extension, and test it in them. Needs npm
    Pi {
        /// Run only the tests whose names hold this
        filter: Option<String>,
    },
    /// Regenerate the generated files
    Artifacts,
    /// Run the benchmarks and hold them to their targets
    Bench,
}

fn main() -> Result<()> {
    std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))?;
    match Task::parse() {
        Task::Check => check(),
        Task::Browser => run(&mut cargo("test --locked --workspace --all-features --test browser")),
        Task::Pi { filter } => pi::test(filter.as_deref()),
        Task::Artifacts => artifacts::write(),
        Task::Bench => bench::run_all(),
    }
}

fn check() -> Result<()> {
    run(&mut cargo("fmt --all --check"))?;
    run(&mut cargo("clippy --locked --workspace --all-targets --all-features -- -D warnings"))?;
    run(&mut cargo("test --locked --workspace"))?;
    run(cargo("doc --locked --workspace --no-deps").env("RUSTDOCFLAGS", "-D warnings"))?;
    architecture::check()?;
    artifacts::check()?;
    eprintln!("All checks passed.");
    Ok(())
}
