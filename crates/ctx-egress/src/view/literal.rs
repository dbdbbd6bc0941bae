//! String literals in double quotes: where one ends, and what its escapes spell.

use std::ops::Range;

/// The text around `at` as far as a quote that is not escaped, or the end of its line. Nothing
/// before `floor` is looked at.
pub(crate) fn between_quotes(text: &[u8], at: usize, floor: usize) -> Range<usize> {
    let is_edge = |&edge: &usize| text[edge] == b'\n' || !is_escaped(text, edge);
    let before = memchr::memrchr2_iter(b'"', b'\n', &text[floor..at]);
    let after = memchr::memchr2_iter(b'"', b'\n', &text[at..]);
    let start = before.map(|edge| floor + edge).find(is_edge).map_or(floor, |edge| edge + 1);
    start..after.map(|edge| at + edge).find(is_edge).unwrap_or(text.len())
}

fn is_escaped(text: &[u8], quote: usize) -> bool {
    text[..quote].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
}

/// The length of the escape that `text` starts with, and the character that it spells.
pub(super) fn escape(text: &[u8]) -> Option<(usize, char)> {
    let character = match *text.get(1)? {
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        same @ (b'"' | b'\'' | b'\\' | b'/') => same.into(),
        b'u' => return unicode_escape(text),
        _ => return None,
    };
    Some((2, character))
}

/// JSON spells a character as one `\uXXXX`, or as a pair of them.
fn unicode_escape(text: &[u8]) -> Option<(usize, char)> {
    const LENGTH: usize = br"\u0000".len();
    let units = text.chunks_exact(LENGTH).take(2).map_while(|escape| {
        let digits = str::from_utf8(escape.strip_prefix(br"\u")?).ok()?;
        u16::from_str_radix(digits, 16).ok()
    });
    let character = char::decode_utf16(units).next()?.ok()?;
    Some((LENGTH * character.len_utf16(), character))
}
