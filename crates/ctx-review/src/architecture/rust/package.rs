//! Builds a package's module tree, by following `mod` from the root of each of its crates.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::outline::{self, Outline, Scope};
use super::tree::{Module, ModuleId, Tree};
use crate::architecture::cargo::{self, Targets};
use crate::architecture::imports::{SliceAt, Source};
use crate::architecture::{CheckError, Problem, file};
use crate::paths;

/// Each file in one of these folders is the root of a crate.
const PROGRAM_FOLDERS: [&str; 3] = ["src/bin", "examples", "benches"];

pub(super) struct Package<'a> {
    project: &'a Path,
    slice_at: SliceAt<'a>,
    pub(super) tree: Tree,
    /// The files that could not be read, with why.
    pub(super) problems: BTreeMap<PathBuf, Problem>,
    outlines: HashMap<PathBuf, Arc<Outline>>,
    /// Each file that is in the tree, with the root of its crate.
    loaded: HashSet<(PathBuf, ModuleId)>,
    reached: HashSet<PathBuf>,
    /// The files of modules that only tests build, without their extension.
    tests: Vec<PathBuf>,
}

/// A file to add to the tree.
struct Pending {
    file: PathBuf,
    parent: Option<(ModuleId, String)>,
    /// The files of the module's children are beside `file`, as they are for a `mod.rs`.
    owns_folder: bool,
}

impl<'a> Package<'a> {
    /// The package whose manifest is in `folder`, and which has `sources`.
    pub(super) fn read(
        project: &'a Path,
        folder: &Path,
        sources: &[&Source],
        slice_at: SliceAt<'a>,
    ) -> Result<Self, CheckError> {
        let Targets { library, library_name, programs, is_2015 } = cargo::targets(project, folder)?;
        let outline = |source: &&Source| {
            Some((source.path.into(), Arc::new(read_outline(project, source.path).ok()?)))
        };
        let mut package = Self {
            project,
            slice_at,
            tree: Tree { is_2015, ..Tree::default() },
            problems: BTreeMap::new(),
            outlines: sources.par_iter().filter_map(outline).collect(),
            loaded: HashSet::new(),
            reached: HashSet::new(),
            tests: Vec::new(),
        };
        if library.is_file() {
            package.tree.library = Some((library_name, 0));
        }
        for file in [library].into_iter().chain(programs).filter(|file| file.is_file()) {
            package.load(Pending { file, parent: None, owns_folder: true });
        }
        // A parent comes before its children.
        let mut others: Vec<&Path> = sources.iter().map(|source| source.path).collect();
        others.sort_by_key(|path| (path.iter().count(), !is_folder_module(path)));
        for file in others {
            package.load_undeclared(folder, file);
        }
        Ok(package)
    }

    /// Adds a file that no `mod` has led to: a program, or a module that a macro declares.
    fn load_undeclared(&mut self, folder: &Path, file: &Path) {
        let stem = file.with_extension("");
        if self.reached.contains(file) || self.tests.iter().any(|test| stem.starts_with(test)) {
            return;
        }
        let is_program = PROGRAM_FOLDERS.iter().any(|name| file.starts_with(folder.join(name)));
        let place = if is_folder_module(file) { file.with_file_name("") } else { stem };
        let modules = &self.tree.modules;
        let above = |folder| modules.iter().position(|module| module.folder == folder);
        let parent = place.ancestors().skip(1).find_map(above).filter(|_| !is_program);
        let name = place.file_name().unwrap_or_default().to_string_lossy().into_owned();
        self.load(Pending {
            file: file.into(),
            parent: parent.map(|parent| (parent, name)),
            owns_folder: is_program || is_folder_module(file),
        });
    }

    /// Adds `first`, and every module under it.
    fn load(&mut self, first: Pending) {
        let mut pending = vec![first];
        while let Some(next) = pending.pop() {
            let id = self.tree.modules.len();
            let root = next.parent.as_ref().map_or(id, |(id, _)| self.tree.modules[*id].root);
            if self.loaded.insert((next.file.clone(), root)) {
                self.add_file(next, root);
                for added in id..self.tree.modules.len() {
                    pending.extend(self.declared_in(added));
                }
            }
        }
    }

    /// Adds the module of a file, and its inline modules.
    fn add_file(&mut self, Pending { file, parent, owns_folder }: Pending, root: ModuleId) {
        let outline = self.outline(&file);
        let own_folder =
            if owns_folder { file.with_file_name("") } else { file.with_extension("") };
        let slice = (self.slice_at)(&as_folder(&file, parent.is_none()));
        let first = self.tree.modules.len();
        for (scope, content) in outline.scopes.iter().enumerate() {
            let modules = &mut self.tree.modules;
            let (parent, folder) = match &content.inline {
                Some((outer, name)) => {
                    (Some((first + outer, name.clone())), modules[first + outer].folder.join(name))
                }
                None => (parent.clone(), own_folder.clone()),
            };
            if let Some((parent, name)) = &parent {
                modules[*parent].children.insert(name.clone(), first + scope);
            }
            modules.push(Module {
                file: file.clone(),
                slice: slice.clone(),
                folder,
                parent: parent.map(|(id, _)| id),
                root,
                children: BTreeMap::new(),
                outline: outline.clone(),
                scope,
            });
        }
        self.tests.extend(outline.test_modules.iter().map(|name| own_folder.join(name)));
        self.reached.insert(file);
    }

    /// The files of the modules that the module `id` declares.
    fn declared_in(&self, id: ModuleId) -> Vec<Pending> {
        let module = &self.tree.modules[id];
        let find = |(name, path): &(String, Option<String>)| {
            let files = match path {
                Some(path) if module.scope == 0 => vec![module.file.with_file_name(path)],
                Some(path) => vec![module.folder.join(path)],
                None => [format!("{name}.rs"), format!("{name}/mod.rs")]
                    .map(|file| module.folder.join(file))
                    .into(),
            };
            let mut files = files.iter().map(|file| paths::tidy(file));
            let file = files.find(|file| file.starts_with(self.project) && file.is_file())?;
            let owns_folder = path.is_some() || file.ends_with("mod.rs");
            Some(Pending { file, parent: Some((id, name.clone())), owns_folder })
        };
        module.content().declared.iter().filter_map(find).collect()
    }

    /// The outline of `file`. A file that cannot be read is recorded as a problem, and counts as an
    /// empty module.
    fn outline(&mut self, file: &Path) -> Arc<Outline> {
        let outline = self.outlines.entry(file.into()).or_insert_with(|| {
            Arc::new(read_outline(self.project, file).unwrap_or_else(|problem| {
                self.problems.insert(file.into(), problem);
                Outline { scopes: vec![Scope::default()], test_modules: Vec::new() }
            }))
        });
        outline.clone()
    }
}

/// The path that decides the slice of `file`. The module `db.rs` is in the same slice as
/// `db/mod.rs`.
pub(super) fn as_folder(file: &Path, is_crate_root: bool) -> PathBuf {
    let is_in_place = is_crate_root || is_folder_module(file) || file.ends_with("lib.rs");
    if is_in_place { file.into() } else { file.with_extension("").join("mod.rs") }
}

fn is_folder_module(file: &Path) -> bool {
    file.ends_with("mod.rs") || file.ends_with("main.rs")
}

fn read_outline(project: &Path, path: &Path) -> Result<Outline, Problem> {
    let name = paths::within(project, path).unwrap_or_default();
    let text = file::read(project, &name).map_err(|error| Problem::unchecked(&name, 1, &error))?;
    outline::of(&text).map_err(|line| Problem::unchecked(&name, line, &"this code is not valid"))
}
