//! One record of a Claude Code log.

use ctx_prune::{Block, Message, Role};
use ctx_wire::json::{field, items, string, text};
use ctx_wire::messages::Parts;
use serde::Deserialize;
use serde_json::Value;

use super::reply::ReplyPart;
use super::routed::ROUTED;
use crate::notes::Notes;
use crate::time;

/// The types of record that hold the conversation, or that other records name as their parent.
const IN_TREE: [&str; 5] = ["user", "assistant", "system", "attachment", "progress"];
/// The prefixes of the types of record that are kept beside the conversation, and never sent.
const METADATA_PREFIXES: [&str; 22] = [
    "summary",
    "file-history-",
    "queue-operation",
    "last-prompt",
    "api-request",
    "ai-title",
    "custom-title",
    "agent-",
    "tag",
    "mode",
    "permission-mode",
    "pr-link",
    "bridge-session",
    "atis-latch",
    "tools-used",
    "cost-state",
    "worktree-state",
    "attribution-snapshot",
    "content-replacement",
    "relocated",
    "frame-link",
    "fork-context-ref",
];

/// The fields that are read. The rest, which can hold whole files, are only skipped over.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Record {
    r#type: Value,
    subtype: Value,
    uuid: Value,
    parent_uuid: Value,
    logical_parent_uuid: Value,
    is_sidechain: Value,
    is_meta: Value,
    is_compact_summary: Value,
    compact_metadata: Value,
    pub(super) cwd: Value,
    pub(super) timestamp: Value,
    request_id: Value,
    message: Value,
    rendered: Value,
}

/// A record that has a place in the tree.
pub(super) struct Node {
    pub(super) line: usize,
    /// The record's time, in Unix milliseconds.
    pub(super) at: i64,
    pub(super) uuid: String,
    pub(super) parent: Option<String>,
    pub(super) is_sidechain: bool,
    pub(super) kind: Kind,
}

pub(super) enum Kind {
    /// Tool results, and then what the user or the host has said beside them.
    Messages(Vec<Message>),
    Attachment(Message),
    Reply(Box<ReplyPart>),
    /// A compaction, and the records that stay in context after it.
    Boundary(Vec<String>),
    Summary(String),
    Silent,
}

/// Whether only Claude Code writes such a record.
pub(crate) fn is_own(record: &Value) -> bool {
    let kind = record["type"].as_str().unwrap_or_default();
    let has = |key: &str| record[key].is_string();
    (IN_TREE.contains(&kind) && has("uuid") && record.get("parentUuid").is_some())
        || (is_metadata(kind) && (has("sessionId") || has("leafUuid") || has("messageId")))
}

fn is_metadata(kind: &str) -> bool {
    METADATA_PREFIXES.iter().any(|start| kind.starts_with(start))
}

impl Record {
    pub(super) fn into_node(mut self, line: usize, notes: &mut Notes) -> Option<Node> {
        let name = string(self.r#type.take()).unwrap_or_default();
        if !IN_TREE.contains(&name.as_str()) && !is_metadata(&name) {
            notes.add_unknown(line, &format!("a record of unknown type {name:?}"));
        }
        let Some(uuid) = string(self.uuid.take()) else {
            if matches!(name.as_str(), "user" | "assistant") {
                notes.add(line, "skipped a message with no uuid");
            }
            return None;
        };
        Some(Node {
            line,
            at: time::milliseconds(&self.timestamp).unwrap_or(0),
            uuid,
            parent: string(self.parent_uuid.take()).or(string(self.logical_parent_uuid.take())),
            is_sidechain: self.is_sidechain == true,
            kind: self.into_kind(&name),
        })
    }

    fn into_kind(mut self, name: &str) -> Kind {
        match name {
            "user" => self.into_messages(),
            // A synthetic reply records an error or an interruption. No request produced it, and it
            // is never sent.
            "assistant" if self.message["model"] == "<synthetic>" => Kind::Messages(Vec::new()),
            "assistant" => {
                Kind::Reply(ReplyPart::of(self.message, &self.request_id, string(self.cwd)).into())
            }
            "system" if self.subtype == "compact_boundary" => {
                let kept =
                    field(&mut field(&mut self.compact_metadata, "preservedMessages"), "uuids");
                Kind::Boundary(items(kept).into_iter().filter_map(string).collect())
            }
            // Only newer versions record what an attachment was sent as.
            "attachment" if self.rendered.is_array() => {
                let block = |mut part| Block::Text(text(&mut part, "content"));
                let content: ctx_prune::Content =
                    items(self.rendered).into_iter().map(block).collect();
                Kind::Attachment(Message::new(Role::Host, content))
            }
            _ => Kind::Silent,
        }
    }

    fn into_messages(mut self) -> Kind {
        let parts = Parts::of(field(&mut self.message, "content"));
        let is_prompt = self.is_meta != true && parts.has_prompt(ROUTED.dialect.host_texts);
        let role = if is_prompt { Role::User } else { Role::Host };
        let Parts { blocks, results: mut messages, .. } = parts;
        let has_blocks = !blocks.is_empty();
        let message = Message::new(role, blocks.into_iter().collect::<ctx_prune::Content>());
        if self.is_compact_summary == true {
            return Kind::Summary(message.content.text().into());
        }
        if has_blocks {
            messages.push(message);
        }
        Kind::Messages(messages)
    }
}
