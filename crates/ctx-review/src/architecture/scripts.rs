//! The imports of TypeScript and JavaScript, read with oxc's parser and resolver.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ctx_core::text::Lines;
use oxc_allocator::Allocator;
use oxc_ast::AstKind;
use oxc_ast::ast::{Expression, StringLiteral};
use oxc_ast_visit::Visit;
use oxc_parser::{ParseOptions, Parser};
use oxc_resolver::{Resolution, ResolveError, ResolveOptions, TsconfigDiscovery};
use oxc_span::SourceType;

use super::imports::{Import, SliceAt, Source};
use super::unresolved::{Names, is_asset, split};
use super::{Problem, components};
use crate::paths;

const EXTENSIONS: [&str; 8] = [".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"];

/// Whether `name` is a script or a component, and not a declaration file.
pub(super) fn is_source(name: &str) -> bool {
    let stem = EXTENSIONS.iter().find_map(|extension| name.strip_suffix(extension));
    stem.is_some_and(|stem| stem.rsplit_once('.').is_none_or(|(_, kind)| kind != "d"))
        || components::is_component(name)
}

pub(super) struct Package {
    pub(super) folder: PathBuf,
    pub(super) slice: Option<String>,
}

pub(super) struct Resolver<'a> {
    inner: oxc_resolver::Resolver,
    /// The slice of each source file.
    slices: HashMap<&'a Path, &'a str>,
    /// The npm packages under the root, keyed by name.
    packages: HashMap<String, Package>,
    names: Names,
    slice_at: SliceAt<'a>,
}

impl<'a> Resolver<'a> {
    pub(super) fn new(
        slices: HashMap<&'a Path, &'a str>,
        packages: HashMap<String, Package>,
        names: Names,
        slice_at: SliceAt<'a>,
    ) -> Self {
        let list = |words: &[&str]| words.iter().map(|&word| word.into()).collect::<Vec<String>>();
        let inner = oxc_resolver::Resolver::new(ResolveOptions {
            tsconfig: Some(TsconfigDiscovery::Auto),
            extensions: list(&[&EXTENSIONS[..], &[".d.ts"], &components::EXTENSIONS].concat()),
            builtin_modules: true,
            extension_alias: vec![
                (".js".into(), list(&[".ts", ".tsx", ".js", ".jsx", ".d.ts"])),
                (".jsx".into(), list(&[".tsx", ".jsx"])),
                (".mjs".into(), list(&[".mts", ".mjs"])),
                (".cjs".into(), list(&[".cts", ".cjs"])),
            ],
            condition_names: list(&["types", "import", "require", "node"]),
            // What is installed must not change the result, since a commit has no node_modules.
            modules: Vec::new(),
            ..ResolveOptions::default()
        });
        Self { inner, slices, packages, names, slice_at }
    }

    /// The imports of `source` from other slices.
    pub(super) fn imports(&self, project: &Path, source: &Source) -> Result<Vec<Import>, Problem> {
        let name = source.name;
        let unknown = |line, why: &dyn std::fmt::Display| Problem::unchecked(name, line, why);
        let text = super::file::read(project, name).map_err(|error| unknown(1, &error))?;
        let lines = Lines::of(&text);
        let found = specifiers(name, &text).map_err(|(at, why)| unknown(lines.at(at), &why))?;
        let mut imports = Vec::new();
        for (offset, specifier) in found {
            let line = lines.at(offset);
            let to = self.slice(source.path, &specifier).map_err(|error| {
                let folder = format!("{}{}", project.display(), std::path::MAIN_SEPARATOR);
                unknown(line, &error.replace(&folder, ""))
            })?;
            if let Some(to) = to.filter(|&to| to != source.slice) {
                imports.push(source.import(to, line, &specifier));
            }
        }
        Ok(imports)
    }

    fn resolve(&self, file: &Path, specifier: &str) -> Result<Resolution, ResolveError> {
        let resolved = self.inner.resolve_file(file, specifier);
        if resolved.is_ok() {
            return resolved;
        }
        // SvelteKit declares `$lib` in a tsconfig that it generates, and a clone lacks that.
        if let ("$lib", rest) = split(specifier)
            && let Some(app) = file.ancestors().find(|folder| is_svelte_app(folder))
        {
            return self.inner.resolve(app, &format!("./src/lib{rest}")).or(resolved);
        }
        // A tsconfig that does not list components still gives them its aliases, as a bundler does.
        if components::is_component(&file.to_string_lossy()) {
            return self.inner.resolve_file(file.with_extension("ts"), specifier).or(resolved);
        }
        resolved
    }

    /// The slice that `specifier` leads to from `file`. Assets and other people's packages are in
    /// no slice. It is an error if the import cannot be resolved and may lead into another slice.
    fn slice(&self, file: &Path, specifier: &str) -> Result<Option<&str>, String> {
        let source = |found: &Resolution| self.slices.get(found.path()).copied();
        let resolved = self.resolve(file, specifier);
        match &resolved {
            Ok(found) if source(found).is_some() => return Ok(source(found)),
            Err(error @ (ResolveError::TsconfigLoadFailed { .. } | ResolveError::Json(_))) => {
                return Err(error.to_string());
            }
            Err(ResolveError::Builtin { .. }) => return Ok(None),
            _ => {}
        }
        let (name, rest) = split(specifier);
        let Some(Package { folder, slice }) = self.packages.get(name) else {
            return self
                .why_unchecked(file, specifier, &resolved)
                .map_or(Ok(None), |why| Err(format!("{specifier:?} {why}")));
        };
        // The path is resolved by the package's `exports`, and then by its files. A built file,
        // which is not here, counts for the package's own slice.
        let within =
            |specifier: &str| self.inner.resolve(folder, specifier).ok().as_ref().and_then(source);
        Ok(within(specifier).or_else(|| within(&format!(".{rest}"))).or(slice.as_deref()))
    }

    /// Why an import that leads to no source file may be from another slice all the same.
    fn why_unchecked(
        &self,
        file: &Path,
        specifier: &str,
        resolved: &Result<Resolution, ResolveError>,
    ) -> Option<&'static str> {
        let names = &self.names;
        let own = self.slices.get(file).copied();
        let is_built = |path: &Path| {
            let mut unshared = path.ancestors().take_while(|folder| !file.starts_with(folder));
            unshared.any(|folder| folder.ends_with("dist"))
        };
        match resolved {
            _ if is_asset(specifier) || names.is_dependency(specifier) => None,
            Ok(found) => (is_built(found.path())
                && (self.slice_at)(found.path()).as_deref() != own)
                .then_some("leads into built files, whose source is not known"),
            Err(ResolveError::NotFound(target)) if names.is_dependency(target) => None,
            Err(_) if specifier.starts_with('.') => {
                let slice = (self.slice_at)(&paths::tidy(&file.with_file_name(specifier)));
                slice.is_some_and(|slice| Some(&*slice) != own).then_some("is not found")
            }
            Err(_)
                if self.lacks_a_base(file)
                    && (names.may_be_alias(specifier) || names.is_alias(specifier)) =>
            {
                Some("may be an alias from a tsconfig that `extends` does not find")
            }
            Err(_) => names.is_alias(specifier).then_some(
                "looks like the project's own, and no tsconfig or package.json resolves it; \
                 if only a bundler knows the alias, add it to `paths` in tsconfig.json",
            ),
        }
    }

    fn lacks_a_base(&self, file: &Path) -> bool {
        let tsconfig = self.inner.find_tsconfig(file).ok().flatten();
        tsconfig.is_some_and(|tsconfig| !tsconfig.diagnostics().is_empty())
    }
}

fn is_svelte_app(folder: &Path) -> bool {
    ["svelte.config.js", "svelte.config.ts"].iter().any(|name| folder.join(name).is_file())
}

/// Each specifier with its offset, or the offset and cause of an error that stopped the parser.
type Parsed = Result<Vec<(usize, String)>, (usize, String)>;

fn specifiers(name: &str, text: &str) -> Parsed {
    if !components::is_component(name) {
        return parse(SourceType::from_path(name).unwrap_or_default(), text);
    }
    let component = components::parse(name, text)?;
    let mut found = component.specifiers;
    for (script, kind) in component.scripts {
        let start = script.start;
        let in_file = |(at, text): (usize, String)| (start + at, text);
        found.extend(parse(kind, &text[script]).map_err(in_file)?.into_iter().map(in_file));
    }
    Ok(found)
}

fn parse(kind: SourceType, text: &str) -> Parsed {
    let stack = super::nesting::stack_for(text)?;
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    stacker::maybe_grow(stack, stack, || {
        let allocator = Allocator::default();
        let parser =
            Parser::new(&allocator, text, kind.with_jsx(kind.is_jsx() || kind.is_javascript()));
        let parsed = parser.with_options(options).parse();
        if let Some(error) = parsed.diagnostics.errors().last().filter(|_| parsed.panicked) {
            let at = error.labels.first().map_or(0, |label| label.offset() as usize);
            return Err((at, error.message.to_string()));
        }
        let mut specifiers = Specifiers(Vec::new());
        specifiers.visit_program(&parsed.program);
        Ok(specifiers.0)
    })
}

struct Specifiers(Vec<(usize, String)>);

impl<'a> Visit<'a> for Specifiers {
    fn enter_node(&mut self, node: AstKind<'a>) {
        let of = |text: &StringLiteral| (text.span.start as usize, text.value.to_string());
        self.0.extend(match node {
            AstKind::ImportDeclaration(import) => Some(of(&import.source)),
            AstKind::ExportFromDeclaration(export) => Some(of(&export.source)),
            AstKind::ExportAllDeclaration(export) => Some(of(&export.source)),
            AstKind::TSImportType(import) => Some(of(&import.source)),
            AstKind::TSExternalModuleReference(import) => Some(of(&import.expression)),
            AstKind::CallExpression(call) => call.common_js_require().map(of),
            AstKind::ImportExpression(import) => match &import.source {
                Expression::StringLiteral(text) => Some(of(text)),
                Expression::TemplateLiteral(text) => {
                    text.single_quasi().map(|plain| (text.span.start as usize, plain.to_string()))
                }
                _ => None,
            },
            _ => None,
        });
    }
}
