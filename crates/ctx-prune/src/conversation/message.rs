//! A message, in no host's own format.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::content::Content;
use crate::models::Model;

/// A message's place on the branch: the number of messages that came before it.
pub type Position = usize;

/// One message.
#[derive(Clone, Debug)]
pub struct Message {
    /// Who wrote the message.
    pub role: Role,
    /// What the message says.
    pub content: Content,
    /// The calls that a script made on the way to this result.
    pub nested_calls: Vec<Call>,
    /// A name for the message that is the same wherever the host shows it, from which its ref is
    /// derived. The id must not hold any of the content. Without one, see
    /// [`Conversation::reference`].
    ///
    /// [`Conversation::reference`]: crate::Conversation::reference
    pub id: Option<String>,
    /// The message must come just before a reply. If that reply is folded, the message is sent
    /// after the recap.
    pub must_precede_reply: bool,
    /// When the message was begun, in Unix milliseconds, or 0 if that is not known.
    pub at: i64,
    /// Where the host keeps the message, such as a line of a log. The engine only reports this
    /// back.
    pub origin: usize,
}

/// Who wrote a message.
#[derive(Clone, Debug)]
pub enum Role {
    /// The person.
    User,
    /// The host or an extension: reminders, notes, the person's own shell commands.
    Host,
    /// What stands in for compacted history. It comes from
    /// [`Step::Compaction`](crate::Step::Compaction).
    Summary,
    /// The system prompt or a change to it. A compaction replaces these.
    System,
    /// The model.
    Reply(Box<Reply>),
    /// A tool.
    Result(ToolResult),
}

/// A reply's calls, and what the request for it used.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// The tool calls, which run as one batch.
    pub calls: Vec<Call>,
    /// The folder that the calls run in, if the host says so. Otherwise it is the conversation's.
    pub folder: Option<String>,
    /// The model that was asked.
    pub model: Model,
    /// The id of the model that the provider named as answering, if it named one.
    pub answered_by: Option<String>,
    /// What the provider reported.
    pub usage: Usage,
    /// The dollars for the provider's earlier passes over this request. `usage` covers only the
    /// last.
    pub other_passes: f64,
    /// The request's cost in dollars: what the host recorded, or else its usage at list prices.
    pub charged: f64,
    /// The request had another system prompt, other tools or other settings than the one before,
    /// which loses the cache.
    pub had_new_settings: bool,
    /// The reply is only history: its request was cut off or is on no record, so nothing is billed
    /// for it.
    pub is_unbilled: bool,
    /// The reply's ref comes from its first call, if it has one. A request shows that call, and not
    /// the [id](Message::id) that a log has for the reply, so this gives the same ref in both.
    pub is_named_by_call: bool,
}

/// The tokens of one request, as its provider reported them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    /// The number of tokens in the whole prompt, cached or not. Zero means that nothing was
    /// reported.
    pub prompt: u64,
    /// The part of the prompt that was read from the cache.
    pub cached: u64,
    /// The number of tokens in the reply, reasoning included.
    pub output: u64,
}

/// A tool call.
#[derive(Clone, Debug, Default)]
pub struct Call {
    /// The id that its result carries. Some providers reuse them.
    pub id: String,
    /// The tool's name.
    pub tool: String,
    /// The arguments.
    pub arguments: Value,
}

impl Call {
    /// A copy of the call, with `change` applied to each string in its arguments.
    pub(crate) fn with_strings(&self, change: &dyn Fn(&str) -> String) -> Self {
        Self {
            id: self.id.clone(),
            tool: self.tool.clone(),
            arguments: changed(&self.arguments, change),
        }
    }
}

fn changed(value: &Value, change: &dyn Fn(&str) -> String) -> Value {
    match value {
        Value::String(text) => change(text).into(),
        Value::Array(items) => items.iter().map(|item| changed(item, change)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| (name.clone(), changed(field, change))).collect()
        }
        other => other.clone(),
    }
}

/// What ties a result to its call.
#[derive(Clone, Debug)]
pub struct ToolResult {
    /// The [`Call::id`] that the result answers.
    pub call_id: String,
    /// Whether the tool flagged the result as a failure.
    pub is_error: bool,
}

impl Message {
    /// A message with no id, time or origin.
    pub fn new(role: Role, content: impl Into<Content>) -> Self {
        Self {
            role,
            content: content.into(),
            nested_calls: Vec::new(),
            id: None,
            must_precede_reply: false,
            at: 0,
            origin: 0,
        }
    }

    /// The reply, if the model wrote this message.
    pub fn reply(&self) -> Option<&Reply> {
        match &self.role {
            Role::Reply(reply) => Some(reply),
            _ => None,
        }
    }

    /// The result, if a tool wrote this message.
    pub fn result(&self) -> Option<&ToolResult> {
        match &self.role {
            Role::Result(result) => Some(result),
            _ => None,
        }
    }
}

/// Visits every string inside `value`.
pub fn each_string<'a>(value: &'a Value, visit: &mut impl FnMut(&'a str)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter().for_each(|item| each_string(item, visit)),
        Value::Object(fields) => fields.values().for_each(|item| each_string(item, visit)),
        _ => {}
    }
}
