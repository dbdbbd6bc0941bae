//! A secret, and where in a file it is.

use ctx_egress::{Finding, Kind, Masker};
use schemars::JsonSchema;
use serde::Serialize;

use crate::text::BOM;

/// A secret in a file. Its value is never serialised.
#[derive(Serialize, JsonSchema)]
pub struct Secret {
    /// The file, as it was named or as a diff names it.
    pub path: String,
    /// What kind of secret it is.
    pub kind: Kind,
    /// The line on which the secret starts, from 1.
    pub line: usize,
    /// The column at which the secret starts, in bytes, from 1.
    pub column: usize,
    /// The byte offset of the value. For UTF-16 input, the offset is in the text converted to
    /// UTF-8. A secret that a diff adds has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<usize>,
    /// The byte offset after the value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<usize>,
    #[serde(skip)]
    pub(crate) last_line: usize,
    /// The file's path from the top of its repository, which is the same in every checkout.
    #[serde(skip)]
    pub(crate) path_from_root: String,
    /// The secret's bytes, without carriage returns, since those differ between checkouts.
    #[serde(skip)]
    pub(crate) value: Vec<u8>,
}

impl Secret {
    /// Gives a line and a column to each of the `findings` in `text`, which is the file at `path`.
    pub fn locate(path: &str, text: &[u8], findings: &[Finding]) -> Vec<Self> {
        let mut line = 1;
        let mut line_start = if text.starts_with(BOM) { BOM.len() } else { 0 };
        let mut counted = 0;
        let mut secrets = Vec::new();
        for finding in findings {
            let span = &finding.span;
            for at in memchr::memchr_iter(b'\n', &text[counted..span.start]) {
                line += 1;
                line_start = counted + at + 1;
            }
            counted = span.start;
            let breaks = memchr::memchr_iter(b'\n', text[span.clone()].trim_ascii_end()).count();
            secrets.push(Self {
                path: path.into(),
                kind: finding.kind,
                line,
                column: span.start.saturating_sub(line_start) + 1,
                start: Some(span.start),
                end: Some(span.end),
                last_line: line + breaks,
                path_from_root: path.into(),
                value: finding.value(text).iter().copied().filter(|&byte| byte != b'\r').collect(),
            });
        }
        secrets
    }

    /// The secrets in one file. What `masker` would learn from it is not kept, so that a file has
    /// the same result whichever others are checked with it.
    pub(crate) fn find_all(masker: &Masker, path: &str, text: &[u8]) -> Vec<Self> {
        if is_binary_key(text) {
            return vec![Self::whole_key(path, text)];
        }
        let mut masker = masker.clone();
        masker.note_file(path, text);
        Self::locate(path, text, &masker.learn_and_find(text))
    }

    fn whole_key(path: &str, bytes: &[u8]) -> Self {
        Self {
            path: path.into(),
            kind: Kind::PRIVATE_KEY,
            line: 1,
            column: 1,
            start: Some(0),
            end: Some(bytes.len()),
            last_line: 1,
            path_from_root: path.into(),
            value: bytes.into(),
        }
    }

    /// Drops the byte offsets. In a text that was put together from a diff, they are not the
    /// file's.
    pub(crate) fn forget_offsets(&mut self) {
        self.start = None;
        self.end = None;
    }

    /// Whether this is the next line of the private key `earlier`. A key whose lines are numbered
    /// or quoted is found line by line, and is still one secret.
    pub(crate) fn continues(&self, earlier: &Self) -> bool {
        self.kind == Kind::PRIVATE_KEY
            && earlier.kind == Kind::PRIVATE_KEY
            && self.path == earlier.path
            && self.line == earlier.last_line + 1
    }
}

/// Whether `bytes` are a private key in DER, or a PKCS #12 store. Each is one sequence that begins
/// with a small version number, and a certificate or a public key begins with another sequence.
fn is_binary_key(bytes: &[u8]) -> bool {
    let (length, content) = match bytes {
        [0x30, 0x82, high, low, content @ ..] => (u16::from_be_bytes([*high, *low]), content),
        [0x30, 0x81, length, content @ ..] | [0x30, length @ ..=0x7f, content @ ..] => {
            (u16::from(*length), content)
        }
        _ => return false,
    };
    usize::from(length) == content.len()
        && matches!(content, [0x02, 0x01, 0 | 1 | 3, 0x02 | 0x04 | 0x30, ..])
}
