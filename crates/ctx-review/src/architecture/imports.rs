//! What the readers of manifests and scripts collect: slices, and the imports between them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::{CheckError, Problem};

/// The slice that a file at a path would be in.
pub(super) type SliceAt<'a> = &'a (dyn Fn(&Path) -> Option<String> + Sync);

/// A source file that is in a slice.
#[derive(Clone)]
pub(super) struct Source<'a> {
    /// The file's path from the project's folder.
    pub(super) name: &'a str,
    pub(super) path: &'a Path,
    pub(super) slice: String,
}

impl Source<'_> {
    pub(super) fn import(&self, to: &str, line: usize, specifier: &str) -> Import {
        Import {
            from: self.slice.clone(),
            to: to.into(),
            file: self.name.into(),
            line,
            specifier: specifier.into(),
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Code {
    pub(super) files: usize,
    /// How many source files under the root are in no slice.
    pub(super) outside: usize,
    /// The names of the source files that a reader was given.
    pub(super) seen: BTreeSet<String>,
    /// How many other files of code are in the slices' folders, keyed by extension.
    pub(super) unread: BTreeMap<String, usize>,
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
    /// The imported path, as the code writes it.
    pub(super) specifier: String,
}

impl Code {
    /// Fails if no file under `root` was read, since any diagram without boxes would then pass.
    pub(super) fn unless_empty(self, root: &str) -> Result<Self, CheckError> {
        let shown = if root.is_empty() { "." } else { root };
        if self.files == 0 { Err(CheckError::NothingRead(shown.into())) } else { Ok(self) }
    }

    /// Records the file `name` of `slice`, with its imports or the reason that they are not known.
    pub(super) fn add(&mut self, name: &str, slice: &str, imports: Result<Vec<Import>, Problem>) {
        self.files += 1;
        self.seen.insert(name.into());
        self.slices.entry(slice.into()).or_insert_with(|| name.into());
        match imports {
            Ok(imports) => self.imports.extend(imports),
            Err(problem) => self.problems.push(problem),
        }
    }
}
