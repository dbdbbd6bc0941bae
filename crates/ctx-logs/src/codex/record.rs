//! One record of a Codex log.

use ctx_wire::json::string;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::time;

/// The types of the items that the oldest logs hold bare, with no envelope.
const BARE_ITEMS: [&str; 6] = [
    "message",
    "reasoning",
    "function_call",
    "function_call_output",
    "local_shell_call",
    "web_search_call",
];

/// The fields that are read, in any type of record. The rest are only skipped over: events repeat
/// whole outputs for display, and the settings of each turn are long.
const FIELDS: [&str; 28] = [
    "type",
    "timestamp",
    "ordinal",
    "record_type",
    "id",
    "cwd",
    "forked_from_id",
    "history_base",
    "subagent_history_start_ordinal",
    "model",
    "thread_settings",
    "info",
    "rate_limits",
    "usage",
    "response_id",
    "num_turns",
    "message",
    "replacement_history",
    "role",
    "content",
    "summary",
    "name",
    "call_id",
    "arguments",
    "input",
    "action",
    "output",
    "internal_chat_message_metadata_passthrough",
];

/// A record, or its payload, with only the fields that are read.
pub(super) struct RawRecord(Value);

pub(super) struct Record {
    /// The record's line, from 1, or 0 if the record is in an earlier log.
    pub(super) line: usize,
    /// The record's time, in Unix milliseconds.
    pub(super) at: Option<i64>,
    pub(super) ordinal: Option<u64>,
    pub(super) kind: String,
    pub(super) payload: Value,
}

/// Whether only Codex writes such a record.
pub(crate) fn is_own(record: &Value) -> bool {
    let kinds = ["session_meta", "response_item", "event_msg", "turn_context", "compacted"];
    let is_old_header = record["type"].is_null()
        && record["id"].is_string()
        && record["timestamp"].is_string()
        && ["instructions", "git"].iter().any(|key| record.get(key).is_some());
    (record["payload"].is_object() && kinds.iter().any(|kind| record["type"] == *kind))
        || record["record_type"] == "state"
        || is_old_header
}

impl RawRecord {
    pub(super) fn into_record(self, line: usize) -> Record {
        let mut record = self.0;
        let at = time::milliseconds(&record["timestamp"]);
        let ordinal = record["ordinal"].as_u64();
        let (kind, payload) = match record["type"].as_str() {
            Some(_) if record.get("payload").is_some() => {
                (string(record["type"].take()).unwrap_or_default(), record["payload"].take())
            }
            Some(kind) if BARE_ITEMS.contains(&kind) => ("response_item".into(), record),
            None if record.get("record_type").is_some() => ("world_state".into(), record),
            None if record.get("id").is_some() => ("session_meta".into(), record),
            other => (other.unwrap_or_default().into(), Value::Null),
        };
        Record { line, at, ordinal, kind, payload }
    }
}

impl<'de> Deserialize<'de> for RawRecord {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Fields)
    }
}

struct Fields;

impl<'de> serde::de::Visitor<'de> for Fields {
    type Value = RawRecord;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(self, mut map: A) -> Result<RawRecord, A::Error> {
        let mut fields = Map::new();
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "payload" => drop(fields.insert(key, map.next_value::<RawRecord>()?.0)),
                read if FIELDS.contains(&read) => drop(fields.insert(key, map.next_value()?)),
                _ => drop(map.next_value::<serde::de::IgnoredAny>()?),
            }
        }
        Ok(RawRecord(fields.into()))
    }
}
