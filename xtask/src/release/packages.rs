//! Installs the binary as users do, outside the checkout, and uses it from an empty folder.

use std::fmt::Write as _;
use std::fs;
use std::path::{Path, absolute};
use std::process::Command;

use anyhow::{Result, ensure};
use cargo_metadata::MetadataCommand;
use tempfile::TempDir;

use crate::shell::{cargo, cargo_outside, npm, output, published, run, target_folder};

/// Installs from the crates that `cargo package` makes. A `[patch]` table uses them in place of the
/// registry's.
pub(super) fn from_crates() -> Result<()> {
    let folder = TempDir::new()?;
    let crates = published()?;
    let mut package = cargo("package --locked --allow-dirty --no-verify");
    run(package.args(crates.iter().flat_map(|member| ["--package", &member.name])))?;
    let mut patches = String::from("[patch.crates-io]\n");
    let mut cli = folder.path().to_owned();
    for member in &crates {
        let name = format!("{}-{}", member.name, member.version);
        let file = target_folder()?.join("package").join(format!("{name}.crate"));
        output(Command::new("tar").arg("-xzf").arg(file).current_dir(&folder))?;
        ensure!(folder.path().join(&name).join("LICENSE-MIT").is_file(), "{name} has no licence");
        if member.name == "ctx-cli" {
            cli.push(name);
        } else {
            writeln!(patches, "{} = {{ path = {name:?} }}", member.name)?;
        }
    }
    fs::create_dir(folder.path().join(".cargo"))?;
    fs::write(folder.path().join(".cargo/config.toml"), patches)?;
    // This takes the patches into the package's own lock file, and changes no other version.
    let graph = MetadataCommand::new().current_dir(&cli).exec()?;
    for used in graph.packages.iter().filter(|package| package.source.is_some()) {
        let is_ours = crates.iter().any(|member| member.name == used.name);
        ensure!(!is_ours, "the registry's {} {} took our crate's place", used.name, used.version);
    }
    install(cargo_outside("install --locked --debug --path .", &cli)?)
}

/// Installs from a git repository made of the working tree, so that uncommitted changes are tested
/// too.
pub(super) fn from_git() -> Result<()> {
    let repository = target_folder()?.join("release-check.git");
    if repository.exists() {
        fs::remove_dir_all(&repository)?;
    }
    let commit =
        "-c user.name=ctx -c user.email=ctx@localhost -c commit.gpgsign=false commit -qnm ctx";
    for arguments in ["init -q", "add -A", commit] {
        let mut git = Command::new("git");
        git.env("GIT_DIR", &repository).env("GIT_WORK_TREE", absolute(".")?);
        // The same tree gives the same commit, so cargo keeps one checkout of it.
        git.envs(
            ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "2000-01-01T00:00:00Z")),
        );
        output(git.args(arguments.split(' ')))?;
    }
    let folder = TempDir::new()?;
    let mut cargo = cargo_outside("install --locked --debug ctx-cli --git", folder.path())?;
    cargo.arg(format!("file://{}", repository.display()));
    install(cargo)
}

/// Installs from the npm packages that `dist` makes. Pi and Claude Code then each use that
/// installation, against a scripted provider.
pub(super) fn from_npm() -> Result<()> {
    let packages = crate::dist::build(None)?;
    let folder = TempDir::new()?;
    let mut install =
        npm("install --offline --ignore-scripts --no-audit --loglevel=error --prefix");
    run(install.arg(folder.path()).args(packages))?;
    smoke(&folder.path().join("node_modules/.bin/ctx"))?;
    let installed = folder.path().join("node_modules");
    let mut tests = cargo("test --locked --workspace --all-features --test hosts --test pi");
    tests.arg("installed_from_npm");
    let mut command = crate::offline::without_network(&tests, "--net");
    command.args(["--", "--ignored"]).env("CTX_TEST_NPM", installed).envs(crate::pi::install()?);
    let printed = output(&mut command)?;
    ensure!(printed.matches(" 1 passed").count() == 2, "not both hosts were tested: {printed}");
    Ok(())
}

fn install(mut cargo: Command) -> Result<()> {
    let root = TempDir::new()?;
    run(cargo.arg("--root").arg(root.path()))?;
    smoke(&root.path().join("bin/ctx"))
}

fn smoke(binary: &Path) -> Result<()> {
    let home = TempDir::new()?;
    let work = TempDir::new()?;
    let variables = crate::pi::install()?;
    let pi = Path::new(&variables[1].1).join("pi-1.11.0/dist/bundle/cli.js");
    let expect_output = |arguments: &str, expected: &str| {
        let mut ctx = Command::new(binary);
        ctx.env_clear().envs(variables.clone()).env("HOME", home.path()).current_dir(&work);
        ctx.args(arguments.split(' '));
        if arguments.ends_with("--pi") {
            ctx.arg(&pi);
        }
        let printed = output(&mut ctx)?;
        ensure!(
            printed.contains(expected),
            "`ctx {arguments}` did not say {expected:?}: {printed}"
        );
        Ok(())
    };
    expect_output("replay", "modelled")?;
    fs::write(work.path().join("notes.txt"), "Some text.\n")?;
    expect_output("compile notes.txt --out packet", "")?;
    expect_output("verify packet", "Verified")?;
    expect_output("verify", "Verified")?;
    expect_output("install pi", "ctx is installed")?;
    expect_output("preflight --pi", "The transcript is valid")
}
