//! Base64 in a text, also where it is wrapped over lines, and the text that it spells.

use std::ops::Range;
use std::sync::LazyLock;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use regex::bytes::Regex;

use super::Line;
use crate::scan::{rest, run_end, run_start};

/// The encoding of the shortest value that can be told from a word there.
const SHORTEST: usize = 14;
/// Every encoding that is longer has a whole stretch of this length, counted from the text's start.
const STRETCH: usize = 8;
/// Tools wrap base64 at this width or more.
const WRAPPED: usize = 60;
const NO_DIGIT: u8 = 0xff;

/// What stands between two lines of base64 in string literals.
static STRING_BREAK: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?-u)^(?:(?:\\r)?\\n(?:",\s+")?|["'][ +.\\]*\r?\n[\s+.]*b?["'])"#;
    Regex::new(pattern).expect("it is valid")
});

/// The value of each byte as a digit, in both of base64's alphabets.
const DIGITS: [u8; 256] = {
    let alphabet = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let (mut digits, mut value) = ([NO_DIGIT; 256], 0);
    while value < alphabet.len() {
        digits[alphabet[value] as usize] = value as u8;
        value += 1;
    }
    (digits[b'-' as usize], digits[b'_' as usize]) = (62, 63);
    digits
};

/// One bit for a small letter, one for a capital, and both for a figure.
const CASES: [u8; 256] = {
    let (mut cases, mut byte) = ([0; 256], 0_u8);
    while byte < 128 {
        let is_figure = byte.is_ascii_digit();
        cases[byte as usize] = (is_figure || byte.is_ascii_lowercase()) as u8
            | ((is_figure || byte.is_ascii_uppercase()) as u8) << 1;
        byte += 1;
    }
    cases
};

fn is_digit(byte: u8) -> bool {
    DIGITS[usize::from(byte)] != NO_DIGIT
}

/// One stretch of base64.
pub(crate) struct Block {
    /// The block's part of each line, padding included.
    pub(crate) lines: Vec<Range<usize>>,
}

/// The blocks of `text` that are wrapped or may spell text, in order.
pub(crate) fn blocks(text: &[u8]) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut read_to = 0;
    for (index, stretch) in text.as_chunks::<STRETCH>().0.iter().enumerate() {
        let at = index * STRETCH;
        if !may_be_base64(*stretch) || at < read_to {
            continue;
        }
        let run = digits_start(text, at, read_to)..padded_end(text, at);
        read_to = run.end;
        if run.len() >= WRAPPED {
            let lines = wrapped(text, run);
            read_to = lines.last().map_or(read_to, |last| last.end);
            blocks.push(Block { lines });
        } else if run.len() >= SHORTEST && text_offsets(&text[run.clone()]).contains(&true) {
            blocks.push(Block { lines: vec![run] });
        }
    }
    blocks
}

/// Whether the bytes of `stretch` are all base64 digits, and neither all small letters nor all
/// capitals, as words are.
fn may_be_base64(stretch: [u8; STRETCH]) -> bool {
    let (mut all, mut any) = (0, 0);
    for byte in stretch {
        all |= DIGITS[usize::from(byte)];
        any |= CASES[usize::from(byte)];
    }
    // One test, since a branch that cannot be foreseen costs more than the look-ups.
    all & 64 | any == 3
}

/// The start of the digits up to `to`. Here and below, a slash may be escaped, as PHP's JSON has
/// it.
fn digits_start(text: &[u8], to: usize, floor: usize) -> usize {
    let mut start = run_start(text, to, to - floor, is_digit);
    while start > floor && text[start - 1..].starts_with(br"\/") {
        start = run_start(text, start - 1, start - 1 - floor, is_digit);
    }
    start
}

fn padded_end(text: &[u8], from: usize) -> usize {
    let mut end = run_end(text, from, usize::MAX, is_digit);
    while matches!(rest(text, end), [b'\\', b'/', ..]) {
        end = run_end(text, end + 1, usize::MAX, is_digit);
    }
    let padded = run_end(text, end, 2, |byte| byte == b'=');
    // In `NAME=value` the sign is no padding.
    if text.get(padded).is_some_and(|&byte| is_digit(byte)) { end } else { padded }
}

/// `first`, and the lines that go on from it.
fn wrapped(text: &[u8], mut first: Range<usize>) -> Vec<Range<usize>> {
    if !matches!(text.get(first.end), Some(b'\n' | b'\r')) {
        return wrapped_in_strings(text, first);
    }
    // The `+` and `-` of a diff are also base64 digits.
    let has_sign = first.len() % 2 == 1 && b"+-".contains(&text[first.start]);
    first.start += usize::from(has_sign);
    let width = first.len();
    let mut lines = vec![first.clone()];
    for line in Line::at(text, first.end).below(text) {
        let is_open =
            lines.last().is_some_and(|last| last.len() == width && text[last.end - 1] != b'=');
        let Some(next) = next_line(text, &line, width, has_sign).filter(|_| is_open) else { break };
        lines.push(next);
    }
    lines
}

/// `first`, and the lines that go on from it after an escaped line break or in the next string, as
/// notebooks and source code have them.
fn wrapped_in_strings(text: &[u8], first: Range<usize>) -> Vec<Range<usize>> {
    let width = first.len();
    let next = |last: &Range<usize>| {
        if last.len() != width || text[last.end - 1] == b'=' {
            return None;
        }
        let near = &text[last.end..text.len().min(last.end + 128)];
        let start = last.end + STRING_BREAK.find(near)?.end();
        let run = start..padded_end(text, start);
        let is_closed = matches!(text.get(run.end), Some(b'"' | b'\'' | b'\\'));
        let is_last = (1..width).contains(&run.len()) && run.len().is_multiple_of(4);
        (is_closed && (run.len() == width || is_last)).then_some(run)
    };
    std::iter::successors(Some(first), next).collect()
}

/// The base64 that `line` starts with, if it may go on from a line of this width.
fn next_line(text: &[u8], line: &Line, width: usize, has_sign: bool) -> Option<Range<usize>> {
    // What looks like a prefix may be the first digits.
    let starts = [line.content, line.body, line.start];
    let runs = starts.map(|start| start..padded_end(text, start));
    let is_last = |run: &&Range<usize>| {
        // `NAME=1` or `name: 1` is the next setting, and a short word may start a sentence.
        let is_code = run.len() >= 16 || text[..run.end].ends_with(b"=");
        let ends = run.end >= line.end || (is_code && !b"=:".contains(&text[run.end]));
        (1..width).contains(&run.len()) && run.len().is_multiple_of(4) && ends
    };
    let runs = &runs[..if has_sign { 1 } else { 3 }];
    runs.iter().find(|run| run.len() == width).or_else(|| runs.iter().find(is_last)).cloned()
}

/// For each of the four places that a group can start at, whether three groups in a row spell
/// ASCII from there. Words and identifiers hardly ever do.
fn text_offsets(digits: &[u8]) -> [bool; 4] {
    // The top bit of a group's three bytes is in each of its first three digits.
    const TOP_BITS: u32 = 0x0020_0802;
    let mut group = u32::MAX;
    let mut is_ascii = 0_u32;
    let mut found = 0_u32;
    for (at, &digit) in digits.iter().enumerate() {
        group = group << 8 | u32::from(DIGITS[usize::from(digit)]);
        is_ascii = is_ascii << 1 | u32::from(group & TOP_BITS == 0);
        found |= u32::from(is_ascii & 0x111 == 0x111) << ((at + 2) % 4);
    }
    [1, 2, 4, 8].map(|bit| found & bit != 0)
}

impl Block {
    pub(crate) fn span(&self) -> Range<usize> {
        self.lines[0].start..self.lines[self.lines.len() - 1].end
    }

    /// The possible decodings of the block. The text before the encoded data can be base64 digits
    /// too, so its groups of four may start at any offset.
    pub(crate) fn readings(&self, text: &[u8]) -> impl Iterator<Item = Vec<u8>> + use<> {
        let bytes = self.lines.iter().flat_map(|line| &text[line.clone()]);
        let standard = |&byte: &u8| match byte {
            b'=' | b'\\' => None,
            b'-' => Some(b'+'),
            b'_' => Some(b'/'),
            other => Some(other),
        };
        let digits: Vec<u8> = bytes.filter_map(standard).collect();
        let offsets = text_offsets(&digits);
        (0..4).filter(move |&offset| offsets[offset]).filter_map(move |offset| {
            let mut groups = digits[offset..].to_vec();
            let length = groups.len() * 3 / 4;
            groups.resize(groups.len().next_multiple_of(4), b'A');
            let mut decoded = STANDARD_NO_PAD.decode(groups).ok()?;
            decoded.truncate(length);
            Some(decoded)
        })
    }
}

/// `lines`, with those joined that have only white space or an escaped line break between them.
/// Anything else between two lines, such as a quote or a line number, is no part of a value.
pub(crate) fn joined(text: &[u8], lines: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut joined = lines.to_vec();
    joined.dedup_by(|later, earlier| {
        let gap = text[earlier.end..later.start].trim_ascii();
        let joins = matches!(gap, b"" | br"\n" | br"\r\n" | br"\\n");
        earlier.end = if joins { later.end } else { earlier.end };
        joins
    });
    joined
}
