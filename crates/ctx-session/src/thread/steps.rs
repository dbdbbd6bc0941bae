//! Turns a journal's entries into a session's steps.

use std::collections::HashMap;

use ctx_core::Digest;
use ctx_prune::{
    Call, Content, Event, ListPrices, Message, Model, Position, Reply, Role, Step, Usage,
};
use ctx_store::{Answer, Entry};
use ctx_wire::{Dialect, Part, Provider, RequestOptions};
use serde_json::Value;

use super::host::HostRules;

/// A message that the host still sends.
#[derive(Clone, Copy)]
pub(super) struct InWindow {
    pub(super) key: Digest,
    /// The message's position in the session, or `None` if it has no text for the model.
    pub(super) position: Option<Position>,
}

/// Reads the entries of one journal, in order.
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(super) struct StepReader {
    dialect: Dialect,
    provider: Provider,
    /// The messages since the latest compaction.
    pub(super) window: Vec<InWindow>,
    next_position: Position,
    /// The digests of the messages with pictures or documents, which the session does not hold.
    pub(super) with_media: HashMap<Position, Digest>,
    pub(super) latest_answer: Answer,
    /// The request of `latest_answer` had other settings than the request before it.
    had_new_settings: bool,
    /// No request has carried the reply of `latest_answer` yet.
    awaits_reply: bool,
    /// The decisions that the user has made since `latest_answer`, held back until its reply
    /// arrives. The answered request did not carry them, and would otherwise be billed as if it
    /// had.
    held: Option<Vec<Step>>,
    pub(super) largest_prompt: u64,
    /// The provider has reported a cached read since the host last asked for caching.
    pub(super) has_read_from_cache: bool,
    /// A cut has changed this history, even if it has been released since.
    pub(super) was_cut: bool,
    /// The provider has answered a request with such a cut.
    has_accepted_cut: bool,
    prices: HashMap<String, ListPrices>,
}

impl StepReader {
    pub(super) fn new(host: &HostRules) -> Self {
        Self {
            dialect: host.dialect,
            provider: host.provider,
            window: Vec::new(),
            next_position: 0,
            with_media: HashMap::new(),
            latest_answer: Answer::default(),
            had_new_settings: false,
            awaits_reply: false,
            held: None,
            largest_prompt: 0,
            has_read_from_cache: false,
            was_cut: false,
            has_accepted_cut: false,
            prices: HashMap::new(),
        }
    }

    /// The steps for `entry`. `pieces` are the pieces of its message, if `entry` is a message whose
    /// text has not been lost.
    pub(super) fn steps(&mut self, entry: &Entry, pieces: Option<Vec<Value>>) -> Vec<Step> {
        // Claude Code keeps its latest reply out of a summary, but that reply's request still came
        // before the compaction, so the reply is closed first. Journals of 0.2.0, whose answers
        // have no settings, are exempt: their refs depend on their messages' positions.
        let is_overtaken = self.awaits_reply
            && matches!(entry, Entry::Compacted)
            && self.latest_answer.settings.is_some();
        let closing = if is_overtaken { self.closing_steps() } else { Vec::new() };
        self.next_position += usize::from(is_overtaken);
        let step = self.step(entry, pieces);
        match (entry, &mut self.held) {
            (Entry::Ledger(_), Some(held)) => {
                held.extend(step);
                Vec::new()
            }
            (Entry::Answered(_), _) => self.held.replace(Vec::new()).unwrap_or_default(),
            (Entry::Said { .. } | Entry::Compacted, _) => {
                closing.into_iter().chain(step).chain(self.release_held()).collect()
            }
            _ => step.into_iter().collect(),
        }
    }

    /// Takes the decisions that were held back for a reply, and stops holding back new ones.
    pub(super) fn release_held(&mut self) -> Vec<Step> {
        self.held.take().unwrap_or_default()
    }

    /// The steps that close a conversation whose latest reply no request has carried. That reply
    /// has no text, so only a compaction can follow them.
    pub(super) fn closing_steps(&mut self) -> Vec<Step> {
        let reply = self.awaited_reply().map(|reply| {
            let calls = self.latest_answer.has_calls.then(Call::default).into_iter().collect();
            let reply =
                Message::new(Role::Reply(Reply { calls, ..reply }.into()), Content::default());
            Step::Message(Message { at: self.latest_answer.at, ..reply })
        });
        self.awaits_reply = false;
        reply.into_iter().chain(self.release_held()).collect()
    }

    fn step(&mut self, entry: &Entry, pieces: Option<Vec<Value>>) -> Option<Step> {
        match entry {
            Entry::Said { key, message: digest, .. } => {
                let message = pieces.and_then(|pieces| self.message(pieces));
                let position = message.is_some().then_some(self.next_position);
                if message.as_ref().is_some_and(|message| message.content.has_media()) {
                    self.with_media.insert(self.next_position, *digest);
                }
                self.window.push(InWindow { key: *key, position });
                self.next_position += usize::from(message.is_some());
                message.map(Step::Message)
            }
            Entry::Compacted => {
                self.window.clear();
                self.was_cut = false;
                self.has_accepted_cut = false;
                self.next_position += 1;
                Some(Step::Compaction { summary: String::new(), keep_from: None })
            }
            Entry::Answered(answer) => {
                self.largest_prompt = self.largest_prompt.max(answer.usage.prompt);
                self.has_read_from_cache = !answer.terms.takes_marks
                    && (self.has_read_from_cache || answer.usage.cached > 0);
                self.had_new_settings = answer.settings != self.latest_answer.settings;
                self.latest_answer = answer.clone();
                self.awaits_reply = true;
                self.has_accepted_cut = self.was_cut;
                None
            }
            Entry::Renewed { model, at } => {
                Some(Step::Touch { model: self.model(model, self.latest_answer.terms).id, at: *at })
            }
            Entry::Ledger(event) => {
                // A provider that has rejected a cut may have rejected what was sent along with the
                // cut, so `was_cut` is reset. It stays set if an earlier cut was accepted, since
                // that cut still needs those additions.
                self.was_cut = match event {
                    Event::Reject { .. } => self.has_accepted_cut,
                    _ => self.was_cut || matches!(event, Event::Cut(_)),
                };
                Some(Step::Ledger(event.clone()))
            }
            Entry::SecretSites(sites) => Some(Step::SecretSites(Ok(sites.clone()))),
            Entry::Granted(_) | Entry::Learned { .. } | Entry::Rules(_) => None,
        }
    }

    /// The model that the provider calls `name`.
    pub(super) fn model(&mut self, name: &str, options: RequestOptions) -> Model {
        let prices = self.prices.entry(name.into()).or_insert_with_key(|name| ListPrices::of(name));
        options.model(self.provider, prices)
    }

    fn message(&mut self, pieces: Vec<Value>) -> Option<Message> {
        let mut content = Content::default();
        let mut calls = Vec::new();
        for piece in pieces {
            match self.dialect.format.part(piece, self.dialect.host_texts) {
                Part::Message(message) => return Some(message),
                Part::Silent => return None,
                Part::OfReply(blocks, more_calls) => {
                    content.extend(blocks);
                    calls.extend(more_calls);
                }
            }
        }
        // A reply from before ctx served the conversation has no usage.
        let is_unbilled = !std::mem::take(&mut self.awaits_reply);
        let billed = self.latest_reply();
        let usage = if is_unbilled { Usage::default() } else { billed.usage };
        let reply = Reply { calls, usage, is_unbilled, ..billed };
        let message = Message::new(Role::Reply(reply.into()), content);
        Some(Message { at: self.latest_answer.at, ..message })
    }

    /// The reply of the latest answer, without its calls, if no request has carried it yet.
    pub(super) fn awaited_reply(&mut self) -> Option<Reply> {
        self.awaits_reply.then(|| self.latest_reply())
    }

    fn latest_reply(&mut self) -> Reply {
        let answer = self.latest_answer.clone();
        Reply {
            folder: answer.folder,
            model: self.model(&answer.model, answer.terms),
            answered_by: answer.answered_by,
            usage: answer.usage,
            other_passes: answer.other_passes,
            had_new_settings: self.had_new_settings,
            is_named_by_call: true,
            ..Reply::default()
        }
    }
}
