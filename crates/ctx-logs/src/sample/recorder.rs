//! Writes a version 3 log, with the usage that a caching provider would have reported.

use ctx_prune::tokens;
use serde_json::{Value, json};

/// Dollars for a million tokens.
const PRICES: [(&str, f64); 4] =
    [("input", 3.0), ("output", 15.0), ("cacheRead", 0.3), ("cacheWrite", 3.75)];
const SYSTEM_PROMPT_TOKENS: u64 = 2_600;
const CACHE_MILLISECONDS: i64 = 300_000;

pub(super) struct Recorder {
    pub(super) log: String,
    pub(super) requests: usize,
    entries: usize,
    now: i64,
    last_request: i64,
    context: u64,
    cached: u64,
}

impl Recorder {
    pub(super) fn new() -> Self {
        let header = json!({"type": "session", "version": 3, "id": "scripted-sample",
            "timestamp": "2026-03-02T09:00:00.000Z", "cwd": "/home/dev/shop"});
        Self {
            log: format!("{header}\n"),
            requests: 0,
            entries: 0,
            now: 1_772_442_000_000,
            last_request: 0,
            context: SYSTEM_PROMPT_TOKENS,
            cached: 0,
        }
    }

    pub(super) fn user(&mut self, after_seconds: u32, text: &str) {
        self.now += i64::from(after_seconds) * 1_000;
        self.context += tokens(text.len());
        self.append(json!({"role": "user", "content": text}));
    }

    /// A reply that ends the agent's turn.
    pub(super) fn answer(&mut self, text: &str) {
        self.reply(&json!([{"type": "text", "text": text}]), "stop");
    }

    /// A reply that thinks and makes `(tool, arguments, output)` calls, then their results.
    pub(super) fn work(&mut self, thought: &str, calls: &[(&str, Value, String)]) {
        let request = self.requests;
        let id = |index: usize| format!("call_{request}_{index}");
        let mut content = vec![json!({"type": "thinking", "thinking": thought})];
        content.extend(calls.iter().enumerate().map(|(index, (tool, arguments, _))| {
            json!({"type": "toolCall", "id": id(index), "name": tool, "arguments": arguments})
        }));
        self.reply(&content.into(), "toolUse");
        for (index, (tool, _, output)) in calls.iter().enumerate() {
            self.context += tokens(output.len());
            self.append(json!({"role": "toolResult", "toolCallId": id(index), "toolName": tool,
                "content": [{"type": "text", "text": output}],
                "isError": output.ends_with("exited with code 1")}));
        }
    }

    fn reply(&mut self, content: &Value, stop_reason: &str) {
        let read = if self.now - self.last_request > CACHE_MILLISECONDS { 0 } else { self.cached };
        let output = tokens(content.to_string().len());
        let counts = [3, output, read, self.context - read - 3];
        let mut usage = json!({"totalTokens": self.context + output, "cost": {}});
        let mut total = 0.0;
        for ((key, price), count) in PRICES.into_iter().zip(counts) {
            let cost = count as f64 * price / 1e6;
            usage[key] = count.into();
            usage["cost"][key] = cost.into();
            total += cost;
        }
        usage["cost"]["total"] = total.into();
        self.cached = self.context - 3;
        self.last_request = self.now;
        self.context += output;
        self.requests += 1;
        self.append(json!({"role": "assistant", "content": content, "api": "anthropic-messages",
            "provider": "scripted", "model": "sample", "usage": usage, "stopReason": stop_reason}));
        self.now += 6_000;
    }

    fn append(&mut self, mut message: Value) {
        let id = |index: usize| format!("{index:08x}");
        message["timestamp"] = self.now.into();
        let time = jiff::Timestamp::from_millisecond(self.now).unwrap_or_default().to_string();
        let entry = json!({"type": "message", "id": id(self.entries),
            "parentId": self.entries.checked_sub(1).map(id), "timestamp": time, "message": message});
        self.entries += 1;
        self.log.extend([entry.to_string().as_str(), "\n"]);
    }
}
