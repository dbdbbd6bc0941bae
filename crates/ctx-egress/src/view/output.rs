//! The strings of JSON that hold a tool's output, as code mode and MCP servers report it.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::literal::between_quotes;

/// A field for output, as far as the quote that opens its value. Its quotes are escaped if the
/// report is itself inside a string.
static FIELD: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?-u)"(?:(?:aggregated_|formatted_)?output|stdout|stderr|text)\\*": ?\\*""#;
    Regex::new(pattern).expect("it is valid")
});

/// The insides of those strings, in order. For a report inside a string, it is the outer string.
pub(super) fn strings(text: &[u8]) -> Vec<Range<usize>> {
    let mut strings = Vec::new();
    let mut read_to = 0;
    while let Some(field) = FIELD.find_at(text, read_to) {
        let is_wrapped = field.as_bytes().contains(&b'\\');
        let floor = if is_wrapped { read_to } else { field.end() };
        let span = between_quotes(text, field.end(), floor);
        read_to = span.end;
        // Many things have a `text`, so it counts only if it has lines or is a document.
        let is_label =
            field.as_bytes().starts_with(b"\"text\"") && !is_document(&text[span.clone()]);
        if !is_label && !span.is_empty() {
            strings.push(span);
        }
    }
    strings
}

fn is_document(string: &[u8]) -> bool {
    string.starts_with(br#"{\""#) || memchr::memmem::find(string, br"\n").is_some()
}
