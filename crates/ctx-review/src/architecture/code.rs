//! Finds a project's slices, and every import from one into another, in each language.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ctx_rank::Role;
use rayon::prelude::*;

use super::config::Config;
use super::imports::{Code, SliceAt, Source};
use super::manifests::{PACKAGE, package_name};
use super::unresolved::Names;
use super::{CheckError, Diagram, cargo, go, python, rust, scripts, walk};
use crate::paths;

/// Whether the check can read a file of this name.
pub(super) fn is_source(name: &str) -> bool {
    scripts::is_source(name)
        || python::is_source(name)
        || go::is_source(name)
        || rust::is_source(name)
}

/// Reads the project's slices and imports. `is_drawing` says that the diagram is about to get a box
/// for each slice.
pub(super) fn read(
    project: &Path,
    config: &Config,
    diagram: &Diagram,
    is_drawing: bool,
) -> Result<Code, CheckError> {
    let root = project.join(&config.root);
    let mut files = walk::files(project, &root)?;
    let mut code = Code::default();
    let crates = cargo::read(project, &root, &files, diagram, &mut code)?;
    if !crates.is_empty() {
        // The manifests say all that one crate can take from another.
        files.retain(|name, _| !rust::is_source(name));
    }
    // A script inside a crate's folder belongs to that crate's slice.
    let slice_at = |path: &Path| {
        let mut folders = path.ancestors().take_while(|&folder| folder != root);
        let in_crate = folders.find_map(|folder| crates.get(folder)).cloned();
        in_crate.or_else(|| Some(config.slice_of(&paths::within(&root, path)?)?.into()))
    };
    let (sources, outside) = sources(&files, &slice_at);
    code.outside = outside;
    let in_language = |is_source: fn(&str) -> bool| -> Vec<Source> {
        sources.iter().filter(|source| is_source(source.name)).cloned().collect()
    };
    read_scripts(project, config, &files, &in_language(scripts::is_source), &slice_at, &mut code);

    // Go or Rust beside other code is often only tooling. Once there are other slices, such a
    // language is checked only if one of its slices has a box, or for a first diagram.
    let is_first_drawing = is_drawing && diagram.boxes.is_empty();
    let has_box = |source: &Source| diagram.boxes.contains_key(&source.slice);
    let has_no_box = code.slices.is_empty() && !sources.iter().any(has_box);
    let is_checked =
        |sources: &[Source]| is_first_drawing || has_no_box || sources.iter().any(has_box);
    let packages = in_language(go::is_source);
    if is_checked(&packages) {
        go::read(project, &packages, &slice_at, &mut code)?;
    }
    let modules = in_language(rust::is_source);
    if is_checked(&modules) {
        rust::read(project, &modules, &slice_at, &mut code)?;
        code.seen.extend(modules.iter().map(|module| module.name.into()));
    }
    // Python scripts are common inside the slices of other languages, so a box counts for Python
    // only if no other language has code in that slice.
    let mut modules = in_language(python::is_source);
    let has_own_box = |source: &Source| has_box(source) && !code.slices.contains_key(&source.slice);
    if !(is_first_drawing || code.slices.is_empty() || modules.iter().any(has_own_box)) {
        modules.retain(|module| code.slices.contains_key(&module.slice));
    }
    read_python(project, &root, &modules, &mut code);
    code.unread = unread(&files, &code.seen, &slice_at);
    Ok(code)
}

/// The source files that are in a slice, and how many are in none.
fn sources<'a>(
    files: &'a BTreeMap<String, PathBuf>,
    slice_at: SliceAt,
) -> (Vec<Source<'a>>, usize) {
    let mut sources = Vec::new();
    let mut outside = 0;
    for (name, path) in files.iter().filter(|(name, _)| is_source(name)) {
        let place = if rust::is_source(name) { rust::as_folder(path) } else { path.clone() };
        match slice_at(&place) {
            Some(slice) => sources.push(Source { name, path, slice }),
            None => outside += 1,
        }
    }
    (sources, outside)
}

/// How many files of code in the slices' folders were not read, keyed by extension.
fn unread(
    files: &BTreeMap<String, PathBuf>,
    seen: &BTreeSet<String>,
    slice_at: SliceAt,
) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for (name, path) in files.iter().filter(|(name, _)| !seen.contains(*name)) {
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        // Declarations are skipped on purpose, and these other files have no imports to check.
        let has_imports = !name.contains(".d.") && !["sh", "sql", "ps1"].contains(&&*extension);
        if has_imports && Role::of(name, "") == Role::Code && slice_at(path).is_some() {
            *counts.entry(extension.into_owned()).or_default() += 1;
        }
    }
    counts
}

fn read_scripts(
    project: &Path,
    config: &Config,
    files: &BTreeMap<String, PathBuf>,
    sources: &[Source],
    slice_at: SliceAt,
    code: &mut Code,
) {
    let package = |(name, path): (&String, &PathBuf)| {
        let folder = path.parent().filter(|_| path.ends_with(PACKAGE))?.into();
        Some((package_name(project, name)?, scripts::Package { folder, slice: slice_at(path) }))
    };
    let resolver = scripts::Resolver::new(
        sources.iter().map(|source| (source.path, &*source.slice)).collect(),
        files.iter().filter_map(package).collect(),
        names(project, config, files, sources.iter().map(|source| &*source.slice)),
        slice_at,
    );
    let found: Vec<_> =
        sources.par_iter().map(|source| resolver.imports(project, source)).collect();
    for (source, imports) in sources.iter().zip(found) {
        code.add(source.name, &source.slice, imports);
    }
}

fn read_python(project: &Path, root: &Path, sources: &[Source], code: &mut Code) {
    let modules = python::Modules::new(project, root, sources);
    let found: Vec<_> = sources.par_iter().map(|source| modules.imports(project, source)).collect();
    for (source, imports) in sources.iter().zip(found) {
        code.add(source.name, &source.slice, imports);
    }
}

fn names<'a>(
    project: &Path,
    config: &'a Config,
    files: &BTreeMap<String, PathBuf>,
    slices: impl Iterator<Item = &'a str>,
) -> Names {
    let mut names = Names::default();
    let above = Path::new(&config.root)
        .ancestors()
        .map(|folder| folder.join(PACKAGE).to_string_lossy().into_owned());
    let inside =
        files.iter().filter(|(_, path)| path.ends_with(PACKAGE)).map(|(name, _)| name.clone());
    above.chain(inside).for_each(|manifest| names.add_manifest(project, &manifest));
    let folders = slices.chain([&*config.root]).flat_map(|path| path.split('/'));
    names.folders.extend(folders.map(String::from));
    names
}
