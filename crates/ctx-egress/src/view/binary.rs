//! Recognises base64 that encodes a picture or other binary data. Anything in it that looks like a
//! token does so by chance.

use super::encoded::Block;

/// A shorter run may be a token with something joined to it.
const LONG: usize = 256;
/// How much of a long run is looked at.
const SAMPLE: usize = 4_096;

/// How the files of pictures start, in base64: PNG, JPEG, GIF, WebP, TIFF in both byte orders, and
/// ICO.
const PICTURES: &[&[u8]] =
    &[b"iVBORw0KGg", b"/9j/", br"\/9j\/", b"R0lGOD", b"UklGR", b"SUkqA", b"TU0AK", b"AAABAA"];

/// What binary data a block spells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    Picture,
    /// Data of an unknown kind, which may be a key as a whole.
    Other,
}

impl Binary {
    /// What `block` spells, unless that may be text.
    pub(crate) fn of(text: &[u8], block: &Block) -> Option<Self> {
        let first = block.lines[0].clone();
        let is_picture = PICTURES.iter().any(|start| text[first.clone()].starts_with(start));
        if (is_picture && first.len() >= 60) || is_in_picture_url(text, first.start) {
            return Some(Self::Picture);
        }
        if block.span().len() < LONG {
            return None;
        }
        let digits = block.lines.iter().flat_map(|line| &text[line.clone()]);
        let sample: Vec<u8> = digits.copied().take(SAMPLE).collect();
        is_one_encoding(&sample, block.lines.len() > 1).then_some(Self::Other)
    }
}

/// Whether the `data:` URL of a picture ends its header at `at`. An SVG is text.
fn is_in_picture_url(text: &[u8], at: usize) -> bool {
    let Some(header) = text[at.saturating_sub(64)..at].strip_suffix(b";base64,") else {
        return false;
    };
    let format = memchr::memmem::rfind(header, b"data:image/").map(|start| &header[start..]);
    format.is_some_and(|format| !format.starts_with(b"data:image/svg"))
}

/// Whether `digits` are one piece of encoded data. A long path has no `+`, a list of tokens has
/// `_` or `-` and several lines, and words have few capitals.
fn is_one_encoding(digits: &[u8], is_wrapped: bool) -> bool {
    let has = |signs: &[u8]| digits.iter().any(|digit| signs.contains(digit));
    let is_standard = has(b"+") && !has(b"-_");
    let is_for_urls = !has(b"+/") && !is_wrapped;
    let capitals = digits.iter().filter(|digit| digit.is_ascii_uppercase()).count();
    (is_standard || is_for_urls) && 4 * capitals > digits.len()
}
