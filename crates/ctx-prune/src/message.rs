//! What a host tells the engine, in no host's own format.

use serde_json::Value;

use crate::{Event, Model, RECALL_TOOL};

/// Text is sized at this many bytes a token. Real tokenizers give code fewer, so savings err low.
pub(crate) const BYTES_PER_TOKEN: u64 = 4;

/// What an image counts as, however long its encoding is.
const IMAGE_TOKENS: u64 = 1_200;

/// The estimated size of `bytes` of text.
pub fn tokens(bytes: usize) -> u64 {
    bytes as u64 / BYTES_PER_TOKEN
}

/// A message's place on the branch: the number of messages that came before it.
pub type Position = usize;

/// One thing that happened on a branch.
#[derive(Clone, Debug)]
pub enum Step {
    /// A message was added. It takes the next [`Position`].
    Message(Message),
    /// The host replaced old history with a summary, which takes the next [`Position`].
    Compaction {
        /// What stands in for the old history.
        summary: String,
        /// The first old message that is still sent, if any is.
        keep_from: Option<Position>,
    },
    /// The host changed what an earlier message sends.
    HostEdit {
        /// The message.
        target: Position,
        /// Its new content, or `None` to leave it out.
        content: Option<Content>,
    },
    /// A request that added no message: a cache refresh, or one that failed or was aborted.
    Touch {
        /// The [`Model::id`] that it went to.
        model: String,
        /// When, in Unix milliseconds.
        at: i64,
    },
    /// A decision was recorded.
    Ledger(Event),
}

/// One message.
#[derive(Clone, Debug)]
pub struct Message {
    /// Who wrote it.
    pub role: Role,
    /// What it says.
    pub content: Content,
    /// When it was begun, in Unix milliseconds.
    pub at: i64,
    /// Where the host keeps it, such as a line of a log. It is only ever reported back.
    pub origin: usize,
}

/// The text blocks of a message joined by newlines, and how many images came with them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Content {
    /// The text.
    pub text: String,
    /// The number of images.
    pub images: u32,
}

impl<T: Into<String>> From<T> for Content {
    fn from(text: T) -> Self {
        Self { text: text.into(), images: 0 }
    }
}

impl Content {
    pub(crate) fn image_tokens(&self) -> u64 {
        u64::from(self.images) * IMAGE_TOKENS
    }
}

/// Who wrote a message.
#[derive(Clone, Debug)]
pub enum Role {
    /// The person.
    User,
    /// The host or an extension: reminders, notes, the person's own shell commands.
    Host,
    /// What stands in for compacted history. It comes from [`Step::Compaction`].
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
    /// The readable part of its reasoning, if it has a reasoning block at all.
    pub reasoning: Option<String>,
    /// The model that answered.
    pub model: Model,
    /// What the provider reported.
    pub usage: Usage,
    /// What the host recorded as its cost, in dollars.
    pub charged: f64,
}

/// The tokens of one request, as its provider reported them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// The whole prompt, cached or not. Zero means that nothing was reported.
    pub prompt: u64,
    /// The part of the prompt that was read from the cache.
    pub cached: u64,
    /// The reply, reasoning included.
    pub output: u64,
}

impl Reply {
    /// Whether all that it does is ask for omitted text.
    pub(crate) fn only_recalls(&self) -> bool {
        !self.calls.is_empty() && self.calls.iter().all(|call| call.tool == RECALL_TOOL)
    }
}

/// A tool call.
#[derive(Clone, Debug)]
pub struct Call {
    /// The id that its result carries. Some providers reuse them.
    pub id: String,
    /// The tool's name.
    pub tool: String,
    /// The arguments.
    pub arguments: Value,
}

/// What ties a result to its call.
#[derive(Clone, Debug)]
pub struct ToolResult {
    /// The [`Call::id`] that it answers.
    pub call_id: String,
    /// Whether the tool flagged it as a failure.
    pub is_error: bool,
}

impl Message {
    /// A message with no time and no origin.
    pub fn new(role: Role, content: impl Into<Content>) -> Self {
        Self { role, content: content.into(), at: 0, origin: 0 }
    }

    /// Its reply part, if the model wrote it.
    pub fn reply(&self) -> Option<&Reply> {
        match &self.role {
            Role::Reply(reply) => Some(reply),
            _ => None,
        }
    }

    /// Its result part, if a tool wrote it.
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
