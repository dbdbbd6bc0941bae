//! Which results and steps may go, and what is left of each.

mod backlog;
mod folds;
mod holders;
mod liveness;
mod old_step;
mod protections;
mod runs;
mod score;
mod selector;
mod standing;
mod stubs;

pub(crate) use liveness::Moment;
pub(crate) use selector::{Estimate, Selection, Selector};
pub use standing::Standing;
