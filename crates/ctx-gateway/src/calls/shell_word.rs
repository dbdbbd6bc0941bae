//! One word of a shell command, where the shell would take it as plain text.

use std::str::Chars;

/// `text` without the blanks and escaped line breaks that it starts with.
pub(super) fn skip_blanks(mut text: &str) -> &str {
    while let Some(rest) = text.strip_prefix([' ', '\t']).or(text.strip_prefix("\\\n")) {
        text = rest;
    }
    text
}

/// The first word of `text` without its quotes, and the rest of `text`. It is `None` if there is
/// no word, or if a shell would expand any of it.
pub(super) fn word(text: &str) -> Option<(String, &str)> {
    let mut chars = skip_blanks(text).chars();
    let mut word = String::new();
    loop {
        let rest = chars.as_str();
        match chars.next() {
            None | Some(' ' | '\t' | '\n' | ';' | '&' | '|' | '<' | '>') => {
                return (!word.is_empty()).then_some((word, rest));
            }
            Some('\'') => in_single_quotes(&mut chars, &mut word)?,
            Some('"') => in_double_quotes(&mut chars, &mut word)?,
            Some('$') if chars.next() == Some('\'') => in_dollar_quotes(&mut chars, &mut word)?,
            Some('\\') => word.extend(chars.next().filter(|&escaped| escaped != '\n')),
            Some(plain) if plain.is_alphanumeric() || "_-./+@:,".contains(plain) => {
                word.push(plain)
            }
            Some(_) => return None,
        }
    }
}

fn in_single_quotes(chars: &mut Chars, word: &mut String) -> Option<()> {
    let (text, rest) = chars.as_str().split_once('\'')?;
    word.push_str(text);
    *chars = rest.chars();
    Some(())
}

fn in_double_quotes(chars: &mut Chars, word: &mut String) -> Option<()> {
    loop {
        match chars.next()? {
            '"' => return Some(()),
            '$' | '`' => return None,
            '\\' => match chars.next()? {
                '\n' => {}
                escaped @ ('"' | '\\' | '$' | '`') => word.push(escaped),
                other => word.extend(['\\', other]),
            },
            plain => word.push(plain),
        }
    }
}

fn in_dollar_quotes(chars: &mut Chars, word: &mut String) -> Option<()> {
    loop {
        match chars.next()? {
            '\'' => return Some(()),
            '\\' => match chars.next()? {
                'n' => word.push('\n'),
                't' => word.push('\t'),
                escaped @ ('\'' | '"' | '\\') => word.push(escaped),
                _ => return None,
            },
            plain => word.push(plain),
        }
    }
}
