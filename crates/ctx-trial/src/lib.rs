//! Runs tasks in a real coding agent with ctx and without, and compares what was billed and solved.
//!
//! A [`Trial`] makes the runs, and a [`Report`] says what they show:
//!
//! ```
//! use ctx_trial::{Comparison, Pair, Run, Verdict};
//!
//! let run = |dollars| Run { dollars, is_solved: true, ..Run::default() };
//! let pairs = [1.0, 2.0, 3.0, 4.0].map(|size| Pair { with: run(0.6 * size), without: run(size) });
//! let comparison = Comparison::of(&pairs);
//! assert_eq!((comparison.cost.verdict, comparison.solved.verdict), (Verdict::Lower, Verdict::CannotTell));
//! ```

mod agent;
mod assumptions;
mod error;
mod from_history;
mod interruption;
mod local_rules;
mod measure;
mod report;
mod statistics;
mod tasks;
mod trial;
mod workspace;

pub use agent::{Agent, Arm};
pub use assumptions::{Assumption, check_assumptions};
pub use error::TrialError;
pub use from_history::{Candidate, draw_tasks};
pub use measure::Run;
pub use report::Report;
pub use statistics::{Comparison, Difference, Pair, Verdict};
pub use tasks::{Task, Tasks};
pub use trial::{End, Progress, Trial};
pub use workspace::is_trials_copy;
