//! The imports between the modules of a Rust crate.

mod outline;
mod package;
mod tokens;
mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use self::package::Package;
use self::tree::{ModuleId, Tree};
use super::imports::{Code, Import, SliceAt, Source};
use super::{CheckError, Problem, cargo};

pub(super) fn is_source(name: &str) -> bool {
    Path::new(name).extension().is_some_and(|extension| extension == "rs")
}

/// The path that decides the slice of `file`, until its crate has been read.
pub(super) fn as_folder(file: &Path) -> PathBuf {
    package::as_folder(file, false)
}

/// Adds `sources` and their imports to `code`, except for the modules that only tests build.
pub(super) fn read(
    project: &Path,
    sources: &[Source],
    slice_at: SliceAt,
    code: &mut Code,
) -> Result<(), CheckError> {
    let mut packages = BTreeMap::<&Path, Vec<&Source>>::new();
    for source in sources {
        let mut folders = source.path.ancestors().take_while(|above| above.starts_with(project));
        if let Some(folder) = folders.find(|folder| folder.join(cargo::MANIFEST).is_file()) {
            packages.entry(folder).or_default().push(source);
        } else {
            let why = "no Cargo.toml in the project is above it";
            code.add(source.name, &source.slice, Err(Problem::unchecked(source.name, 1, &why)));
        }
    }
    for (folder, sources) in packages {
        add_package(Package::read(project, folder, &sources, slice_at)?, &sources, code);
    }
    Ok(())
}

fn add_package(package: Package, sources: &[&Source], code: &mut Code) {
    let tree = &package.tree;
    let mut modules = BTreeMap::<&Path, Vec<ModuleId>>::new();
    for (id, module) in tree.modules.iter().enumerate() {
        modules.entry(&module.file).or_default().push(id);
    }
    let mut imports = Vec::new();
    for source in sources {
        let Some(ids) = modules.get(source.path) else { continue };
        // The file has turned out to be a crate's root, such as `build.rs`, that is in no slice.
        let Some(slice) = &tree.modules[ids[0]].slice else {
            code.outside += 1;
            continue;
        };
        let source = Source { slice: slice.clone(), ..**source };
        imports.extend(imports_of(tree, ids, &source));
        code.add(source.name, slice, Ok(Vec::new()));
    }
    imports.retain(|import| code.slices.contains_key(&import.to));
    code.imports.extend(imports);
    // A file in no slice counts too, since the others may import through it.
    code.problems.extend(package.problems.into_values());
}

/// What the modules `ids`, which are all in `source`, take from other slices.
fn imports_of(tree: &Tree, ids: &[ModuleId], source: &Source) -> Vec<Import> {
    let mut mentions = Vec::new();
    for &id in ids {
        mentions.extend(tree.modules[id].content().mentions.iter().map(|mention| (id, mention)));
    }
    mentions.sort_by_key(|(_, mention)| (!mention.is_use, mention.line));
    let mut lines = BTreeSet::new();
    let mut slices = BTreeSet::new();
    let mut imports = Vec::new();
    for (id, mention) in mentions {
        let to = tree.slice_of(id, &mention.path, mention.is_use);
        let Some(to) = to.filter(|&to| to != source.slice) else { continue };
        // A name that a `use` has brought in is not reported again wherever it stands.
        let is_spelled_out = mention.is_use || ["crate", "super"].contains(&&*mention.path[0]);
        if (slices.insert(to) || is_spelled_out) && lines.insert((mention.line, to)) {
            let specifier = mention.path.join("::").replace("::::", "::");
            imports.push(source.import(to, mention.line, &specifier));
        }
    }
    imports
}
