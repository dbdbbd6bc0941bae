//! Compiles a snapshot of sources into a packet that fits a budget, with a signed manifest.
//!
//! It is pure: the time, the keys and the policy arrive as arguments, and no model takes part.
//!
//! ```
//! use ctx_core::{Digest, Fragment, Provenance, Signer, SigningKey, Snapshot, Source};
//! use ctx_egress::{Masker, Policy};
//! use ctx_packet::{Bpe, Brief, Compiler, Manifest};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let (workspace, recipe_id) = ("shop".to_owned(), "review".to_owned());
//!     let provenance =
//!         Provenance { workspace, recipe_id, recipe_digest: Digest::of_bytes("", b"") };
//!     let fragments = vec![Fragment::of_text("shop", "README.md", "# Shop\n")];
//!     let sources = vec![Source { id: "docs".into(), fragments, ..Source::default() }];
//!     let snapshot = Snapshot::new(provenance.clone(), sources);
//!
//!     let (key, policy) = (SigningKey::from_seed([7; 32]), Policy::default());
//!     let compiler = Compiler {
//!         masker: &Masker::blank(),
//!         counter: &Bpe::O200k,
//!         gate: &policy,
//!         signer: &key,
//!     };
//!     let compiled = compiler.compile(&Brief::new(provenance, 0), &snapshot)?;
//!
//!     let manifest =
//!         Manifest::open(compiled.envelope.to_json().as_bytes(), Some(key.public_key()))?;
//!     assert!(ctx_packet::check(&manifest, &compiled.packet, &Bpe::O200k).is_empty());
//!     Ok(())
//! }
//! ```

mod brief;
mod budget;
mod candidate;
mod check;
mod compile;
mod compiled;
mod counter;
mod error;
mod excerpt;
mod manifest;
mod map;
mod measure;
mod placement;
mod render;
mod validate;

pub use brief::{Brief, Budgets, Task};
pub use check::{Violation, check, fragments_of};
pub use compile::{Compiler, Gate};
pub use compiled::{Compiled, Replacement};
pub use counter::{Bpe, Counter};
pub use error::CompileError;
pub use excerpt::{excerpt, masked_line_for_line};
pub use manifest::{
    Claim, Converted, Entry, Included, Manifest, ManifestError, Omitted, Part, Placement,
    SourceRecord,
};
pub use render::{Format, render, starts_packet};
