//! A history as a list of pieces: the blocks of Anthropic's messages, or the items of OpenAI's input.
//!
//! Claude Code moves its cache marker, turns a lone block into a string and merges messages, so
//! only pieces stay the same from one request to the next.

use ctx_core::Digest;
use ctx_logs::wire::Part;
use ctx_prune::RECALL_TOOL;
use serde_json::{Value, json};

use super::folders::{folders_entered, working_folder};
use super::recall_tool;
use crate::agent::Agent;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Reasoning,
    /// Anything else that the model wrote.
    OfReply,
    Other,
}

/// What is remembered of a piece, so that its bytes need not be parsed again.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub(crate) key: Digest,
    pub(crate) kind: Kind,
    /// Its id, if it is a tool call.
    pub(crate) call: Option<String>,
    /// The id of its call, if it is one of Codex's results.
    pub(crate) answers: Option<String>,
    /// It is the host's error for a call of the recall tool that was only lent to the model.
    pub(crate) is_unserved_recall: bool,
    /// It stands for history that the host has compacted.
    pub(crate) is_summary: bool,
    /// It declares tools, and the recall tool is among them.
    pub(crate) offers_recall: bool,
    /// The working folder that the host names in it.
    pub(crate) folder: Option<String>,
    /// What may be the folders that its command changes to, in order, if it is a call.
    pub(crate) entered: Vec<String>,
}

impl Piece {
    pub(crate) fn of(agent: Agent, piece: &Value) -> Self {
        let kind = piece["type"].as_str().unwrap_or_default();
        let is_own =
            piece["role"] == "assistant" || (agent == Agent::Codex && kind.ends_with("_call"));
        let call = if kind == "tool_use" { &piece["id"] } else { &piece["call_id"] };
        let text = piece["text"].as_str().unwrap_or_default();
        Self {
            key: Digest::of_bytes("piece", piece.to_string().as_bytes()),
            kind: match kind {
                "thinking" | "redacted_thinking" | "reasoning" => Kind::Reasoning,
                _ if is_own => Kind::OfReply,
                _ => Kind::Other,
            },
            call: call.as_str().filter(|_| is_own).map(String::from),
            answers: call.as_str().filter(|_| !is_own).map(String::from),
            is_unserved_recall: recall_tool::is_unserved(piece),
            is_summary: kind == "compaction" || text.starts_with("This session is being continued"),
            offers_recall: match kind {
                "additional_tools" => offers_recall(piece),
                "tool_addition" => {
                    names_recall(&piece["tool"]) || offers_recall(&piece["tool"]["definition"])
                }
                _ => false,
            },
            folder: working_folder(piece),
            entered: if is_own && call.is_string() { folders_entered(piece) } else { Vec::new() },
        }
    }
}

/// The pieces of one message or item. A block is given its message's role.
pub(crate) fn pieces_of(agent: Agent, mut item: Value) -> Vec<Value> {
    if agent == Agent::Codex {
        // A message may leave out its type.
        if let Some(fields) = item.as_object_mut() {
            fields.entry("type").or_insert("message".into());
        }
        return vec![item];
    }
    let role = item["role"].clone();
    let with_role = |mut block: Value| {
        if let Some(fields) = block.as_object_mut() {
            fields.shift_remove("cache_control");
            fields.insert("role".into(), role.clone());
            fields.sort_keys();
        }
        block
    };
    blocks_of(&mut item).into_iter().map(with_role).collect()
}

/// Takes the blocks out of one of Anthropic's messages.
pub(super) fn blocks_of(message: &mut Value) -> Vec<Value> {
    match message.get_mut("content").map(Value::take) {
        Some(Value::Array(blocks)) => blocks,
        Some(Value::String(text)) => vec![json!({"type": "text", "text": text})],
        _ => Vec::new(),
    }
}

pub(crate) fn part_of(agent: Agent, piece: Value) -> Part {
    match agent {
        Agent::Claude => {
            let role = piece["role"].as_str().unwrap_or_default().to_owned();
            Part::of_block(&role, piece)
        }
        Agent::Codex => Part::of_item(piece),
    }
}

/// Whether a list of tools, or something that holds one, has the recall tool ready to be called.
pub(crate) fn offers_recall(tools: &Value) -> bool {
    match tools {
        Value::Array(tools) => tools.iter().any(offers_recall),
        Value::Object(_) if tools["defer_loading"] == true => false,
        Value::Object(fields) => {
            names_recall(tools) || fields.get("tools").is_some_and(offers_recall)
        }
        _ => false,
    }
}

fn names_recall(tool: &Value) -> bool {
    tool["name"].as_str().is_some_and(|name| name.ends_with(RECALL_TOOL))
}
