//! Checks what a model answers against what it was sent, and lifts it back into the user's terms.
//!
//! [`prepare`] admits a task and projects it into a packet. [`lift`] judges the reply: a finding
//! counts only if it quotes a fragment that was sent, or is derived from statements that were.
//! Every check reports [`Fault`]s, and none can be switched off. The crate is pure.
//!
//! ```
//! use ctx_proof::{Answer, Logic};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let logic =
//!         Logic::read("s1: open(db, 23)\ns2: risky(?h) if open(?h, ?p), ?p < 25\n").unwrap();
//!     let reply = r#"{"findings": [{"claim": "risky(db)",
//!         "steps": [{"fact": "risky(db)", "rule": "s2", "from": ["s1"]}]}]}"#;
//!     let answer = Answer::find_in(reply)?.unwrap();
//!     assert!(logic.check(&answer.findings[0]).faults.is_empty());
//!     Ok(())
//! }
//! ```

mod admission;
mod answer;
mod audit;
mod fault;
mod lift;
mod prepare;
mod proof;
mod run;
mod sent;
pub mod syntax;
mod theory;
mod types;

pub use admission::Admission;
pub use answer::{Answer, AnswerError, Finding, Inference, MAX_ANSWER_BYTES, Quote};
pub use audit::{GENERATED_MARK, audit, laundered};
pub use fault::{Fault, Guard};
pub use lift::{Basis, Certificate, Lifted, Place, PlacedQuote, Verdict, lift};
pub use prepare::{Job, NotSent, Prepared, prepare};
pub use proof::{Checked, Logic, MAX_STEPS};
pub use run::{Lineage, Run, TaskEvent};
pub use sent::{LOGIC, SentPacket, SourceMap};
pub use theory::Unmapped;
