//! A font's `ToUnicode` table. `lopdf` refuses one with an unusual header, as many writers make it,
//! and then falls back on letters that are not the font's. This reads the entries and nothing else.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::bytes::Regex;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)<[0-9A-Fa-f\s]*>|\[|\]|(?:begin|end)bf(?:char|range)")
        .expect("the pattern is valid")
});

/// The most units of UTF-16 that one code stands for.
const MOST_UNITS: usize = 32;

/// Maps the first code of each range to the range's last code and the UTF-16 of the first code.
#[derive(Default)]
pub(super) struct UnicodeMap(BTreeMap<u32, (u32, Vec<u16>)>);

impl UnicodeMap {
    pub(super) fn parse(table: &[u8]) -> Self {
        let mut map = Self::default();
        let tokens: Vec<&[u8]> = TOKEN.find_iter(table).map(|token| token.as_bytes()).collect();
        for section in tokens.split(|token| token.starts_with(b"end")) {
            let start = section.iter().rposition(|token| token.starts_with(b"begin"));
            match &section[start.unwrap_or(section.len())..] {
                [b"beginbfchar", entries @ ..] => {
                    for [code, letters] in entries.as_chunks().0 {
                        map.0.insert(number(code), (number(code), units(letters)));
                    }
                }
                [_, entries @ ..] => map.add_ranges(entries),
                [] => {}
            }
        }
        map
    }

    /// Each entry is `FIRST LAST LETTERS` or `FIRST LAST [LETTERS …]`.
    fn add_ranges(&mut self, mut entries: &[&[u8]]) {
        while let [first, last, letters, rest @ ..] = entries {
            entries = rest;
            if *letters != b"[" {
                self.0.insert(number(first), (number(last), units(letters)));
                continue;
            }
            let count = rest.iter().take_while(|token| **token != b"]").count();
            for (code, letters) in (number(first)..=number(last)).zip(&rest[..count]) {
                self.0.insert(code, (code, units(letters)));
            }
            entries = rest.get(count + 1..).unwrap_or_default();
        }
    }

    pub(super) fn letters(&self, code: u32) -> Option<String> {
        let (first, (last, units)) = self.0.range(..=code).next_back()?;
        let mut units = (code <= *last).then(|| units.clone())?;
        if let Some(unit) = units.last_mut() {
            *unit = unit.wrapping_add((code - first) as u16);
        }
        String::from_utf16(&units).ok()
    }
}

fn digits(token: &[u8]) -> impl Iterator<Item = u32> {
    token.iter().filter_map(|&byte| char::from(byte).to_digit(16))
}

fn number(token: &[u8]) -> u32 {
    digits(token).fold(0, |number, digit| number << 4 | digit)
}

fn units(token: &[u8]) -> Vec<u16> {
    let digits: Vec<u32> = digits(token).take(4 * MOST_UNITS).collect();
    let unit = |digits: &[u32]| digits.iter().fold(0, |unit, digit| unit << 4 | *digit as u16);
    digits.chunks(4).map(unit).collect()
}
