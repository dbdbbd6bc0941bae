//! The pinned Pi hosts, and the checks and tests that need them.

use std::ffi::OsString;
use std::path::{Path, absolute};
use std::process::Command;
use std::{env, fs};

use anyhow::Result;

use crate::shell::{cargo, npm, run};

const HOSTS: &str = "xtask/hosts";

/// Installs the hosts if they have changed, and returns the variables that tests find them by.
pub(crate) fn install() -> Result<[(&'static str, OsString); 2]> {
    let modules = absolute(Path::new(HOSTS).join("node_modules"))?;
    let lock = fs::read(Path::new(HOSTS).join("package-lock.json"))?;
    let stamp = modules.join(".installed-lock");
    if fs::read(&stamp).ok().as_ref() != Some(&lock) {
        run(npm("ci --ignore-scripts --loglevel=error").current_dir(HOSTS))?;
        fs::write(stamp, lock)?;
    }
    // Where there is no pinned Node for the platform, the one on PATH is used.
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = std::iter::once(modules.join(".bin")).chain(env::split_paths(&inherited));
    Ok([("PATH", env::join_paths(path)?), ("CTX_TEST_HOSTS", modules.into())])
}

/// Runs the tests in the newest Pi. If `with_older` is set, it runs them in the older hosts too.
pub(crate) fn test(filter: Option<&str>, with_older: bool) -> Result<()> {
    let variables = install()?;
    run(Command::new("biome").args(["ci", "--error-on-warnings"]).envs(variables.clone()))?;
    run(Command::new("tsc").args(["--noEmit", "--project", HOSTS]).envs(variables.clone()))?;
    run(Command::new("node")
        .args(["--test", "crates/ctx-pi/tests/*.test.ts"])
        .envs(variables.clone()))?;
    let mut tests = cargo("test --locked --workspace --all-features --test pi");
    tests.args(filter).envs(variables);
    if with_older {
        tests.env("CTX_TEST_OLDER_HOSTS", "1").args([
            "--",
            "--include-ignored",
            "--skip",
            "installed_from_npm",
        ]);
    }
    run(&mut tests)
}
