//! What a release ships: for each platform an archive and an npm package with the binary, and one
//! npm package that picks among those.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use crate::shell::{cargo, host_target, npm, output, published, run, target_folder};

const MAX_BINARY_BYTES: u64 = 45_000_000;
const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];

/// Rust's name for a target, and npm's for its system and processor.
struct Platform {
    target: &'static str,
    os: &'static str,
    cpu: &'static str,
}

const PLATFORMS: [Platform; 5] = [
    Platform { target: "x86_64-unknown-linux-gnu", os: "linux", cpu: "x64" },
    Platform { target: "aarch64-unknown-linux-gnu", os: "linux", cpu: "arm64" },
    Platform { target: "x86_64-apple-darwin", os: "darwin", cpu: "x64" },
    Platform { target: "aarch64-apple-darwin", os: "darwin", cpu: "arm64" },
    Platform { target: "x86_64-pc-windows-msvc", os: "win32", cpu: "x64" },
];

impl Platform {
    fn package(&self) -> String {
        format!("ctx-cli-{}-{}", self.os, self.cpu)
    }
}

/// Builds for `target`, or else for this machine, and returns the two npm packages.
pub(crate) fn build(target: Option<&str>) -> Result<[PathBuf; 2]> {
    let name = target.map_or_else(host_target, |target| Ok(target.into()))?;
    let platform = PLATFORMS.iter().find(|platform| platform.target == name);
    let platform = platform.with_context(|| format!("{name} is not among the platforms"))?;
    let mut build = cargo("build --locked --release --package ctx-cli");
    run(build.args(target.iter().flat_map(|&target| ["--target", target])))?;
    let file = if platform.os == "win32" { "ctx.exe" } else { "ctx" };
    let binary = target_folder()?.join(target.unwrap_or_default()).join("release").join(file);
    let size = binary.metadata()?.len();
    ensure!(size <= MAX_BINARY_BYTES, "the binary has {size} bytes, which is over 45 MB");

    let out = target_folder()?.join("dist");
    let shared = shared_fields()?;
    fs::create_dir_all(&out)?;
    let version = shared["version"].as_str().unwrap_or_default();
    archive(&format!("ctx-v{version}-{name}"), &binary, &out)?;
    let packages =
        [main_package(&shared, &out)?, platform_package(platform, &binary, &shared, &out)?];
    println!("The binary has {:.1} MB. Its packages are in {}", size as f64 / 1e6, out.display());
    Ok(packages)
}

/// What every `package.json` takes from the crate.
fn shared_fields() -> Result<Value> {
    let cli =
        published()?.into_iter().find(|package| package.name == "ctx-cli").context("no ctx-cli")?;
    let mut fields = json!({"version": cli.version, "license": cli.license});
    if let Some(repository) = cli.repository {
        fields["repository"] = repository.into();
    }
    Ok(fields)
}

/// Packs the release archive. Its name and layout are those that `ctx-cli` declares for
/// cargo-binstall.
fn archive(name: &str, binary: &Path, out: &Path) -> Result<()> {
    let stage = TempDir::new()?;
    let folder = stage.path().join(name);
    copy([binary], &folder)?;
    copy(["README.md", "CHANGELOG.md", "SECURITY.md"].iter().chain(&LICENCES), &folder)?;
    copy(files_in("docs")?, &folder.join("docs"))?;
    // Some versions of tar take a Windows drive in the archive's name for a remote host.
    let mut tar = Command::new("tar");
    run(tar
        .args(["-czf", &format!("{name}.tar.gz"), "-C"])
        .arg(stage.path())
        .arg(name)
        .current_dir(out))
}

fn main_package(shared: &Value, out: &Path) -> Result<PathBuf> {
    let stage = TempDir::new()?;
    copy(["npm/ctx.js", "README.md", "CHANGELOG.md"], stage.path())?;
    copy(files_in("crates/ctx-pi/extension")?, &stage.path().join("extension"))?;
    let mut manifest: Value = fs::read_to_string("npm/package.json")?.parse()?;
    let binaries = PLATFORMS.iter().map(|platform| (platform.package(), shared["version"].clone()));
    manifest["optionalDependencies"] = binaries.collect::<Map<_, _>>().into();
    pack(stage.path(), manifest, shared, out)
}

fn platform_package(
    platform: &Platform,
    binary: &Path,
    shared: &Value,
    out: &Path,
) -> Result<PathBuf> {
    let stage = TempDir::new()?;
    copy([binary], stage.path())?;
    let mut manifest = json!({
        "name": platform.package(),
        "description": format!("The binary of ctx-cli for {}", platform.target),
        "os": [platform.os],
        "cpu": [platform.cpu],
        // Yarn would leave it in a zip file, where it cannot be run.
        "preferUnplugged": true,
    });
    if platform.os == "linux" {
        manifest["libc"] = json!(["glibc"]);
    }
    pack(stage.path(), manifest, shared, out)
}

fn pack(stage: &Path, mut manifest: Value, shared: &Value, out: &Path) -> Result<PathBuf> {
    shared.as_object().into_iter().flatten().for_each(|(key, value)| manifest[key] = value.clone());
    fs::write(stage.join("package.json"), format!("{manifest:#}\n"))?;
    copy(LICENCES, stage)?;
    let file = output(npm("pack --loglevel=error --pack-destination").arg(out).current_dir(stage))?;
    Ok(out.join(file.trim()))
}

fn files_in(folder: &str) -> Result<Vec<PathBuf>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
}

fn copy(files: impl IntoIterator<Item = impl AsRef<Path>>, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    files.into_iter().try_for_each(|file| {
        let file = file.as_ref();
        let copied = fs::copy(file, folder.join(file.file_name().unwrap_or_default()));
        copied.map(drop).with_context(|| format!("cannot copy {}", file.display()))
    })
}
