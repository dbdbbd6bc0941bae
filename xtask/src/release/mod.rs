//! Everything that must hold before a release. A step that fails does not stop the others.

pub(crate) mod outside;
mod packages;
mod tools;

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use self::tools::Tools;
use crate::shell::run;

enum Check<'a> {
    Run(&'a dyn Fn() -> Result<()>),
    NotRun(&'static str),
}

pub(crate) fn check(offline: bool) -> Result<()> {
    let tools = Tools::get()?;
    let advisories = || deny(&tools, "advisories");
    let advisories = if offline { Check::NotRun("--offline") } else { Check::Run(&advisories) };
    // The steps that take seconds come first, so that their faults show at once.
    let steps = [
        ("licences, sources, bans", Check::Run(&|| deny(&tools, "licenses sources bans"))),
        ("advisories", advisories),
        ("workflows", Check::Run(&|| run(Command::new(&tools.actionlint).args(workflows()?)))),
        ("format, lints, tests, docs", Check::Run(&crate::checks::check)),
        ("tests in real Pi", Check::Run(&|| crate::pi::test(None, true))),
        ("tests in Claude Code and Codex", Check::Run(&|| crate::offline::test(None))),
        ("pages in Chromium", Check::Run(&crate::checks::browser)),
        ("installed from crates", Check::Run(&packages::from_crates)),
        ("installed from git", Check::Run(&packages::from_git)),
        ("installed from npm packages", Check::Run(&packages::from_npm)),
        ("libraries used singly", Check::Run(&|| outside::check(None))),
    ];
    let mut rows = Vec::new();
    let mut failures = 0;
    for (name, step) in steps {
        let start = Instant::now();
        let (state, detail) = match step {
            Check::NotRun(why) => ("not run", why.into()),
            Check::Run(step) => match step() {
                Ok(()) => ("passed", format!("{} s", start.elapsed().as_secs())),
                Err(error) => {
                    failures += 1;
                    ("FAILED", format!("{error:#}"))
                }
            },
        };
        rows.push(format!("{name:32}{state:9}{detail}"));
    }
    println!("\n{}", rows.join("\n"));
    ensure!(failures == 0, "{failures} of the steps failed");
    Ok(())
}

fn deny(tools: &Tools, checks: &str) -> Result<()> {
    let mut deny = Command::new(&tools.cargo_deny);
    deny.args(["--locked", "check", "--hide-inclusion-graph"]).args(checks.split(' '));
    let advice = if checks == "advisories" {
        "without their database, pass --offline"
    } else {
        "see deny.toml"
    };
    run(&mut deny).context(advice)
}

fn workflows() -> Result<Vec<std::path::PathBuf>> {
    std::fs::read_dir(".github/workflows")?.map(|entry| Ok(entry?.path())).collect()
}
