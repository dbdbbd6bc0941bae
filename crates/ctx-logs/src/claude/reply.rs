//! A reply, which Claude Code writes as one record for each block.

use std::collections::HashMap;

use ctx_prune::{Content, ListPrices, Message, Payment, Reply, Role};
use ctx_wire::json::{field, text};
use ctx_wire::messages::Parts;
use ctx_wire::{ReportedUsage, RequestOptions};
use serde_json::Value;

use super::routed::ROUTED;

/// An id of at least this length is taken to be unique, as Anthropic's are. A gateway's ids may be
/// mere counters, which recur.
const UNIQUE_ID_BYTES: usize = 20;

/// Some of a reply's blocks, with the usage that all its records repeat.
pub(super) struct ReplyPart {
    /// The reply's id, which all of its records share.
    pub(super) id: String,
    is_id_unique: bool,
    model: String,
    folder: Option<String>,
    pub(super) parts: Parts,
    used: ReportedUsage,
}

impl ReplyPart {
    pub(super) fn of(mut message: Value, request_id: &Value, folder: Option<String>) -> Self {
        let model = text(&mut message, "model");
        let used = ReportedUsage::of(&message["usage"], &model);
        let id = text(&mut message, "id");
        Self {
            is_id_unique: id.len() >= UNIQUE_ID_BYTES,
            id: if id.is_empty() { request_id.as_str().unwrap_or_default().into() } else { id },
            model,
            folder,
            parts: Parts::of(field(&mut message, "content")),
            used,
        }
    }

    /// Appends a later record of the same reply. Only the last record has the true count of output
    /// tokens.
    pub(super) fn extend(&mut self, later: Self) {
        self.parts.blocks.extend(later.parts.blocks);
        self.parts.calls.extend(later.parts.calls);
        let output = self.used.usage.output.max(later.used.usage.output);
        // Only the last record lists the reply's other passes, too.
        if self.used.usage.prompt == 0 || later.used.other_passes > 0.0 {
            self.used = later.used;
        }
        self.used.usage.output = output;
    }
}

/// The models of one conversation.
#[derive(Default)]
pub(super) struct Models {
    prices: HashMap<String, ListPrices>,
    /// The latest cache writes show that the host asks for a lifetime of an hour.
    has_long_cache: bool,
}

impl Models {
    /// The message for a whole reply that was begun at the time `at`.
    pub(super) fn message(&mut self, whole: ReplyPart, at: i64) -> Message {
        let ReplyPart { id, is_id_unique, model, folder, parts, used } = whole;
        self.has_long_cache = used.has_long_cache().unwrap_or(self.has_long_cache);
        let options = RequestOptions {
            has_long_cache: self.has_long_cache,
            price_multiple: used.price_multiple,
            // Claude Code asks for an hour by itself only on a subscription.
            payment: if self.has_long_cache { Payment::ClaudePlan } else { Payment::PerToken },
            ..RequestOptions::default()
        };
        let prices = self.prices.entry(model).or_insert_with_key(|name| ListPrices::of(name));
        let reply = Reply {
            calls: parts.calls,
            folder,
            model: options.model(ROUTED.provider, prices),
            answered_by: None,
            usage: used.usage,
            other_passes: used.other_passes,
            charged: used.charge(prices),
            had_new_settings: false,
            is_unbilled: used.usage.prompt == 0,
            is_named_by_call: true,
        };
        let id = Some(if is_id_unique { id } else { format!("{id} {at}") });
        Message { id, ..Message::new(Role::Reply(reply.into()), Content::from_iter(parts.blocks)) }
    }
}
