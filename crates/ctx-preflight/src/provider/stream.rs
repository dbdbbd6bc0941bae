//! An answer as server-sent events, in each format.

use std::fmt::Write as _;

use serde_json::{Value, json};

use super::request::{Api, Received, sign};

pub(super) struct Reply {
    pub(super) serial: usize,
    pub(super) text: String,
    pub(super) calls: Vec<(String, Value)>,
    pub(super) model: Option<String>,
    /// The prefix to bind reasoning to, if there is to be any.
    pub(super) signature: Option<String>,
}

impl Reply {
    pub(super) fn tokens(&self) -> u64 {
        let calls: usize =
            self.calls.iter().map(|(_, arguments)| arguments.to_string().len()).sum();
        (self.text.len() + calls) as u64 / 4 + 10
    }

    pub(super) fn events(&self, api: Api, used: &Received) -> String {
        let events = match api {
            Api::Anthropic => self.anthropic(used),
            Api::Chat => self.chat(used),
            Api::Responses => self.responses(used),
            Api::Google => self.google(used),
        };
        let mut stream = String::new();
        for event in events {
            let name = event["type"].as_str().map(|name| format!("event: {name}\n"));
            let _ = write!(stream, "{}data: {event}\n\n", name.unwrap_or_default());
        }
        if api == Api::Chat { stream + "data: [DONE]\n\n" } else { stream }
    }

    /// Each call's index, id, tool and arguments.
    fn calls(&self) -> impl Iterator<Item = (usize, String, &str, &Value)> {
        self.calls.iter().enumerate().map(|(index, (tool, arguments))| {
            (index, format!("call_{}_{index}", self.serial), tool.as_str(), arguments)
        })
    }

    fn anthropic(&self, used: &Received) -> Vec<Value> {
        let mut blocks = Vec::new();
        if let Some(prefix) = &self.signature {
            // Models repeat what they work with, so the reasoning holds the text and the calls.
            let thought = format!("Next: {} {}", self.text, json!(self.calls));
            let deltas = vec![
                json!({"type": "signature_delta", "signature": sign(prefix, &thought)}),
                json!({"type": "thinking_delta", "thinking": thought}),
            ];
            blocks.push((json!({"type": "thinking", "thinking": ""}), deltas));
        }
        if !self.text.is_empty() {
            let delta = json!({"type": "text_delta", "text": self.text});
            blocks.push((json!({"type": "text", "text": ""}), vec![delta]));
        }
        blocks.extend(self.calls().map(|(_, id, name, arguments)| {
            let delta = json!({"type": "input_json_delta", "partial_json": arguments.to_string()});
            (json!({"type": "tool_use", "id": id, "name": name, "input": {}}), vec![delta])
        }));
        let written = (used.prompt - used.cached).saturating_sub(1);
        let for_an_hour = used.long_writes.min(written);
        let usage = json!({"input_tokens": 1, "output_tokens": used.output,
            "cache_read_input_tokens": used.cached.min(used.prompt - 1),
            "cache_creation_input_tokens": written,
            "cache_creation": {"ephemeral_1h_input_tokens": for_an_hour}});
        let message = json!({"id": format!("msg_{}", self.serial), "type": "message", "role": "assistant",
            "model": used.json()["model"], "content": [], "usage": usage});
        let mut events = vec![json!({"type": "message_start", "message": message})];
        for (index, (block, deltas)) in blocks.into_iter().enumerate() {
            events.push(
                json!({"type": "content_block_start", "index": index, "content_block": block}),
            );
            let delta =
                |delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
            events.extend(deltas.into_iter().map(delta));
            events.push(json!({"type": "content_block_stop", "index": index}));
        }
        let stop = if self.calls.is_empty() { "end_turn" } else { "tool_use" };
        events
            .push(json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}));
        events.push(json!({"type": "message_stop"}));
        events
    }

    fn chat(&self, used: &Received) -> Vec<Value> {
        let calls = self.calls().map(|(index, id, name, arguments)| {
            let function = json!({"name": name, "arguments": arguments.to_string()});
            json!({"index": index, "id": id, "type": "function", "function": function})
        });
        let delta = json!({"content": self.text, "tool_calls": calls.collect::<Vec<_>>()});
        let stop = if self.calls.is_empty() { "stop" } else { "tool_calls" };
        let usage = json!({"prompt_tokens": used.prompt, "completion_tokens": used.output,
            "prompt_tokens_details": {"cached_tokens": used.cached}});
        vec![json!({"model": self.model, "usage": usage,
            "choices": [{"index": 0, "delta": delta, "finish_reason": stop}]})]
    }

    fn responses(&self, used: &Received) -> Vec<Value> {
        let content = json!([{"type": "output_text", "text": self.text}]);
        let id = format!("msg_{}", self.serial);
        let message = if used.body.contains(r#""type":"compaction_trigger""#) {
            json!({"type": "compaction", "id": id, "encrypted_content": sign(&id, &self.text)})
        } else {
            json!({"type": "message", "id": id, "role": "assistant", "content": content})
        };
        let calls = self.calls().map(|(_, id, name, arguments)| {
            if arguments.is_string() {
                return json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": arguments});
            }
            let mut call = json!({"type": "function_call", "id": format!("fc_{id}"), "call_id": id,
                "name": name, "arguments": arguments.to_string()});
            if let Some((namespace, name)) = name.split_once('.') {
call["namespace"] = namespace.into();
call["name"] = name.into();
            }
            call
        });
        let items = (!self.text.is_empty()).then_some(message).into_iter().chain(calls);
        let mut events = Vec::new();
        for (index, item) in items.enumerate() {
            for kind in ["response.output_item.added", "response.output_item.done"] {
                events.push(json!({"type": kind, "output_index": index, "item": item}));
            }
        }
        let usage = json!({"input_tokens": used.prompt, "output_tokens": used.output,
            "total_tokens": used.prompt + used.output,
            "input_tokens_details": {"cached_tokens": used.cached}});
        let response =
            json!({"id": format!("resp_{}", self.serial), "status": "completed", "usage": usage});
        events.push(json!({"type": "response.completed", "response": response}));
        events
    }

    fn google(&self, used: &Received) -> Vec<Value> {
        let text = (!self.text.is_empty()).then(|| json!({"text": self.text}));
        let calls = self.calls().map(
            |(_, id, name, args)| json!({"functionCall": {"id": id, "name": name, "args": args}}),
        );
        let content =
            json!({"role": "model", "parts": text.into_iter().chain(calls).collect::<Vec<_>>()});
        let usage = json!({"promptTokenCount": used.prompt, "candidatesTokenCount": used.output,
            "cachedContentTokenCount": used.cached, "totalTokenCount": used.prompt + used.output});
        vec![
            json!({"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}),
        ]
    }
}
