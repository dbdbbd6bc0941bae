//! The blocks of a message in Anthropic's format.

use ctx_prune::{Block, Call, Message, Role, ToolResult};
use serde_json::Value;

use crate::json::{field, items, text};

/// The content of one message, sorted by what becomes of it.
#[derive(Debug, Default)]
pub struct Parts {
    /// The message's text, reasoning and pictures.
    pub blocks: Vec<Block>,
    /// The message's tool calls.
    pub calls: Vec<Call>,
    /// The message's tool results, each of which becomes a message of its own.
    pub results: Vec<Message>,
}

impl Parts {
    /// Reads `content`, which is a list of blocks or a plain string.
    pub fn of(content: Value) -> Self {
        let mut parts = Self::default();
        match content {
            Value::String(text) => parts.blocks.push(Block::Text(text)),
            blocks => items(blocks).into_iter().for_each(|block| parts.add(block)),
        }
        parts
    }

    fn add(&mut self, mut block: Value) {
        match text(&mut block, "type").as_str() {
            "text" => self.blocks.push(Block::Text(text(&mut block, "text"))),
            "thinking" | "redacted_thinking" => {
                self.blocks.push(Block::Reasoning(text(&mut block, "thinking")));
            }
            // Without its bytes a picture could not be recalled.
            "image" if block["source"]["type"] == "base64" => self.blocks.push(Block::Image),
            "document" if block["source"]["type"] == "base64" => self.blocks.push(Block::Document),
            "tool_use" => self.calls.push(Call {
                id: text(&mut block, "id"),
                tool: text(&mut block, "name"),
                arguments: field(&mut block, "input"),
            }),
            "tool_result" => self.results.push(result(block)),
            // The other types of block include `tool_reference`, which keeps a deferred tool
            // loaded.
            _ => self.blocks.push(Block::Opaque),
        }
    }

    /// Whether the user wrote any of the content. A text that starts with one of `host_texts` is
    /// the host's.
    pub fn has_prompt(&self, host_texts: &[&str]) -> bool {
        self.blocks.iter().any(|block| match block {
            Block::Text(text) => {
                !host_texts.iter().any(|start| text.trim_start().starts_with(start))
            }
            _ => true,
        })
    }
}

fn result(mut block: Value) -> Message {
    let call_id = text(&mut block, "tool_use_id");
    // A request has the call's id too, but no time. Using that id gives a result the same ref
    // whether it is read from a log or from a request.
    let id = Some(call_id.clone());
    let role = Role::Result(ToolResult { call_id, is_error: block["is_error"] == true });
    let blocks = Parts::of(field(&mut block, "content")).blocks;
    Message { id, ..Message::new(role, blocks.into_iter().collect::<ctx_prune::Content>()) }
}
