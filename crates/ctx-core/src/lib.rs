//! The vocabulary that every part of ctx shares. This crate knows no host and no provider.
//!
//! - A [`Digest`] names content, under a tag for its kind.
//! - An [`Omission`] says what was left out of a packet and why; its [`Ref`] is the way back.
//! - A [`Label`] says how private content is and how far to trust it. Derivation never lowers one.
//! - A [`Snapshot`] holds the [`Fragment`]s that each [`Source`] gave.
//! - An [`Envelope`] is a signed statement, and a [`Store`] is a signed, chained log of events.
//! - State is a [`Reducer`] folded over events, and whatever is stored carries a version
//!   ([`Format`]).
//!
//! ```
//! use ctx_core::{Digest, Signer, SigningKey, Store};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let folder = tempfile::tempdir()?;
//!     let log = Store::at(&folder.path().join("events"));
//!     // A real key's seed is random, and is kept private.
//!     let key = SigningKey::from_seed([7; 32]);
//!
//!     let digest = Digest::of_bytes("tool-result", b"running 212 tests");
//!     log.append(&digest, &key)?;
//!
//!     // Reading checks the chain and the signatures.
//!     let contents = log.read::<Digest>(Some(key.public_key()))?;
//!     assert_eq!(contents.events[0].1, digest);
//!     Ok(())
//! }
//! ```

mod digest;
mod envelope;
mod event;
pub mod ir;
mod label;
mod limit;
pub mod name;
mod omission;
mod quoted;
pub mod shell;
mod source;
mod store;
pub mod text;

pub use digest::{Digest, InvalidDigest, canonical_json};
pub use envelope::{Envelope, EnvelopeError, PublicKey, Signer, SigningKey};
pub use event::{Format, FormatError, Reducer, Stored};
pub use label::{Classification, Label, Trust};
pub use limit::{MAX_STATE_BYTES, read_text_within, read_within, take_within};
pub use omission::{InvalidRef, Omission, Reason, Ref};
pub use quoted::Quoted;
pub use source::{Conversion, Fragment, Origin, Priority, Provenance, Snapshot, Source};
pub use store::{Contents, Damage, Store, StoreError};

/// Stores a type as the string that its `Display` writes and its `FromStr` reads.
macro_rules! stored_as_string {
    ($type:ty) => {
        impl From<$type> for String {
            fn from(value: $type) -> String {
                value.to_string()
            }
        }

        impl TryFrom<String> for $type {
            type Error = <$type as std::str::FromStr>::Err;

            fn try_from(text: String) -> Result<Self, Self::Error> {
                text.parse()
            }
        }

        impl std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
}
pub(crate) use stored_as_string;
