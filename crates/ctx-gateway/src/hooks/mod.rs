//! The code that the hosts' hooks run. The hooks keep the gateway running, tell it about their
//! host, pass on its notices, and restore stand-ins.

mod claude;
mod codex;
mod rivals;
mod typed;

pub use claude::{Answer, answer as claude};
pub use codex::{answer as codex, answer_command as codex_command};
pub use typed::TypedCommand;
