//! The imports of Go, by tree-sitter's grammar and the project's `go.mod` files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tree_sitter::{Node, Parser};

use super::imports::{Code, Import, SliceAt, Source};
use super::manifests::GO_MODULE;
use super::{CheckError, Problem, file};
use crate::paths;

/// Whether `name` is a file that the go command builds as the project's own.
pub(super) fn is_source(name: &str) -> bool {
    let is_skipped = |part: &str| part == "vendor" || part == "testdata" || part.starts_with('_');
    Path::new(name).extension().is_some_and(|extension| extension == "go")
        && !name.split('/').any(is_skipped)
}

/// Adds `sources` and their imports to `code`.
pub(super) fn read(
    project: &Path,
    sources: &[Source],
    slice_at: SliceAt,
    code: &mut Code,
) -> Result<(), CheckError> {
    let modules = Modules::above(project, sources)?;
    let slices: BTreeSet<&String> = sources.iter().map(|source| &source.slice).collect();
    let imports_of = |source: &Source| {
        let unknown = |line, why: &str| Problem::unchecked(source.name, line, &why);
        if !source.path.ancestors().any(|folder| modules.folders.contains(folder)) {
            return Err(unknown(1, "no go.mod in the project names its module"));
        }
        let text = file::read(project, source.name);
        let text = text.map_err(|error| unknown(1, &error.to_string()))?;
        // The head may end inside a comment or a string, so the whole file has the last word.
        let specifiers = parse(head_of(&text)).or_else(|_| parse(&text));
        let specifiers = specifiers.map_err(|line| unknown(line, "this import is not valid"))?;
        let import = |(line, specifier): (usize, &str)| {
            let package = modules.package(source.path, specifier)?;
            let to = slice_at(&package.join("package.go"))?;
            let is_crossing = to != source.slice && slices.contains(&to);
            is_crossing.then(|| source.import(&to, line, specifier))
        };
        Ok(specifiers.into_iter().filter_map(import).collect::<Vec<Import>>())
    };
    let found: Vec<_> = sources.par_iter().map(imports_of).collect();
    for (source, imports) in sources.iter().zip(found) {
        code.add(source.name, &source.slice, imports);
    }
    Ok(())
}

/// The modules whose code is on disk.
#[derive(Default)]
struct Modules {
    /// The folder for each module path.
    by_path: BTreeMap<String, PathBuf>,
    /// The folders with a `go.mod` that names a module.
    folders: BTreeSet<PathBuf>,
}

impl Modules {
    /// Reads each `go.mod` in `project` that is above one of `sources`.
    fn above(project: &Path, sources: &[Source]) -> Result<Self, CheckError> {
        let folders = sources.iter().flat_map(|source| source.path.ancestors().skip(1));
        let folders: BTreeSet<&Path> = folders.collect();
        let mut modules = Self::default();
        for folder in folders {
            let manifest = folder.join(GO_MODULE);
            if let Some(name) = paths::within(project, &manifest).filter(|_| manifest.is_file()) {
                modules.add(folder, &file::read(project, &name)?);
            }
        }
        Ok(modules)
    }

    /// Records the `module` of a `go.mod`, and each `replace` that points to a local folder.
    fn add(&mut self, folder: &Path, manifest: &str) {
        let mut block = None;
        for line in manifest.lines() {
            let line = line.split_once("//").map_or(line, |(code, _)| code);
            let words = line.split_whitespace().map(|word| word.trim_matches(['"', '`']));
            match block.into_iter().chain(words).collect::<Vec<_>>()[..] {
                [directive, "("] => block = Some(directive),
                [_, ")"] => block = None,
                ["module", path] => {
                    self.by_path.insert(path.into(), folder.into());
                    self.folders.insert(folder.into());
                }
                ["replace", path, .., "=>", local] if local.starts_with('.') => {
                    self.by_path.insert(path.into(), paths::tidy(&folder.join(local)));
                }
                _ => {}
            }
        }
    }

    /// The folder of the package that `file` imports as `specifier`, if it is in one of the
    /// modules or is named by a relative path.
    fn package(&self, file: &Path, specifier: &str) -> Option<PathBuf> {
        if specifier.starts_with('.') {
            return Some(paths::tidy(&file.with_file_name(specifier)));
        }
        let slashes = specifier.rmatch_indices('/').map(|(at, _)| at);
        std::iter::once(specifier.len()).chain(slashes).find_map(|end| {
            let (module, rest) = specifier.split_at(end);
            Some(self.by_path.get(module)?.join(rest.trim_start_matches('/')))
        })
    }
}

/// `text` up to the first function after the last mention of `import`. The rest has no import, and
/// would take most of the time to parse.
fn head_of(text: &str) -> &str {
    let Some(last) = text.rfind("import") else { return "" };
    text[last..].find("\nfunc ").map_or(text, |length| &text[..=last + length])
}

/// The line and path of each import. The error is the line of an import that is not valid.
fn parse(text: &str) -> Result<Vec<(usize, &str)>, usize> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_go::LANGUAGE.into()).map_err(|_| 1_usize)?;
    let tree = parser.parse(text, None).ok_or(1_usize)?;
    let line_of = |node: Node| node.start_position().row + 1;
    let mut pending = vec![tree.root_node()];
    let mut found = Vec::new();
    while let Some(node) = pending.pop() {
        let code = &text[node.byte_range()];
        match node.kind() {
            // Such a file is a program that `go generate` runs, and no part of its package.
            "comment" if code.trim_end() == "//go:build ignore" => return Ok(Vec::new()),
            "import_declaration" if node.has_error() => return Err(line_of(node)),
            "source_file" | "import_declaration" | "import_spec_list" => {
                pending.extend(node.named_children(&mut node.walk()));
            }
            "import_spec" => {
                let path = node.child_by_field_name("path").ok_or(line_of(node))?;
                found.push((line_of(path), text[path.byte_range()].trim_matches(['"', '`'])));
            }
            _ if node.has_error() && code.lines().any(starts_an_import) => {
                return Err(line_of(node));
            }
            _ => {}
        }
    }
    found.sort_unstable();
    Ok(found)
}

fn starts_an_import(line: &str) -> bool {
    line.trim_start().strip_prefix("import").is_some_and(|rest| rest.starts_with([' ', '(', '"']))
}
