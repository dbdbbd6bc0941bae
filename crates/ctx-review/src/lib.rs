//! Compares two commits, and checks code against an architecture diagram. Nothing here runs the
//! project's code, and what was not collected is [`Section::Unavailable`], never passed.
//!
//! ```no_run
//! use ctx_egress::Masker;
//! use ctx_review::{Repository, Review, architecture};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let repository = Repository::containing(".".as_ref())?;
//!     let range = repository.range(Some("main"), None)?;
//!     let review = Review::of(&repository, range, &mut Masker::blank())?;
//!     println!("{} files changed", review.files.len());
//!
//!     for problem in architecture::check(".".as_ref())?.iter().flat_map(|check| &check.problems) {
//!         println!("{problem}");
//!     }
//!     Ok(())
//! }
//! ```

mod ancestry;
pub mod architecture;
mod baseline;
mod changes;
mod commits;
pub mod coverage;
mod coverage_formats;
mod coverage_paths;
mod date;
mod diff;
mod paths;
mod repository;
mod review;
mod snapshot;

pub use baseline::{Baseline, BaselineOrigin, Range, SHALLOW};
pub use changes::{Change, ChangeKind};
pub use commits::Commit;
pub use ctx_rank::Role;
pub use date::date;
pub use diff::{FileDiff, Line, LineKind, reading_order};
pub use paths::is_test;
pub use repository::{Repository, RepositoryError, Uncommitted};
pub use review::{Comparison, Review, Section};
pub use snapshot::Snapshot;
