//! What replaces a private value: `CTX_SECRET_<KIND>_<keyed digest>`.

use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use ctx_core::Digest;
use regex::bytes::Regex;

use crate::Kind;
use crate::detect::service_of;

/// How every stand-in begins.
pub const STAND_IN_PREFIX: &str = "CTX_SECRET_";

/// How the stand-in of a private term begins.
pub const TERM_PREFIX: &str = "CTX_SECRET_TERM_";

/// What a model is told, once, when a request has a stand-in.
pub const STAND_IN_NOTE: &str = "[ctx: each CTX_SECRET_* name stands in for a private value that \
    is really there. Keep it exactly as it is when you edit a file that has it. Anywhere else, refer \
    to the variable or file that holds the value.]";

const DIGEST_DIGITS: usize = 12;
const CHECK_DIGITS: usize = 4;

static STAND_IN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("CTX_SECRET_[A-Z][A-Z_]{0,30}_[0-9a-f]{16}").expect("the pattern is valid")
});

/// The places in `text` that have the form of a stand-in.
pub fn stand_ins(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    STAND_IN.find_iter(text).map(|found| found.range())
}

/// The digits of `stand_in`. They alone say which value it stands for, since its kind changes when
/// a later version learns the form of a service's tokens.
pub(crate) fn digits_of(stand_in: &str) -> &str {
    stand_in.rsplit('_').next().unwrap_or_default()
}

/// The private key that stand-ins are derived under. Without it they say nothing of their values.
#[derive(Clone)]
pub struct Key(Option<[u8; 32]>);

impl Key {
    /// A key from 32 random bytes.
    pub fn new(bytes: [u8; 32]) -> Self {
        Self(Some(bytes))
    }

    /// No key: every digest is zeros. For text that is only shown, and never restored.
    pub fn blank() -> Self {
        Self(None)
    }

    /// The stand-in for `value`. The kind in it follows from the value, not from where that was
    /// found, so one value has one stand-in.
    pub fn stand_in(&self, kind: Kind, value: &[u8]) -> String {
        let is_own = kind == Kind::TERM || kind == Kind::PRIVATE_KEY;
        let name = if is_own { kind.0 } else { service_of(value).map_or("value", |kind| kind.0) };
        let name = name.to_ascii_uppercase().replace('-', "_");
        let blank = || "0".repeat(DIGEST_DIGITS + CHECK_DIGITS);
        let digits = self.0.map_or_else(blank, |_| self.digits_for(value));
        format!("{STAND_IN_PREFIX}{name}_{digits}")
    }

    /// The digits that the stand-in for `value` ends in. A blank key shows none, and still has
    /// these to tell values apart by.
    pub(crate) fn digits_for(&self, value: &[u8]) -> String {
        let key = Self(self.0.or(Some([0; 32])));
        let digest = key.digits("value", value, DIGEST_DIGITS);
        let check = key.digits("check", digest.as_bytes(), CHECK_DIGITS);
        digest + &check
    }

    /// Whether `stand_in` was made under this key, which its last digits show.
    pub fn has_issued(&self, stand_in: &str) -> bool {
        digits_of(stand_in).split_at_checked(DIGEST_DIGITS).is_some_and(|(digest, check)| {
            check == self.digits("check", digest.as_bytes(), CHECK_DIGITS)
        })
    }

    /// `digest`, keyed, for content whose plain digest would let a guess at a secret be checked.
    pub fn conceal(&self, digest: Digest) -> Digest {
        Digest::of_bytes("concealed", self.digits("conceal", digest.as_bytes(), 64).as_bytes())
    }

    /// A public name for this key.
    pub fn id(&self) -> String {
        self.digits("id", b"", 16)
    }

    fn digits(&self, tag: &str, bytes: &[u8], count: usize) -> String {
        let Some(key) = &self.0 else { return "0".repeat(count) };
        let mut hasher = blake3::Hasher::new_keyed(key);
        hasher.update(tag.as_bytes()).update(&[0]).update(bytes);
        hasher.finalize().to_hex()[..count].into()
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(..)")
    }
}
