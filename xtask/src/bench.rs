//! Runs the benchmarks, and checks their medians against the project's targets.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::shell::{cargo, output, run, target_folder};

/// A measured figure, and the most that it may be.
struct Target {
    name: &'static str,
    measured: f64,
    most: f64,
    unit: &'static str,
}

pub(crate) fn run_all() -> Result<()> {
    let mut targets = pruning()?;
    targets.extend(masking()?);
    targets.extend(in_pi()?);
    targets.extend(gateway()?);
    targets.extend(at_scale()?);
    targets.extend(after_a_year()?);
    run(&mut bench("evaluate"))?;
    targets.push(target("evaluating the corpus", median("evaluate")?, 100.0, "ms"));
    run(&mut bench("architecture"))?;
    targets.push(target(
        "the architecture check on 5,000 files",
        median("architecture")?,
        1e3,
        "ms",
    ));
    println!("\n{:52} {:>10} {:>10}", "measured, at the median", "figure", "at most");
    for Target { name, measured, most, unit } in &targets {
        let verdict = if measured <= most { "ok" } else { "MISSED" };
        println!("{name:52} {measured:>7.3} {unit:2} {most:>7} {unit:2}  {verdict}");
    }
    ensure!(targets.iter().all(|target| target.measured <= target.most), "a target was missed");
    Ok(())
}

pub(crate) fn soak() -> Result<()> {
    run(bench("gateway-soak").arg("--no-run"))?;
    run(&mut crate::offline::without_network(&bench("gateway-soak"), "--net --mount"))?;
    run(bench("soak").envs(crate::pi::install()?))
}

/// Ten times the input may take twelve times the time and the memory.
fn at_scale() -> Result<Vec<Target>> {
    let printed = output(&mut bench("scale"))?;
    print!("{printed}");
    let growth = |(name, key)| Ok(target(name, figure(&printed, key)?, 12.0, "×"));
    let names = [
        ("a 200 MB log, over a tenth: time", "log-time"),
        ("a 200 MB log, over a tenth: memory", "log-memory"),
        ("2,000 logs, over a tenth: time", "logs-time"),
        ("2,000 logs, over a tenth: memory", "logs-memory"),
        ("50,000 files, over a tenth: time", "tree-time"),
        ("50,000 files, over a tenth: memory", "tree-memory"),
    ];
    let start = target("`ctx mask` on one line", figure(&printed, "start-mask")?, 10.0, "ms");
    names.into_iter().map(growth).chain([Ok(start)]).collect()
}

fn after_a_year() -> Result<Vec<Target>> {
    let printed = output(&mut bench("status"))?;
    print!("{printed}");
    let time = |(name, key, most)| Ok(target(name, figure(&printed, key)?, most, "ms"));
    let targets = [
        ("`ctx status` over a year, by day", "status-year", 200.0),
        ("the same, by conversation", "status-conversations", 200.0),
        ("`ctx show --line`", "line", 20.0),
    ];
    targets.into_iter().map(time).collect()
}

fn pruning() -> Result<Vec<Target>> {
    run(&mut bench("prune"))?;
    let heap = output(&mut bench("memory"))?;
    let bytes = |name| figure(&heap, name);
    let replay = median("replay")?;
    Ok(vec![
        target("one request on a 200K-token conversation", median("request-at-200k")?, 0.5, "ms"),
        target("a replay, over parsing its JSON", replay / median("parse-only")?, 10.0, "×"),
        target("ten times the log: time", median("replay-tenfold")? / replay, 12.0, "×"),
        target(
            "ten times the log: peak heap",
            bytes("replay-tenfold")? / bytes("replay")?,
            12.0,
            "×",
        ),
    ])
}

fn in_pi() -> Result<Vec<Target>> {
    let printed = output(bench("in-pi").envs(crate::pi::install()?))?;
    print!("{printed}");
    Ok(vec![
        target("added to a request in Pi at 200K tokens", figure(&printed, "pruning")?, 5.0, "ms"),
        target("the same, with masking on", figure(&printed, "masking")?, 10.0, "ms"),
    ])
}

fn gateway() -> Result<Vec<Target>> {
    let printed = output(&mut bench("gateway"))?;
    print!("{printed}");
    Ok(vec![
        target("added by the gateway at 200K tokens", figure(&printed, "added")?, 10.0, "ms"),
        target("its memory, with 20 such conversations", figure(&printed, "memory")?, 300.0, "MB"),
        target("its memory after 6,000 requests", figure(&printed, "long-memory")?, 250.0, "MB"),
        target("the same, once it is idle", figure(&printed, "idle-memory")?, 100.0, "MB"),
        target("a search of that conversation", figure(&printed, "long-recall")?, 100.0, "ms"),
        target("the hook before each request", figure(&printed, "hook")?, 10.0, "ms"),
    ])
}

fn masking() -> Result<Vec<Target>> {
    run(&mut bench("mask"))?;
    let tenfold = median("mask/line-tenfold")? / median("mask/line")?;
    Ok(vec![
        target("masking a megabyte of source code", median("mask/code")? / 10.0, 5.0, "ms"),
        target("masking an awkward line of 50 MB, over one of 5 MB", tenfold, 12.0, "×"),
    ])
}

/// The command that runs the benchmark `name`. It always selects the same packages, so that cargo
/// picks the same features and builds everything once.
fn bench(name: &str) -> std::process::Command {
    cargo(&format!(
        "bench --locked --workspace --exclude ctx-fuzz --exclude xtask --all-features --bench {name}"
    ))
}

fn target(name: &'static str, measured: f64, most: f64, unit: &'static str) -> Target {
    Target { name, measured, most, unit }
}

/// The number on the line of `printed` that starts with `name`.
fn figure(printed: &str, name: &str) -> Result<f64> {
    let line = printed.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
    Ok(line.with_context(|| format!("no figure for {name}"))?.parse()?)
}

/// Criterion's median for the benchmark `name`, in milliseconds.
fn median(name: &str) -> Result<f64> {
    let path = target_folder()?.join("criterion").join(name).join("new/estimates.json");
    let estimates: Value = serde_json::from_slice(&std::fs::read(&path)?)?;
    let nanoseconds = estimates["median"]["point_estimate"].as_f64();
    Ok(nanoseconds.with_context(|| format!("no median in {}", path.display()))? / 1e6)
}
