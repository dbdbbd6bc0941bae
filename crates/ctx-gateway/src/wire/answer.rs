//! Reads an answer on its way to the host: its usage, and the calls in it.
//!
//! Each event is passed on as soon as it is whole, and as it came. The exception is a call that
//! must not run. Its tool is renamed, so the host answers that there is no such tool.

use ctx_logs::wire::Part;
use ctx_logs::{Used, multiple_of_tier};
use ctx_prune::Call;
use serde_json::Value;

use super::hook_check::HookCheck;

/// The model is told that no tool has this name, so the name has to say why.
const STOPPED: &str = "stopped_by_ctx_as_its_hook_cannot_check_or_restore_this_call";

/// Decides on the calls in an answer, before the host hears of them.
pub(crate) trait Judge {
    /// Whether it must see the arguments of a call to this `tool`. Those are then held back until
    /// they are whole.
    fn begins(&mut self, id: &str, tool: &str) -> bool;
    fn stops(&mut self, call: &Call) -> bool;
    /// The check to send ahead of one of Codex's calls, if it needs one. The reader then pauses.
    fn check_before(&mut self, _call: &Call) -> Option<HookCheck> {
        None
    }
}

/// What the provider has reported so far.
#[derive(Clone, Debug, Default)]
pub(crate) struct Report {
    /// The `usage` objects so far, merged.
    counts: Value,
    service_tier: Value,
    pub(crate) model: Option<String>,
    pub(crate) stop_reason: Option<String>,
    pub(crate) is_complete: bool,
}

impl Report {
    /// Takes in a message or a response, or a part of one.
    fn note(&mut self, about: &Value) {
        let text = |value: &Value| value.as_str().map(String::from);
        merge_counts(&mut self.counts, &about["usage"]);
        if about["service_tier"].is_string() {
            self.service_tier = about["service_tier"].clone();
        }
        self.model = text(&about["model"]).or(self.model.take());
        let reasons = [&about["stop_reason"], &about["delta"]["stop_reason"], &about["status"]];
        self.stop_reason = reasons.into_iter().find_map(text).or(self.stop_reason.take());
    }

    /// What the request to `model` has used.
    pub(crate) fn used(&self, model: &str) -> Used {
        let used = Used::of(&self.counts, model);
        Used { price_multiple: used.price_multiple * multiple_of_tier(&self.service_tier), ..used }
    }
}

/// Later events repeat the counts, leave them out, or have 0 for them.
fn merge_counts(known: &mut Value, later: &Value) {
    match (known, later) {
        (Value::Object(known), Value::Object(later)) => {
            for (name, count) in later {
                merge_counts(known.entry(name).or_insert(Value::Null), count);
            }
        }
        (_, Value::Null) => {}
        (known, later) if later.as_u64() < known.as_u64() => {}
        (known, later) => *known = later.clone(),
    }
}

/// One of Anthropic's calls whose arguments are still coming.
struct Held {
    start: Value,
    events: Vec<u8>,
    /// Where the event that started it ends.
    start_bytes: usize,
    arguments: String,
}

#[derive(Default)]
pub(crate) struct Reader {
    pub(crate) report: Report,
    unread: Vec<u8>,
    /// How much of that is known to hold no event's end.
    searched: usize,
    held: Option<Held>,
    /// It has sent a check of the hook, and goes on with the call behind it at the next read.
    pub(crate) is_paused: bool,
}

impl Reader {
    /// How many bytes it has not passed on.
    pub(crate) fn backlog(&self) -> usize {
        self.unread.len() + self.held.as_ref().map_or(0, |held| held.events.len())
    }

    /// Takes in the next bytes of a stream, and returns those to pass on.
    pub(crate) fn read(&mut self, bytes: &[u8], judge: &mut impl Judge) -> Vec<u8> {
        let (mut unread, mut passed, mut from) = (std::mem::take(&mut self.unread), Vec::new(), 0);
        unread.extend_from_slice(bytes);
        self.is_paused = false;
        while let Some(end) = end_of_event(&unread, from, self.searched) {
            let event = data_of(&unread[from..end]);
            if let Some(check) = call_done_in(&event).and_then(|call| judge.check_before(&call)) {
                passed.extend(as_event(&check.event));
                self.is_paused = true;
                break;
            }
            self.take_event(&unread[from..end], event, judge, &mut passed);
            (from, self.searched) = (end, end);
        }
        unread.drain(..from);
        self.searched = if self.is_paused { 0 } else { unread.len() };
        self.unread = unread;
        passed
    }

    /// The stream has ended. A last event may lack its blank line. A call that is still held was cut off.
    pub(crate) fn finish(&mut self, judge: &mut impl Judge) -> Vec<u8> {
        let (rest, mut passed) = (std::mem::take(&mut self.unread), Vec::new());
        self.take_event(&rest, data_of(&rest), judge, &mut passed);
        passed
    }

    /// Takes in an answer that was not streamed, and returns the one to pass on.
    pub(crate) fn read_whole(&mut self, bytes: Vec<u8>, judge: &mut impl Judge) -> Vec<u8> {
        let Ok(mut answer) = ctx_logs::json::parse::<Value>(&String::from_utf8_lossy(&bytes))
        else {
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
            // The host gives up on a stream that is silent for long.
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
                    let (events, start_bytes) = (bytes.into(), bytes.len());
                    self.held =
                        Some(Held { start: event, events, start_bytes, arguments: String::new() });
                    return;
                }
            }
            ("response.output_item.done", None)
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

impl Held {
    fn release(mut self, judge: &mut impl Judge) -> Vec<u8> {
        let block = &mut self.start["content_block"];
        let [id, tool] = ["id", "name"].map(|key| block[key].as_str().unwrap_or_default().into());
        let arguments = match ctx_logs::json::parse(&self.arguments) {
            _ if self.arguments.is_empty() => block["input"].clone(),
            parsed => parsed.unwrap_or(Value::String(self.arguments)),
        };
        if judge.stops(&Call { id, tool, arguments }) {
            block["name"] = STOPPED.into();
            self.events.splice(..self.start_bytes, as_event(&self.start));
        }
        self.events
    }
}

/// The call that `event` has Codex run.
fn call_done_in(event: &Value) -> Option<Call> {
    if event["type"] != "response.output_item.done" {
        return None;
    }
    let Part::OfReply(_, mut calls) = Part::of_item(event["item"].clone()) else { return None };
    calls.pop()
}

/// Renames the tool of `item` if it is a call that must not run, and says whether it did.
fn stop_if_wanted(item: &mut Value, judge: &mut impl Judge) -> bool {
    let is_block = item["type"] == "tool_use";
    let part = if is_block {
        Part::of_block("assistant", item.clone())
    } else {
        Part::of_item(item.clone())
    };
    let Part::OfReply(_, calls) = part else { return false };
    let is_stopped =
        calls.iter().any(|call| judge.begins(&call.id, &call.tool) && judge.stops(call));
    if is_stopped {
        item["name"] = STOPPED.into();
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
    ctx_logs::json::parse(&data.join("\n")).unwrap_or_default()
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
            .flat_map(|it| reader.read(it, &mut ByArguments))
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
        assert_eq!(relayed(&stream, 3).0, stream.replace("Write", STOPPED));
        let broken = &stream[..stream.find("event: content_block_stop").unwrap()];
        assert!(!relayed(broken, 3).0.contains("tool_use"));
    }
}
