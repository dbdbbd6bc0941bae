//! Makes a project's diagram say what its code does, and makes a first configuration.

use std::io;
use std::path::{Path, PathBuf};

use ctx_git::Git;
use serde_json::json;

#[cfg(feature = "imports")]
use super::code;
use super::config::Config;
use super::project::project;
#[cfg(not(feature = "imports"))]
use super::without_parsers as code;
use super::{CONFIG, Check, CheckError, Diagram, file, manifests, redraw, rules};
use crate::{Repository, paths};

/// A first diagram goes to the first of these paths that git does not ignore.
const DIAGRAMS: [&str; 3] =
    ["docs/architecture.drawio", "architecture.drawio", ".pi/architecture.drawio"];
const ROOTS: [&str; 6] = ["src", "crates", "packages", "lib", "app", "."];
/// Go projects keep their packages one folder further down.
const GO_SLICES: [&str; 3] = ["internal/*", "pkg/*", "*"];

/// Makes the diagram say what the code does, and first a configuration if there is none. Returns
/// the files that it has written. It writes none if git would ignore one of them.
pub fn write(folder: &Path) -> Result<Vec<PathBuf>, CheckError> {
    let top = || Repository::containing(folder).map_or(folder.into(), |found| found.root().into());
    let project = project(folder).unwrap_or_else(top);
    let mut files = Vec::new();
    let found = read_if_there(&project, CONFIG)?.map(|text| Config::parse(&text)).transpose()?;
    let config = if let Some(config) = found.flatten() {
        config
    } else {
        let (text, config) = first_config(&project)?;
        files.push((CONFIG, text));
        config
    };
    let old = read_if_there(&project, &config.diagram)?;
    let new = redrawn(&project, &config, old.clone().unwrap_or(redraw::BLANK.into()))?;
    if old.as_ref() != Some(&new) {
        files.push((&config.diagram, new));
    }
    let unwritable = |name: &str, cause: io::Error| CheckError::Unwritable {
        file: name.into(),
        cause: cause.to_string(),
    };
    for (name, _) in &files {
        let real = real_name(&project, name).map_err(|cause| unwritable(name, cause))?;
        if is_ignored(&project, &real) {
            return Err(CheckError::Ignored(real));
        }
    }
    let save = |(name, text): (&str, String)| {
        let path = project.join(name);
        let made = std::fs::create_dir_all(path.parent().unwrap_or(&project));
        made.and_then(|()| std::fs::write(&path, text)).map_err(|cause| unwritable(name, cause))?;
        Ok(path)
    };
    files.into_iter().map(save).collect()
}

fn read_if_there(project: &Path, name: &str) -> Result<Option<String>, CheckError> {
    project.join(name).exists().then(|| file::read(project, name)).transpose()
}

/// The diagram `text`, with the boxes and arrows that the code has.
fn redrawn(project: &Path, config: &Config, mut text: String) -> Result<String, CheckError> {
    let has_work = |check: &Check| {
        check.slices.iter().any(|slice| slice.is_drawn != slice.has_code)
            || check.edges.iter().any(|edge| edge.is_unused || !edge.is_allowed)
    };
    // Removing a box can break a path that allowed an import, so a second pass adds that arrow.
    for _ in 0..2 {
        let diagram = Diagram::parse(&config.diagram, &text)?;
        let code = code::read(project, config, &diagram, true)?.unless_empty(&config.root)?;
        // A file whose imports are not known may be the one that uses an arrow.
        let is_all_known = code.problems.is_empty();
        let mut check = rules::judge(config, &diagram, code);
        check.edges.iter_mut().for_each(|edge| edge.is_unused &= is_all_known);
        if !has_work(&check) {
            break;
        }
        text = redraw::redrawn(&text, &check).ok_or_else(|| {
            CheckError::unreadable(&config.diagram, &"its first page has no layer")
        })?;
    }
    Ok(text)
}

/// The name in `project` that a write to `name` would reach. In a cloned repository, the file or a
/// folder above it may be a symbolic link to anywhere.
fn real_name(project: &Path, name: &str) -> io::Result<String> {
    let path = project.join(name);
    let there = path.ancestors().find(|above| above.symlink_metadata().is_ok()).unwrap_or(project);
    let rest = path.strip_prefix(there).map_err(io::Error::other)?;
    let inside = project.canonicalize()?;
    let real = there.canonicalize().ok().and_then(|real| paths::within(&inside, &real.join(rest)));
    real.ok_or_else(|| io::Error::other("a link leads it out of the project"))
}

/// Git ignores no tracked file. Outside a repository the command fails, and nothing is ignored.
fn is_ignored(project: &Path, name: &str) -> bool {
    Git::at(project).text(&["check-ignore", "--quiet", "--", &format!("./{name}")]).is_ok()
}

/// A first configuration, with its text. The root is the first of the usual folders that has two
/// slices or more.
fn first_config(project: &Path) -> Result<(String, Config), CheckError> {
    let diagram = DIAGRAMS.into_iter().find(|name| !is_ignored(project, name));
    let diagram = diagram.unwrap_or(DIAGRAMS[0]);
    let is_go = project.join(manifests::GO_MODULE).is_file();
    // The roots are a stack: the last one is tried first.
    let mut roots: Vec<String> = ROOTS.into_iter().rev().map(String::from).collect();
    if is_go {
        roots.push(".".into());
    }
    while let Some(root) = roots.pop() {
        let mut keys = json!({"diagram": diagram, "root": root});
        if is_go {
            keys["slices"] = json!(GO_SLICES);
        }
        let text = format!("{:#}\n", json!({"architecture": keys}));
        let Some(config) = Config::parse(&text)?.filter(|_| project.join(&root).is_dir()) else {
            continue;
        };
        let slices: Vec<String> =
            code::read(project, &config, &Diagram::default(), true)?.slices.into_keys().collect();
        match &slices[..] {
            [] => {}
            // A Python project often has all of its code in one package.
            [only] => roots.push(format!("{root}/{only}").trim_start_matches("./").into()),
            _ => return Ok((text, config)),
        }
    }
    Err(CheckError::NoSlices)
}
