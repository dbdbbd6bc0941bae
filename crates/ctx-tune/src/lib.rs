//! Finds what cuts cannot save: the fixed prompt, rewrites of the cache, and the host's own
//! settings.
//!
//! ```
//! use ctx_tune::{Advice, History};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let log = ctx_logs::Log::parse(ctx_logs::sample::log(100).as_bytes())?;
//!     let history = History::of(log, ctx_logs::Offers::default(), false);
//!     for advice in Advice::for_each_host(&[history], 0) {
//!         assert_eq!(advice.requests, 100);
//!         advice
//!             .findings
//!             .iter()
//!             .for_each(|finding| println!("{}: {}", finding.what, finding.dollars));
//!     }
//!     Ok(())
//! }
//! ```
//!
//! A [`Finding`] may have a [`Setting`], which a [`Logbook`] applies, takes back and follows up.

mod advice;
mod edit;
mod finding;
mod history;
mod host_settings;
mod lifetimes;
mod logbook;
mod rewrites;
mod unused;

pub use advice::Advice;
pub use edit::{EditError, Setting};
pub use finding::{Finding, Subject};
pub use history::History;
pub use logbook::{FollowUp, Logbook, LogbookError};
pub use rewrites::{Cause, Rewrites};
