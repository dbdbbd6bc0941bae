//! Checks files, diffs and staged changes for secrets, as a commit hook or a CI job does.
//!
//! A [`Checker`] says where each secret is, and what it could not read. A repository's
//! [`FalseAlarms`] are taken out of that [`Report`]. They never reach a masker, so they cannot
//! change what is sent to a model.
//!
//! ```
//! use ctx_egress::Masker;
//! use ctx_scan::{Checker, Repository};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let value = ["k3Qz", "9vXw", "7bLp", "2mRd"].concat();
//!     let diff = format!("--- a/.env\n+++ b/.env\n@@ -7 +7,2 @@\n PORT=80\n+API_KEY={value}\n");
//!     let checker = Checker::new(Masker::blank(), Repository::around(".".as_ref())?);
//!
//!     let report = checker.diff("the diff", diff.as_bytes())?;
//!     assert_eq!((report.secrets[0].path.as_str(), report.secrets[0].line), (".env", 8));
//!     Ok(())
//! }
//! ```

mod added;
mod checker;
mod diff;
mod error;
mod false_alarms;
mod report;
mod repository;
mod secret;
mod text;

pub use checker::Checker;
pub use error::ScanError;
pub use false_alarms::FalseAlarms;
pub use report::Report;
pub use repository::{FALSE_ALARMS_FILE, Repository};
pub use secret::Secret;
pub use text::{MAX_BYTES, Text};
