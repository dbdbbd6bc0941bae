//! Finds anchors: the words that a secret could be near.
//!
//! An automaton waits for memory at every byte, and took a third of the time of masking. Here each
//! place is looked up by itself, by its next four bytes, and few places get further than that.

use std::ops::Range;
use std::sync::LazyLock;

use super::pair::{self, Reader};
use super::tokens;

/// Which kind of search an anchor starts.
#[derive(Clone, Copy)]
pub(super) enum Anchor {
    /// The marker of the token rule with this index.
    Token(usize),
    Pem,
    Pair(Reader),
    /// The line of a diff that names the file.
    DiffHeader,
}

const KEYS: usize = 1 << 15;

struct Table {
    /// A key is made from three bytes by [`next_key`]. Each key has one bit set for each byte that
    /// comes fourth in an anchor with that key.
    fourths: Box<[u32; KEYS]>,
    /// For each key, its place in `groups`.
    slots: Vec<u16>,
    groups: Vec<Vec<(&'static [u8], Anchor)>>,
}

/// Shifts `byte` into `key`, which then stands for the last three bytes. A key has five bits of
/// each byte, which are the same for both cases of a letter.
fn next_key(key: usize, byte: u8) -> usize {
    (key << 5 | usize::from(byte & 31)) % KEYS
}

fn fourth_bit(byte: u8) -> u32 {
    1 << (byte & 31)
}

fn key(bytes: &[u8]) -> usize {
    bytes.iter().copied().fold(0, next_key)
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let tokens = tokens::markers().enumerate().map(|(rule, marker)| (marker, Anchor::Token(rule)));
    let pairs = pair::anchors().map(|(word, reader)| (word, Anchor::Pair(reader)));
    let others = [
        ("PRIVATE KEY", Anchor::Pem),
        ("Static key V1", Anchor::Pem),
        ("\n+++ ", Anchor::DiffHeader),
    ];
    let mut anchors: Vec<_> = tokens.chain(pairs).chain(others).collect();
    // Where two anchors match at one place, the longer is tried first: `sk-ant-` before `sk-`.
    anchors.sort_by_key(|(word, _)| std::cmp::Reverse(word.len()));
    let fourths = vec![0; KEYS].try_into().expect("it has that length");
    let mut table = Table { fourths, slots: vec![0; KEYS], groups: Vec::new() };
    for (word, anchor) in anchors {
        let word = word.as_bytes();
        for third in word.get(2).map_or(0..=31, |&third| third..=third) {
            let key = key(&[word[0], word[1], third]);
            if table.fourths[key] == 0 {
                table.slots[key] = table.groups.len() as u16;
                table.groups.push(Vec::new());
            }
            table.fourths[key] |= word.get(3).copied().map_or(u32::MAX, fourth_bit);
            table.groups[usize::from(table.slots[key])].push((word, anchor));
        }
    }
    table
});

/// Visits each anchor in `text`, in order. A token's marker must match in letter case, and other
/// anchors need not.
pub(super) fn each(text: &[u8], mut visit: impl FnMut(Anchor, Range<usize>)) {
    let Table { fourths, slots, groups } = &*TABLE;
    let mut visit_place = |at: usize| {
        for &(word, anchor) in &groups[usize::from(slots[key(&text[at..at + 3])])] {
            let last = word.len() - 1;
            if text.get(at + last).is_some_and(|byte| byte | 32 == word[last] | 32)
                && is_spelt(&text[at..=at + last], word, anchor)
            {
                visit(anchor, at..at + word.len());
            }
        }
    };
    let Some(last_place) = text.len().checked_sub(3) else { return };
    for from in (0..last_place).step_by(64) {
        let mut starts = starts(&text[from..text.len().min(from + 67)], fourths);
        while starts != 0 {
            visit_place(from + starts.trailing_zeros() as usize);
            starts &= starts - 1;
        }
    }
    // The last place has no fourth byte to filter by, so it is always visited.
    visit_place(last_place);
}

/// One bit for each place of `stretch` at which an anchor may start.
#[inline(never)]
fn starts(stretch: &[u8], fourths: &[u32; KEYS]) -> u64 {
    let mut key = key(&stretch[..3]);
    let mut starts = 0_u64;
    for &byte in &stretch[3..] {
        starts = starts << 1 | u64::from(fourths[key] & fourth_bit(byte) != 0);
        key = next_key(key, byte);
    }
    starts.reverse_bits() >> (67 - stretch.len())
}

fn is_spelt(found: &[u8], word: &[u8], anchor: Anchor) -> bool {
    if matches!(anchor, Anchor::Token(_)) {
        found == word
    } else {
        found.eq_ignore_ascii_case(word)
    }
}
