//! What one Rust file declares, and the paths that it mentions.

use std::collections::{BTreeMap, BTreeSet};

use super::tokens::{self, Token};

const DEFINING: [&str; 8] = ["const", "enum", "fn", "static", "struct", "trait", "type", "union"];
/// A longer path is refused, since each name in a `use` list copies the path before it.
const MAX_SEGMENTS: usize = 256;

pub(super) type Segments = Vec<String>;

pub(super) struct Outline {
    /// The file's own module, and then each inline one after its parent.
    pub(super) scopes: Vec<Scope>,
    /// The modules that are declared as `#[cfg(test)] mod name;`.
    pub(super) test_modules: Vec<String>,
}

/// The content of one module.
#[derive(Default)]
pub(super) struct Scope {
    /// For an inline module, its parent's index and its own name.
    pub(super) inline: Option<(usize, String)>,
    /// Each `mod name;`, with its `#[path]`.
    pub(super) declared: Vec<(String, Option<String>)>,
    pub(super) defined: BTreeSet<String>,
    /// The path behind each name that a `use` brings in.
    pub(super) aliases: BTreeMap<String, Segments>,
    pub(super) globs: Vec<Segments>,
    pub(super) mentions: Vec<Mention>,
}

pub(super) struct Mention {
    pub(super) path: Segments,
    pub(super) line: usize,
    pub(super) is_use: bool,
}

/// The outline of `text`. The error is the line of code that is not valid, such as a broken `use`.
pub(super) fn of(text: &str) -> Result<Outline, usize> {
    let tokens = tokens::of(text)?;
    let mut reader = Reader {
        tokens: &tokens.code,
        at: 0,
        scopes: vec![Scope::default()],
        braces: Vec::new(),
        path_attribute: None,
    };
    while reader.at < reader.tokens.len() {
        reader.advance()?;
    }
    let test_modules = tokens.test_modules.into_iter().map(String::from).collect();
    Ok(Outline { scopes: reader.scopes, test_modules })
}

struct Brace {
    scope: usize,
    /// The brace opens a module, so the items inside belong to that module.
    is_module: bool,
}

struct Reader<'a> {
    tokens: &'a [Token<'a>],
    at: usize,
    scopes: Vec<Scope>,
    braces: Vec<Brace>,
    /// The `#[path]` for the next `mod`.
    path_attribute: Option<String>,
}

impl<'a> Reader<'a> {
    fn peek(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.at + ahead).map_or("", |token| token.text)
    }

    fn scope_index(&self) -> usize {
        self.braces.last().map_or(0, |brace| brace.scope)
    }

    fn scope(&mut self) -> &mut Scope {
        let index = self.scope_index();
        &mut self.scopes[index]
    }

    /// Reads one token or more.
    fn advance(&mut self) -> Result<(), usize> {
        match [self.peek(0), self.peek(1), self.peek(2)] {
            ["{", ..] => self.braces.push(Brace { scope: self.scope_index(), is_module: false }),
            ["}", ..] => drop(self.braces.pop()),
            ["path", "=", file] if file.starts_with('"') && self.follows(&["[", ","]) => {
                self.path_attribute = Some(file.trim_matches('"').into());
            }
            ["mod", name, ";"] => {
                let path = self.path_attribute.take();
                self.scope().declared.push((name.into(), path));
                self.at += 2;
            }
            ["mod", name, "{"] => {
                let inline = Some((self.scope_index(), name.into()));
                self.braces.push(Brace { scope: self.scopes.len(), is_module: true });
                self.scopes.push(Scope { inline, ..Scope::default() });
                self.path_attribute = None;
                self.at += 2;
            }
            // `pub(in crate::db)` says who may see an item, and uses nothing.
            ["pub", "(", "in"] => {
                while !matches!(self.peek(0), ")" | "") {
                    self.at += 1;
                }
            }
            ["use", next, _] if next != "<" => return self.use_tree(),
            [keyword, name, after] if is_definition(keyword, name, after) => {
                if self.braces.last().is_none_or(|brace| brace.is_module) {
                    self.scope().defined.insert(name.into());
                }
                self.at += 1;
            }
            [name, ..] if is_name(name) && !self.follows(&[".", "::", "'"]) => self.path(),
            _ => {}
        }
        self.at += 1;
        Ok(())
    }

    fn follows(&self, texts: &[&str]) -> bool {
        self.at.checked_sub(1).is_some_and(|before| texts.contains(&self.tokens[before].text))
    }

    /// Reads a path in code, and stops on its last name.
    fn path(&mut self) {
        let line = self.tokens[self.at].line;
        let mut path = vec![segment(self.peek(0))];
        while self.peek(1) == "::" && is_name(self.peek(2)) {
            self.at += 2;
            path.push(segment(self.peek(0)));
        }
        // A lone name can come from a glob. Most are variables, so only types and calls are kept.
        if path.len() > 1 || path[0].starts_with(char::is_uppercase) || self.peek(1) == "(" {
            self.scope().mentions.push(Mention { path, line, is_use: false });
        }
    }

    /// Reads from `use` to its `;`. In a macro it may end sooner, at a token that no `use` has.
    fn use_tree(&mut self) -> Result<(), usize> {
        let mut path = Segments::new();
        // The length of `path` at each open brace.
        let mut prefixes = Vec::new();
        loop {
            self.at += 1;
            match self.peek(0) {
                "::" if path.is_empty() => path.push("::".into()),
                "::" => {}
                "{" => prefixes.push(path.len()),
                "," => path.truncate(prefixes.last().copied().unwrap_or(0)),
                "}" if !prefixes.is_empty() => drop(prefixes.pop()),
                "*" => {
                    self.mention_use(&path);
                    self.scope().globs.push(path.clone());
                }
                name if is_name(name) => {
                    if name != "self" || path.is_empty() {
                        path.push(segment(name));
                    }
                    if path.len() > MAX_SEGMENTS {
                        return Err(self.tokens[self.at].line);
                    }
                    if self.peek(1) != "::" {
                        self.use_leaf(&path);
                    }
                }
                _ => return Ok(()),
            }
        }
    }

    fn use_leaf(&mut self, path: &Segments) {
        self.mention_use(path);
        let mut name = path.last().cloned().unwrap_or_default();
        if self.peek(1) == "as" {
            name = self.peek(2).into();
            self.at += 2;
        }
        self.scope().aliases.insert(name, path.clone());
    }

    fn mention_use(&mut self, path: &Segments) {
        let line = self.tokens[self.at].line;
        self.scope().mentions.push(Mention { path: path.clone(), line, is_use: true });
    }
}

/// Whether these three tokens start a definition. `*const db::Row` and `&'static db::Row` only look
/// like one, and in `const fn` the second token is no name.
fn is_definition(keyword: &str, name: &str, after: &str) -> bool {
    DEFINING.contains(&keyword) && is_name(name) && !DEFINING.contains(&name) && after != "::"
}

fn is_name(text: &str) -> bool {
    text == "$crate" || text.starts_with(|c: char| c.is_alphabetic() || c == '_')
}

fn segment(name: &str) -> String {
    name.trim_start_matches('$').into()
}
