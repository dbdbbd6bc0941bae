//! A fast hash of a part of a request.

use twox_hash::XxHash3_128;

/// Identifies a part of a request, within one process.
///
/// Every byte of every request is hashed twice, and a cryptographic digest would take a quarter of
/// a request's time. Two texts that were made to collide would only be taken for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fingerprint(u128);

impl Fingerprint {
    /// The fingerprint of the field called `name`, or of an item if `name` is empty.
    pub fn of(name: &str, json: &str) -> Self {
        let seed = XxHash3_128::oneshot(name.as_bytes()) as u64;
        Self(XxHash3_128::oneshot_with_seed(seed, json.as_bytes()))
    }
}
