//! Canonical JSON and tagged BLAKE3 digests.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A BLAKE3 digest of `tag`, a zero byte, and the content. Written as 64 hex digits.
///
/// The tag keeps the same bytes from meaning two things.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(into = "String", try_from = "String")]
#[schemars(with = "String")]
pub struct Digest([u8; 32]);

impl Digest {
    /// Digests bytes as they are. Use this for all content that ctx did not write.
    pub fn of_bytes(tag: &str, bytes: &[u8]) -> Self {
        Self(*hasher(tag).update(bytes).finalize().as_bytes())
    }

    /// As [`Self::of_bytes`], for content that need not fit in memory.
    pub fn of_reader(tag: &str, reader: impl std::io::Read) -> std::io::Result<Self> {
        Ok(Self(*hasher(tag).update_reader(reader)?.finalize().as_bytes()))
    }

    /// Digests the [`canonical_json`] of one of ctx's own values.
    pub fn of_json(tag: &str, value: &impl Serialize) -> serde_json::Result<Self> {
        Ok(Self::of_bytes(tag, &canonical_json(value)?))
    }

    /// A digest that was made elsewhere.
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The raw digest.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

fn hasher(tag: &str) -> blake3::Hasher {
    let mut hasher = blake3::Hasher::new();
    hasher.update(tag.as_bytes()).update(&[0]);
    hasher
}

/// Serializes by RFC 8785. Numbers become doubles, so whole numbers above 2^53 lose digits.
pub fn canonical_json(value: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    serde_jcs::to_vec(value)
}

/// Text that is not a digest.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a digest is 64 hex digits")]
pub struct InvalidDigest;

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&blake3::Hash::from_bytes(self.0).to_hex())
    }
}

impl FromStr for Digest {
    type Err = InvalidDigest;

    fn from_str(text: &str) -> Result<Self, InvalidDigest> {
        blake3::Hash::from_hex(text).map(|hash| Self(*hash.as_bytes())).map_err(|_| InvalidDigest)
    }
}

crate::stored_as_string!(Digest);

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_encoding_is_tag_zero_content() {
        let expected = blake3::hash(b"kind\0text").to_hex().to_string();
        assert_eq!(Digest::of_bytes("kind", b"text").to_string(), expected);
        assert_eq!(expected.parse(), Ok(Digest::of_bytes("kind", b"text")));
    }

    #[test]
    fn key_order_and_number_spelling_do_not_matter() {
        let digest = |value| Digest::of_json("kind", &value).unwrap();
        assert_eq!(digest(json!({"b": 1.0, "a": []})), digest(json!({"a": [], "b": 1})));
        assert_ne!(digest(json!({"a": 1})), digest(json!({"a": 2})));
    }
}
