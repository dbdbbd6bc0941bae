//! Runs the engine over a recorded branch, request by request, and prices the outcome.

mod misses;
mod outcome;
mod pricing;
mod recording;
mod run;
mod tally;

pub use outcome::{Edit, Replay, Replayed, ReplayedFold, ReplayedMark};
pub use pricing::{Payer, Pricing, Substitute};
pub use recording::without_cuts;
pub use run::{Masking, Replayer, replay};
pub use tally::{CountedRequests, RequestKey, Tally};
