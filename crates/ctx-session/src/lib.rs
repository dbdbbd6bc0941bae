//! One live conversation with a coding agent: what is cut, what is masked, where it may go, and the
//! record of what went.
//!
//! A [`Session`] is independent of any host, and leaves the wording of its outcomes to an adapter.
//! The adapter gives it steps, applies its typed outcomes, stores its [`Record`]s, and asks the
//! user whatever it needs consent for.
//!
//! ```
//! use ctx_prune::{Call, Config, Message, Reply, Role, Step, ToolResult};
//! use ctx_session::{Author, Session, Target};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let folder = tempfile::tempdir()?;
//!     let mut session = Session::new(ctx_home::Home::at(folder.path()), Config::new("/project"));
//!     for round in 0..30 {
//!         session.before_request();
//!         // Store the records with the conversation, and hand them back as steps.
//!         let records = session.take_records();
//!         session.extend(records.into_iter().map(Step::from));
//!         let engine = session.engine();
//!         let target = Target::new("acme", "model", "acme.test");
//!         let texts = engine.packet().map(|sent| sent.text(engine.conversation()).to_owned());
//!         let texts: Vec<_> = texts.map(|text| (text, Author::Other)).collect();
//!         // Where a masked string is `Some`, send it in place of the original.
//!         let masked = session.screen(&texts, Some(&target))?.strings;
//!         assert!(masked.iter().flatten().all(|text| !text.contains("k3Qz9vXw7bLp")));
//!         let id = format!("call-{round}");
//!         let arguments = serde_json::json!({"command": "make test"});
//!         let calls = vec![Call { id: id.clone(), tool: "bash".into(), arguments }];
//!         let reply =
//!             Message::new(Role::Reply(Box::new(Reply { calls, ..Reply::default() })), "");
//!         let output = format!("API_KEY=k3Qz9vXw7bLp\n{}", "test passed\n".repeat(1000));
//!         let result =
//!             Message::new(Role::Result(ToolResult { call_id: id, is_error: false }), output);
//!         session.extend([reply, result].map(Step::Message));
//!     }
//!     assert!(session.engine().meter().saving() > 0.0 && session.vault().masked().count() == 1);
//!     Ok(())
//! }
//! ```
//!
//! For a provider's request as bytes, a [`BodyWriter`] masks and checks it, and a
//! [`thread::Thread`] also follows its history, cuts it and stores it. The example `agent_loop` in
//! this crate is a whole agent built that way.
//!
//! Around that loop: [`Session::check_call`] before a tool runs, [`Session::recall`] for the recall
//! tool, [`Session::recover`] when a provider rejects a request, and [`Session::log_request`].

mod allowing;
mod attachments;
mod bill;
mod caching;
mod check;
pub mod classifier;
mod commands;
mod gate;
mod host;
mod obstacle;
mod outbox;
mod outgoing;
mod preferences;
mod pruning;
mod recovery;
pub mod requests;
pub mod restore;
mod secrets;
mod session;
pub mod snapshot;
mod steering;
pub mod thread;

pub use allowing::{AllowError, project_of};
pub use attachments::Attachments;
pub use check::{RequestCheck, Violation};
pub use ctx_egress::Author;
pub use gate::{NotSent, Screened, Target};
pub use host::{Halt, HostState};
pub use obstacle::Obstacle;
pub use outbox::{CutNews, Notice, Record};
pub use outgoing::{BodyWriter, Written};
pub use preferences::{never_cut, overrides, tuned};
pub use pruning::{NoCut, PinError, Pinned, Reset};
pub use recovery::Recovery;
pub use secrets::{NoVault, Secrets};
pub use session::Session;
pub use steering::{SwitchChanges, may_name_users_command, refusal_of_command};
