//! Anthropic's Messages format.

mod content;
mod edit;
mod rules;

use std::collections::BTreeSet;

use ctx_prune::{Content, Message, Role};
use serde_json::Value;

pub use self::content::Parts;
pub use self::edit::with_binding_relaxed;
use crate::edit::Edit;
use crate::format::{Format, MarkStyle};
use crate::outline::{Fault, Outline};
use crate::part::Part;

/// Anthropic's Messages format. Its pieces are the blocks of its messages.
#[derive(Clone, Copy, Debug)]
pub struct Messages;

impl Format for Messages {
    fn history_fields(&self) -> &'static [&'static str] {
        &["messages"]
    }

    fn splits_replies(&self) -> bool {
        false
    }

    fn pieces(&self, mut message: Value) -> Vec<Value> {
        let mut blocks = edit::take_blocks(&mut message);
        for fields in blocks.iter_mut().filter_map(Value::as_object_mut) {
            fields.shift_remove("cache_control");
            fields.insert("role".into(), message["role"].clone());
            fields.sort_keys();
        }
        blocks
    }

    fn part(&self, block: Value, host_texts: &[&str]) -> Part {
        let is_reply = block["role"] == "assistant";
        let is_users = block["role"] == "user";
        let mut parts = Parts::of(Value::Array(vec![block]));
        if is_reply {
            return Part::OfReply(parts.blocks, parts.calls);
        }
        let role = if is_users && parts.has_prompt(host_texts) { Role::User } else { Role::Host };
        let message = || Message::new(role, Content::from_iter(parts.blocks));
        Part::Message(parts.results.pop().unwrap_or_else(message))
    }

    fn edited(&self, messages: Vec<Value>, edits: &[Edit]) -> Vec<Value> {
        edit::edited(messages, edits)
    }

    fn mark_style(&self) -> Option<MarkStyle> {
        Some(MarkStyle::Anthropic)
    }

    fn faults(&self, history: &[&Outline]) -> BTreeSet<Fault> {
        rules::faults(history)
    }
}
