//! The crates of a Cargo workspace, from their manifests. Running cargo could run the project's
//! own wrappers, so it is not asked.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ctx_core::text::line_at;
use globset::GlobBuilder;
use serde::Deserialize;
use toml::{Spanned, Value};

use super::imports::{Code, Import};
use super::{CheckError, Diagram, Problem};
use crate::paths;

pub(super) const MANIFEST: &str = "Cargo.toml";

type Dependencies = BTreeMap<Spanned<String>, Value>;

/// A `Cargo.toml`, or one of its `[target.*]` tables. Development dependencies are left out,
/// because the check skips tests.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Manifest {
    package: Option<Package>,
    workspace: Option<Workspace>,
    lib: Target,
    bin: Vec<Target>,
    dependencies: Dependencies,
    build_dependencies: Dependencies,
    target: BTreeMap<String, Manifest>,
    patch: BTreeMap<String, BTreeMap<String, Value>>,
    #[serde(skip)]
    text: String,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    edition: Option<Value>,
}

#[derive(Default, Deserialize)]
struct Target {
    name: Option<String>,
    path: Option<String>,
}

/// The root files of one package's crates. A file at a default path may not exist.
pub(super) struct Targets {
    pub(super) library: PathBuf,
    /// The library's name as code writes it, with `_` for `-`.
    pub(super) library_name: String,
    pub(super) programs: BTreeSet<PathBuf>,
    pub(super) is_2015: bool,
}

/// The targets of the package in `folder`.
pub(super) fn targets(project: &Path, folder: &Path) -> Result<Targets, CheckError> {
    let (_, Manifest { package, lib, bin, .. }) = manifest(project, folder)?;
    let place = |path: &str| paths::tidy(&folder.join(path));
    let named = bin.iter().filter_map(|program| program.path.as_deref());
    let programs = named.chain(["src/main.rs", "build.rs"]).map(place).collect();
    let edition = package.as_ref().and_then(|package| package.edition.as_ref());
    let is_2015 = edition.is_none_or(|edition| edition.as_str() == Some("2015"));
    let name = lib.name.or(package.map(|package| package.name)).unwrap_or_default();
    let library = place(lib.path.as_deref().unwrap_or("src/lib.rs"));
    Ok(Targets { library, library_name: name.replace('-', "_"), programs, is_2015 })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Workspace {
    members: Vec<String>,
    exclude: Vec<String>,
    dependencies: BTreeMap<String, Value>,
    /// The crates that `[patch]` takes from somewhere else.
    #[serde(skip)]
    patched: BTreeMap<String, Value>,
}

struct Crate {
    file: String,
    name: String,
    /// The line, key and folder of each dependency on a path.
    needs: Vec<(usize, String, PathBuf)>,
}

/// Adds the crates under `root` to `code`, and returns the slice for the folder of each.
pub(super) fn read(
    project: &Path,
    root: &Path,
    files: &BTreeMap<String, PathBuf>,
    diagram: &Diagram,
    code: &mut Code,
) -> Result<BTreeMap<PathBuf, String>, CheckError> {
    let manifests = files.values().filter(|path| path.ends_with(MANIFEST));
    let folders: Vec<&Path> = manifests.filter_map(|path| path.parent()).collect();
    let crates =
        if folders.is_empty() { BTreeMap::new() } else { members(project, root, &folders)? };
    // A box may have the name of the crate, or of its folder.
    let slice = |(folder, member): (&PathBuf, &Crate)| {
        let by_folder = paths::within(root, folder).filter(|name| diagram.boxes.contains_key(name));
        let by_folder = by_folder.filter(|_| !diagram.boxes.contains_key(&member.name));
        (folder.clone(), by_folder.unwrap_or_else(|| member.name.clone()))
    };
    let slices: BTreeMap<_, _> = crates.iter().map(slice).collect();
    // One crate has no other to import from. Unless it has a box, its modules are the slices.
    if slices.len() == 1 && !slices.values().any(|name| diagram.boxes.contains_key(name)) {
        return Ok(BTreeMap::new());
    }
    for (folder, Crate { file, needs, .. }) in crates {
        let from = &slices[&folder];
        code.imports.extend(needs.into_iter().filter_map(|(line, specifier, folder)| {
            let to = slices.get(&folder)?.clone();
            Some(Import { from: from.clone(), to, file: file.clone(), line, specifier })
        }));
        code.slices.insert(from.clone(), file);
        code.files += 1;
    }
    Ok(slices)
}

/// The crates in `folders` that belong to the nearest workspace at or above `root`.
fn members(
    project: &Path,
    root: &Path,
    folders: &[&Path],
) -> Result<BTreeMap<PathBuf, Crate>, CheckError> {
    let mut crates = BTreeMap::new();
    let Some((top, workspace)) = workspace(project, root)? else { return Ok(crates) };
    let glob = |typed: &String| {
        let pattern = paths::relative(typed)?;
        Some(GlobBuilder::new(&pattern).literal_separator(true).build().ok()?.compile_matcher())
    };
    let globs: Vec<_> = workspace.members.iter().filter_map(glob).collect();
    let is_listed = |folder: &Path| {
        let name = paths::within(top, folder).unwrap_or_default();
        let is_excluded = workspace.exclude.iter().any(|typed| folder.starts_with(top.join(typed)));
        folder == top || (globs.iter().any(|glob| glob.is_match(&name)) && !is_excluded)
    };
    let mut pending: Vec<PathBuf> =
        folders.iter().filter(|f| is_listed(f)).map(Into::into).collect();
    while let Some(folder) = pending.pop() {
        if crates.contains_key(&folder) {
            continue;
        }
        let (file, manifest) = manifest(project, &folder)?;
        let tables = [&manifest].into_iter().chain(manifest.target.values());
        let declared = tables.flat_map(|t| t.dependencies.iter().chain(&t.build_dependencies));
        let need = |(key, value): (&Spanned<String>, &Value)| {
            let (base, value) = match value.get("workspace") {
                Some(_) => (top, workspace.dependencies.get(key.get_ref())?),
                None => (folder.as_path(), value),
            };
            let name = value.get("package").and_then(Value::as_str).unwrap_or(key.get_ref());
            let patch = workspace.patched.get(name).filter(|_| value.get("path").is_none());
            let (base, value) = patch.map_or((base, value), |patch| (top, patch));
            let path = paths::tidy(&base.join(value.get("path")?.as_str()?));
            Some((line_at(&manifest.text, key.span().start), key.get_ref().clone(), path))
        };
        let needs: Vec<_> = declared.filter_map(need).collect();
        // What a member needs from inside the workspace is a member too.
        let needed_folders = needs.iter().map(|(_, _, needed)| needed.clone());
        pending.extend(needed_folders.filter(|needed| folders.contains(&needed.as_path())));
        if let Some(Package { name, .. }) = manifest.package {
            crates.insert(folder, Crate { file, name, needs });
        }
    }
    Ok(crates)
}

fn workspace<'a>(
    project: &Path,
    root: &'a Path,
) -> Result<Option<(&'a Path, Workspace)>, CheckError> {
    let folders = root.ancestors().take_while(|folder| folder.starts_with(project));
    for folder in folders.filter(|folder| folder.join(MANIFEST).is_file()) {
        if let Manifest { workspace: Some(workspace), patch, .. } = manifest(project, folder)?.1 {
            let patched = patch.into_values().flatten().collect();
            return Ok(Some((folder, Workspace { patched, ..workspace })));
        }
    }
    Ok(None)
}

fn manifest(project: &Path, folder: &Path) -> Result<(String, Manifest), CheckError> {
    let file = paths::within(project, &folder.join(MANIFEST)).unwrap_or_default();
    let text = super::file::read(project, &file)?;
    match toml::from_str(&text) {
        Ok(manifest) => Ok((file, Manifest { text, ..manifest })),
        Err(error) => {
            let line = line_at(&text, error.span().map_or(0, |span| span.start));
            Err(CheckError::Invalid(Problem::new(&file, line, error.message())))
        }
    }
}
