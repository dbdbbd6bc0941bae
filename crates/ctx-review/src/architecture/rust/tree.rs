//! The modules of a package's crates, and the module that a path leads to.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use super::outline::{Outline, Scope};

/// Re-exports are followed this deep, which bounds the stack.
const MAX_DEPTH: usize = 64;

/// An index into [`Tree::modules`].
pub(super) type ModuleId = usize;

pub(super) struct Module {
    pub(super) file: PathBuf,
    pub(super) slice: Option<String>,
    /// The folder with the files of the module's children.
    pub(super) folder: PathBuf,
    pub(super) parent: Option<ModuleId>,
    /// The root of the module's crate.
    pub(super) root: ModuleId,
    pub(super) children: BTreeMap<String, ModuleId>,
    pub(super) outline: Arc<Outline>,
    /// The module's index among the outline's scopes.
    pub(super) scope: usize,
}

impl Module {
    pub(super) fn content(&self) -> &Scope {
        &self.outline.scopes[self.scope]
    }
}

#[derive(Default)]
pub(super) struct Tree {
    pub(super) modules: Vec<Module>,
    /// The name that the package's programs know its library by, and the library's root.
    pub(super) library: Option<(String, ModuleId)>,
    /// In the 2015 edition, the path in a `use` starts from the crate's root.
    pub(super) is_2015: bool,
}

/// Where a path leads.
#[derive(Clone, Copy)]
enum Target {
    Module(ModuleId),
    /// An item in this module.
    Item(ModuleId),
}

impl Tree {
    /// The slice that `path` leads into, when it is written in the module `from`.
    pub(super) fn slice_of(&self, from: ModuleId, path: &[String], is_use: bool) -> Option<&str> {
        let own = self.modules[from].slice.as_deref();
        let mut search = Search { tree: self, own, sought: HashMap::new(), depth: 0 };
        let (Target::Module(found) | Target::Item(found)) = search.path(from, path, is_use)?;
        self.modules[found].slice.as_deref()
    }
}

struct Search<'a> {
    tree: &'a Tree,
    /// The slice that the search started in.
    own: Option<&'a str>,
    /// What was found for a name among a module's imports. The entry is `None` while the name is
    /// still being sought, which ends a cycle of imports.
    sought: HashMap<(ModuleId, &'a str), Option<Target>>,
    depth: usize,
}

impl<'a> Search<'a> {
    fn path(&mut self, from: ModuleId, path: &'a [String], is_use: bool) -> Option<Target> {
        let (first, rest) = path.split_first()?;
        let root = self.tree.modules[from].root;
        let (start, rest) = match &**first {
            "crate" => (Target::Module(root), rest),
            "::" if self.tree.is_2015 => (Target::Module(root), rest),
            "::" => (self.library(rest.first()?)?, &rest[1..]),
            "self" | "super" => (self.name(from, first)?, rest),
            name => {
                let scope = if is_use && self.tree.is_2015 { root } else { from };
                (self.name(scope, name).or_else(|| self.library(name))?, rest)
            }
        };
        Some(self.rest(start, rest))
    }

    fn library(&self, wanted: &str) -> Option<Target> {
        let (name, root) = self.tree.library.as_ref()?;
        (name == wanted).then_some(Target::Module(*root))
    }

    /// Follows `names` from `target`. A name that is not found, such as one that a macro defines,
    /// is taken for an item of the last module.
    fn rest(&mut self, mut target: Target, names: &'a [String]) -> Target {
        for name in names {
            let Target::Module(module) = target else { break };
            target = self.name(module, name).unwrap_or(Target::Item(module));
        }
        target
    }

    /// What `name` means in the module `id`.
    fn name(&mut self, id: ModuleId, name: &'a str) -> Option<Target> {
        let module = &self.tree.modules[id];
        match name {
            "self" => return Some(Target::Module(id)),
            "super" => return module.parent.map(Target::Module),
            _ => {}
        }
        if let Some(&child) = module.children.get(name) {
            return Some(Target::Module(child));
        }
        if module.content().defined.contains(name) {
            return Some(Target::Item(id));
        }
        let found = self.imported_once(id, name);
        // An item that another slice re-exports belongs to that slice, wherever it is defined.
        let is_other_slice = module.slice.is_some() && module.slice.as_deref() != self.own;
        let (Target::Module(end) | Target::Item(end)) = found?;
        let leaves_slice = self.tree.modules[end].slice != module.slice;
        if is_other_slice && leaves_slice { Some(Target::Item(id)) } else { found }
    }

    fn imported_once(&mut self, id: ModuleId, name: &'a str) -> Option<Target> {
        if let Some(&found) = self.sought.get(&(id, name)) {
            return found;
        }
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.sought.insert((id, name), None);
        self.depth += 1;
        let found = self.imported(id, name);
        self.depth -= 1;
        self.sought.insert((id, name), found);
        found
    }

    /// What a `use` in the module `id` brings in as `name`.
    fn imported(&mut self, id: ModuleId, name: &'a str) -> Option<Target> {
        let content = self.tree.modules[id].content();
        if let Some(path) = content.aliases.get(name) {
            // Something from another package hides a glob's item of the same name.
            return self.path(id, path, true).or(Some(Target::Item(id)));
        }
        content.globs.iter().find_map(|glob| match self.path(id, glob, true)? {
            Target::Module(source) => self.name(source, name),
            Target::Item(_) => None,
        })
    }
}
