//! The child process behind the extension. It translates between Pi and a session, and words what
//! the session decides. It has no state that it cannot rebuild from Pi's branch.

mod adapter;
mod commands;
mod dialog;
mod host;
mod payloads;
mod protocol;
mod registry;
mod serve;
mod settings;
mod status;
mod tools;
mod values;
mod wording;

pub use protocol::{ExtensionCall, PROTOCOL, SidecarReply};
pub use serve::serve;
