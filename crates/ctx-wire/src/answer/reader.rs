//! Relays a provider's answer to the host.
//!
//! Each event is passed on as soon as it is whole, and as it came. The exception is a call that
//! must not run. Its tool is renamed, so the host answers that there is no such tool.

use ctx_prune::Call;
use serde_json::Value;

use super::report::Report;
use crate::format::Format;
use crate::json;
use crate::messages::Parts;
use crate::part::Part;
use crate::responses::Responses;

const ITEM_DONE: &str = "response.output_item.done";

/// Decides on the calls in an answer, before the host hears of them.
pub trait Judge {
    /// The name that a stopped call's tool gets. The model is told that no tool has this name, so
    /// the name has to say why.
    const STOPPED: &str;

    /// Called when a call to `tool` begins. Returns whether the judge must see the call's
    /// arguments, which are then held back until they are complete.
    fn begins(&mut self, id: &str, tool: &str) -> bool;

    /// Whether `call` must not run.
    fn stops(&mut self, call: &Call) -> bool;

    /// An item to send ahead of a call in the Responses format. The reader then pauses.
    fn item_before(&mut self, _call: &Call) -> Option<Value> {
        None
    }
}

/// One of Anthropic's calls whose arguments are still coming.
struct HeldCall {
    start: Value,
    events: Vec<u8>,
    /// The length of the call's start event, which is first in `events`.
    start_bytes: usize,
    arguments: String,
}

/// Reads one answer, in either format.
#[derive(Default)]
pub struct Reader {
    /// What the provider has reported so far.
    pub report: Report,
    unread: Vec<u8>,
    /// How many bytes of `unread` are known to hold no end of an event.
    searched: usize,
    held: Option<HeldCall>,
    /// The reader has sent an item from [`Judge::item_before`]. It continues with the call after
    /// that item at the next read.
    pub is_paused: bool,
}

impl Reader {
    /// How many bytes the reader has not passed on.
    pub fn backlog(&self) -> usize {
        self.unread.len() + self.held.as_ref().map_or(0, |held| held.events.len())
    }

    /// Takes in the next bytes of a stream, and returns those to pass on.
    pub fn read(&mut self, bytes: &[u8], judge: &mut impl Judge) -> Vec<u8> {
        let mut unread = std::mem::take(&mut self.unread);
        let mut passed = Vec::new();
        let mut from = 0;
        unread.extend_from_slice(bytes);
        self.is_paused = false;
        while let Some(end) = end_of_event(&unread, from, self.searched) {
            let event = data_of(&unread[from..end]);
            if let Some(item) = call_done_in(&event).and_then(|call| judge.item_before(&call)) {
                passed.extend(as_event(&serde_json::json!({"type": ITEM_DONE, "item": item})));
                self.is_paused = true;
                break;
            }
            self.take_event(&unread[from..end], event, judge, &mut passed);
            from = end;
            self.searched = end;
        }
        unread.drain(..from);
        self.searched = if self.is_paused { 0 } else { unread.len() };
        self.unread = unread;
        passed
    }

    /// Ends the stream, and returns the last bytes to pass on. The last event may lack its blank
    /// line. A call that is still held was cut off, and is not passed on.
    pub fn finish(&mut self, judge: &mut impl Judge) -> Vec<u8> {
        let rest = std::mem::take(&mut self.unread);
        let mut passed = Vec::new();
        self.take_event(&rest, data_of(&rest), judge, &mut passed);
        passed
    }

    /// Takes in an answer that was not streamed, and returns the one to pass on.
    pub fn read_whole(&mut self, bytes: Vec<u8>, judge: &mut impl Judge) -> Vec<u8> {
        let Ok(mut answer) = json::parse::<Value>(&String::from_utf8_lossy(&bytes)) else {
            return bytes;
        };
        self.report.note(&answer);
        self.report.is_complete = true;
        let key = if answer["content"].is_array() { "content" } else { "output" };
        let items = answer.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten();
        let stopped =
            items.map(|item| stop_if_wanted(item, judge)).filter(|&is_stopped| is_stopped);
        if stopped.count() > 0 { answer.to_string().into() } else { bytes }
    }

    fn take_event(
        &mut self,
        bytes: &[u8],
        mut event: Value,
        judge: &mut impl Judge,
        passed: &mut Vec<u8>,
    ) {
        let kind = event["type"].as_str().unwrap_or_default().to_owned();
        match (kind.as_str(), &mut self.held) {
            // These events are never held back, since the host gives up on a stream that is silent
            // for long.
            ("ping" | "error", _) => {}
            ("content_block_stop", Some(held)) if held.start["index"] == event["index"] => {
                passed.extend(self.held.take().into_iter().flat_map(|held| held.release(judge)));
            }
            (_, Some(held)) => {
                held.arguments += event["delta"]["partial_json"].as_str().unwrap_or_default();
                return held.events.extend_from_slice(bytes);
            }
            ("content_block_start", None) if event["content_block"]["type"] == "tool_use" => {
                let [id, tool] = ["id", "name"]
                    .map(|key| event["content_block"][key].as_str().unwrap_or_default());
                if judge.begins(id, tool) {
                    let events = bytes.into();
                    let start_bytes = bytes.len();
                    self.held = Some(HeldCall {
                        start: event,
                        events,
                        start_bytes,
                        arguments: String::new(),
                    });
                    return;
                }
            }
            (ITEM_DONE, None)
                if event.get_mut("item").is_some_and(|item| stop_if_wanted(item, judge)) =>
            {
                return passed.extend(as_event(&event));
            }
            ("message_start", None) => self.report.note(&event["message"]),
            ("message_delta", None) => self.report.note(&event),
            ("message_stop", None) => self.report.is_complete = true,
            ("response.completed" | "response.incomplete" | "response.failed", None) => {
                self.report.note(&event["response"]);
                self.report.is_complete = true;
            }
            _ => {}
        }
        passed.extend_from_slice(bytes);
    }
}

impl HeldCall {
    fn release<J: Judge>(mut self, judge: &mut J) -> Vec<u8> {
        let block = &mut self.start["content_block"];
        let [id, tool] = ["id", "name"].map(|key| block[key].as_str().unwrap_or_default().into());
        let arguments = match json::parse(&self.arguments) {
            _ if self.arguments.is_empty() => block["input"].clone(),
            parsed => parsed.unwrap_or(Value::String(self.arguments)),
        };
        if judge.stops(&Call { id, tool, arguments }) {
            block["name"] = J::STOPPED.into();
            self.events.splice(..self.start_bytes, as_event(&self.start));
        }
        self.events
    }
}

/// The call that `event` tells the host to run, if any.
fn call_done_in(event: &Value) -> Option<Call> {
    (event["type"] == ITEM_DONE).then(|| call_in(&event["item"]))?
}

/// Reads a block or an item as a call, if it is one.
fn call_in(piece: &Value) -> Option<Call> {
    if piece["type"] == "tool_use" {
        return Parts::of(Value::Array(vec![piece.clone()])).calls.pop();
    }
    match Responses.part(piece.clone(), &[]) {
        Part::OfReply(_, mut calls) => calls.pop(),
        _ => None,
    }
}

/// Renames the tool of `piece` if it is a call that must not run, and says whether it did.
fn stop_if_wanted<J: Judge>(piece: &mut Value, judge: &mut J) -> bool {
    let is_stopped =
        call_in(piece).is_some_and(|call| judge.begins(&call.id, &call.tool) && judge.stops(&call));
    if is_stopped {
        piece["name"] = J::STOPPED.into();
    }
    is_stopped
}

/// Where the event that starts at `from` ends, which is after a blank line and past `searched`.
fn end_of_event(bytes: &[u8], from: usize, searched: usize) -> Option<usize> {
    let ends = memchr::memchr_iter(b'\n', &bytes[searched..]).map(|at| searched + at + 1);
    ends.into_iter()
        .find(|&end| bytes[from..end].ends_with(b"\n\n") || bytes[from..end].ends_with(b"\n\r\n"))
}

fn data_of(event: &[u8]) -> Value {
    let text = String::from_utf8_lossy(event);
    let data: Vec<&str> = text.lines().filter_map(|line| line.strip_prefix("data:")).collect();
    json::parse(&data.join("\n")).unwrap_or_default()
}

fn as_event(data: &Value) -> Vec<u8> {
    format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap_or_default()).into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Stops the calls whose arguments say so.
    struct ByArguments;

    impl Judge for ByArguments {
        const STOPPED: &str = "stopped";

        fn begins(&mut self, _: &str, _: &str) -> bool {
            true
        }

        fn stops(&mut self, call: &Call) -> bool {
            call.arguments["stop"] == true
        }
    }

    fn stream(arguments: [&str; 2]) -> String {
        let delta = |json| json!({"type": "content_block_delta", "index": 0, "delta": {"partial_json": json}});
        let events = [
            json!({"type": "message_start", "message": {"usage": {"input_tokens": 5, "cache_read_input_tokens": 90}}}),
            json!({"type": "content_block_start", "index": 0, "content_block": {"type": "tool_use", "id": "a", "name": "Write"}}),
            delta(arguments[0]),
            delta(arguments[1]),
            json!({"type": "content_block_stop", "index": 0}),
            json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 7}}),
            json!({"type": "message_stop"}),
        ];
        String::from_utf8(events.iter().flat_map(as_event).collect()).unwrap()
    }

    fn relayed(stream: &str, chunk: usize) -> (String, Report) {
        let mut reader = Reader::default();
        let mut passed: Vec<u8> = stream
            .as_bytes()
            .chunks(chunk)
            .flat_map(|bytes| reader.read(bytes, &mut ByArguments))
            .collect();
        passed.extend(reader.finish(&mut ByArguments));
        (String::from_utf8(passed).unwrap(), reader.report)
    }

    #[test]
    fn a_stream_is_passed_on_as_it_came_however_it_is_cut_up() {
        let plain = stream([r#"{"text": "é"#, r#""}"#]);
        for stream in
            [plain.replace('\n', "\r\n"), format!(": comment\n\n{}", plain.trim_end()), plain]
        {
            for chunk in [1, 2, 7, 4_096] {
                let (passed, report) = relayed(&stream, chunk);
                assert_eq!(passed, stream);
                assert!(
                    report.is_complete
                        && report.used("").usage
                            == ctx_prune::Usage { prompt: 95, cached: 90, output: 7 }
                );
            }
        }
    }

    #[test]
    fn a_call_that_must_not_run_is_renamed_and_one_that_is_cut_off_never_arrives() {
        let stream = stream([r#"{"st"#, r#"op": true}"#]);
        assert_eq!(relayed(&stream, 3).0, stream.replace("Write", ByArguments::STOPPED));
        let broken = &stream[..stream.find("event: content_block_stop").unwrap()];
        assert!(!relayed(broken, 3).0.contains("tool_use"));
    }
}
