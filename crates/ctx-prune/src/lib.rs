//! Prunes old tool output from an agent's conversation, when that lowers the bill.
//!
//! Give an [`Engine`] each [`Step`] of a branch as it happens, and ask it for a [`Plan`] before
//! each request. It is pure: no disk, clock, network or model takes part, and it knows no host.
//! A cut replaces the content of some tool results with [`Stub`]s, and nothing else ever changes.
//!
//! ```
//! use ctx_prune::{Call, Engine, Event, Message, Plan, Reply, Request, Role, Step, ToolResult};
//!
//! let mut engine = Engine::new("/project");
//! for turn in 0..30 {
//!     if let Plan::Cut(cut) = engine.plan(&Request::default())? {
//!         // Store the event with the conversation, so that a resumed run sends the same bytes.
//!         engine.push(Step::Ledger(Event::Cut(cut)));
//!     }
//!     // Send `engine.packet()`. Then report the reply, and the results of its calls.
//!     let id = format!("call-{turn}");
//!     let arguments = serde_json::json!({"command": "make test"});
//!     let calls = vec![Call { id: id.clone(), tool: "bash".into(), arguments }];
//!     let reply = Role::Reply(Box::new(Reply { calls, ..Reply::default() }));
//!     let result = Role::Result(ToolResult { call_id: id, is_error: false });
//!     engine.push(Step::Message(Message::new(reply, "")));
//!     engine.push(Step::Message(Message::new(result, "test passed\n".repeat(1000))));
//! }
//!
//! let stub = engine.packet().find_map(|sent| sent.stub).expect("the old runs are cut");
//! assert!(engine.conversation().recall(stub.omission.reference).is_some());
//! assert!(engine.meter().saving() > 0.0);
//! # Ok::<(), ctx_prune::Refused>(())
//! ```
//!
//! [`replay`] runs the same engine over a recording, and [`check`] judges any packet.

mod action;
mod backlog;
mod baseline;
mod books;
mod cache;
mod check;
mod conversation;
mod economics;
mod engine;
mod guard;
mod ledger;
mod liveness;
mod message;
mod meter;
mod misses;
mod names;
mod recall;
mod replay;
mod score;
mod select;
mod stub;
mod tariff;
mod undo;
mod view;

pub use action::{files_shown, only_looks};
pub use check::{Rule, Sent, Violation, check};
pub use conversation::Conversation;
pub use economics::Wait;
pub use engine::{Engine, Plan, Refused, Request};
pub use guard::Marker;
pub use ledger::{Cut, Event, Form, Ledger, Pin, Stub, Trigger};
use message::BYTES_PER_TOKEN;
pub use message::{
    Call, Content, Message, Position, Reply, Role, Step, ToolResult, Usage, each_string, tokens,
};
pub use meter::{Account, Bill, Meter};
pub use recall::{Found, Query};
pub use replay::{
    Edit, Masking, Replay, Replayed, replay, replay_masked, replay_scored, without_cuts,
};
pub use score::{Scored, Scoring};
use stub::STUB_PREFIX;
pub use stub::{describe, excerpt};
pub use tariff::{Binding, InvalidTariff, Model, Tariff};

/// The tool that stubs point to.
pub const RECALL_TOOL: &str = "ctx_recall";
/// What declaring that tool adds to each request, at most.
const RECALL_TOOL_TOKENS: u64 = 150;
/// The most that one recall returns.
const RECALL_PAGE_TOKENS: u64 = 8_000;
/// The newest text that is never cut. It grows to the start of a batch of parallel calls.
const TAIL_TOKENS: u64 = 8_000;
