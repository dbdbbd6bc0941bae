//! One entry of a Pi session, as Pi's `session-format.md` defines it.
//!
//! Pi reads its own logs without validating them, and its forks and extensions add fields freely,
//! so a field that is missing or has another type counts as empty.

use ctx_core::{Format, FormatError};
use ctx_prune::{Call, Content, Event, Message, Model, Reply, Role, ToolResult, Usage};
use serde_json::Value;

use crate::prices::Rates;

/// The `customType` of the entries that hold ctx's ledger.
pub(crate) const LEDGER_ENTRY: &str = "ctx-ledger";

/// No real prompt is this large, and sums of such numbers stay exact.
const MAX_TOKENS: f64 = 1e9;

#[derive(Debug)]
pub(crate) struct Entry {
    pub(crate) id: Option<String>,
    pub(crate) parent: Option<String>,
    pub(crate) kind: Kind,
}

#[derive(Debug)]
pub(crate) enum Kind {
    Message(Message),
    /// A reply, whose [`Model`] has only its name so far, and the prices that its usage shows.
    Reply(Message, Rates),
    /// A reply that ended in an error or was aborted. Pi stores these and never sends them.
    Failed {
        model: String,
        at: i64,
        error: Option<String>,
    },
    CacheWarm {
        model: String,
        at: i64,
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
    /// Something that Pi defines, and that adds nothing to a request.
    Silent,
    /// Something that Pi does not define, in words for a note.
    Unknown(String),
}

impl Entry {
    /// Reads an entry, taking its long strings instead of copying them.
    pub(crate) fn read(mut entry: Value, origin: usize) -> Self {
        let (id, parent) = (take(&mut entry, "id"), take(&mut entry, "parentId"));
        let at = entry["message"]["timestamp"].as_f64().map(|at| at as i64).or_else(|| {
            Some(entry["timestamp"].as_str()?.parse::<jiff::Timestamp>().ok()?.as_millisecond())
        });
        let mut kind = kind(entry, at.unwrap_or(0));
        if let Kind::Message(message) | Kind::Reply(message, _) = &mut kind {
            (message.at, message.origin) = (at.unwrap_or(0), origin);
        }
        Self { id, parent, kind }
    }
}

fn kind(mut entry: Value, at: i64) -> Kind {
    match text(&mut entry, "type").as_str() {
        "message" => message(field(&mut entry, "message"), at),
        "custom_message" => said(Role::Host, content(field(&mut entry, "content"))),
        "branch_summary" => said(Role::Host, text(&mut entry, "summary")),
        "compaction" => Kind::Compaction {
            summary: text(&mut entry, "summary"),
            is_checkpoint: is_checkpoint(&entry["details"]),
            // Version 1 counts entries, and the log reader gives each its count as its id.
            first_kept: take(&mut entry, "firstKeptEntryId")
                .or_else(|| Some(entry["firstKeptEntryIndex"].as_u64()?.to_string())),
        },
        "context_edit" => {
            let mut replacement = field(&mut entry, "replacement");
            let content =
                (!replacement.is_null()).then(|| content(field(&mut replacement, "content")));
            Kind::ContextEdit { target: text(&mut entry, "targetId"), content }
        }
        "custom" if entry["customType"] == LEDGER_ENTRY => {
            Kind::Ledger(Event::from_stored(field(&mut entry, "data")))
        }
        "custom" if is_checkpoint(&entry["data"]) => Kind::Checkpoint,
        "usage" if entry["kind"] == "cache_warm" => {
            Kind::CacheWarm { model: answered_by(&entry), at }
        }
        "custom"
        | "usage"
        | "label"
        | "model_change"
        | "thinking_level_change"
        | "session_info" => Kind::Silent,
        other => Kind::Unknown(format!("an entry of unknown type {other:?}")),
    }
}

fn message(mut message: Value, at: i64) -> Kind {
    let blocks = field(&mut message, "content");
    match text(&mut message, "role").as_str() {
        "user" => said(Role::User, content(blocks)),
        "system" => said(Role::System, content(blocks)),
        "custom" | "hookMessage" => said(Role::Host, content(blocks)),
        "branchSummary" | "compactionSummary" => said(Role::Host, text(&mut message, "summary")),
        "bashExecution" if message["excludeFromContext"] == true => Kind::Silent,
        "bashExecution" => {
            let (command, output) = (text(&mut message, "command"), text(&mut message, "output"));
            said(Role::Host, format!("{command}\n{output}"))
        }
        "toolResult" => {
            let call_id = text(&mut message, "toolCallId");
            let result = ToolResult { call_id, is_error: message["isError"] == true };
            said(Role::Result(result), content(blocks))
        }
        "assistant" if matches!(message["stopReason"].as_str(), Some("error" | "aborted")) => {
            let error =
                take(&mut message, "errorMessage").filter(|_| message["stopReason"] == "error");
            Kind::Failed { model: answered_by(&message), at, error }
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

fn said(role: Role, content: impl Into<Content>) -> Kind {
    Kind::Message(Message::new(role, content))
}

/// The counts in Pi's `usage` object.
pub(crate) fn usage_of(usage: &Value) -> Usage {
    let count = |key: &str| usage[key].as_f64().unwrap_or(0.0).clamp(0.0, MAX_TOKENS) as u64;
    Usage {
        prompt: count("input") + count("cacheRead") + count("cacheWrite"),
        cached: count("cacheRead"),
        output: count("output"),
    }
}

fn reply(message: &Value, mut blocks: Value) -> Kind {
    let usage = &message["usage"];
    let mut reply = Reply {
        model: Model { id: answered_by(message), ..Model::default() },
        usage: usage_of(usage),
        charged: usage["cost"]["total"].as_f64().unwrap_or(0.0).clamp(0.0, MAX_TOKENS),
        ..Reply::default()
    };
    for block in blocks.as_array_mut().into_iter().flatten() {
        match block["type"].as_str() {
            Some("toolCall") => reply.calls.push(Call {
                id: text(block, "id"),
                tool: text(block, "name"),
                arguments: field(block, "arguments"),
            }),
            Some("thinking") => append(&mut reply.reasoning, text(block, "thinking")),
            _ => {}
        }
    }
    Kind::Reply(Message::new(Role::Reply(Box::new(reply)), content(blocks)), Rates::charged(usage))
}

fn answered_by(record: &Value) -> String {
    model_id(&record["provider"], &record["model"])
}

pub(crate) fn model_id(provider: &Value, model: &Value) -> String {
    [provider, model].map(|part| part.as_str().unwrap_or("unknown")).join("/")
}

fn content(blocks: Value) -> Content {
    let blocks = match blocks {
        Value::String(text) => return text.into(),
        Value::Array(blocks) => blocks,
        _ => Vec::new(),
    };
    let (mut joined, mut images) = (None, 0);
    for mut block in blocks {
        match block["type"].as_str() {
            Some("text") => append(&mut joined, text(&mut block, "text")),
            Some("toolCall" | "thinking") => {}
            // A kind of block that a later Pi adds cannot be recalled as text, so it is
            // protected as an image is.
            _ => images += 1,
        }
    }
    Content { text: joined.unwrap_or_default(), images }
}

fn append(joined: &mut Option<String>, text: String) {
    match joined {
        Some(joined) => joined.extend(["\n", &text]),
        None => *joined = Some(text),
    }
}

fn field(object: &mut Value, key: &str) -> Value {
    object.get_mut(key).map(Value::take).unwrap_or_default()
}

fn take(object: &mut Value, key: &str) -> Option<String> {
    match field(object, key) {
        Value::String(text) => Some(text),
        _ => None,
    }
}

fn text(object: &mut Value, key: &str) -> String {
    take(object, key).unwrap_or_default()
}
