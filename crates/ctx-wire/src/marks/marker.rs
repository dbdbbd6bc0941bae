//! Finds the places for cache marks in a request, as it will leave.

use std::sync::Arc;

use ctx_prune::RequestMarks;
use foldhash::HashMap;

use super::slot::{Place, Slot};
use super::{anthropic, openai};
use crate::body::Body;
use crate::fingerprint::Fingerprint;
use crate::format::{Format, MarkStyle};
use crate::json;

/// Puts cache marks into a series of requests. It parses only the items that the previous request
/// lacked.
#[derive(Default)]
pub struct CacheMarker {
    slots: HashMap<Fingerprint, Arc<[Slot]>>,
}

impl CacheMarker {
    /// The JSON of `body` with these `marks`. Returns `None` if the body stays unchanged: it has no
    /// room for the marks, or is too short to be the conversation that they are for.
    pub fn mark(
        &mut self,
        format: &dyn Format,
        body: &Body,
        marks: &RequestMarks,
    ) -> Option<String> {
        let style = format.mark_style()?;
        let mut places = Vec::new();
        let mut latest_markable = None;
        let mut rounds = 0;
        let mut is_in_reply = false;
        for (item, slots) in self.slots_of(style, body).iter().enumerate() {
            for (block, &slot) in slots.iter().enumerate() {
                if slot == Slot::Recap || (slot == Slot::Reply && !is_in_reply) {
                    places.extend(latest_markable.filter(|_| marks.after_rounds.contains(&rounds)));
                    rounds += 1;
                }
                match slot {
                    Slot::Reply => is_in_reply = true,
                    Slot::Recap | Slot::Markable => {
                        is_in_reply = false;
                        latest_markable = Some(Place { item, block });
                    }
                    Slot::Unmarkable => is_in_reply = false,
                    Slot::Other => {}
                }
            }
        }
        places.dedup();
        // A request that keeps the cache warm repeats the last one, which lacks the newest reply.
        let is_own = rounds > 0 && rounds + 1 >= marks.rounds;
        match style {
            _ if !is_own => None,
            MarkStyle::Anthropic => anthropic::marked(body, &places, marks.is_for_an_hour),
            MarkStyle::OpenAi => openai::marked(body, &places),
        }
    }

    fn slots_of(&mut self, style: MarkStyle, body: &Body) -> Vec<Arc<[Slot]>> {
        let slots_in = match style {
            MarkStyle::Anthropic => anthropic::slots,
            MarkStyle::OpenAi => openai::slots,
        };
        let known = std::mem::take(&mut self.slots);
        let mut all = Vec::with_capacity(body.items().len());
        for item in body.items() {
            let read = || slots_in(&json::parse(item.json).unwrap_or_default()).into();
            let slots = known.get(&item.fingerprint).map_or_else(read, Arc::clone);
            self.slots.insert(item.fingerprint, Arc::clone(&slots));
            all.push(slots);
        }
        all
    }
}
