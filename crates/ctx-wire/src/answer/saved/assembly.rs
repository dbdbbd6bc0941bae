//! Puts a reply together from the bodies or the events of a response.

use std::collections::BTreeMap;

use ctx_core::text::clip;
use serde_json::Value;

use super::failure::error_in;
use super::{NoReply, Reply};

/// What has been read so far.
#[derive(Default)]
pub(super) struct Assembly {
    /// At least one value was a provider's body or event.
    pub(super) is_response: bool,
    /// At least one value was a model's answer with no provider's response around it.
    pub(super) has_bare_answer: bool,
    /// At least one value of no known format had a model's findings inside one of its strings.
    pub(super) has_unread_answer: bool,
    /// The messages that have come to their end.
    ended: Vec<Message>,
    /// The messages that a stream has begun, keyed by their choice's index.
    open: BTreeMap<u64, Message>,
    model: Option<String>,
}

/// One of the model's messages.
#[derive(Default)]
struct Message {
    text: String,
    refusal: String,
    /// Why the message ended, in the provider's word.
    stop_reason: Option<String>,
}

impl Assembly {
    /// Takes in a body, an event or a list of those. Any other value is passed over.
    pub(super) fn take(&mut self, value: &Value) -> Result<(), NoReply> {
        if let Value::Array(values) = value {
            return values.iter().try_for_each(|value| self.take(value));
        }
        if let Some(error) = error_in(value) {
            return Err(NoReply::Failed(clip(&error, 400).into()));
        }
        if value.get("custom_id").is_some() {
            // A line of a batch's results, from Anthropic or from OpenAI.
            let result = &value["result"];
            let inside = [result, &result["message"], &value["response"]["body"]];
            let before = self.ended.len();
            inside.into_iter().try_for_each(|value| self.take(value))?;
            let failed = || {
                NoReply::Failed(format!(
                    "the request {} of a batch has no reply",
                    clip(&value["custom_id"].to_string(), 80)
                ))
            };
            return (self.ended.len() > before).then_some(()).ok_or_else(failed);
        }
        let kind = value["type"].as_str().unwrap_or_default();
        if let Some(choices) = value["choices"].as_array() {
            choices.iter().for_each(|choice| self.take_choice(choice));
        } else if value["object"] == "response" {
            self.take_response(value);
        } else if kind == "message" || (value["role"] == "assistant" && kind.is_empty()) {
            self.ended.push(Message::whole(value, value.get("stop_reason")));
        } else if kind.starts_with("message_") || kind.starts_with("content_block_") {
            self.take_messages_event(kind, value)?;
        } else if ["response.completed", "response.incomplete", "response.failed"].contains(&kind) {
            // The last event repeats all that the others have said.
            self.open.clear();
            self.take(&value["response"])?;
        } else if kind.starts_with("response.") {
            self.open.entry(0).or_default();
        } else if let ("result", Some(text)) = (kind, value["result"].as_str()) {
            self.take_claude_code_result(value, text);
        } else if kind == "system" && value["subtype"] == "init" {
            // Claude Code's stream has begun, and is cut off unless a result follows.
        } else {
            let is_bare_answer = value.get("findings").is_some();
            self.has_bare_answer |= is_bare_answer;
            self.has_unread_answer |=
                !is_bare_answer && value.to_string().contains(r#"\"findings\""#);
            return Ok(());
        }
        self.is_response = true;
        let model = value["model"].as_str().or(value["message"]["model"].as_str());
        if let Some(model) = model.filter(|model| !model.is_empty()) {
            self.model = Some(model.into());
        }
        Ok(())
    }

    /// A choice of a chat completion, or its part in one chunk.
    fn take_choice(&mut self, choice: &Value) {
        let reason = choice.get("finish_reason");
        if choice["message"].is_object() {
            return self.ended.push(Message::whole(&choice["message"], reason));
        }
        let index = choice["index"].as_u64().unwrap_or(0);
        let mut message = self.open.remove(&index).unwrap_or_default();
        message.add(&choice["delta"]);
        message.stop_reason = reason.and_then(word);
        if message.stop_reason.is_some() {
            self.ended.push(message);
        } else if !message.text.is_empty() || !message.refusal.is_empty() {
            self.open.insert(index, message);
        }
    }

    fn take_messages_event(&mut self, kind: &str, event: &Value) -> Result<(), NoReply> {
        if kind == "message_start" && !self.open.is_empty() {
            return Err(NoReply::CutOff);
        }
        let message = self.open.entry(0).or_default();
        match kind {
            "content_block_start" => message.add_block(&event["content_block"]),
            "content_block_delta" => message.add_block(&event["delta"]),
            "message_delta" => {
                message.stop_reason =
                    word(&event["delta"]["stop_reason"]).or(message.stop_reason.take());
            }
            "message_stop" => self.ended.extend(self.open.remove(&0)),
            _ => {}
        }
        Ok(())
    }

    /// The last value that `claude -p` prints as JSON. With `--json-schema`, the answer is not in
    /// its `text`.
    fn take_claude_code_result(&mut self, result: &Value, text: &str) {
        let structured = result.get("structured_output").filter(|output| !output.is_null());
        self.ended.push(match structured {
            Some(output) => Message { text: output.to_string(), ..Message::default() },
            None => Message {
                text: text.into(),
                stop_reason: word(&result["stop_reason"]),
                ..Message::default()
            },
        });
    }

    fn take_response(&mut self, response: &Value) {
        let reason = word(&response["incomplete_details"]["reason"]);
        let stop_reason = reason.or_else(|| word(&response["status"]));
        let mut message = Message { stop_reason, ..Message::default() };
        let items = response["output"].as_array().into_iter().flatten();
        items.filter(|item| item["type"] == "message").for_each(|item| message.add(item));
        self.ended.push(message);
    }

    pub(super) fn finish(self) -> Result<Reply, NoReply> {
        let refusal = self.ended.iter().chain(self.open.values()).find_map(Message::refusal);
        // A refusal is reported even if the response is incomplete.
        if refusal.is_none() {
            if !self.open.is_empty() || self.ended.is_empty() {
                return Err(NoReply::CutOff);
            }
            self.ended.iter().try_for_each(Message::check_is_whole)?;
        }
        let texts: Vec<String> = self.ended.into_iter().map(|message| message.text).collect();
        Ok(Reply { text: texts.join("\n\n"), refusal, model: self.model })
    }
}

impl Message {
    /// A message that was not streamed. A provider gives a null `reason` while it is still writing.
    fn whole(message: &Value, reason: Option<&Value>) -> Self {
        let stop_reason = reason.map(|reason| word(reason).unwrap_or("no reason given".into()));
        let mut whole = Self { stop_reason, ..Self::default() };
        whole.add(message);
        whole
    }

    /// Adds the content of a message, or of a part of one.
    fn add(&mut self, message: &Value) {
        self.refusal += message["refusal"].as_str().unwrap_or_default();
        match &message["content"] {
            Value::String(text) => self.text += text,
            Value::Array(blocks) => blocks.iter().for_each(|block| self.add_block(block)),
            _ => {}
        }
    }

    /// Blocks are joined with nothing between them, since citations split a text anywhere.
    fn add_block(&mut self, block: &Value) {
        match block["type"].as_str() {
            Some("text" | "text_delta" | "output_text") | None => {
                self.text += block["text"].as_str().unwrap_or_default();
            }
            Some("refusal") => self.refusal += block["refusal"].as_str().unwrap_or_default(),
            Some(_) => {}
        }
    }

    fn refusal(&self) -> Option<String> {
        match self.stop_reason.as_deref() {
            _ if !self.refusal.trim().is_empty() => Some(self.refusal.clone()),
            Some(reason @ ("refusal" | "content_filter")) => {
                Some(format!("the provider stopped the answer ({reason})"))
            }
            _ => None,
        }
    }

    /// Fails unless the message is finished. An unknown stop reason counts as not finished.
    fn check_is_whole(&self) -> Result<(), NoReply> {
        match self.stop_reason.as_deref() {
            None | Some("end_turn" | "stop" | "stop_sequence" | "completed" | "eos") => Ok(()),
            Some(reason @ ("max_tokens" | "length" | "max_output_tokens")) => {
                Err(NoReply::OutOfTokens(reason.into()))
            }
            Some(reason) => Err(NoReply::Unfinished(clip(reason, 80).into())),
        }
    }
}

fn word(value: &Value) -> Option<String> {
    value.as_str().filter(|word| !word.is_empty()).map(str::to_ascii_lowercase)
}
