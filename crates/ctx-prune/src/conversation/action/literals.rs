//! The string literals of a script. Nothing is run, so strings that the script computes are not
//! seen.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// A string of any of JavaScript's three kinds.
const STRING: &str = r#""(?:[^"\\]|\\(?s:.))*"|'(?:[^'\\]|\\(?s:.))*'|`(?:[^`\\]|\\(?s:.))*`"#;

static LITERAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(STRING).expect("the pattern is valid"));

/// A field that gives a command line or its folder.
static FIELD: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(r#"(?:cmd|command|workdir)["']?[ \t]*:[ \t\n]*(?:{STRING})"#);
    Regex::new(&pattern).expect("the pattern is valid")
});

/// The command lines in `script`, each with the folder that is named for it, if one is.
pub(super) fn commands(script: &str) -> Vec<(String, Option<String>)> {
    let mut commands: Vec<(String, Option<String>)> = Vec::new();
    let mut early_folder = None;
    for field in FIELD.find_iter(script) {
        let (name, string) = field.as_str().split_once(':').unwrap_or_default();
        let string = string.trim_start();
        let value = unescaped(&string[1..string.len() - 1]).into_owned();
        match commands.last_mut() {
            _ if !name.starts_with("workdir") => commands.push((value, early_folder.take())),
            Some((_, folder @ None)) => *folder = Some(value),
            _ => early_folder = Some(value),
        }
    }
    commands
}

/// Every string in `script`.
pub(super) fn strings(script: &str) -> impl Iterator<Item = Cow<'_, str>> {
    LITERAL
        .find_iter(script)
        .map(|literal| unescaped(&script[literal.start() + 1..literal.end() - 1]))
}

pub(super) fn without_strings(script: &str) -> Cow<'_, str> {
    LITERAL.replace_all(script, "")
}

/// `script` without the fields that [`commands`] reads.
pub(super) fn without_commands(script: &str) -> Cow<'_, str> {
    FIELD.replace_all(script, "")
}

/// `text` as it reads once the escapes of a string literal are undone.
pub(super) fn unescaped(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text.into();
    }
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        let mut chars = after.chars();
        plain.push_str(before);
        plain.extend(chars.next().map(|c| match c {
            'n' => '\n',
            't' => '\t',
            other => other,
        }));
        rest = chars.as_str();
    }
    (plain + rest).into()
}
