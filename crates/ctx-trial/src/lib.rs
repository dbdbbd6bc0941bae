//! Runs tasks in a real coding agent with ctx and without, and compares what was billed and solved.
//!
//! A [`Trial`] makes the runs, and a [`Report`] says what they show:
//!
//! ```no_run
//! use std::time::Duration;
//!
//! use ctx_trial::{Agent, Comparison, Tasks, Trial};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let agent = Agent {
//!         host: ctx_logs::Host::Pi,
//!         arguments: Vec::new(),
//!         ctx: "/usr/local/bin/ctx".into(),
//!         home: ctx_home::Home::locate()?,
//!     };
//!     let tasks = Tasks::read("tasks.toml".as_ref())?;
//!     let mut trial = Trial::open("trial".as_ref(), agent, tasks)?;
//!
//!     // The runs are billed by your provider. They stop once they have cost this many dollars.
//!     let cap = 5.0;
//!     trial.run(cap, Duration::from_secs(1_800), |_progress| {})?;
//!
//!     let comparison = Comparison::of(&trial.pairs());
//!     println!("cost: {:?}, solved: {:?}", comparison.cost.verdict, comparison.solved.verdict);
//!     Ok(())
//! }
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
pub use from_history::{Candidate, tasks_from_history};
pub use measure::Run;
pub use report::Report;
pub use statistics::{Comparison, Difference, Pair, Verdict};
pub use tasks::{Task, Tasks};
pub use trial::{End, Progress, Trial};
pub use workspace::is_trial_workspace;
