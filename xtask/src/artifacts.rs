//! The files that are generated from the code, and committed.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::constants;
use crate::shell::{ctx, output};

const SCHEMAS: &str = "artifacts/schemas";
/// `cargo package` leaves top-level folders out, so the binary embeds copies from here.
const PACKAGED: &str = "crates/ctx-eval/packaged";

/// The corpus as one file. The binary that makes the report has to be built with it.
fn corpus() -> Result<(PathBuf, String)> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir("corpus")? {
        let entry = entry?;
        files.insert(
            entry.file_name().to_string_lossy().into_owned(),
            fs::read_to_string(entry.path())?,
        );
    }
    Ok((Path::new(PACKAGED).join("corpus.json"), format!("{:#}\n", serde_json::json!(files))))
}

fn generate() -> Result<BTreeMap<PathBuf, String>> {
    let binary = ctx()?;
    let ctx = |arguments: &[&str]| output(Command::new(&binary).args(arguments));
    let mut files = BTreeMap::from([corpus()?, constants::page()?]);
    for (name, text) in
        [("report.json", ctx(&["evaluate", "--json"])?), ("report.md", ctx(&["evaluate"])?)]
    {
        files.extend(
            ["artifacts", PACKAGED].map(|folder| (Path::new(folder).join(name), text.clone())),
        );
    }
    files.insert("docs/reference.md".into(), ctx(&["man", "--markdown"])?);
    for name in ctx(&["schema"])?.lines() {
        files.insert(Path::new(SCHEMAS).join(format!("{name}.json")), ctx(&["schema", name])?);
    }
    Ok(files)
}

/// The committed schemas that nothing generates any more.
fn leftovers(files: &BTreeMap<PathBuf, String>) -> Vec<PathBuf> {
    let found = fs::read_dir(SCHEMAS).into_iter().flatten().flatten().map(|entry| entry.path());
    found.filter(|path| !files.contains_key(path)).collect()
}

pub(crate) fn write() -> Result<()> {
    let (path, text) = corpus()?;
    fs::write(path, text)?;
    let files = generate()?;
    leftovers(&files).iter().try_for_each(fs::remove_file)?;
    for (path, text) in files {
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(path, text)?;
    }
    Ok(())
}

pub(crate) fn check() -> Result<()> {
    let files = generate()?;
    let mut stale = leftovers(&files);
    let changed = files
        .into_iter()
        .filter(|(path, text)| fs::read(path).ok().as_deref() != Some(text.as_bytes()));
    stale.extend(changed.map(|(path, _)| path));
    ensure!(stale.is_empty(), "out of date: {stale:?}; run `cargo xtask artifacts`");
    Ok(())
}
