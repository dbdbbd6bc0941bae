//! OpenAI's Responses format.

mod edit;
mod item;

use std::collections::BTreeSet;

use ctx_prune::Block;
use serde_json::Value;

pub use self::item::{Item, blocks};
use crate::edit::Edit;
use crate::format::{Format, MarkStyle};
use crate::outline::{Fault, Outline, unpaired};
use crate::part::Part;

/// OpenAI's Responses format. Each item of its input is one piece.
#[derive(Clone, Copy, Debug)]
pub struct Responses;

impl Format for Responses {
    fn history_fields(&self) -> &'static [&'static str] {
        &["input"]
    }

    fn splits_replies(&self) -> bool {
        true
    }

    fn pieces(&self, mut item: Value) -> Vec<Value> {
        // A message may leave out its type.
        if let Some(fields) = item.as_object_mut() {
            fields.entry("type").or_insert("message".into());
        }
        vec![item]
    }

    fn part(&self, item: Value, host_texts: &[&str]) -> Part {
        match Item::of(item, host_texts) {
            // The provider ran this call itself, and no recap could bring its result back.
            Item::Blocks(blocks) if blocks.is_empty() => {
                Part::OfReply(vec![Block::Opaque], Vec::new())
            }
            Item::Blocks(blocks) => Part::OfReply(blocks, Vec::new()),
            Item::Call(call) => Part::OfReply(Vec::new(), vec![call]),
            Item::Message(message) => Part::Message(message),
            Item::Silent | Item::Unknown(_) => Part::Silent,
        }
    }

    fn edited(&self, items: Vec<Value>, edits: &[Edit]) -> Vec<Value> {
        edit::edited(items, edits)
    }

    fn mark_style(&self) -> Option<MarkStyle> {
        Some(MarkStyle::OpenAi)
    }

    fn faults(&self, history: &[&Outline]) -> BTreeSet<Fault> {
        let mut faults = BTreeSet::from_iter(unpaired(history, history));
        let is_update = |item: &&Outline| item.kind == "configuration_update";
        if history.windows(2).any(|pair| pair.iter().all(is_update)) {
            faults.insert(Fault::AdjacentUpdates);
        }
        faults
    }
}
