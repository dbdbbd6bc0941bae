//! Follows each path to the file that defines what it names.

use std::collections::BTreeSet;
use std::path::Path;

use super::modules::{Modules, Segments};

/// An alias can lead back to itself, as in `use name::name`, so following them has a limit.
const MOST_ALIASES: u8 = 16;

/// Each pair of files of which the first uses something that the second defines.
pub(super) fn file_imports(modules: &Modules) -> BTreeSet<(&Path, &Path)> {
    let mut imports = BTreeSet::new();
    for (at, module) in modules {
        // A path of one segment is a local name, unless a `use` has brought it in.
        let paths = module.mentions.iter().filter_map(|path| match &path[..] {
            [name] => module.aliases.get(name),
            _ => Some(path),
        });
        let files = paths.map(|path| &*modules[&owner(modules, at, path, MOST_ALIASES)].file);
        imports.extend(files.filter(|&file| file != module.file).map(|file| (&*module.file, file)));
    }
    imports
}

/// The module that defines what `path` names in the module `from`. Another crate's item belongs to
/// the module that imports it.
fn owner(modules: &Modules, from: &[String], path: &[String], aliases_left: u8) -> Segments {
    let Some((first, rest)) = path.split_first() else { return from.into() };
    let child = [from, std::slice::from_ref(first)].concat();
    let next = match first.as_str() {
        "crate" => &[],
        "self" => from,
        "super" => &from[..from.len().saturating_sub(1)],
        _ if modules.contains_key(&child) => &child,
        _ => {
            return match modules[from].aliases.get(first).filter(|_| aliases_left > 0) {
                Some(alias) => owner(modules, from, &[alias, rest].concat(), aliases_left - 1),
                None => from.into(),
            };
        }
    };
    owner(modules, next, rest, aliases_left)
}
