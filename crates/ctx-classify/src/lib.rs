//! Asks a decision model which old tool results are still needed.
//!
//! A [`Batch`] is what may be sent, and [`Ollama`] sends it to the one [`Endpoint`] that it was
//! given. Whatever goes wrong is a [`Failure`]: there is no retry, and no other destination.
//!
//! ```no_run
//! use ctx_classify::{Batch, Ollama};
//! use ctx_egress::Masker;
//! use ctx_prune::{Call, Engine, Event, Message, Reply, Role, Step, ToolResult};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let mut engine = Engine::new("/project");
//!     engine.push(Step::Message(Message::new(Role::User, "Find out why the build is slow.")));
//!     for round in 0..30 {
//!         let id = format!("call-{round}");
//!         let arguments = serde_json::json!({"command": format!("make part-{round}")});
//!         let calls = vec![Call { id: id.clone(), tool: "bash".into(), arguments }];
//!         let reply = Role::Reply(Box::new(Reply { calls, ..Reply::default() }));
//!         let result = Role::Result(ToolResult { call_id: id, is_error: false });
//!         engine.push(Step::Message(Message::new(reply, "")));
//!         engine
//!             .push(Step::Message(Message::new(result, format!("built {round}\n").repeat(1000))));
//!     }
//!
//!     let ollama = Ollama::new("http://127.0.0.1:11434/v1".parse()?, "nimble");
//!     if let Some(batch) = Batch::gather(&engine, &Masker::blank(), &mut Default::default()) {
//!         let (scored, failure) = ollama.ask(&batch).into_event(&ollama.name());
//!         // The engine's next plan takes the scores into account.
//!         engine.push(Step::Ledger(Event::Scored(scored)));
//!         if let Some(failure) = failure {
//!             eprintln!("the classifier failed: {failure}");
//!         }
//!     }
//!     Ok(())
//! }
//! ```

mod batch;
mod endpoint;
mod ollama;
mod reply;

pub use batch::Batch;
pub use endpoint::Endpoint;
pub use ollama::Ollama;
pub use reply::{ClassifierReply, Failure, MAX_ANSWER_BYTES};
