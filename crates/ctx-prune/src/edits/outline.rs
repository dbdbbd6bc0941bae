//! What a file declares.

use std::sync::LazyLock;

use ctx_core::text::clip;
use foldhash::HashSet;
use regex::bytes::Regex;

use super::lines::fit;
use crate::conversation::{Action, Use, split_number};

const DECLARATION_BYTES: usize = 80;

const MODIFIERS: &[&str] = &[
    "pub",
    "pub(crate)",
    "pub(super)",
    "export",
    "default",
    "async",
    "unsafe",
    "public",
    "private",
    "protected",
    "internal",
    "static",
    "abstract",
    "final",
    "sealed",
    "open",
    "data",
    "declare",
    "override",
    "suspend",
];
const KEYWORDS: &[&str] = &[
    "fn",
    "func",
    "fun",
    "function",
    "def",
    "defp",
    "defmodule",
    "sub",
    "class",
    "struct",
    "enum",
    "union",
    "trait",
    "impl",
    "interface",
    "type",
    "typedef",
    "mod",
    "module",
    "namespace",
    "object",
    "record",
    "protocol",
    "extension",
    "macro_rules!",
    "message",
    "service",
];

/// A line that gives a name a value: a constant in any of the usual ways, or anything at the top
/// level.
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"(?-u)^(?:(?:pub(?:\(\w+\))? |export )?(?:const|static|var|let|val) (?:mut )?(\w+)[^=(]*= ?[^ ]",
        r"|\s*(?:[a-z<>\[\]]+ )*([A-Z][A-Z0-9_]{2,})(?:: ?[^=]+)? ?= ?[^ =]",
        r"|#define (\w+) |(\w+) ?= ?[^ =])",
    );
    Regex::new(pattern).expect("the pattern is valid")
});

/// A field of a type, in the languages with a colon after its name and in Go.
static FIELD: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?-u)^\s+(?:(?:(?:pub\S*|private|readonly) )*(\w+)\??: \S|([A-Z]\w+) +[\w*\[])";
    Regex::new(pattern).expect("the pattern is valid")
});

/// The declarations or headings of a file, outermost first as far as `budget` bytes go.
pub(super) fn outline(text: &str, action: &Action, budget: usize) -> Vec<String> {
    let is_prose = action.reads().all(is_prose);
    // Counting lines gives their numbers only when the text starts at the top of the file.
    let from_top = matches!(action.files[..], [(Use::ReadWhole, _)]);
    let mut found = Vec::new();
    for (index, line) in text.lines().enumerate() {
        let (number, line) = split_number(line);
        let code = line.trim_start();
        let depth = line.len() - code.len();
        let entry = if is_prose { heading(line) } else { declaration(code, depth == 0) };
        if let Some(entry) = entry {
            let entry = clip(entry, DECLARATION_BYTES);
            let entry = match number.or(from_top.then_some(index + 1)) {
                Some(number) => format!("{number}: {entry}"),
                None => entry.into(),
            };
            let depth = if is_prose { line.find(' ').unwrap_or(0) } else { depth };
            found.push((depth, index, entry));
        }
    }
    fit(found, budget)
}

/// Whether `line` is a declaration or a setting of the file at `path`, or one of its headings.
pub(super) fn is_key_line(line: &str, path: &str) -> bool {
    if is_prose(path) {
        return heading(line).is_some();
    }
    let code = line.trim_start();
    declaration(code, code.len() == line.len()).is_some() || setting(line).is_some()
}

fn is_prose(path: &str) -> bool {
    let extension = path.rsplit_once('.').map(|(_, extension)| extension.to_lowercase());
    matches!(extension.as_deref(), Some("md" | "mdx" | "mdc" | "markdown"))
}

fn heading(line: &str) -> Option<&str> {
    (line.starts_with('#') && line.trim_start_matches('#').starts_with(' ')).then_some(line)
}

/// The part of `code` that names what it declares, if it declares something.
fn declaration(code: &str, is_top_level: bool) -> Option<&str> {
    // Every line of every file comes here, so its first words are looked up only once.
    static WORDS: LazyLock<(HashSet<&str>, HashSet<&str>)> =
        LazyLock::new(|| (MODIFIERS.iter().copied().collect(), KEYWORDS.iter().copied().collect()));
    let (modifiers, keywords) = &*WORDS;
    let mut code = code;
    let mut has_modifier = false;
    let (first, rest) = loop {
        let (word, rest) = code.split_at(code.bytes().position(|byte| byte == b' ')?);
        if !modifiers.contains(word) {
            break (word, &rest[1..]);
        }
        (code, has_modifier) = (&rest[1..], true);
    };
    let keyword = &first[..first.bytes().position(|byte| byte == b'<').unwrap_or(first.len())];
    let is_declaration = (keywords.contains(keyword) && !rest.starts_with(['=', ':', '{']))
        || (is_top_level && has_modifier && matches!(first, "const" | "let" | "var"))
        || (code.ends_with('{') && is_method(code, first, has_modifier || is_top_level));
    if !is_declaration {
        return None;
    }
    // A Go method has its receiver in brackets before its name.
    let name_from = if code.starts_with("func (") { code.find(')')? } else { 0 };
    let end = code[name_from..].find(['(', '{', '=', ';']).map_or(code.len(), |at| name_from + at);
    Some(code[..end].trim_end())
}

/// Whether a line that opens a block is `name(...) {` or, where it may be, `Type name(...) {`.
fn is_method(code: &str, first: &str, may_have_type: bool) -> bool {
    const CONTROL: &[&str] = &["if", "for", "while", "switch", "catch", "return", "else", "match"];
    let (name, call) = first.split_once('(').map_or((first, false), |(name, _)| (name, true));
    !name.is_empty()
        && name.chars().all(|c| c.is_alphanumeric() || c == '_')
        && !CONTROL.contains(&name)
        && (call || may_have_type)
        && code.contains(')')
        && !code.contains(['"', '\'', '='])
}

/// The name that `line` gives a value to, if it is a constant or a setting.
fn setting(line: &str) -> Option<&str> {
    name_in(&SETTING, line)
}

fn name_in<'a>(pattern: &Regex, line: &'a str) -> Option<&'a str> {
    // Capturing the groups is slow, and most lines do not match.
    if !pattern.is_match(line.as_bytes()) {
        return None;
    }
    let name = pattern.captures(line.as_bytes())?.iter().skip(1).flatten().next()?;
    line.get(name.range())
}

/// The name that `line` declares or sets.
pub(super) fn defined_name(line: &str) -> Option<&str> {
    let code = line.trim_start();
    let Some(declared) = declaration(code, code.len() == line.len()) else {
        return setting(line).or_else(|| name_in(&FIELD, line));
    };
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let after_receiver = declared.rsplit(')').next().unwrap_or(declared);
    let mut words =
        after_receiver.split(|letter| !is_in_name(letter)).filter(|word| !word.is_empty());
    // A keyword comes before the name, and so does the type that a method returns.
    if KEYWORDS.contains(&words.clone().next()?) { words.nth(1) } else { words.next_back() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn declarations_in_common_languages() {
        for (code, expected) in [
            ("pub(crate) async fn load(path: &Path) -> Log {", Some("fn load")),
            ("impl<T> Display for Log<T> {", Some("impl<T> Display for Log<T>")),
            ("func (m *Manager) Token(ctx Context) error {", Some("func (m *Manager) Token")),
            ("export const routes = [", Some("const routes")),
            ("private render(width: number): void {", Some("render")),
            ("static int parse(char *text) {", Some("int parse")),
            ("def handle(self, event):", Some("def handle")),
            ("if (ready) {", None),
            ("type = 3", None),
            ("describe(\"cart\", () => {", None),
        ] {
            assert_eq!(declaration(code, true), expected, "{code}");
        }
    }

    #[test]
    fn an_outline_keeps_the_outer_declarations_when_room_is_short() {
        let action = Action { files: vec![(Use::ReadWhole, "a.py".into())], ..Action::default() };
        let text = "class Cart:\n    def add(self):\n        pass\ndef total():\n";
        assert_eq!(outline(text, &action, 99), ["1: class Cart:", "2: def add", "4: def total"]);
        assert_eq!(outline(text, &action, 30), ["1: class Cart:", "4: def total"]);
    }
}
