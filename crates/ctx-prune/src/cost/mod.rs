//! What requests cost with and without pruning, and when a cut pays.

mod baseline;
mod billing;
mod cache;
mod candidate;
mod changes;
mod density;
mod economics;
mod meter;
mod pauses;
mod rent;
mod scale;
mod sizing;
mod spending;
mod stable;
mod tracker;
mod wait;

pub(crate) use candidate::{CachedHistory, Candidate};
pub(crate) use density::Density;
pub(crate) use economics::Situation;
pub use meter::{Account, Bill, ClassifierUsage, Meter};
pub use pauses::{Pause, Pauses};
pub(crate) use scale::Scale;
pub(crate) use sizing::{RECALL_TOOL_TOKENS, UsageBasis};
pub use spending::Spending;
pub(crate) use tracker::CostTracker;
pub use wait::Wait;
