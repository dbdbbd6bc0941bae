//! Coverage-guided fuzzing, on stable Rust. It needs a C++ compiler, for libFuzzer.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::shell::{cargo, host_target, run, target_folder};

const SEEDS: &str = "xtask/fuzz/seeds";
const INSTRUMENTS: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares";

pub(crate) fn run_all(seconds: u32, only: Option<&str>) -> Result<()> {
    // With an explicit target, build scripts are not instrumented.
    let host = host_target()?;
    let build =
        format!("build --locked --profile fuzz --package ctx-fuzz --all-features --target {host}");
    run(cargo(&build).env("RUSTFLAGS", INSTRUMENTS))?;
    let built = target_folder()?.join(host).join("fuzz");
    let mut failed = Vec::new();
    for entry in fs::read_dir(SEEDS)? {
        let name = entry?.file_name();
        if only.is_some_and(|only| name != only) {
            continue;
        }
        let corpus = built.join("corpus").join(&name);
        let seeds = Path::new(SEEDS).join(&name);
        fs::create_dir_all(&corpus)?;
        let mut fuzzer = Command::new(built.join("fuzz"));
        fuzzer.env("CTX_FUZZ_TARGET", &name).args([&corpus, &seeds]);
        fuzzer.args([
            &format!("-max_total_time={seconds}"),
            "-timeout=10",
            "-verbosity=0",
            "-print_final_stats=1",
        ]);
        // A failing input is saved among the seeds, and so becomes a regression test.
        fuzzer.arg(format!("-artifact_prefix={}/", seeds.display()));
        if run(&mut fuzzer).is_err() {
            failed.push(name);
        }
    }
    ensure!(failed.is_empty(), "faults in {failed:?}; their inputs are in {SEEDS}");
    Ok(())
}
