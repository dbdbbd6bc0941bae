//! A request's JSON, split into parts that keep their bytes. Only what is new has to be parsed.

use std::fmt;
use std::ops::Range;

use ctx_core::Digest;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::agent::Agent;

/// A body that cannot be screened. The message never quotes it.
#[derive(Debug, thiserror::Error)]
#[error("its body cannot be read: {0}")]
pub(crate) struct Unreadable(pub(crate) String);

impl From<serde_json::Error> for Unreadable {
    fn from(error: serde_json::Error) -> Self {
        Self(format!("it is not a JSON object, or is nested too deep (column {})", error.column()))
    }
}

pub(crate) fn parse(raw: &str) -> Result<Value, Unreadable> {
    Ok(ctx_logs::json::parse(raw)?)
}

#[derive(Debug, PartialEq)]
pub(crate) struct Body<'a> {
    /// Every field, in order.
    pub(crate) fields: Vec<(String, &'a str)>,
    /// Which of them is the history, if one is.
    pub(crate) history_field: Option<usize>,
    /// Its messages or items, each with the hash of its bytes.
    pub(crate) history: Vec<(&'a str, Digest)>,
}

/// An earlier body. The next one begins alike, and comparing bytes is far quicker than reading JSON.
#[derive(Default)]
pub(crate) struct Earlier {
    text: String,
    items: Vec<(Range<usize>, Digest)>,
}

impl Earlier {
    /// `body` was parsed from `text`.
    pub(crate) fn replace(&mut self, text: &str, body: &Body) {
        text.clone_into(&mut self.text);
        self.items = body.history.iter().map(|&(raw, hash)| (span_in(text, raw), hash)).collect();
    }

    /// Its first items, as far as `text` is the same up to the byte that follows each.
    fn shared_with(&self, text: &str) -> &[(Range<usize>, Digest)] {
        let mut from = 0;
        let is_same = |(span, _): &&(Range<usize>, Digest)| {
            let bytes = std::mem::replace(&mut from, span.end)..=span.end;
            text.as_bytes().get(bytes.clone()) == Some(&self.text.as_bytes()[bytes])
        };
        &self.items[..self.items.iter().take_while(is_same).count()]
    }
}

/// Where `part`, which is a slice of `whole`, lies in it.
fn span_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

impl<'a> Body<'a> {
    pub(crate) fn parse(
        agent: Agent,
        text: &'a str,
        earlier: &Earlier,
    ) -> Result<Self, Unreadable> {
        let known = earlier.shared_with(text);
        let Some((first, last)) = known.first().zip(known.last()) else {
            return Self::parse_all(agent, text);
        };
        // The known items give way to a `0`, and what is found after that is moved back.
        let gap = first.0.start..last.0.end;
        let short = format!("{}0{}", &text[..gap.start], &text[gap.end..]);
        let moved = |at: usize| if at > gap.start { at + gap.len() - 1 } else { at };
        let original = |part: &str| {
            let span = span_in(&short, part);
            &text[moved(span.start)..moved(span.end)]
        };
        let Body { fields, history_field, history } = Body::parse_all(agent, &short)?;
        let known = known.iter().map(|(span, hash)| (&text[span.clone()], *hash));
        Ok(Self {
            fields: fields.into_iter().map(|(name, raw)| (name, original(raw))).collect(),
            history_field,
            history: known
                .chain(history[1..].iter().map(|&(raw, hash)| (original(raw), hash)))
                .collect(),
        })
    }

    fn parse_all(agent: Agent, text: &'a str) -> Result<Self, Unreadable> {
        let mut json = serde_json::Deserializer::from_str(text);
        let fields = json.deserialize_map(Fields)?;
        json.end()?;
        let name = if agent == Agent::Claude { "messages" } else { "input" };
        let history_field =
            fields.iter().position(|(key, raw)| key == name && raw.starts_with('['));
        let items = history_field.map(|at| serde_json::from_str::<Vec<&RawValue>>(fields[at].1));
        let hashed =
            |item: &'a RawValue| (item.get(), Digest::of_bytes("item", item.get().as_bytes()));
        let history = items.transpose()?.into_iter().flatten().map(hashed).collect();
        Ok(Self { fields, history_field, history })
    }

    /// `text`, which this was parsed from, with these `items` as its history.
    pub(super) fn with_history(&self, text: &str, items: &[&str]) -> Option<String> {
        let span = span_in(text, self.fields[self.history_field?].1);
        Some([&text[..span.start], "[", &items.join(","), "]", &text[span.end..]].concat())
    }

    pub(crate) fn field(&self, name: &str) -> Option<&'a str> {
        self.fields.iter().find(|(key, _)| key == name).map(|&(_, raw)| raw)
    }

    pub(crate) fn model(&self) -> Option<String> {
        serde_json::from_str(self.field("model")?).ok()
    }

    /// The other models that the request lets its provider answer with: Anthropic's, and a
    /// router's. A word in place of a list, such as `default`, counts as a model's name.
    pub(crate) fn fallbacks(&self) -> Vec<String> {
        let field = |name| self.field(name).and_then(|raw| parse(raw).ok()).unwrap_or_default();
        let lists = [
            field("fallbacks"),
            field("models"),
            field("providerOptions")["gateway"]["models"].clone(),
        ];
        let models = lists.iter().flat_map(|list| match list {
            Value::Array(models) => models.as_slice(),
            Value::Null => &[],
            one => std::slice::from_ref(one),
        });
        let name = |model: &Value| {
            let name = model.as_str().or(model["model"].as_str());
            name.map_or_else(|| model.to_string(), String::from)
        };
        models.map(name).collect()
    }
}

/// Keeps repeated keys, since whatever is forwarded must have been screened.
struct Fields;

impl<'de> Visitor<'de> for Fields {
    type Value = Vec<(String, &'de str)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut fields = Vec::new();
        while let Some((key, raw)) = map.next_entry::<String, &RawValue>()? {
            fields.push((key, raw.get()));
        }
        Ok(fields)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_is_read_the_same_whatever_came_before_it() {
        let bodies = [
            r#"{"a": 1, "input": [{"b": "é"}, 12, []], "c": 2}"#,
            r#"{"a": 1, "input": [{"b": "é"}, 123, [], {}], "d": "e"}"#,
            r#"{"a": 1, "input": [{"b": "é"}, 12]}"#,
            r#"{"a": 1, "input": [{"b": "è"}]}"#,
            r#"{"a": 1, "input": [{"b": "é"}, 12, "#,
            r#"{"input": []}"#,
        ];
        for (before, text) in bodies.iter().flat_map(|before| bodies.map(|text| (before, text))) {
            let mut earlier = Earlier::default();
            if let Ok(body) = Body::parse_all(Agent::Codex, before) {
                earlier.replace(before, &body);
            }
            assert_eq!(
                Body::parse(Agent::Codex, text, &earlier).ok(),
                Body::parse_all(Agent::Codex, text).ok()
            );
        }
    }
}
