//! The letters that a font's codes stand for where its `ToUnicode` table does not say.

use encoding_rs::{BIG5, EUC_KR, GBK, SHIFT_JIS, UTF_16BE};
use lopdf::{Dictionary, Document, Object, dictionary};

use super::lookup::{array, name};

/// Parts of the names of the standard encodings for Chinese, Japanese and Korean.
const STANDARD: [(&str, &encoding_rs::Encoding); 6] = [
    ("UCS2", UTF_16BE),
    ("UTF16", UTF_16BE),
    ("RKSJ", SHIFT_JIS),
    ("GB", GBK),
    ("B5", BIG5),
    ("KSC", EUC_KR),
];

#[derive(Default)]
pub(super) enum Encoding {
    /// For text that names no font.
    #[default]
    Latin1,
    /// The letters of each code of one byte.
    Table(Vec<Option<String>>),
    Standard(&'static encoding_rs::Encoding),
    /// Codes of two bytes that only number the font's shapes.
    Shapes,
}

impl Encoding {
    pub(super) fn of(document: &Document, font: &Dictionary) -> Self {
        let encoding = font.get_deref(b"Encoding", document).unwrap_or(&Object::Null);
        if name(font, b"Subtype") == b"Type0" {
            let called = String::from_utf8_lossy(encoding.as_name().unwrap_or_default());
            let standard = STANDARD.iter().find(|(part, _)| called.contains(part));
            return standard.map_or(Self::Shapes, |(_, encoding)| Self::Standard(encoding));
        }
        let changes = encoding.as_dict().ok();
        let base = changes.map_or(encoding.as_name().unwrap_or_default(), |changes| {
            name(changes, b"BaseEncoding")
        });
        let mut table: Vec<_> = decoded(document, Object::Name(base.into()), 0..=u8::MAX);
        let mut code = 0;
        for item in changes.map_or(&[][..], |changes| array(document, changes, b"Differences")) {
            match (item, table.get_mut(code)) {
                (Object::Integer(next), _) => code = usize::try_from(*next).unwrap_or(usize::MAX),
                (Object::Name(glyph), Some(letters)) => {
                    *letters = letters_of_glyph(document, glyph, code as u8);
                    code += 1;
                }
                _ => {}
            }
        }
        Self::Table(table)
    }

    /// How many bytes the code has that starts with `first`.
    pub(super) fn code_length(&self, first: u8) -> usize {
        match self {
            Self::Latin1 | Self::Table(_) => 1,
            Self::Standard(encoding) if *encoding != UTF_16BE && first.is_ascii() => 1,
            Self::Standard(_) | Self::Shapes => 2,
        }
    }

    pub(super) fn letters(&self, code: &[u8]) -> Option<String> {
        match self {
            Self::Latin1 => Some(char::from(code[0]).into()),
            Self::Table(table) => table[usize::from(code[0])].clone(),
            Self::Standard(encoding) => Some(encoding.decode_without_bom_handling(code).0.into()),
            Self::Shapes => None,
        }
    }
}

/// The letters of `codes` in a font with this `encoding`, looked up in the tables that `lopdf` has.
fn decoded(
    document: &Document,
    encoding: Object,
    codes: impl Iterator<Item = u8>,
) -> Vec<Option<String>> {
    let font = dictionary! { "Type" => "Font", "Encoding" => encoding };
    let encoding = font.get_font_encoding(document).ok();
    let letters =
        |code: u8| match encoding.as_ref().map(|encoding| encoding.bytes_to_string(&[code])) {
            Some(Ok(letters)) => Some(letters).filter(|letters| !letters.is_empty()),
            _ => Some(char::from(code).into()),
        };
    codes.map(letters).collect()
}

/// The letters of the `glyph` with this name, which a font has put at `code`.
fn letters_of_glyph(document: &Document, glyph: &[u8], code: u8) -> Option<String> {
    // A variant has a suffix, as in `zero.slash`.
    let glyph = str::from_utf8(glyph).ok()?.split('.').next()?;
    if let Some(number) =
        glyph.strip_prefix("uni").and_then(|hex| u32::from_str_radix(hex, 16).ok())
    {
        return char::from_u32(number).map(String::from);
    }
    // TeX's bitmap fonts name each glyph for its code, which is mostly that of ASCII.
    if glyph == format!("a{code}") {
        return Some(char::from(code).into());
    }
    // An unknown name makes `lopdf` use the standard table, which has nothing at code 0.
    let changes = dictionary! { "Differences" => vec![0.into(), Object::Name(glyph.into())] };
    decoded(document, changes.into(), 0..1).pop()?
}
