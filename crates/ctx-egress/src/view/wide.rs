//! UTF-16 that was read as UTF-8, which leaves a filler beside each letter.

use std::ops::Range;

use crate::scan::rest;

/// A zero byte as it is, and as `cat -v`, JSON and source code spell it.
const ZEROS: [&[u8]; 4] = [b"\0", b"^@", br"\u0000", br"\x00"];
/// Claude Code shows a zero byte as a blank.
const BLANK: &[u8] = b" ";
/// What becomes of a byte order mark.
const ORDER_MARKS: [&[u8]; 7] = [
    "\u{fffd}\u{fffd}".as_bytes(),
    b"\xff\xfe",
    b"\xfe\xff",
    b"M-^?M-~",
    b"M-~M-^?",
    br"\xff\xfe",
    br"\xfe\xff",
];
/// Fewer letters in a row may be the fields of a record, or a list of digits.
const FEWEST: usize = 8;
/// A letter beyond Latin has no zero byte, so this many characters may go without a filler.
const LONGEST_GAP: usize = 8;

/// The fillers and byte order marks in `text`.
pub(super) fn fillers(text: &[u8]) -> Vec<Range<usize>> {
    let mut fillers = Vec::new();
    let zeros = memchr::memchr3_iter(0, b'^', b'\\', text);
    add_runs(text, zeros.filter_map(|at| Some((at, zero_at(text, at)?))), &mut fillers);
    add_runs(text, spaced_places(text).map(|at| (at, BLANK)), &mut fillers);
    fillers
}

/// `value` without its fillers, if one follows its first letter.
pub(crate) fn narrowed(value: &[u8]) -> Option<Vec<u8>> {
    let second = letter_end(value, 0);
    let filler =
        zero_at(value, second).or(rest(value, second).starts_with(BLANK).then_some(BLANK))?;
    let mut letters = Vec::new();
    let mut at = 0;
    while at < value.len() {
        let end = letter_end(value, at);
        letters.extend(&value[at..end]);
        at = end + if value[end..].starts_with(filler) { filler.len() } else { 0 };
    }
    Some(letters)
}

fn zero_at(text: &[u8], at: usize) -> Option<&'static [u8]> {
    ZEROS.into_iter().find(|zero| rest(text, at).starts_with(zero))
}

/// A blank in each stretch of eight bytes where blanks and other bytes take turns.
fn spaced_places(text: &[u8]) -> impl Iterator<Item = usize> {
    const LOW: u64 = u64::from_le_bytes([0x7f; 8]);
    const EVEN: u64 = 0x0080_0080_0080_0080;
    text.as_chunks::<8>().0.iter().enumerate().filter_map(|(number, stretch)| {
        // All eight are compared at once, which leaves the top bit of each blank.
        let others = u64::from_le_bytes(*stretch) ^ u64::from_le_bytes([b' '; 8]);
        let blanks = !(((others & LOW) + LOW) | others | LOW);
        (blanks == EVEN || blanks == EVEN << 8).then_some(number * 8 + usize::from(blanks != EVEN))
    })
}

/// Adds the fillers of the run around each of the `seeds`, which are fillers themselves.
fn add_runs(
    text: &[u8],
    seeds: impl Iterator<Item = (usize, &'static [u8])>,
    fillers: &mut Vec<Range<usize>>,
) {
    let mut read_to = 0;
    for (seed, filler) in seeds {
        if seed < read_to {
            continue;
        }
        let first = first_filler(text, seed, read_to, filler);
        let run = Run::from(text, first, filler);
        read_to = run.span.end.max(seed + 1);
        let mark = order_mark(text, first);
        if run.is_text(text, filler, mark.is_some()) {
            fillers.extend(mark.into_iter().chain(run.fillers));
        }
    }
}

fn first_filler(text: &[u8], mut at: usize, floor: usize, filler: &[u8]) -> usize {
    while at > floor + filler.len() && text[..at - 1].ends_with(filler) {
        at -= filler.len() + 1;
    }
    at
}

/// The byte order mark of the run whose first filler is at `first`. It stands just before that
/// filler, or before the letter that the filler follows.
fn order_mark(text: &[u8], first: usize) -> Option<Range<usize>> {
    [first, first.saturating_sub(1)].into_iter().find_map(|end| {
        let mark = ORDER_MARKS.iter().find(|mark| text[..end].ends_with(mark))?;
        Some(end - mark.len()..end)
    })
}

/// Letters that have a filler between them.
struct Run {
    span: Range<usize>,
    fillers: Vec<Range<usize>>,
    /// The most visible letters that follow each other with just one filler between.
    longest: usize,
}

impl Run {
    fn from(text: &[u8], first: usize, filler: &[u8]) -> Self {
        let mut run = Self { span: first..first, fillers: Vec::new(), longest: 0 };
        let mut at = first;
        let mut gap = 0;
        let mut streak = 1;
        // Blanks also stand between words, so there the run ends at the first word.
        let longest_gap = if filler == BLANK { 0 } else { LONGEST_GAP };
        while at < text.len() && gap <= longest_gap {
            if text[at..].starts_with(filler) {
                run.fillers.push(at..at + filler.len());
                at += filler.len();
                run.span.end = at;
                gap = 0;
                streak =
                    if text.get(at).is_some_and(u8::is_ascii_graphic) { streak + 1 } else { 0 };
                run.longest = run.longest.max(streak);
            } else {
                gap += 1;
                streak = 0;
            }
            at = letter_end(text, at);
        }
        let is_before_word = text.get(run.span.end + 1).is_some_and(u8::is_ascii_alphanumeric);
        if filler == BLANK && is_before_word {
            run.fillers.pop();
        }
        run
    }

    /// Whether the run is UTF-16 text. Tables and prose have single letters between blanks too, so
    /// a run of blanks needs a byte order mark, a `=` or a `:`.
    fn is_text(&self, text: &[u8], filler: &[u8], has_mark: bool) -> bool {
        let after_name = rest(&text[self.span.clone()], b" a b ".len());
        let assigns = || memchr::memchr2(b'=', b':', after_name).is_some();
        (has_mark && self.longest > 3) || (self.longest >= FEWEST && (filler != BLANK || assigns()))
    }
}

/// The end of the character at `at`.
fn letter_end(text: &[u8], at: usize) -> usize {
    let is_inside = |byte: &&u8| **byte & 0xc0 == 0x80;
    text.len().min(at + 1 + rest(text, at + 1).iter().take(3).take_while(is_inside).count())
}
