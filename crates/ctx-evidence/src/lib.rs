//! Turns "done, tests pass" into a bundle that a reviewer can check.
//!
//! A [`Run`] has criteria, and a signed log of what was observed for them. It records nothing that
//! it did not observe, and labels what others say as theirs.
//!
//! ```no_run
//! use ctx_evidence::{Check, Desk, Kind, Notes, Support};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let mut desk = Desk::open(&ctx_home::Home::locate()?, ".".as_ref(), 0)?;
//!     let run = desk.start("Fix the parser", vec![(Kind::Test, "The tests pass".into())])?;
//!     let command = vec!["cargo".into(), "test".into()];
//!     let record = desk.check(&run, &Check::new("AC-001".parse()?, Kind::Test, command))?;
//!     desk.judge(&run, record.id, Support::Supports, "The new case is among them")?;
//!
//!     let report = desk.finish(&run, Notes::default(), Err("not collected".into()))?;
//!     desk.seal(&run, &report, &[("report.md", &report.to_markdown())])?;
//!     println!("{}", report.verdict);
//!     Ok(())
//! }
//! ```

mod artifact;
mod attach;
pub mod bundle;
mod checking;
mod checks;
mod current;
mod desk;
mod error;
mod excerpt;
mod export;
mod gate;
mod history;
mod ids;
mod junit;
mod markdown;
mod measure;
mod named_test;
mod observe;
mod open;
mod outcomes;
mod output;
mod report;
mod report_files;
mod required;
mod run;
mod source;
mod suite;
mod test_file;
mod written;

pub use artifact::Artifact;
use artifact::MAX_ARTIFACT_BYTES;
pub use attach::FileToAttach;
pub use checking::Checked;
pub use checks::{CHECKS_FILE, CommandLine, CommittedCheck, Patterns};
pub use desk::Desk;
pub use error::EvidenceError;
pub use export::OutputFolder;
pub use gate::{CriterionState, Verdict};
pub use history::{
    Attachment, Criterion, EvidenceEvent, Judgement, NamedTest, Notes, Observation, Record,
    RunBaseline, Summary, Support,
};
pub use ids::{CriterionId, EvidenceId, Kind};
pub use junit::{Outcome, count_junit_failures};
pub use observe::Check;
pub use report::{Evidence, Report, Test};
pub use run::Run;
pub use source::Source;
