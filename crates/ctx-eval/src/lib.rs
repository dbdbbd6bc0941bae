//! Audits the path of checked answers on a frozen corpus. No model is called.
//!
//! ```
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let report = ctx_eval::evaluate()?;
//!     assert!(!report.empirical);
//!     assert_eq!(report.metrics.mutations_caught, report.mutations.len());
//!     Ok(())
//! }
//! ```

mod corpus;
mod gates;
mod mutations;
mod plan;
mod reasoner;
mod report;
mod trial;
mod verify;

pub use gates::evaluate;
pub use plan::{Plan, plan};
pub use report::Report;
pub use verify::{PACKAGED_JSON, PACKAGED_MARKDOWN, verify};

/// The corpus cannot be run.
#[derive(Debug, thiserror::Error)]
#[error("the corpus cannot be run: {0}")]
pub struct EvalError(String);

impl EvalError {
    fn of(cause: impl std::fmt::Display) -> Self {
        Self(cause.to_string())
    }
}
