//! One entry of a Pi session, as Pi's `session-format.md` defines it.
//!
//! Pi reads its own logs without validating them, and its forks and extensions add fields freely,
//! so a field that is missing or has another type counts as empty.

use ctx_core::{Format, FormatError};
use ctx_prune::{
    Block, Call, Content, Event, Message, Model, Reply, Role, Step, ToolResult, Usage, each_string,
};
use ctx_wire::json::{self, MAX_TOKENS, field, take, text};
use serde_json::Value;

use super::models::{ReplyFacts, model_id};
use super::stored::{EDITS_ENTRY, EditsEntry, LEDGER_ENTRY, SITES_ENTRY, SecretSitesEntry};
use crate::time;

#[derive(Debug)]
pub(super) struct Entry {
    pub(super) id: Option<String>,
    pub(super) parent: Option<String>,
    pub(super) kind: Kind,
}

#[derive(Debug)]
pub(super) enum Kind {
    Message(Message),
    /// A reply whose [`Model`] is not set yet, and what the reply shows of that model.
    Reply(Message, ReplyFacts),
    ThinkingLevel(String),
    /// A system message, and its sections.
    System(Message, Vec<String>),
    /// The summary of a branch that the user has left.
    BranchSummary(Message),
    /// A step that needs no knowledge of the branch.
    Plain(Step),
    /// A reply that ended in an error or was aborted. Pi stores these and never sends them.
    Failed {
        model: String,
        at: i64,
        error: Option<String>,
    },
    Compaction {
        summary: String,
        first_kept: Option<String>,
        /// What is really sent is a provider's own opaque checkpoint, which an extension holds.
        is_checkpoint: bool,
    },
    ContextEdit {
        target: String,
        content: Option<Content>,
    },
    /// A provider's checkpoint that an extension took without one of Pi's compactions.
    Checkpoint,
    Ledger(Result<Event, FormatError>),
    Edits(Result<EditsEntry, FormatError>),
    /// Something that Pi defines, and that adds nothing to a request.
    Silent,
    /// Something that Pi does not define, in words for a note.
    Unknown(String),
}

impl Kind {
    /// The message that the entry adds to the branch, if any.
    pub(super) fn message(&mut self) -> Option<&mut Message> {
        match self {
            Self::Message(message)
            | Self::Reply(message, _)
            | Self::System(message, _)
            | Self::BranchSummary(message) => Some(message),
            _ => None,
        }
    }
}

impl Entry {
    /// Reads an entry, taking its long strings instead of copying them.
    pub(super) fn read(mut entry: Value, origin: usize) -> Self {
        let (id, parent) = (take(&mut entry, "id"), take(&mut entry, "parentId"));
        let at = entry["message"]["timestamp"]
            .as_f64()
            .map(|at| at as i64)
            .or_else(|| time::milliseconds(&entry["timestamp"]));
        let mut kind = kind(entry, at.unwrap_or(0));
        if let Some(message) = kind.message() {
            message.at = at.unwrap_or(0);
            message.origin = origin;
        }
        Self { id, parent, kind }
    }
}

fn kind(mut entry: Value, at: i64) -> Kind {
    match text(&mut entry, "type").as_str() {
        "message" => message(field(&mut entry, "message"), at),
        "custom_message" => plain_message(Role::Host, content(field(&mut entry, "content"))),
        "branch_summary" => {
            Kind::BranchSummary(Message::new(Role::Host, text(&mut entry, "summary")))
        }
        "compaction" => Kind::Compaction {
            summary: text(&mut entry, "summary"),
            is_checkpoint: is_checkpoint(&entry["details"]),
            // Version 1 refers to entries by index, and the log reader uses each entry's index as
            // its id.
            first_kept: take(&mut entry, "firstKeptEntryId")
                .or_else(|| Some(entry["firstKeptEntryIndex"].as_u64()?.to_string())),
        },
        "thinking_level_change" => Kind::ThinkingLevel(text(&mut entry, "thinkingLevel")),
        "context_edit" => {
            let mut replacement = field(&mut entry, "replacement");
            let content =
                (!replacement.is_null()).then(|| content(field(&mut replacement, "content")));
            Kind::ContextEdit { target: text(&mut entry, "targetId"), content }
        }
        "custom" if entry["customType"] == LEDGER_ENTRY => {
            Kind::Ledger(Event::from_stored(field(&mut entry, "data")))
        }
        "custom" if entry["customType"] == EDITS_ENTRY => {
            Kind::Edits(EditsEntry::from_stored(field(&mut entry, "data")))
        }
        "custom" if entry["customType"] == SITES_ENTRY => {
            let stored = SecretSitesEntry::from_stored(field(&mut entry, "data"));
            Kind::Plain(Step::SecretSites(stored.map(|stored| stored.sites)))
        }
        "custom" if is_checkpoint(&entry["data"]) => Kind::Checkpoint,
        "usage" if entry["kind"] == "cache_warm" => {
            Kind::Plain(Step::Touch { model: asked_model(&entry), at })
        }
        "custom" | "usage" | "label" | "model_change" | "session_info" => Kind::Silent,
        other => Kind::Unknown(format!("an entry of unknown type {other:?}")),
    }
}

fn message(mut message: Value, at: i64) -> Kind {
    let blocks = field(&mut message, "content");
    match text(&mut message, "role").as_str() {
        "user" => plain_message(Role::User, content(blocks)),
        "system" => system(message, blocks),
        "custom" | "hookMessage" => plain_message(Role::Host, content(blocks)),
        "branchSummary" | "compactionSummary" => {
            plain_message(Role::Host, text(&mut message, "summary"))
        }
        "bashExecution" if message["excludeFromContext"] == true => {
            Kind::Plain(Step::Aside { text: text(&mut message, "output"), is_sent: false })
        }
        "bashExecution" => {
            let parts = ["command", "output"].map(|key| Block::Text(text(&mut message, key)));
            plain_message(Role::Host, Content::from_iter(parts))
        }
        "toolResult" => result(message, blocks, at),
        "assistant" if matches!(message["stopReason"].as_str(), Some("error" | "aborted")) => {
            let error =
                take(&mut message, "errorMessage").filter(|_| message["stopReason"] == "error");
            Kind::Failed { model: asked_model(&message), at, error }
        }
        "assistant" => reply(&message, blocks),
        other => Kind::Unknown(format!("a message of unknown role {other:?}")),
    }
}

/// Whether an extension's data holds history in a provider's own compacted form.
fn is_checkpoint(data: &Value) -> bool {
    const KEYS: [&str; 4] =
        ["replacementHistory", "compactedWindow", "remoteCompaction", "encrypted_content"];
    KEYS.iter().any(|key| !data[key].is_null())
        || data["kind"].as_str().is_some_and(|kind| kind.ends_with("native-compaction"))
}

fn plain_message(role: Role, content: impl Into<Content>) -> Kind {
    Kind::Message(Message::new(role, content))
}

/// The counts in Pi's `usage` object.
pub fn usage_of(usage: &Value) -> Usage {
    let count = |key: &str| json::count(&usage[key]);
    Usage {
        prompt: count("input") + count("cacheRead") + count("cacheWrite"),
        cached: count("cacheRead"),
        output: count("output"),
    }
}

fn reply(message: &Value, mut blocks: Value) -> Kind {
    let usage = &message["usage"];
    let named = &message["responseModel"];
    let calls = blocks.as_array_mut().into_iter().flatten();
    let reply = Reply {
        folder: None,
        // Pi's extension sees the same entries as a replay does.
        is_named_by_call: false,
        calls: calls.filter(|block| block["type"] == "toolCall").map(call).collect(),
        model: Model::default(),
        answered_by: named.is_string().then(|| model_id(&message["provider"], named)),
        usage: usage_of(usage),
        charged: usage["cost"]["total"].as_f64().unwrap_or(0.0).clamp(0.0, MAX_TOKENS),
        other_passes: 0.0,
        had_new_settings: false,
        is_unbilled: false,
    };
    let facts = ReplyFacts::of(message, reply.usage.prompt);
    Kind::Reply(Message::new(Role::Reply(Box::new(reply)), content(blocks)), facts)
}

fn result(mut message: Value, blocks: Value, at: i64) -> Kind {
    let call_id = text(&mut message, "toolCallId");
    // The call's id and the time outlast forks and Pi's own migrations, and entry ids do not.
    let id = Some(format!("{call_id} {at}"));
    let role = Role::Result(ToolResult { call_id, is_error: message["isError"] == true });
    let mut nested = field(&mut field(&mut message, "nestedCalls"), "calls");
    let nested_calls = nested.as_array_mut().into_iter().flatten().map(call).collect();
    Kind::Message(Message { id, nested_calls, ..Message::new(role, content(blocks)) })
}

/// A system message. Its named sections are part of the fixed prompt, and not of its own text.
fn system(mut message: Value, blocks: Value) -> Kind {
    let mut sections = Vec::new();
    each_string(&field(&mut message, "sections"), &mut |text| sections.push(text.to_owned()));
    Kind::System(Message::new(Role::System, content(blocks)), sections)
}

fn asked_model(record: &Value) -> String {
    model_id(&record["provider"], &record["model"])
}

/// The text, reasoning and images among `blocks`. Pi also takes a plain string for them.
fn content(blocks: Value) -> Content {
    let block = |mut block: Value| match block["type"].as_str() {
        Some("text") => Some(Block::Text(text(&mut block, "text"))),
        Some("thinking") => Some(Block::Reasoning(text(&mut block, "thinking"))),
        Some("image") => Some(Block::Image),
        Some("toolCall") => None,
        _ => Some(Block::Opaque),
    };
    match blocks {
        Value::String(text) => text.into(),
        Value::Array(blocks) => blocks.into_iter().filter_map(block).collect(),
        _ => Content::default(),
    }
}

fn call(block: &mut Value) -> Call {
    Call { id: text(block, "id"), tool: text(block, "name"), arguments: field(block, "arguments") }
}
