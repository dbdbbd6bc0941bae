//! Turns a journal's entries into a session's steps.

use std::collections::HashMap;

use ctx_core::Digest;
use ctx_logs::Terms;
use ctx_logs::wire::Part;
use ctx_prune::{Content, Event, ListPrices, Message, Model, Position, Reply, Role, Step};
use serde_json::Value;

use crate::agent::Agent;
use crate::store::{Answer, Entry};
use crate::wire::part_of;

pub(super) struct Branch {
    agent: Agent,
    /// Each message of the latest history, with its place in the session if it has one.
    pub(super) line: Vec<(Digest, Option<Position>)>,
    positions: usize,
    /// The latest answer, and whether its reply has yet to come.
    pub(super) latest: Answer,
    awaits_reply: bool,
    pub(super) largest_prompt: u64,
    /// A cut has changed this history, even if it has been released since.
    pub(super) was_cut: bool,
    /// The provider has answered a request with such a cut.
    has_accepted_cut: bool,
    prices: HashMap<String, ListPrices>,
}

impl Branch {
    pub(super) fn new(agent: Agent) -> Self {
        let (line, latest, prices) = Default::default();
        Self {
            agent,
            line,
            positions: 0,
            latest,
            awaits_reply: false,
            largest_prompt: 0,
            was_cut: false,
            has_accepted_cut: false,
            prices,
        }
    }

    pub(super) fn step(&mut self, entry: &Entry) -> Option<Step> {
        match entry.clone() {
            Entry::Said { key, call, pieces } => {
                let message = self.message(call, pieces);
                self.line.push((key, message.is_some().then_some(self.positions)));
                self.positions += usize::from(message.is_some());
                message.map(Step::Message)
            }
            Entry::Compacted => {
                self.line.clear();
                self.was_cut = false;
                self.has_accepted_cut = false;
                self.positions += 1;
                Some(Step::Compaction { summary: String::new(), keep_from: None })
            }
            Entry::Answered(answer) => {
                self.largest_prompt = self.largest_prompt.max(answer.usage.prompt);
                (self.latest, self.awaits_reply) = (answer, true);
                self.has_accepted_cut = self.was_cut;
                None
            }
            Entry::Renewed { model, at } => {
                Some(Step::Touch { model: self.model(&model, self.latest.terms).id, at })
            }
            Entry::Ledger(event) => {
                // A provider that has rejected a cut may have rejected what was sent along with it.
                // An earlier cut that it has accepted still needs that.
                self.was_cut = match event {
                    Event::Reject { .. } => self.has_accepted_cut,
                    _ => self.was_cut || matches!(event, Event::Cut(_)),
                };
                Some(Step::Ledger(event))
            }
            Entry::Marks(marks) => Some(Step::Marks(Ok(marks))),
            Entry::Granted(_) | Entry::Learned { .. } | Entry::Rules(_) => None,
        }
    }

    /// The model that the host calls `name`.
    pub(super) fn model(&mut self, name: &str, terms: Terms) -> Model {
        let prices = self.prices.entry(name.into()).or_insert_with_key(|name| ListPrices::of(name));
        terms.model(self.agent.provider(), prices)
    }

    fn message(&mut self, first_call: Option<String>, pieces: Vec<Value>) -> Option<Message> {
        let (mut content, mut calls) = (Content::default(), Vec::new());
        for piece in pieces {
            match part_of(self.agent, piece) {
                Part::Message(message) => return Some(message),
                Part::Silent => return None,
                Part::OfReply(blocks, more) => {
                    content.extend(blocks);
                    calls.extend(more);
                }
            }
        }
        // A reply from before ctx was there has no usage.
        let Answer { at, model, answered_by, terms, usage, other_passes, .. } = self.latest.clone();
        let is_unbilled = !std::mem::take(&mut self.awaits_reply);
        let usage = if is_unbilled { ctx_prune::Usage::default() } else { usage };
        let reply = Reply {
            calls,
            model: self.model(&model, terms),
            answered_by,
            usage,
            other_passes,
            charged: 0.0,
            is_unbilled,
        };
        Some(Message { id: first_call, at, ..Message::new(Role::Reply(reply.into()), content) })
    }
}
