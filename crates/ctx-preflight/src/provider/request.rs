//! A request in any of the four formats, as one list of parts.

use axum::http::HeaderMap;
use ctx_core::Digest;
use serde_json::{Value, json};

/// A provider's wire format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// Anthropic Messages.
    Anthropic,
    /// OpenAI Chat Completions.
    Chat,
    /// OpenAI Responses.
    Responses,
    /// Google's `generateContent`.
    Google,
}

impl Api {
    /// Pi's name for the format.
    pub fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic-messages",
            Self::Chat => "openai-completions",
            Self::Responses => "openai-responses",
            Self::Google => "google-generative-ai",
        }
    }
}

/// One request, and what became of it.
#[derive(Debug, Default)]
pub struct Received {
    /// The name of the provider that the request was sent to.
    pub provider: String,
    /// The request's path.
    pub path: String,
    /// The request's headers.
    pub headers: HeaderMap,
    /// The request's format, if it is a chat request.
    pub api: Option<Api>,
    /// The request's exact body.
    pub body: String,
    /// The digests of the request's tools, its system prompt and each message or block, without
    /// cache marks.
    pub parts: Vec<Digest>,
    /// The status that the request was answered with.
    pub status: u16,
    /// The prompt's size in tokens, at 4 bytes of JSON a token.
    pub prompt: u64,
    /// How many of the prompt's tokens were in the cache.
    pub cached: u64,
    /// How many of the other tokens were written to the cache for an hour.
    pub long_writes: u64,
    /// How many cache marks the request has before the end of its messages.
    pub marks_in_middle: usize,
    /// The size of the answer, in tokens.
    pub output: u64,
    /// How many of the request's reasoning blocks follow an edit.
    pub dropped_reasoning: usize,
}

impl Received {
    pub(super) fn new(path: &str, headers: HeaderMap, body: String) -> Self {
        let routes = [
            ("/messages", Api::Anthropic),
            ("/chat/completions", Api::Chat),
            ("/responses", Api::Responses),
            (":streamGenerateContent", Api::Google),
        ];
        let api = routes.into_iter().find(|(end, _)| path.ends_with(end)).map(|(_, api)| api);
        let provider = path.split('/').nth(1).unwrap_or_default().into();
        Self { provider, path: path.into(), headers, api, body, status: 200, ..Self::default() }
    }

    /// The request's body, parsed.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }

    /// The value of a header, or an empty string.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    /// Whether the request asks for a compaction or a branch summary.
    pub fn is_summary(&self) -> bool {
        self.body.contains("You are a context summarization assistant")
            || self.header("x-claude-code-request-class") == "compaction"
            || self.body.contains(r#""type":"compaction_trigger""#)
    }

    /// Whether Claude Code or Codex says that the request is for a title or the like.
    pub fn is_aside(&self) -> bool {
        self.header("x-claude-code-request-class") == "auxiliary"
            || self.header("x-codex-turn-metadata").contains("thread_title")
    }

    /// Whether the request is `earlier` with more at the end.
    pub fn extends(&self, earlier: &Self) -> bool {
        self.parts.starts_with(&earlier.parts)
    }

    /// The request's simulated cost with cached reads at 0.1. See [`Self::cost_at`].
    pub fn cost(&self) -> f64 {
        self.cost_at(0.1)
    }

    /// The request's simulated cost in uncached input tokens: cached reads at `read`, writes at
    /// 1.25 or, for an hour, at 2, and output at 5.
    pub fn cost_at(&self, read: f64) -> f64 {
        let written = if self.status == 200 { self.prompt - self.cached } else { 0 };
        let writes = written as f64 * 1.25 + self.long_writes as f64 * 0.75;
        self.cached as f64 * read + writes + self.output as f64 * 5.0
    }

    /// The text of the request's tool results, in order.
    pub fn results(&self) -> Vec<String> {
        let parts = self.api.map(|api| Prompt::of(api, &self.json()).parts).unwrap_or_default();
        let blocks = parts.iter().flat_map(|part| match part["parts"].as_array() {
            Some(blocks) => blocks.iter().collect(),
            None => vec![part],
        });
        let result = |block: &Value| {
            let is_result = block["type"] == "tool_result" || block["role"] == "tool";
            let response = &block["functionResponse"]["response"];
            let content = if is_result { &block["content"] } else { &block["output"] };
            if let Some(parts) = content.as_array().filter(|_| !is_result) {
                return Some(parts.iter().filter_map(|part| part["text"].as_str()).collect());
            }
            let texts = [content, &content[0]["text"], &response["output"], &response["error"]];
            texts.into_iter().find_map(Value::as_str).map(String::from)
        };
        blocks.filter_map(result).collect()
    }

    /// The request's recaps, and then its stubs.
    pub fn omissions(&self) -> Vec<String> {
        let texts = self.prompts().into_iter().chain(self.results());
        texts.filter(|text| text.starts_with("[ctx omitted ")).collect()
    }

    /// Each text that the request sends in the user's role, in order.
    pub fn prompts(&self) -> Vec<String> {
        let json = self.json();
        let messages =
            ["messages", "input", "contents"].into_iter().find_map(|key| json[key].as_array());
        let texts = |message: &Value| {
            let content = message.get("content").unwrap_or(&message["parts"]);
            let blocks = content.as_array().into_iter().flatten().map(|block| &block["text"]);
            blocks.chain([content]).filter_map(Value::as_str).map(String::from).collect::<Vec<_>>()
        };
        messages
            .into_iter()
            .flatten()
            .filter(|message| message["role"] == "user")
            .flat_map(texts)
            .collect()
    }
}

pub(super) struct Prompt {
    /// The first [`Self::HEAD`] are the tools and the system prompt.
    parts: Vec<Value>,
    pub(super) texts: Vec<String>,
    /// The cache marks, in the order of their parts.
    pub(super) marks: Vec<Mark>,
    /// The last part before the conversation, for a model of OpenAI's that takes breakpoints.
    pub(super) end_of_instructions: Option<usize>,
}

/// A cache mark in one part of a prompt.
pub(super) struct Mark {
    pub(super) part: usize,
    pub(super) is_for_an_hour: bool,
}

impl Prompt {
    const HEAD: usize = 2;

    pub(super) fn of(api: Api, json: &Value) -> Self {
        let (system, messages) = match api {
            Api::Anthropic | Api::Chat => ("system", "messages"),
            Api::Responses => ("instructions", "input"),
            Api::Google => ("systemInstruction", "contents"),
        };
        let mut parts = vec![json["tools"].clone(), json[system].clone()];
        for message in json[messages].as_array().into_iter().flatten() {
            match (api, &message["content"]) {
                (Api::Anthropic, Value::Array(blocks)) => parts.extend(blocks.iter().cloned()),
                (Api::Anthropic, Value::String(text)) => {
                    parts.push(json!({"type": "text", "text": text}));
                }
                (Api::Responses, _) if message["output"].is_string() => {
                    let mut item = message.clone();
                    item["output"] = json!([{"type": "input_text", "text": message["output"]}]);
                    parts.push(item);
                }
                _ => parts.push(message.clone()),
            }
        }
        let mut marks = Vec::new();
        for (part, value) in parts.iter_mut().enumerate() {
            take_marks(value, &mut |mark| {
                marks.push(Mark { part, is_for_an_hour: mark["ttl"] == "1h" })
            });
        }
        let takes_breakpoints =
            json["model"].as_str().is_some_and(|model| model.starts_with("gpt-6"));
        let first_prompt = parts.iter().position(|part| part["role"] == "user");
        let end_of_instructions = first_prompt.filter(|_| takes_breakpoints).map(|part| part - 1);
        Self {
            texts: parts.iter().map(Value::to_string).collect(),
            parts,
            marks,
            end_of_instructions,
        }
    }

    /// Whether a mark on this `part` is neither before the messages nor the one that ends them.
    pub(super) fn is_in_middle(&self, part: usize) -> bool {
        part >= Self::HEAD
            && self
                .marks
                .last()
                .is_some_and(|last| part < last.part || self.end_of_instructions.is_some())
    }

    pub(super) fn digests(&self) -> Vec<Digest> {
        self.texts.iter().map(|text| Digest::of_bytes("part", text.as_bytes())).collect()
    }

    pub(super) fn tokens(&self) -> u64 {
        self.texts.iter().map(|text| text.len() as u64 / 4).sum()
    }

    /// The signature for new reasoning, and how many blocks no longer match what is before them.
    pub(super) fn reasoning(&self) -> (String, usize) {
        let mut signature = String::new();
        let mut stale = 0;
        for (part, text) in self.parts.iter().zip(&self.texts) {
            if part["type"] == "thinking" {
                let own = part["thinking"].as_str().unwrap_or_default();
                stale += usize::from(part["signature"] != sign(&signature, own));
            } else {
                signature = sign(&signature, text);
            }
        }
        (signature, stale)
    }
}

/// Binds `text` to the `prefix` before it.
pub(super) fn sign(prefix: &str, text: &str) -> String {
    Digest::of_bytes(prefix, text.as_bytes()).to_string()
}

fn take_marks(value: &mut Value, found: &mut dyn FnMut(Value)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| take_marks(item, found)),
        Value::Object(fields) => {
            for (_, parts) in
                fields.iter_mut().filter(|(name, _)| *name == "content" || *name == "output")
            {
                take_marks(parts, found);
            }
            let names = ["cache_control", "prompt_cache_breakpoint"];
            names.into_iter().filter_map(|name| fields.shift_remove(name)).for_each(found);
        }
        _ => {}
    }
}
