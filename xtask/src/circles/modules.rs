//! Reads a crate's modules, with the paths that each one mentions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Item, ItemMod, ItemUse, UseTree, Visibility};

/// A path such as `crate::a::B`, split at each `::`.
pub(super) type Segments = Vec<String>;

/// A crate's modules, by their paths from its root.
pub(super) type Modules = BTreeMap<Segments, Module>;

#[derive(Default)]
pub(super) struct Module {
    pub(super) file: PathBuf,
    /// The path behind each name that a `use` brings in, whether or not it is re-exported.
    pub(super) aliases: BTreeMap<String, Segments>,
    /// The paths that the module imports or writes in its code.
    pub(super) mentions: Vec<Segments>,
    children: Vec<ItemMod>,
}

/// Every module of the crate whose root file is `root`, except those that only tests compile.
pub(super) fn read(root: &Path) -> Result<Modules> {
    let mut modules = Modules::new();
    add(&mut modules, &root.with_file_name(""), &[], root, &parse(root)?)?;
    Ok(modules)
}

/// Adds the module `path`, which has these `items` in `file`, and every module under it.
fn add(all: &mut Modules, src: &Path, path: &[String], file: &Path, items: &[Item]) -> Result<()> {
    let mut module = Module { file: file.into(), ..Module::default() };
    items.iter().for_each(|item| module.visit_item(item));
    for child in std::mem::take(&mut module.children) {
        let path = [path, &[child.ident.to_string()]].concat();
        if let Some((_, items)) = &child.content {
            add(all, src, &path, file, items)?;
        } else {
            let file = file_of(&src.join(path.join("/")));
            add(all, src, &path, &file, &parse(&file)?)?;
        }
    }
    all.insert(path.into(), module);
    Ok(())
}

fn file_of(stem: &Path) -> PathBuf {
    let file = stem.with_extension("rs");
    if file.exists() { file } else { stem.join("mod.rs") }
}

fn parse(file: &Path) -> Result<Vec<Item>> {
    let name = || format!("cannot read {}", file.display());
    Ok(syn::parse_file(&std::fs::read_to_string(file).with_context(name)?)
        .with_context(name)?
        .items)
}

fn segments(path: &syn::Path) -> Segments {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

fn is_for_tests(attribute: &Attribute) -> bool {
    let Ok(list) = attribute.meta.require_list() else { return false };
    let condition = list.tokens.to_string().replace(' ', "");
    list.path.is_ident("cfg") && (condition == "test" || condition.starts_with("all(test,"))
}

impl Module {
    fn add_use(&mut self, prefix: &[String], tree: &UseTree, is_re_export: bool) {
        let with = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        let (name, path) = match tree {
            UseTree::Path(path) => {
                return self.add_use(&with(&path.ident), &path.tree, is_re_export);
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.add_use(prefix, tree, is_re_export));
            }
            // A glob does not list its names, so even a re-exported one counts as an import.
            UseTree::Glob(_) => return self.mentions.push([prefix, &["*".into()]].concat()),
            UseTree::Name(leaf) if leaf.ident == "self" => {
                (prefix.last().cloned(), with(&leaf.ident))
            }
            UseTree::Name(leaf) => (Some(leaf.ident.to_string()), with(&leaf.ident)),
            UseTree::Rename(rename) => (Some(rename.rename.to_string()), with(&rename.ident)),
        };
        if !is_re_export {
            self.mentions.push(path.clone());
        }
        self.aliases.extend(name.map(|name| (name, path)));
    }

    /// A lone name in lower case is taken for a variable, unless it is called.
    fn add_path(&mut self, path: Segments, is_called: bool) {
        let is_variable = matches!(&path[..], [name] if !name.starts_with(char::is_uppercase));
        if is_called || !is_variable {
            self.mentions.push(path);
        }
    }

    /// A macro's arguments have no fixed grammar, so each run of names and colons counts as a path.
    fn add_tokens(&mut self, tokens: TokenStream) {
        let mut path = Segments::new();
        let mut colons = 0;
        for token in tokens {
            if matches!(&token, TokenTree::Punct(mark) if mark.as_char() == ':') {
                colons += 1;
                continue;
            }
            if std::mem::take(&mut colons) != 2 && !path.is_empty() {
                self.add_path(std::mem::take(&mut path), matches!(token, TokenTree::Group(_)));
            }
            match token {
                TokenTree::Ident(name) => path.push(name.to_string()),
                TokenTree::Group(group) => self.add_tokens(group.stream()),
                TokenTree::Punct(_) | TokenTree::Literal(_) => {}
            }
        }
        self.add_path(path, false);
    }
}

impl Visit<'_> for Module {
    fn visit_item_mod(&mut self, item: &ItemMod) {
        if !item.attrs.iter().any(is_for_tests) {
            self.children.push(item.clone());
        }
    }

    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_use(&[], &item.tree, !matches!(item.vis, Visibility::Inherited));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.add_path(segments(path), false);
        visit::visit_path(self, path);
    }

    fn visit_expr_call(&mut self, call: &syn::ExprCall) {
        if let syn::Expr::Path(function) = &*call.func {
            self.add_path(segments(&function.path), true);
        }
        visit::visit_expr_call(self, call);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.add_path(segments(&call.path), true);
        self.add_tokens(call.tokens.clone());
    }

    // `pub(super)` holds a path, and imports nothing.
    fn visit_visibility(&mut self, _: &Visibility) {}
}
