//! The letters that a font's codes stand for, and how wide they are.

use std::collections::BTreeMap;

use lopdf::{Dictionary, Document, Object};

use super::budget::Budget;
use super::encoding::Encoding;
use super::lookup::{array, name, number};
use super::unicode_map::UnicodeMap;
use crate::attachment::contents::Unreadable;

/// What a font counts as, and each entry of its tables, in bytes of the budget.
const FONT_COST: usize = 16 << 10;
const ENTRY_COST: usize = 32;
const BYTES_PER_ENTRY: usize = 8;
/// The widths of Helvetica from the space to the tilde, in thousandths of its size. The standard
/// fonts come without widths, and these are near enough for all but Courier.
const HELVETICA: [u16; 95] = [
    278, 278, 355, 556, 556, 889, 667, 191, 333, 333, 389, 584, 278, 333, 278, 278, 556, 556, 556,
    556, 556, 556, 556, 556, 556, 556, 278, 278, 584, 584, 584, 556, 1015, 667, 667, 722, 722, 667,
    611, 778, 722, 278, 500, 667, 556, 833, 722, 778, 667, 778, 722, 667, 611, 722, 667, 944, 667,
    667, 611, 278, 278, 278, 469, 556, 333, 556, 556, 500, 556, 556, 278, 556, 556, 222, 222, 500,
    222, 833, 556, 556, 556, 556, 333, 500, 278, 556, 500, 722, 500, 500, 500, 334, 260, 334, 584,
];
const COURIER: f32 = 600.0;

/// One code of a string.
pub(super) struct Glyph {
    /// `None` if the font does not say.
    pub(super) letters: Option<String>,
    /// As a share of the font's size.
    pub(super) width: f32,
    /// The spacing of words applies to this glyph.
    pub(super) is_space: bool,
}

#[derive(Default)]
pub(super) struct Font {
    unicode: UnicodeMap,
    encoding: Encoding,
    /// Maps the first code of each range to the range's last code and the width of its glyphs.
    widths: BTreeMap<u32, (u32, f32)>,
    default_width: Option<f32>,
    /// How many of the font's own units make up the font's size, if that is not a thousand.
    units: Option<f32>,
}

impl Font {
    pub(super) fn of(
        document: &Document,
        font: &Dictionary,
        budget: &Budget,
    ) -> Result<Self, Unreadable> {
        let mut read = Self { encoding: Encoding::of(document, font), ..Self::default() };
        if let Ok(table) = font.get_deref(b"ToUnicode", document).and_then(Object::as_stream) {
            let table = budget.unpack(table)?;
            budget.spend(table.len() / BYTES_PER_ENTRY * ENTRY_COST)?;
            read.unicode = UnicodeMap::parse(&table);
        }
        if name(font, b"Subtype") == b"Type0" {
            read.read_composite(document, font);
        } else {
            read.read_simple(document, font);
        }
        budget.spend(FONT_COST + read.widths.len() * ENTRY_COST)?;
        Ok(read)
    }

    fn read_simple(&mut self, document: &Document, font: &Dictionary) {
        let first =
            font.get_deref(b"FirstChar", document).and_then(Object::as_float).unwrap_or(0.0);
        self.add_widths(document, first, array(document, font, b"Widths"));
        let is_courier = name(font, b"BaseFont").starts_with(b"Courier");
        self.default_width = is_courier.then_some(COURIER);
        let scale =
            array(document, font, b"FontMatrix").first().and_then(|scale| number(document, scale));
        self.units = scale.map(|scale| scale.abs().recip());
    }

    fn read_composite(&mut self, document: &Document, font: &Dictionary) {
        let descendant = array(document, font, b"DescendantFonts").first();
        let descendant =
            descendant.and_then(|font| document.dereference(font).ok()?.1.as_dict().ok());
        let Some(descendant) = descendant else { return };
        self.default_width =
            Some(descendant.get(b"DW").and_then(Object::as_float).unwrap_or(1000.0));
        // Each entry is `FIRST [WIDTH …]` or `FIRST LAST WIDTH`.
        let mut items = array(document, descendant, b"W").iter();
        while let Some(first) = items.next().and_then(|first| number(document, first)) {
            let Some(Ok((_, second))) = items.next().map(|item| document.dereference(item)) else {
                break;
            };
            if let Ok(widths) = second.as_array() {
                self.add_widths(document, first, widths);
            } else if let Some(width) = items.next().and_then(|width| number(document, width)) {
                self.widths
                    .insert(first as u32, (second.as_float().unwrap_or(first) as u32, width));
            }
        }
    }

    fn add_widths(&mut self, document: &Document, first: f32, widths: &[Object]) {
        for (code, width) in (first as u32..=u32::from(u16::MAX)).zip(widths) {
            self.widths.insert(code, (code, number(document, width).unwrap_or_default()));
        }
    }

    pub(super) fn glyphs(&self, mut string: &[u8]) -> impl Iterator<Item = Glyph> {
        std::iter::from_fn(move || {
            let length = self.encoding.code_length(*string.first()?);
            let bytes = string.split_off(..length.min(string.len()))?;
            Some(self.glyph(bytes))
        })
    }

    fn glyph(&self, bytes: &[u8]) -> Glyph {
        let code = bytes.iter().fold(0, |code, &byte| code << 8 | u32::from(byte));
        let is_unknown =
            |c: char| c == char::REPLACEMENT_CHARACTER || (c.is_control() && !c.is_whitespace());
        let letters = self.unicode.letters(code).or_else(|| self.encoding.letters(bytes));
        Glyph {
            letters: letters.filter(|letters| !letters.contains(is_unknown)),
            width: self.width(code) / self.units.unwrap_or(1000.0),
            is_space: bytes == b" ",
        }
    }

    fn width(&self, code: u32) -> f32 {
        let listed = self.widths.range(..=code).next_back().filter(|(_, (last, _))| code <= *last);
        let standard =
            || HELVETICA.get(code.wrapping_sub(32) as usize).map_or(COURIER, |&width| width.into());
        listed.map(|(_, (_, width))| *width).or(self.default_width).unwrap_or_else(standard)
    }
}
