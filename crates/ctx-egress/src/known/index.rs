//! Finds any of very many strings in a text. Unlike an automaton, it takes one more string at no
//! cost to the others, which matters when each line of a log brings a new secret.

use std::ops::Range;

use foldhash::HashMap;

/// A string is indexed by a few neighbouring stretches of this length.
const GRAM: usize = 6;
/// How many stretches of each string are indexed. Only one in this many places of a text then needs
/// a look-up.
const STRIDE: usize = 3;
const SHORTEST: usize = GRAM + STRIDE - 1;

#[derive(Clone, Debug, Default)]
pub(super) struct Index {
    /// Each string, and the number that it was given with.
    strings: Vec<(Box<[u8]>, usize)>,
    /// For each stretch: its latest entry, and how many it has.
    heads: HashMap<u64, (u32, u32)>,
    entries: Vec<Entry>,
    /// One bit for each stretch, so that most places of a text are passed without a look-up.
    filter: Vec<u64>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    string: u32,
    /// Where in the string its stretch is.
    offset: u32,
    /// The entry before it that has the same stretch, or itself if there is none.
    earlier: u32,
}

fn gram(text: &[u8], at: usize) -> u64 {
    text[at..].first_chunk().map_or(0, |&bytes| number(bytes))
}

fn number(gram: [u8; GRAM]) -> u64 {
    let mut padded = [0; 8];
    padded[..GRAM].copy_from_slice(&gram);
    u64::from_le_bytes(padded)
}

impl Index {
    /// Adds `string`, unless it is shorter than [`SHORTEST`].
    pub(super) fn insert(&mut self, string: Box<[u8]>, number: usize) {
        let Some(last) = string.len().checked_sub(SHORTEST) else { return };
        // Tokens share their starts and counters their ends, so take the part that is least shared.
        let load = |&at: &usize| -> u32 {
            (at..at + STRIDE)
                .filter_map(|at| self.heads.get(&gram(&string, at)))
                .map(|head| head.1)
                .sum()
        };
        let places = (0..=last).rev().step_by(GRAM / 2).chain([0]);
        let from = places
            .clone()
            .find(|at| load(at) == 0)
            .or_else(|| places.min_by_key(load))
            .unwrap_or(0);
        let mut unfiltered = self.entries.len();
        for offset in from..from + STRIDE {
            let own = self.entries.len() as u32;
            let head = self.heads.entry(gram(&string, offset)).or_insert((own, 0));
            let earlier = std::mem::replace(head, (own, head.1 + 1)).0;
            self.entries.push(Entry {
                string: self.strings.len() as u32,
                offset: offset as u32,
                earlier,
            });
        }
        self.strings.push((string, number));
        if self.filter.len() < self.entries.len() {
            self.filter = vec![0; self.entries.len().next_power_of_two().max(256)];
            unfiltered = 0;
        }
        for entry in &self.entries[unfiltered..] {
            let (word, bit) =
                self.bit(gram(&self.strings[entry.string as usize].0, entry.offset as usize));
            self.filter[word] |= bit;
        }
    }

    fn bit(&self, gram: u64) -> (usize, u64) {
        let hash = gram.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((hash >> 32) as usize & (self.filter.len() - 1), 1 << (hash >> 58))
    }

    /// Visits the number and the place of each string in `text`. They may overlap.
    pub(super) fn find(&self, text: &[u8], visit: &mut impl FnMut(usize, Range<usize>)) {
        if self.strings.is_empty() {
            return;
        }
        for (at, &bytes) in text.array_windows::<GRAM>().enumerate().step_by(STRIDE) {
            let gram = number(bytes);
            let (word, bit) = self.bit(gram);
            if self.filter[word] & bit == 0 {
                continue;
            }
            let Some(&(mut next, count)) = self.heads.get(&gram) else { continue };
            for _ in 0..count {
                let Entry { string, offset, earlier } = self.entries[next as usize];
                let (string, number) = &self.strings[string as usize];
                if let Some(start) = at
                    .checked_sub(offset as usize)
                    .filter(|&start| text[start..].starts_with(string))
                {
                    visit(*number, start..start + string.len());
                }
                next = earlier;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_that_share_most_of_their_bytes_are_each_found_at_any_place() {
        let string = |number: usize| format!("shared-start-{number:04}-shared-end");
        let mut index = Index::default();
        (0..2_000).for_each(|number| index.insert(string(number).as_bytes().into(), number));
        assert!(index.heads.values().all(|head| head.1 < 50));
        for number in 0..2_000 {
            let (margin, mut found) = (number % 5, Vec::new());
            let text = " ".repeat(margin) + &string(number);
            index.find(text.as_bytes(), &mut |number, span| found.push((number, span)));
            assert_eq!(found, [(number, margin..text.len())]);
        }
    }
}
