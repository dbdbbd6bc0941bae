//! Running other programs.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// Cargo with `arguments`, which are split at spaces.
pub(crate) fn cargo(arguments: &str) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command.args(arguments.split(' '));
    // The variables that cargo sets for this program would make build scripts run again in the
    // child.
    for (name, _) in std::env::vars_os() {
        let is_own =
            |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
        if name.to_str().is_some_and(is_own) {
            command.env_remove(name);
        }
    }
    command
}

/// Cargo in a `folder` outside the checkout. It shares the workspace's builds of dependencies.
pub(crate) fn cargo_outside(arguments: &str, folder: &Path) -> Result<Command> {
    let mut command = cargo("--config");
    command.arg(std::path::absolute(".cargo/config.toml")?).args(arguments.split(' '));
    command
        .current_dir(folder)
        .env("CARGO_TARGET_DIR", target_folder()?)
        .env("CARGO_INCREMENTAL", "0");
    Ok(command)
}

/// npm with `arguments`, which are split at spaces.
pub(crate) fn npm(arguments: &str) -> Command {
    let mut command = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    command.args(arguments.split(' '));
    command
}

/// Rust's name for this machine's platform.
pub(crate) fn host_target() -> Result<String> {
    Ok(output(Command::new("rustc").args(["--print", "host-tuple"]))?.trim().into())
}

/// The crates that go to the registry.
pub(crate) fn published() -> Result<Vec<cargo_metadata::Package>> {
    let all = cargo_metadata::MetadataCommand::new().no_deps().exec()?.packages;
    Ok(all.into_iter().filter(|package| package.publish.is_none()).collect())
}

pub(crate) fn run(command: &mut Command) -> Result<()> {
    eprintln!("$ {}", describe(command));
    output(command.stdout(Stdio::inherit())).map(drop)
}

/// The standard output of a command that must succeed.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    let name = describe(command);
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start `{name}`"))?;
    ensure!(output.status.success(), "`{name}` failed ({})", output.status);
    Ok(String::from_utf8(output.stdout)?)
}

pub(crate) fn target_folder() -> Result<PathBuf> {
    Ok(cargo_metadata::MetadataCommand::new().no_deps().exec()?.target_directory.into())
}

/// Builds the binary, and returns its path.
pub(crate) fn ctx() -> Result<PathBuf> {
    run(&mut cargo("build --locked --quiet --workspace --bin ctx"))?;
    Ok(target_folder()?.join("debug").join("ctx"))
}

fn describe(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    let words = std::iter::once(program).chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}
