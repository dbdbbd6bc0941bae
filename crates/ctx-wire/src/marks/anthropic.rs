//! Cache marks in Anthropic's format: four at most, and those for an hour before the others.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::slot::{Place, Slot};
use crate::body::Body;
use crate::json;

const MARK: &str = "cache_control";
const MOST_MARKS: usize = 4;
/// The fields that come before the messages in the cache, in that order.
const HEAD: [&str; 2] = ["tools", "system"];

pub(super) fn slots(message: &Value) -> Vec<Slot> {
    let slot = |block: &Value| {
        let has_text = block["text"].as_str().is_some_and(|text| !text.trim().is_empty());
        match message["role"].as_str() {
            Some("assistant") if has_text || block["type"] == "tool_use" => Slot::Reply,
            Some("assistant") => Slot::Other,
            Some("user") => Slot::of_users(block),
            // A fold moves system messages behind its recap, so no mark may rest on one.
            _ => Slot::Unmarkable,
        }
    };
    match &message["content"] {
        Value::Array(blocks) => blocks.iter().map(slot).collect(),
        text => vec![slot(&json!({"text": text}))],
    }
}

/// Whether the last of Anthropic's marks in `body` asks for an hour, if `body` has any mark.
pub fn asks_for_an_hour(body: &Body) -> Option<bool> {
    let automatic = body.value(MARK);
    if automatic.is_object() {
        return Some(is_for_an_hour(&automatic));
    }
    let head = HEAD.into_iter().filter_map(|name| body.field(name));
    let parts = head.chain(body.items().iter().map(|item| item.json));
    parts.rev().filter(|part| may_have_mark(part)).find_map(|part| {
        let mut part: Value = json::parse(part).ok()?;
        marks_in(&mut part).last().map(|mark| is_for_an_hour(mark))
    })
}

pub(super) fn marked(body: &Body, places: &[Place], wants_an_hour: bool) -> Option<String> {
    // A host that sends no marks has switched caching off, or knows that its provider refuses them.
    let is_for_an_hour = asks_for_an_hour(body)? || wants_an_hour;
    let mut parts = Parts::of(body, places)?;
    let unchanged = parts.clone();
    let places = &places[places.len().saturating_sub(parts.room())..];
    for &place in places {
        parts.add_mark(place)?;
    }
    parts.drop_marks_over_the_limit();
    if is_for_an_hour {
        parts.lengthen_up_to(places.last().copied());
    }
    parts.head.retain(|own| !unchanged.head.contains(own));
    parts.messages.retain(|index, own| unchanged.messages[index] != *own);
    let is_changed = !(parts.head.is_empty() && parts.messages.is_empty());
    is_changed.then(|| body.with_replaced(&parts.head, &parts.messages))
}

/// The parts of a request that have a mark, or are to get one.
#[derive(Clone)]
struct Parts {
    head: Vec<(&'static str, Value)>,
    messages: BTreeMap<usize, Value>,
    /// The request asks the provider for one more mark, at its end.
    has_automatic_mark: bool,
}

impl Parts {
    fn of(body: &Body, places: &[Place]) -> Option<Self> {
        let head = HEAD.into_iter().filter(|name| body.field(name).is_some_and(may_have_mark));
        let mut messages = BTreeMap::new();
        for (index, item) in body.items().iter().enumerate() {
            if places.iter().any(|place| place.item == index) || may_have_mark(item.json) {
                messages.insert(index, json::parse(item.json).ok()?);
            }
        }
        Some(Self {
            head: head.map(|name| (name, body.value(name))).collect(),
            messages,
            has_automatic_mark: body.value(MARK).is_object(),
        })
    }

    fn head_marks(&mut self) -> Vec<&mut Value> {
        self.head.iter_mut().flat_map(|(_, field)| marks_in(field)).collect()
    }

    fn count(&mut self) -> usize {
        let among_messages = self.messages.values_mut().flat_map(marks_in).count();
        self.head_marks().len() + among_messages + usize::from(self.has_automatic_mark)
    }

    /// How many of the host's first marks can be removed: the last mark before the messages caches
    /// all that they do, for the same lifetime.
    fn spare(&mut self) -> usize {
        let hours: Vec<bool> = self.head_marks().iter().map(|mark| is_for_an_hour(mark)).collect();
        let Some((last, earlier)) = hours.split_last() else { return 0 };
        earlier.iter().take_while(|&hour| hour == last).count()
    }

    fn room(&mut self) -> usize {
        (MOST_MARKS + self.spare()).saturating_sub(self.count())
    }

    fn add_mark(&mut self, Place { item, block }: Place) -> Option<()> {
        let content = self.messages.get_mut(&item)?.get_mut("content")?;
        if content.is_string() {
            *content = json!([{"type": "text", "text": content.take()}]);
        }
        let mark = content.get_mut(block)?.as_object_mut()?.entry(MARK).or_insert(Value::Null);
        if !mark.is_object() {
            *mark = json!({"type": "ephemeral"});
        }
        Some(())
    }

    fn drop_marks_over_the_limit(&mut self) {
        let excess = self.count().saturating_sub(MOST_MARKS).min(self.spare());
        let blocks = self.head.iter_mut().filter_map(|(_, field)| field.as_array_mut()).flatten();
        let marked = blocks.filter(|block| block[MARK].is_object());
        for block in marked.take(excess).filter_map(Value::as_object_mut) {
            block.shift_remove(MARK);
        }
    }

    /// Sets a lifetime of one hour on each mark up to `end`. Without an `end`, only the marks
    /// before the messages are changed.
    fn lengthen_up_to(&mut self, end: Option<Place>) {
        let mut marks: Vec<_> =
            self.head.iter_mut().flat_map(|(_, field)| marks_in(field)).collect();
        if let Some(end) = end {
            for (&item, message) in self.messages.range_mut(..=end.item) {
                let count = if item == end.item { end.block + 1 } else { usize::MAX };
                let blocks = message.get_mut("content").and_then(Value::as_array_mut);
                marks.extend(blocks.into_iter().flatten().take(count).flat_map(marks_in));
            }
        }
        for mark in marks {
            mark["ttl"] = "1h".into();
        }
    }
}

/// Whether `json` may hold a mark. Quotes inside a string are escaped, so this matches only keys
/// and whole values.
fn may_have_mark(json: &str) -> bool {
    json.contains(r#""cache_control""#)
}

fn is_for_an_hour(mark: &Value) -> bool {
    mark["ttl"] == "1h"
}

/// The marks in a list of blocks, a message or a block, in the cache's order.
fn marks_in(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(blocks) => blocks.iter_mut().flat_map(marks_in).collect(),
        Value::Object(fields) => {
            let mut marks = Vec::new();
            let mut own = None;
            for (name, field) in fields {
                match name.as_str() {
                    "content" => marks = marks_in(field),
                    MARK if field.is_object() => own = Some(field),
                    _ => {}
                }
            }
            marks.extend(own);
            marks
        }
        _ => Vec::new(),
    }
}
