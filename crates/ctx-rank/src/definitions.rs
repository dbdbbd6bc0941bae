//! Finds the name that a line defines, in nearly any language. It uses no parser, since parsing
//! every file would take too long.

use crate::words::identifiers;

const KEYWORDS: [&str; 17] = [
    "class",
    "def",
    "defmodule",
    "defp",
    "enum",
    "fn",
    "fun",
    "func",
    "function",
    "interface",
    "macro_rules",
    "module",
    "object",
    "record",
    "struct",
    "trait",
    "type",
];
/// These keywords define a file-level name only on a line that is not indented.
const VARIABLES: [&str; 4] = ["const", "let", "static", "var"];
const MODIFIERS: [&str; 16] = [
    "abstract",
    "async",
    "crate",
    "data",
    "declare",
    "default",
    "export",
    "final",
    "internal",
    "private",
    "protected",
    "pub",
    "public",
    "sealed",
    "super",
    "unsafe",
];

/// These keywords are followed by brackets and a block, so they look like a method but are not one.
const STATEMENTS: [&str; 8] =
    ["catch", "for", "foreach", "function", "if", "switch", "while", "with"];

pub(crate) fn defined_on(line: &str) -> Option<&str> {
    after_keyword(line).or_else(|| method_on(line))
}

/// A method in a language that has no keyword for one, as `async send(body) {`.
fn method_on(line: &str) -> Option<&str> {
    let (before, after) = line.trim().strip_suffix('{')?.split_once('(')?;
    let is_plain = before.chars().all(|c| c.is_alphanumeric() || "_ <>[]*#".contains(c));
    // A call with a callback leaves its bracket open.
    let is_closed = after.matches(')').count() > after.matches('(').count();
    let name = identifiers(before).last().filter(|name| !STATEMENTS.contains(name))?;
    let is_statement =
        ["if ", "for ", "match ", "while ", "return ", "new ", "else ", "go ", "defer ", "switch "]
            .iter()
            .any(|start| before.starts_with(start));
    (is_plain && is_closed && !is_statement).then_some(name)
}

fn after_keyword(line: &str) -> Option<&str> {
    let code = line.trim_start();
    // A method in Go has its receiver before its name.
    if let Some(method) = code.strip_prefix("func (") {
        return identifiers(method.split_once(')')?.1).next();
    }
    if !code.starts_with(|c: char| c.is_ascii_lowercase()) {
        return None;
    }
    let mut words = identifiers(code).skip_while(|word| MODIFIERS.contains(word));
    let (first, second) = (words.next()?, words.next()?);
    match (VARIABLES.contains(&first), KEYWORDS.contains(&second)) {
        (true, true) => words.next(),
        (true, false) => (code.len() == line.len()).then_some(second),
        // In `type = x` or `class: y`, the keyword is a name.
        _ => (KEYWORDS.contains(&first)
            && code.contains(&format!(" {second}"))
            && !code.contains(&format!("{first}:"))
            && !code.contains(&format!("{first} =")))
        .then_some(second),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn definitions_are_told_from_uses() {
        for line in [
            "pub(crate) const fn name() {",
            "  async def name(self):",
            "func (s *S) name() {",
            "export const name = 1",
            "  async name(body: Body): Promise<void> {",
            "    public List<String> name() {",
        ] {
            assert_eq!(defined_on(line), Some("name"), "{line}");
        }
        for line in [
            "  const local = 1",
            "// fn name",
            "  type: name,",
            "type = name",
            "name(fn)",
            "  if (name) {",
            "  name('a', () => {",
            "  if name(a) {",
        ] {
            assert_eq!(defined_on(line), None, "{line}");
        }
    }
}
