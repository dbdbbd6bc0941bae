//! A session for a host that shows its history only in its requests, as one behind a proxy does.
//!
//! A [`Thread`] takes each body and gives the bytes to send. It finds rewinds, forks and
//! compactions by itself, and keeps the conversation in the [store](ctx_store).
//!
//! ```
//! use ctx_session::thread::{HostRules, Incoming, SharedValues, Thread};
//! use ctx_wire::{Body, Dialect, Messages, Provider};
//!
//! # let folder = tempfile::tempdir()?;
//! let home = ctx_home::Home::at(folder.path());
//! let host = HostRules {
//!     name: "my-agent",
//!     profile: ctx_prune::Profile::default(),
//!     dialect: Dialect::plain(&Messages),
//!     provider: Provider::Anthropic,
//!     least_window: 200_000,
//! };
//! let mut thread = Thread::open_or_new(&home, host, "my-agent.1", ctx_store::Header::default());
//!
//! let json = r#"{"model": "claude-opus-5", "tools": [{"name": "ctx_recall"}],
//!     "messages": [{"role": "user", "content": "Deploy it with API_KEY=k3Qz9vXw7bLp"}]}"#;
//! let body = Body::parse(&Messages, json)?;
//! let incoming = Incoming::to("api.anthropic.com");
//! let outgoing = thread.prepare(&body, &incoming, &SharedValues::default())?;
//! let sent = outgoing.json.as_deref().unwrap_or(json);
//! assert!(sent.contains("API_KEY=CTX_SECRET_"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Then give it the answer's usage with [`Thread::note_answer`], or its error with
//! [`Thread::recover`].

mod answers;
mod branches;
mod damage;
mod edits;
mod folders;
mod follow;
mod forks;
mod host;
mod notice;
mod outside;
mod prepare;
mod projects;
mod rebase;
mod recall;
mod request;
mod shared;
mod state;
mod steps;

pub use host::HostRules;
pub use notice::ThreadNotice;
pub use recall::Recalled;
pub use request::{Incoming, Outgoing, Purpose, ThreadLocation};
pub use shared::SharedValues;
pub use state::Thread;
