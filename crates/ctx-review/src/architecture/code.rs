//! The slices of a project's code, and every import from one into another.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::config::Config;
use super::{CheckError, Diagram, Problem, cargo, scripts};
use crate::paths;

const MAX_FILES: usize = 500_000;

#[derive(Debug, Default)]
pub(super) struct Code {
    pub(super) files: usize,
    /// A file of each slice.
    pub(super) slices: BTreeMap<String, String>,
    pub(super) imports: Vec<Import>,
    /// The files whose imports are not known.
    pub(super) problems: Vec<Problem>,
}

#[derive(Debug)]
pub(super) struct Import {
    pub(super) from: String,
    pub(super) to: String,
    pub(super) file: String,
    pub(super) line: usize,
    /// As the code writes it.
    pub(super) specifier: String,
}

pub(super) fn read(project: &Path, config: &Config, diagram: &Diagram) -> Result<Code, CheckError> {
    let root = project.join(&config.root);
    let files = walk(project, &root)?;
    let mut code = Code::default();
    let crates = cargo::read(project, &root, &files, diagram, &mut code)?;
    // A script inside a crate is that crate's.
    let slice_of = |path: &Path| {
        let mut folders = path.ancestors().take_while(|&folder| folder != root);
        let in_crate = folders.find_map(|folder| crates.get(folder)).cloned();
        in_crate.or_else(|| Some(config.slice_of(&paths::within(&root, path)?)?.into()))
    };
    let sliced = |wanted: fn(&str) -> bool| {
        let named = files.iter().filter(move |(name, _)| wanted(name));
        named.filter_map(|(name, path)| Some((name.as_str(), path.as_path(), slice_of(path)?)))
    };
    let sources: Vec<_> = sliced(scripts::is_source).collect();
    let packages = sliced(|name| name.ends_with("/package.json"));
    let resolver = scripts::Resolver::new(
        sources.iter().map(|(_, path, slice)| (*path, slice.as_str())).collect::<HashMap<_, _>>(),
        packages
            .filter_map(|(name, _, slice)| Some((package_name(project, name)?, slice)))
            .collect(),
    );
    let found: Vec<_> =
        sources.par_iter().map(|(name, ..)| resolver.imports(project, name)).collect();
    for ((name, _, slice), imports) in sources.iter().zip(found) {
        code.files += 1;
        code.slices.entry(slice.clone()).or_insert_with(|| (*name).into());
        match imports {
            Ok(imports) => code.imports.extend(imports),
            Err(problem) => code.problems.push(problem),
        }
    }
    Ok(code)
}

fn package_name(project: &Path, manifest: &str) -> Option<String> {
    let json: serde_json::Value =
        serde_json::from_str(&super::read(project, manifest).ok()?).ok()?;
    json["name"].as_str().map(String::from)
}

/// The files under `root` that are neither ignored nor tests, by their names in `project`.
fn walk(project: &Path, root: &Path) -> Result<BTreeMap<String, PathBuf>, CheckError> {
    let shown = paths::within(project, root).unwrap_or_default();
    root.read_dir()
        .map_err(|cause| CheckError::unreadable(&format!("the root {shown}"), &cause))?;
    let mut walk = ignore::WalkBuilder::new(root);
    walk.git_global(false).ignore(false).filter_entry(|entry| {
        entry.depth() == 0
            || !["node_modules", "dist"].iter().any(|name| entry.file_name() == *name)
    });
    let mut files = BTreeMap::new();
    for entry in walk.build() {
        let entry = entry.map_err(|cause| CheckError::unreadable(&shown, &cause))?;
        let is_file = entry.file_type().is_some_and(|kind| kind.is_file());
        let is_test = paths::within(root, entry.path()).is_some_and(|name| paths::is_test(&name));
        if is_file && (!is_test || entry.file_name() == cargo::MANIFEST) {
            files
                .extend(paths::within(project, entry.path()).map(|name| (name, entry.into_path())));
        }
        if files.len() > MAX_FILES {
            return Err(CheckError::unreadable(&shown, &"it is over the limit of 500,000 files"));
        }
    }
    Ok(files)
}
