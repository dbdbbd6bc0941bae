//! The bytes of a file, in the form that the rules can search.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16LE};

use crate::ScanError;

/// The largest file or diff that is read.
pub const MAX_BYTES: u64 = 1 << 30;
pub(crate) const BOM: &[u8] = b"\xef\xbb\xbf";

/// A file's content. UTF-16 is turned into UTF-8, and any other bytes stay as they are.
pub struct Text<'a> {
    bytes: Cow<'a, [u8]>,
    utf16: Option<&'static Encoding>,
}

impl<'a> Text<'a> {
    /// The text of the file that is called `name`.
    pub fn decode(name: &str, bytes: &'a [u8]) -> Result<Self, ScanError> {
        let by_bom = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        let Some(encoding) = by_bom.filter(|&encoding| encoding != UTF_8) else {
            return Ok(Self { bytes: bytes.into(), utf16: None });
        };
        let (text, is_malformed) = encoding.decode_without_bom_handling(bytes);
        if is_malformed {
            return Err(ScanError::Utf16(name.into()));
        }
        Ok(Self { bytes: text.into_owned().into_bytes().into(), utf16: Some(encoding) })
    }

    /// As [`Self::decode`], but it never fails. A binary file may start like UTF-16 without being
    /// valid UTF-16. Both its lossy decoding and its raw bytes are then searched.
    pub(crate) fn for_check(bytes: &'a [u8]) -> Self {
        Self::decode("", bytes).unwrap_or_else(|_| {
            let both = [UTF_8.decode(bytes).0.as_bytes(), b"\n", bytes].concat();
            Self { bytes: both.into(), utf16: None }
        })
    }

    /// The bytes that the rules search.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// `edited`, which was made from [`Self::bytes`], in the file's own encoding.
    pub fn encode(&self, edited: Vec<u8>) -> Vec<u8> {
        let Some(encoding) = self.utf16 else { return edited };
        let to_bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        String::from_utf8_lossy(&edited).encode_utf16().flat_map(to_bytes).collect()
    }
}
