//! What outlives a process: conversations, usage and notices, in one private SQLite file that any
//! number of processes share.
//!
//! Conversations are a tree of [`Entry`]s. Each entry is named by the digest of its parent and its
//! content, and each message is kept once, under the digest of its text. So a fork copies nothing,
//! and nothing is read that differs from what was written. A [`Journal`] is one branch of that
//! tree.
//!
//! ```
//! use ctx_store::{Entry, Header, Journal, Store};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let folder = tempfile::tempdir()?;
//!     let store = Store::at(&ctx_home::Home::at(folder.path()));
//!     let mut journal = Journal::open_or_new(&store, "agent.first", Header::default());
//!     let pieces = vec![serde_json::json!({"role": "user", "content": "Hello."})];
//!     let said =
//!         journal.keep_message(ctx_core::Digest::of_bytes("key", b"1"), None, pieces.clone());
//!     journal.commit(&[said])?;
//!
//!     let journal = Journal::open(&store, "agent.first")?.expect("it has been stored");
//!     let Entry::Said { message, .. } = &journal.entries()[0] else {
//!         panic!("it has one message")
//!     };
//!     assert_eq!(journal.message(*message)?, Some(pieces));
//!     Ok(())
//! }
//! ```
//!
//! # Damage
//!
//! What can be rebuilt is rebuilt: a message from the next request that carries it, usage from the
//! signed request log, and an empty file from nothing. Anything else may be the only record of a
//! secret, so it is a [`StoreError`] that names the file and the fix, and nothing may be sent.

mod caching;
mod conversations;
mod database;
mod early_switches;
mod entry;
mod error;
mod expiry;
mod figures;
mod forks;
mod journal;
mod legacy;
mod message;
mod notices;
mod removal;
mod tree;
mod usage;

pub use caching::UnmarkedRoute;
pub use conversations::Listed;
pub use database::{FOLDER, Store};
pub use entry::{Answer, Conditions, Entry, Header};
pub use error::StoreError;
pub use figures::Place;
pub use journal::Journal;
