//! Text as its reader sees it: without colour codes, escapes, or whatever starts each line.
//!
//! Rules read a [`View`], and what they find is mapped back to the bytes that it was made from.

pub(crate) mod binary;
pub(crate) mod encoded;
mod line;
pub(crate) mod literal;
mod output;
pub(crate) mod parts;
pub(crate) mod wide;

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;

pub(crate) use self::line::Line;
use crate::scan::{rest, run_end, run_start};

const ESCAPE: u8 = 0x1b;
/// The escape byte itself, and as JSON, source code and `cat -v` spell it.
const ESCAPES: &[&[u8]] = &[b"\x1b", br"\u001b", br"\u001B", br"\x1b", br"\033", br"\e", b"^["];

/// A text with some of its bytes left out or replaced, and a map back to the original's offsets.
pub(crate) struct View<'a> {
    pub(crate) text: Cow<'a, [u8]>,
    shifts: Shifts,
}

/// The places where a view and its original part ways, in order.
#[derive(Default)]
struct Shifts(Vec<Shift>);

/// From `at` on, the view follows the original from `original` on.
struct Shift {
    at: usize,
    original: usize,
    /// The character before `at` stands for what was passed over.
    is_replacement: bool,
}

/// Bytes of the original, and what a reader sees in their place.
type Edit = (Range<usize>, Option<char>);

impl<'a> View<'a> {
    /// `original` as a terminal shows it, and without the marks of `cat -A` and of word diffs, or
    /// the fillers of UTF-16.
    pub(crate) fn of(original: &'a [u8]) -> Self {
        let mut edits: Vec<Edit> = colour_codes(original).map(|code| (code, None)).collect();
        edits.extend(wide::fillers(original).into_iter().map(|filler| (filler, None)));
        edits.extend(lone_returns(original).map(|at| (at..at + 1, Some('\n'))));
        add_line_marks(original, &mut edits);
        add_word_marks(original, &mut edits);
        edits.sort_by_key(|(span, _)| span.start);
        Self::edited(original, edits)
    }

    /// The text that the inside of a string literal spells.
    pub(crate) fn unescaped(inside: &'a [u8]) -> Self {
        let edit = |at: usize| {
            let (length, character) = literal::escape(&inside[at..])?;
            Some((at..at + length, Some(character)))
        };
        Self::edited(inside, memchr::memchr_iter(b'\\', inside).filter_map(edit))
    }

    /// An edit that overlaps the one before it is passed over.
    fn edited(original: &'a [u8], edits: impl IntoIterator<Item = Edit>) -> Self {
        let mut text = Vec::new();
        let mut shifts = Vec::new();
        let mut copied = 0;
        for (span, replacement) in edits {
            if span.start >= copied {
                // The view is about as long as the original, and growing it would copy it again.
                text.reserve(original.len() - copied);
                text.extend(&original[copied..span.start]);
                if let Some(character) = replacement {
                    text.extend(character.encode_utf8(&mut [0; 4]).as_bytes());
                }
                copied = span.end;
                let is_replacement = replacement.is_some();
                shifts.push(Shift { at: text.len(), original: copied, is_replacement });
            }
        }
        if shifts.is_empty() {
            return Self { text: original.into(), shifts: Shifts::default() };
        }
        text.extend(&original[copied..]);
        Self { text: text.into(), shifts: Shifts(shifts) }
    }

    /// The bytes of the original that `span` shows, without the codes at either end.
    pub(crate) fn original(&self, span: &Range<usize>) -> Range<usize> {
        self.shifts.original(span)
    }
}

impl Shifts {
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn original(&self, span: &Range<usize>) -> Range<usize> {
        let follow = |at: usize, passed: usize| {
            self.0[..passed].last().map_or(at, |shift| shift.original + (at - shift.at))
        };
        let before_start = self.0.partition_point(|shift| shift.at <= span.start);
        let before_end = self.0.partition_point(|shift| {
            shift.at < span.end || (shift.at == span.end && shift.is_replacement)
        });
        let start = follow(span.start, before_start);
        start..follow(span.end, before_end).max(start)
    }
}

/// `text` without colour codes, which `grep` puts even in the middle of a value.
pub(crate) fn without_colours(text: &[u8]) -> Cow<'_, [u8]> {
    View::edited(text, colour_codes(text).map(|code| (code, None))).text
}

fn colour_codes(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    memchr::memchr2_iter(b'[', ESCAPE, text).filter_map(|at| {
        if text[at] == ESCAPE {
            // `tput` resets the character set along with the colour.
            return text[at + 1..].starts_with(b"(B").then_some(at..at + 3);
        }
        let last =
            run_end(text, at + 1, 40, |byte| byte.is_ascii_digit() || b";:?".contains(&byte));
        let verb = *text.get(last)?;
        let is_real = text[..at].ends_with(&[ESCAPE]) && verb.is_ascii_alphabetic();
        if !(is_real || verb == b'm' || verb == b'K') {
            return None;
        }
        let escape = ESCAPES.iter().find(|escape| text[..at].ends_with(escape))?;
        Some(at - escape.len()..last + 1)
    })
}

/// A carriage return by itself starts a line too: in some exports, and after a progress bar.
fn lone_returns(text: &[u8]) -> impl Iterator<Item = usize> {
    let ends_line =
        |at: usize| matches!(text[at + 1..], [b'\n' | b'\r', ..] | [0 | b' ', b'\n', ..]);
    memchr::memchr_iter(b'\r', text).filter(move |&at| !ends_line(at))
}

/// `cat -A` ends every line with `$`, and shows a carriage return as `^M` and a tab as `^I`. One
/// `$` alone may be the end of a password, so it takes two lines in a row.
fn add_line_marks(text: &[u8], edits: &mut Vec<Edit>) {
    for mark in memmem::find_iter(text, b"$\n") {
        let start = memchr::memrchr(b'\n', &text[..mark]).map_or(0, |newline| newline + 1);
        let next_end = memchr::memchr(b'\n', rest(text, mark + 2)).map(|at| mark + 2 + at);
        let has_return = text[..mark].ends_with(b"^M");
        if has_return
            || text[..start].ends_with(b"$\n")
            || text[mark + 2..next_end.unwrap_or(text.len())].ends_with(b"$")
        {
            let tabs = memmem::find_iter(&text[start..mark], b"^I").map(|tab| start + tab);
            edits.extend(tabs.map(|tab| (tab..tab + 2, Some('\t'))));
            edits.push((mark - if has_return { 2 } else { 0 }..mark + 1, None));
            if next_end.is_none() && text[mark + 2..].ends_with(b"$") {
                edits.push((text.len() - 1..text.len(), None));
            }
        }
    }
}

/// `git diff --word-diff` shows a change as `[-old-]{+new+}`. Without the marks, and the quotes
/// between them, both words are one value.
fn add_word_marks(text: &[u8], edits: &mut Vec<Edit>) {
    for (opener, closer) in [(b"[-", b"-]"), (b"{+", b"+}")] {
        for end in memmem::find_iter(text, closer) {
            let line = run_start(text, end, 512, |byte| byte != b'\n');
            let Some(start) = memmem::rfind(&text[line..end], opener).map(|at| line + at) else {
                continue;
            };
            let is_between_quotes =
                matches!(text[end - 1..], [b'"' | b'\'', b'-', b']', b'{', b'+', b'"' | b'\'', ..]);
            let closing = if is_between_quotes { end - 1..end + 5 } else { end..end + 2 };
            edits.extend([(start..start + 2, None), (closing, None)]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn original_of<'a>(view: &View, text: &'a str, seen: &str) -> &'a str {
        let at = memmem::find(&view.text, seen.as_bytes()).unwrap();
        &text[view.original(&(at..at + seen.len()))]
    }

    #[test]
    fn what_is_seen_leads_back_to_its_own_bytes() {
        let text = "a=\x1b[1;33mon\x1b[Ke\x1b[0m^M$\nb^I\\u001b[2mtwo$\n";
        let view = View::of(text.as_bytes());
        assert_eq!(&*view.text, b"a=one\nb\ttwo\n");
        assert_eq!(original_of(&view, text, "one"), "on\x1b[Ke");
        assert_eq!(original_of(&view, text, "b\t"), "b^I");
        assert_eq!(original_of(&view, text, "two"), "two");

        let text = r#"a\\n\"b\"\nc"#;
        let view = View::unescaped(text.as_bytes());
        assert_eq!(&*view.text, b"a\\n\"b\"\nc");
        assert_eq!(original_of(&view, text, "\"b\""), r#"\"b\""#);
    }
}
