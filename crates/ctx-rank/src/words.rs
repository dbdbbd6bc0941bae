//! Identifiers, and the words in them.

use std::ops::Range;

fn is_in_identifier(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Each run of letters, digits and underscores.
pub(crate) fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_identifier(c)).filter(|identifier| identifier.len() > 1)
}

/// The whole of the identifier that `part` of `text` is in.
pub(crate) fn identifier_around(text: &str, part: Range<usize>) -> Range<usize> {
    let start = text[..part.start].trim_end_matches(is_in_identifier).len();
    start..text.len() - text[part.end..].trim_start_matches(is_in_identifier).len()
}

/// The words of `parseHTTPHeader` or `parse_http_header`, as they are written.
pub(crate) fn words(identifier: &str) -> impl Iterator<Item = &str> {
    let mut rest = identifier;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches('_');
        let bytes = rest.as_bytes();
        let starts_word = |&at: &usize| {
            let is_followed_by_lower = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            bytes[at] == b'_'
                || (bytes[at].is_ascii_uppercase()
                    && (!bytes[at - 1].is_ascii_uppercase() || is_followed_by_lower))
        };
        let word;
        (word, rest) = rest.split_at((1..bytes.len()).find(starts_word).unwrap_or(bytes.len()));
        (!word.is_empty()).then_some(word)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_identifier_in_any_style_has_the_same_words() {
        let split = |text| identifiers(text).flat_map(words).collect::<Vec<_>>().join(" ");
        assert_eq!(
            split("parseHTTPHeader(x) + __MAX_SIZE - größe_utf8"),
            "parse HTTP Header MAX SIZE größe utf8"
        );
    }
}
