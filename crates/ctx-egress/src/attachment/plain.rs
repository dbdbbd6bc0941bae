//! Bytes as text, if that is what they are.

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

/// The text of `bytes` in UTF-8, in UTF-16 with its byte order mark, or in a code page.
pub(super) fn text_of(bytes: &[u8]) -> Option<String> {
    let unmarked = if str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((unmarked, 0));
    let (text, _) = encoding.decode_without_bom_handling(&bytes[mark..]);
    let is_binary = |c: &char| c.is_ascii_control() && !"\t\n\r\x0c\x1b".contains(*c);
    // A log may have a stray control character. In compressed data, about one byte in ten is a
    // control character.
    let is_text = text.chars().filter(is_binary).count() <= text.len() / 200;
    is_text.then(|| text.into_owned())
}
