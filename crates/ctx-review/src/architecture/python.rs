//! The imports of Python, read with tree-sitter's grammar.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use tree_sitter::{Node, Parser};

use super::Problem;
use super::imports::{Import, Source};

pub(super) fn is_source(name: &str) -> bool {
    Path::new(name).extension().is_some_and(|extension| extension == "py")
}

pub(super) struct Modules<'a> {
    /// The slice of each module and package, keyed by its path without an extension.
    slices: HashMap<PathBuf, &'a str>,
    /// The slice of each folder with a module in it. An installed package of the same name would
    /// win over such a folder, so only a relative import is sure to mean it.
    folders: HashMap<PathBuf, &'a str>,
    /// The folders that an absolute import may start from.
    starts: Vec<PathBuf>,
}

impl<'a> Modules<'a> {
    /// Indexes `files`, which are the Python files under `root` that are in a slice.
    pub(super) fn new(project: &Path, root: &Path, files: &'a [Source]) -> Self {
        let in_project = root.ancestors().take_while(|folder| folder.starts_with(project));
        let mut starts: Vec<PathBuf> = in_project.map(PathBuf::from).collect();
        let mut slices = HashMap::new();
        let mut folders = HashMap::new();
        let is_package = |folder: &Path| folder.join("__init__.py").exists();
        for Source { path, slice, .. } in files {
            let slice = slice.as_str();
            let folder = path.with_file_name("");
            if path.ends_with("__init__.py") {
                slices.insert(folder.clone(), slice);
                // A namespace package has no such file, so an import may start higher up.
                let above = folder.ancestors().skip_while(|ancestor| is_package(ancestor));
                starts.extend(
                    above.take_while(|ancestor| ancestor.starts_with(root)).map(PathBuf::from),
                );
            } else {
                slices.insert(path.with_extension(""), slice);
            }
            folders.insert(folder, slice);
        }
        // The folders in a package are not found by their bare names.
        let mut seen = HashSet::new();
        starts.retain(|start| seen.insert(start.clone()) && !is_package(start));
        Self { slices, folders, starts }
    }

    /// The imports of `source` from other slices.
    pub(super) fn imports(&self, project: &Path, source: &Source) -> Result<Vec<Import>, Problem> {
        let name = source.name;
        let unknown = |line, why: &dyn std::fmt::Display| Problem::unchecked(name, line, why);
        let text = super::file::read(project, name).map_err(|error| unknown(1, &error))?;
        let mut imports = Vec::new();
        for (line, module, member) in
            parse(&text).map_err(|line| unknown(line, &"this import is not valid"))?
        {
            let dots = module.len() - module.trim_start_matches('.').len();
            let file = project.join(name);
            let starts = if dots > 0 {
                file.ancestors().nth(dots).map(PathBuf::from).into_iter().collect()
            } else {
                self.starts.clone()
            };
            let parts: PathBuf =
                module.split('.').chain(member).filter(|part| !part.is_empty()).collect();
            // The longest prefix that exists is the module. The rest is a name inside that module.
            let longest = |start: &PathBuf| {
                parts
                    .ancestors()
                    .filter(|prefix| dots > 0 || prefix.file_name().is_some())
                    .map(|prefix| start.join(prefix))
                    .find_map(|path| {
                        self.slices.get(&path).or(self.folders.get(&path).filter(|_| dots > 0))
                    })
            };
            if let Some(&to) = starts.iter().find_map(longest).filter(|&&to| to != source.slice) {
                imports.push(source.import(to, line, module));
            }
        }
        imports.dedup_by(|a, b| (a.line, &a.to) == (b.line, &b.to));
        Ok(imports)
    }
}

/// An import's line, its module, and the name that is taken from the module, if any.
type Statement<'a> = (usize, &'a str, Option<&'a str>);

/// The imports in `text`. The error is the line of an import that is not valid.
fn parse(text: &str) -> Result<Vec<Statement<'_>>, usize> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_python::LANGUAGE.into()).map_err(|_| 1_usize)?;
    let tree = parser.parse(text, None).ok_or(1_usize)?;
    let mut pending = vec![tree.root_node()];
    let mut found = Vec::new();
    while let Some(node) = pending.pop() {
        let line = node.start_position().row + 1;
        let text_of =
            |node: Node| &text[node.child_by_field_name("name").unwrap_or(node).byte_range()];
        let names: Vec<&str> =
            node.children_by_field_name("name", &mut node.walk()).map(text_of).collect();
        match (node.kind(), node.child_by_field_name("module_name").map(text_of)) {
            ("import_statement", _) => {
                found.extend(names.into_iter().map(|name| (line, name, None)))
            }
            (_, Some(module)) if names.is_empty() => found.push((line, module, None)),
            (_, Some(module)) => {
                found.extend(names.into_iter().map(|name| (line, module, Some(name))))
            }
            ("ERROR", _)
                if text[node.byte_range()].split_whitespace().any(|word| word == "import") =>
            {
                return Err(line);
            }
            _ => pending.extend(node.named_children(&mut node.walk())),
        }
    }
    found.sort_unstable();
    Ok(found)
}
