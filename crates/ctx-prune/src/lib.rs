//! Prunes old tool output from an agent's conversation, when that lowers the bill.
//!
//! Give an [`Engine`] each [`Step`] of a branch as it happens, and ask it for a [`Plan`] before
//! each request. The engine is pure: no disk, clock, network or model takes part, and it knows no
//! host. A cut replaces the content of some tool results with [`Stub`]s.
//!
//! ```
//! use ctx_prune::{Call, Engine, Event, Message, Plan, Reply, Request, Role, Step, ToolResult};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let mut engine = Engine::new("/project");
//!     for round in 0..30 {
//!         if let Plan::Cut(cut) = engine.plan(&Request::default())? {
//!             // Store the event too, so that a resumed run sends the same bytes.
//!             engine.push(Step::Ledger(Event::Cut(cut)));
//!         }
//!         // Send `engine.packet()`. Then report the reply, and the results of its calls.
//!         let id = format!("call-{round}");
//!         let arguments = serde_json::json!({"command": "make test"});
//!         let calls = vec![Call { id: id.clone(), tool: "bash".into(), arguments }];
//!         let reply = Role::Reply(Box::new(Reply { calls, ..Reply::default() }));
//!         let result = Role::Result(ToolResult { call_id: id, is_error: false });
//!         engine.push(Step::Message(Message::new(reply, "")));
//!         engine.push(Step::Message(Message::new(result, "test passed\n".repeat(1000))));
//!     }
//!
//!     let stub = engine.packet().find_map(|sent| sent.stub).expect("the old runs are cut");
//!     assert!(engine.conversation().recall(stub.omission.reference).is_some());
//!     assert!(engine.meter().saving() > 0.0);
//!     Ok(())
//! }
//! ```
//!
//! [`replay()`] runs the same engine over a recording, and [`check()`] judges any packet. With
//! [`Engine::with`] and a [`Config`], a cut also replaces runs of old rounds with [`Fold`]s, which
//! saves far more. The config's [`Profile`] describes the host, and its [`Tuning`] has the
//! constants.

mod check;
mod config;
mod conversation;
mod cost;
mod edits;
mod engine;
mod models;
mod plan;
mod replay;
mod selection;
mod step;

pub use check::{Rule, Violation, check, check_with_tail};
pub use config::{Config, NeverCut, Profile, RECALL_TOOL, Tuning};
pub use conversation::{
    AnyRef, Block, Call, Content, Conversation, FoldRef, Found, Message, Original, Position, Query,
    RecallError, Reply, Role, ToolResult, Usage, asked_by, describe, each_string, files_shown,
    is_running, only_looks, polls, printed, reports_failure, tokens,
};
pub use cost::{Account, Bill, ClassifierUsage, Meter, Pause, Pauses, Spending, Wait};
pub use edits::{
    CacheMark, Cut, Detail, Event, Fold, Form, Ledger, Marker, MaskingState, Outgoing, Pin,
    RequestMarks, STUB_PREFIX, Scored, Stub, Switches, Trigger, excerpt,
};
pub use engine::{CutPrice, Engine};
pub use models::{
    Access, Binding, HOUR, InvalidTariff, ListPrices, Markable, Model, ModelFacts, Overrides,
    PartialTariff, Payment, Prices, Rates, Reuse, Tariff, Tier,
};
pub use plan::{Plan, Refused, Request};
pub use replay::{
    CountedRequests, Edit, Masking, Payer, Pricing, Replay, Replayed, ReplayedFold, ReplayedMark,
    Replayer, RequestKey, Substitute, Tally, replay, without_cuts,
};
pub use selection::WhyWhole;
pub use step::Step;
