//! Which of a repository's files a coverage tool means by a path.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ctx_git::Tree;

use crate::coverage_formats::{Parsed, Syntax};
use crate::paths;

const MAX_GO_MOD_BYTES: u64 = 1 << 20;

pub(crate) struct Locator<'a> {
    root: &'a Path,
    tree: &'a Tree,
    /// The paths in the tree, grouped by their last part.
    by_name: BTreeMap<&'a str, Vec<&'a str>>,
    /// The name of each Go module with its folder, the longest name first.
    go_modules: Vec<(String, PathBuf)>,
}

impl<'a> Locator<'a> {
    pub(crate) fn new(root: &'a Path, tree: &'a Tree) -> Self {
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for path in tree.keys() {
            by_name.entry(last_part(path)).or_default().push(path.as_str());
        }
        let manifests = by_name.get("go.mod").into_iter().flatten();
        let mut go_modules: Vec<_> =
            manifests.filter_map(|path| go_module(&root.join(path))).collect();
        go_modules.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
        Self { root, tree, by_name, go_modules }
    }

    /// The file that `report` calls `typed`. Relative paths are tried from each of `folders` in
    /// turn.
    pub(crate) fn locate(
        &self,
        typed: &str,
        report: &Parsed,
        folders: &[PathBuf],
    ) -> Option<String> {
        let typed = &typed.replace('\\', "/");
        let from = |source: &str| {
            folders.iter().find_map(|folder| self.tracked(&folder.join(source).join(typed)))
        };
        let found = match report.syntax {
            Syntax::Lcov => from(""),
            Syntax::GoProfile => self.in_go_module(typed).or_else(|| from("")),
            // Converters from Go's profile write import paths.
            Syntax::Cobertura => only(report.sources.iter().filter_map(|source| from(source)))
                .or_else(|| self.in_go_module(typed))
                .or_else(|| self.without_sources(typed, report, folders)),
            Syntax::Jacoco => self.ending_in(typed, folders),
        };
        found.filter(|name| !name.contains('\n'))
    }

    /// Looks for `typed` without the report's source folders, which may be those of a container or
    /// another machine. If one of them has the file here, it is not looked for elsewhere.
    fn without_sources(&self, typed: &str, report: &Parsed, folders: &[PathBuf]) -> Option<String> {
        let has_it =
            |source: &String| folders.iter().any(|folder| folder.join(source).join(typed).exists());
        if report.sources.iter().any(has_it) {
            return None;
        }
        let from_a_folder = folders.iter().find_map(|folder| self.tracked(&folder.join(typed)));
        from_a_folder.or_else(|| self.ending_in(typed, folders))
    }

    fn tracked(&self, path: &Path) -> Option<String> {
        let name = paths::within(self.root, &path.canonicalize().ok()?)?;
        self.tree.contains_key(&name).then_some(name)
    }

    fn in_go_module(&self, import_path: &str) -> Option<String> {
        self.go_modules.iter().find_map(|(module, folder)| {
            let inside = import_path.strip_prefix(module)?.strip_prefix('/')?;
            self.tracked(&folder.join(inside))
        })
    }

    /// Java's tools leave out the source folder. This is the one file that ends in `typed`, under
    /// the first of `folders` that has any.
    fn ending_in(&self, typed: &str, folders: &[PathBuf]) -> Option<String> {
        let named = self.by_name.get(last_part(typed))?;
        let under = |folder: &PathBuf| -> Vec<String> {
            let fits = |path: &&&str| {
                Path::new(path).ends_with(typed) && self.root.join(path).starts_with(folder)
            };
            named.iter().filter(fits).map(|&path| path.to_owned()).collect()
        };
        only(folders.iter().map(under).find(|found| !found.is_empty())?.into_iter())
    }
}

/// The one name in `names`, if they are all the same. To guess between two would credit a file with
/// another's coverage.
fn only(mut names: impl Iterator<Item = String>) -> Option<String> {
    let first = names.next()?;
    names.all(|name| name == first).then_some(first)
}

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn go_module(manifest: &Path) -> Option<(String, PathBuf)> {
    let bytes =
        manifest.is_file().then(|| ctx_core::read_within(manifest, MAX_GO_MOD_BYTES))?.ok()?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let declared = text.lines().find_map(|line| line.trim().strip_prefix("module"))?;
    let name = declared.split_whitespace().next()?.trim_matches('"');
    Some((name.into(), manifest.parent()?.into()))
}
