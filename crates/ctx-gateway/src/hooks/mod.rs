//! What the hosts' hooks run: they keep the gateway running, tell it of their host, pass on its
//! notices, and restore stand-ins.

mod claude;
mod codex;
mod rivals;
mod typed;

pub use claude::{Answer, answer as claude};
pub use codex::{answer as codex, answer_command as codex_command};
pub use typed::TypedCommand;
