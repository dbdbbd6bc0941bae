//! Which results and rounds may go, and what is left of each.

mod backlog;
mod folds;
mod holders;
mod liveness;
mod old_round;
mod protections;
mod runs;
mod score;
mod selector;
mod stubs;
mod why_whole;

pub(crate) use liveness::Moment;
pub(crate) use selector::{Estimate, Selection, Selector};
pub use why_whole::WhyWhole;
