//! Code-like names: the identifiers, paths and ids that an agent cannot guess and has to copy.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;

/// Shorter names are easy to guess or remember.
const MIN_LENGTH: usize = 8;

/// The hash of a name or a line. Keys are only compared for equality, so no output depends on the
/// hash function.
pub(crate) type Key = u64;

pub(crate) fn key(text: &str) -> Key {
    FixedState::default().hash_one(text)
}

const IN_NAME: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'/' | b'-');
        byte += 1;
    }
    table
};

/// The names in `text`, in order, with repeats.
pub(crate) fn names(text: &str) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    let in_name = |index: usize| IN_NAME[usize::from(bytes[index])];
    let mut from = 0;
    std::iter::from_fn(move || {
        while from + MIN_LENGTH <= bytes.len() {
            // Check the last byte of the shortest possible name first, so that most text is skipped
            // unread.
            if let Some(gap) = (from..from + MIN_LENGTH).rfind(|&index| !in_name(index)) {
                from = gap + 1;
                continue;
            }
            let end = (from + MIN_LENGTH..bytes.len()).find(|&index| !in_name(index));
            let mut run = &text[from..end.unwrap_or(bytes.len())];
            // In a string literal, the `n` of a line break is no part of the name that follows it.
            let is_escape = from > 0 && bytes[from - 1] == b'\\' && run.starts_with(['n', 't']);
            from += run.len() + 1;
            run = &run[usize::from(is_escape)..];
            let name = run
                .trim_start_matches(|c: char| !c.is_ascii_alphabetic() && c != '_')
                .trim_end_matches(['.', '/', '-']);
            if name.len() >= MIN_LENGTH && is_code_like(name.as_bytes()) {
                return Some(name);
            }
        }
        None
    })
}

/// Whether `name` has something that no ordinary word has.
fn is_code_like(name: &[u8]) -> bool {
    name.iter().any(|byte| matches!(byte, b'_' | b'/' | b'.' | b'0'..=b'9'))
        || name.windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
}

/// Sorts keys and drops the repeats.
pub(crate) fn distinct(mut keys: Vec<Key>) -> Box<[Key]> {
    keys.sort_unstable();
    keys.dedup();
    keys.into()
}

/// The keys of the names in `text`, each once.
pub(crate) fn name_keys(text: &str) -> Box<[Key]> {
    distinct(names(text).map(key).collect())
}

/// For each key, how many messages of a request hold it.
#[derive(Clone, Debug, Default)]
pub(crate) struct NameCounts(HashMap<Key, u32>);

impl NameCounts {
    pub(crate) fn add(&mut self, keys: &[Key]) {
        for &key in keys {
            *self.0.entry(key).or_default() += 1;
        }
    }

    pub(crate) fn remove(&mut self, keys: &[Key]) {
        for key in keys {
            match self.0.get_mut(key) {
                Some(count) if *count > 1 => *count -= 1,
                _ => drop(self.0.remove(key)),
            }
        }
    }

    pub(crate) fn count(&self, key: Key) -> u32 {
        self.0.get(&key).copied().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_long_and_look_like_code() {
        let text =
            "Unfortunately parseHeader() in ./src/parse.rs. failed: é12:max_depth, a_b well-known";
        let found: Vec<_> = names(text).collect();
        assert_eq!(found, ["parseHeader", "src/parse.rs", "max_depth"]);
        assert!(names(r"a\nmax_depth\tmin_depth").eq(["max_depth", "min_depth"]));
    }
}
