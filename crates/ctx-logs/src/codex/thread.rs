//! Turns the records of one thread, in order, into steps.

use ctx_prune::{Block, Call, Content, Message, Position, Reply, Role, Step};
use ctx_wire::json::{count, field, items, take, text};
use ctx_wire::multiple_of_tier;
use ctx_wire::responses::{Item, blocks};
use serde_json::Value;

use super::billing::Billing;
use super::record::Record;
use super::routed::ROUTED;
use crate::notes::Notes;
use crate::transcript::Transcript;

#[derive(Default)]
pub(super) struct Thread {
    transcript: Transcript,
    billing: Billing,
    /// The index of the latest reply among the steps, until its usage has been read.
    unbilled: Option<usize>,
    /// Only tool results have followed the latest reply, so later items can still extend it.
    is_open: bool,
    has_replied_in_task: bool,
    requests: usize,
    /// The ordinal from which the history is a subagent's own.
    own_from: Option<u64>,
    has_own_header: bool,
    messages: Position,
    /// The messages that are still sent, each with whether it is a prompt.
    window: Vec<(Position, bool)>,
}

impl Thread {
    pub(super) fn take(&mut self, record: Record, notes: &mut Notes) {
        let Record { line, at, ordinal, kind, mut payload } = record;
        if self.own_from.take_if(|own_from| ordinal >= Some(*own_from)).is_some() {
            self.inherit_all();
        }
        match kind.as_str() {
            "session_meta" => self.take_header(payload, line, at),
            "turn_context" => self.billing.model = take(&mut payload, "model").unwrap_or_default(),
            "response_item" => {
                let item = Item::of(payload, ROUTED.dialect.host_texts);
                self.take_item(item, (line, at.unwrap_or(0)), notes);
            }
            "event_msg" => self.take_event(payload),
            "token_usage_record" => {
                self.billing.note_recorded(&payload["usage"]);
                // A compaction has such a record too, and no reply.
                if self.has_replied_in_task {
                    let name = format!("{} {}", self.billing.first_thread, payload["response_id"]);
                    self.bill(&payload["usage"], name);
                }
            }
            "compacted" => self.compact(payload),
            "world_state" | "inter_agent_communication_metadata" => {}
            other => notes.add_unknown(line, &format!("a record of unknown type {other:?}")),
        }
    }

    /// Notes that the requests so far were made by another thread.
    pub(super) fn inherit_all(&mut self) {
        self.transcript.inherited = self.requests;
    }

    pub(super) fn finish(mut self) -> Transcript {
        if self.own_from.is_some() {
            self.inherit_all();
        }
        self.transcript
    }

    /// Reads a `session_meta` record. A log that copies its history has its own header first, and
    /// then the copied headers.
    fn take_header(&mut self, mut header: Value, line: usize, at: Option<i64>) {
        let thread = take(&mut header, "forked_from_id").or_else(|| take(&mut header, "id"));
        if self.requests == 0 {
            self.billing.first_thread = thread.unwrap_or_default();
        }
        if line > 0 && !std::mem::replace(&mut self.has_own_header, true) {
            self.transcript.cwd = take(&mut header, "cwd");
            self.transcript.started = at;
            self.own_from = header["subagent_history_start_ordinal"].as_u64();
        }
    }

    fn take_event(&mut self, mut event: Value) {
        match event["type"].as_str() {
            Some("token_count") => {
                self.billing.note_limits(&event["rate_limits"]);
                if let Some(counts) = self.billing.counted(field(&mut event, "info")) {
                    self.bill(&counts, self.billing.name_of_count());
                }
            }
            Some("thread_settings_applied") => {
                let tier = &event["thread_settings"]["service_tier"];
                self.billing.options.price_multiple = multiple_of_tier(tier);
            }
            Some("task_started") => {
                self.is_open = false;
                self.has_replied_in_task = false;
            }
            Some("thread_rolled_back") => self.roll_back(count(&event["num_turns"])),
            _ => {}
        }
    }

    fn take_item(&mut self, item: Item, (origin, at): (usize, i64), notes: &mut Notes) {
        match item {
            Item::Blocks(blocks) => self.extend_reply(blocks, None, (origin, at)),
            Item::Call(call) => self.extend_reply(Vec::new(), Some(call), (origin, at)),
            Item::Message(message) => {
                self.is_open &= message.result().is_some();
                self.push(Message { at, origin, ..message });
            }
            Item::Silent => {}
            Item::Unknown(what) => notes.add_unknown(origin, &what),
        }
    }

    fn push(&mut self, message: Message) {
        self.window.push((self.messages, matches!(message.role, Role::User)));
        self.messages += 1;
        self.transcript.steps.push(Step::Message(message));
    }

    fn extend_reply(&mut self, blocks: Vec<Block>, call: Option<Call>, (origin, at): (usize, i64)) {
        if !(self.is_open && self.unbilled.is_some()) {
            self.unbilled = Some(self.transcript.steps.len());
            self.is_open = true;
            self.has_replied_in_task = true;
            let reply = Reply { is_unbilled: true, is_named_by_call: true, ..Reply::default() };
            let role = Role::Reply(reply.into());
            self.push(Message { at, origin, ..Message::new(role, Content::default()) });
        }
        if let Some(Step::Message(Message { role: Role::Reply(reply), content, .. })) =
            self.unbilled.map(|index| &mut self.transcript.steps[index])
        {
            content.extend(blocks);
            reply.calls.extend(call);
        }
    }

    fn bill(&mut self, counts: &Value, name: String) {
        if let Some(Step::Message(Message { role: Role::Reply(reply), id, .. })) =
            self.unbilled.map(|index| &mut self.transcript.steps[index])
            && self.billing.bill(reply, counts)
        {
            *id = Some(name);
            self.unbilled = None;
            self.requests += 1;
        }
    }

    fn compact(&mut self, mut compacted: Value) {
        let kept = items(field(&mut compacted, "replacement_history"));
        let summary = if kept.is_empty() {
            text(&mut compacted, "message")
        } else {
            let kept = kept.into_iter().flat_map(|mut item| blocks(field(&mut item, "content")));
            kept.collect::<Content>().text().into()
        };
        self.transcript.steps.push(Step::Compaction { summary, keep_from: None });
        self.unbilled = None;
        self.window = Vec::new();
        self.messages += 1;
    }

    /// Removes the messages of the last `turns` turns from the context. Their requests have been
    /// paid for, so they stay among the steps.
    fn roll_back(&mut self, turns: u64) {
        let prompts = self.window.iter().enumerate().rev().filter(|(_, (_, is_prompt))| *is_prompt);
        let from =
            prompts.take(turns as usize).last().map_or(self.window.len(), |(index, _)| index);
        let gone = self.window.drain(from..).rev();
        self.transcript
            .steps
            .extend(gone.map(|(target, _)| Step::HostEdit { target, content: None }));
        self.unbilled = None;
    }
}
