//! Small helpers that scan bytes, each with a bound, so that no input makes a reader slow.

use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashSet;

/// The end of the run of bytes from `from` that `wanted` accepts, looking at `most` of them.
pub(crate) fn run_end(text: &[u8], from: usize, most: usize, wanted: impl Fn(u8) -> bool) -> usize {
    from + rest(text, from).iter().take(most).take_while(|&&byte| wanted(byte)).count()
}

/// The start of the run of bytes up to `to` that `wanted` accepts, looking at `most` of them.
pub(crate) fn run_start(text: &[u8], to: usize, most: usize, wanted: impl Fn(u8) -> bool) -> usize {
    to - text[..to].iter().rev().take(most).take_while(|&&byte| wanted(byte)).count()
}

/// The text from `at`, which may be past its end.
pub(crate) fn rest(text: &[u8], at: usize) -> &[u8] {
    text.get(at..).unwrap_or_default()
}

/// `span`, for a text that has `by` more bytes in front.
pub(crate) fn shifted(span: &Range<usize>, by: usize) -> Range<usize> {
    span.start + by..span.end + by
}

pub(crate) fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub(crate) fn count_digits(text: &[u8]) -> usize {
    text.iter().filter(|byte| byte.is_ascii_digit()).count()
}

/// Whether `name` is written as those of environment variables are, with no small letter.
pub(crate) fn is_in_capitals(name: &[u8]) -> bool {
    !name.is_empty() && !name.iter().any(u8::is_ascii_lowercase)
}

pub(crate) fn skip_blanks(text: &[u8], from: usize) -> usize {
    run_end(text, from, 128, is_blank)
}

/// Whether `text` starts with `word`, in any letter case.
pub(crate) fn starts_with(text: &[u8], word: &str) -> bool {
    text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether the first 256 bytes of `text` hold one of these lower-case words, in any letter case.
pub(crate) fn holds(text: &[u8], any: &[&str]) -> bool {
    let mut lower = [0; 256];
    let lower = lower_into(&mut lower, text);
    // Most words are ruled out by a letter that the text does not have.
    let bit = |byte: &u8| 1_u64 << (byte % 64);
    let present = lower.iter().fold(0, |present, byte| present | bit(byte));
    let mut words = any.iter().map(|word| word.as_bytes());
    words.any(|word| {
        word.iter().all(|byte| present & bit(byte) != 0)
            && memchr::memchr_iter(word[0], lower).any(|at| lower[at..].starts_with(word))
    })
}

fn lower_into<'a>(buffer: &'a mut [u8], text: &[u8]) -> &'a [u8] {
    let length = text.len().min(buffer.len());
    buffer[..length].copy_from_slice(&text[..length]);
    buffer[..length].make_ascii_lowercase();
    &buffer[..length]
}

/// Whether a word can start at `at`: after a separator, or after an escape that ends in a letter
/// or digit, such as `\n` or `%3D`.
pub(crate) fn starts_word(text: &[u8], at: usize) -> bool {
    match text[..at] {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] | [.., b'\\', b'u', _, _, _, _] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

/// The places where `word` stands in `text`, and is no part of a longer name.
pub(crate) fn whole_words<'a>(
    text: &'a [u8],
    word: &'a [u8],
) -> impl Iterator<Item = Range<usize>> + 'a {
    let spans = memchr::memmem::find_iter(text, word).map(|at| at..at + word.len());
    spans.filter(|span| {
        let is_joined = |byte: Option<&u8>| byte.is_some_and(|&byte| byte == b'_');
        starts_word(text, span.start)
            && !is_joined(text[..span.start].last())
            && !text.get(span.end).copied().is_some_and(is_word_byte)
    })
}

/// A set of lower-case words, written with white space between them.
pub(crate) struct Words {
    list: &'static str,
    set: OnceLock<HashSet<&'static [u8]>>,
}

impl Words {
    pub(crate) const fn new(list: &'static str) -> Self {
        Self { list, set: OnceLock::new() }
    }

    /// Whether `word` is one of the set's words, in any letter case.
    pub(crate) fn has(&self, word: &[u8]) -> bool {
        let set =
            self.set.get_or_init(|| self.list.split_whitespace().map(str::as_bytes).collect());
        word.len() <= 32 && set.contains(lower_into(&mut [0; 32], word))
    }
}

/// The words of a name in any style: `apiKey`, `API_KEY`, `api-key2`. Digits are left out.
pub(crate) fn words(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + name[at..].iter().position(u8::is_ascii_alphabetic)?;
        at = run_end(name, start, usize::MAX, |byte| byte.is_ascii_uppercase());
        if at - start > 1 && name.get(at).is_some_and(u8::is_ascii_lowercase) {
            // The last capital of `APIKey` opens the next word.
            at -= 1;
        } else {
            at = run_end(name, at, usize::MAX, |byte| byte.is_ascii_lowercase());
        }
        Some(&name[start..at])
    })
}
