//! One item of a conversation in OpenAI's Responses format.

use ctx_prune::{Block, Call, Content, Message, Role, ToolResult, reports_failure};
use serde_json::Value;

use crate::json::{field, items, take, text};

/// What an item is in a conversation.
#[derive(Debug)]
pub enum Item {
    /// A part of a reply.
    Blocks(Vec<Block>),
    /// A call that the host is to run.
    Call(Call),
    /// Any other message.
    Message(Message),
    /// Something that adds no text to a request.
    Silent,
    /// An item of a type that is not known, in words for a note.
    Unknown(String),
}

impl Item {
    /// Reads `item`. A user's message that starts with one of `host_texts` is the host's.
    pub fn of(mut item: Value, host_texts: &[&str]) -> Self {
        let kind = text(&mut item, "type");
        match kind.as_str() {
            "message" if item["role"] == "assistant" => {
                Self::Blocks(blocks(field(&mut item, "content")))
            }
            "message" | "agent_message" => Self::Message(message(item, host_texts)),
            "reasoning" => {
                let parts = ["summary", "content"].map(|key| blocks(field(&mut item, key)));
                let content: Content = parts.into_iter().flatten().collect();
                Self::Blocks(vec![Block::Reasoning(content.text().into())])
            }
            _ if kind.ends_with("_output") => Self::Message(result(&kind, item)),
            // A call with no id, such as a web search, is run by the provider itself.
            _ if kind.ends_with("_call") => {
                call(kind, item).map_or(Self::Blocks(Vec::new()), Self::Call)
            }
            "additional_tools"
            | "configuration_update"
            | "compaction"
            | "compaction_summary"
            | "compaction_trigger"
            | "context_compaction"
            | "ghost_snapshot"
            | "other" => Self::Silent,
            _ => Self::Unknown(format!("an item of unknown type {kind:?}")),
        }
    }
}

/// Reads `content`, which is a list of parts or a plain string.
pub fn blocks(content: Value) -> Vec<Block> {
    let block = |mut part: Value| match take(&mut part, "text") {
        Some(text) => Block::Text(text),
        // Without its bytes a picture could not be recalled.
        None if part["image_url"].as_str().is_some_and(|url| url.starts_with("data:")) => {
            Block::Image
        }
        None => Block::Opaque,
    };
    match content {
        Value::String(text) => vec![Block::Text(text)],
        parts => items(parts).into_iter().map(block).collect(),
    }
}

fn message(mut item: Value, host_texts: &[&str]) -> Message {
    let content = Content::from_iter(blocks(field(&mut item, "content")));
    // Newer requests mark the user's own words.
    let kinds = item["internal_chat_message_metadata_passthrough"]["content_item_kinds"].as_array();
    let is_prompt = match kinds {
        Some(kinds) => kinds.iter().filter_map(Value::as_str).any(|kind| kind.starts_with("user.")),
        None => !host_texts.iter().any(|start| content.text().trim_start().starts_with(start)),
    };
    let role = match item["role"].as_str() {
        Some("user") if is_prompt => Role::User,
        Some("developer" | "system") => Role::System,
        _ => Role::Host,
    };
    Message::new(role, content)
}

fn call(kind: String, mut item: Value) -> Option<Call> {
    let id = take(&mut item, "call_id")?;
    let arguments = match field(&mut item, "arguments") {
        Value::String(json) => serde_json::from_str(&json).unwrap_or(Value::String(json)),
        Value::Null if item.get("input").is_some() => field(&mut item, "input"),
        Value::Null => field(&mut item, "action"),
        parsed => parsed,
    };
    Some(Call { id, tool: take(&mut item, "name").unwrap_or(kind), arguments })
}

fn result(kind: &str, mut item: Value) -> Message {
    let call_id = text(&mut item, "call_id");
    let content = Content::from_iter(match field(&mut item, "output") {
        // The tools that a search has loaded stay loaded only while its output is in the request.
        _ if kind == "tool_search_output" => vec![Block::Opaque],
        mut old @ Value::Object(_) => blocks(field(&mut old, "content")),
        output => blocks(output),
    });
    let id = Some(call_id.clone());
    let is_error = reports_failure(content.text());
    Message { id, ..Message::new(Role::Result(ToolResult { call_id, is_error }), content) }
}
