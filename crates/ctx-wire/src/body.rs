//! A request's JSON, split into parts that keep their bytes, so that only new parts need parsing.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use ctx_core::Digest;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::fingerprint::Fingerprint;
use crate::format::Format;
use crate::json;

/// A body that cannot be screened. The message never quotes it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("its body cannot be read: {0}")]
pub struct Unreadable(pub String);

impl From<serde_json::Error> for Unreadable {
    fn from(error: serde_json::Error) -> Self {
        Self(format!("it is not a JSON object, or is nested too deep (column {})", error.column()))
    }
}

/// One message or item of a history, as it was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RawItem<'a> {
    /// The item's bytes.
    pub json: &'a str,
    /// The fingerprint of `json`.
    pub fingerprint: Fingerprint,
}

/// The body of a request.
#[derive(Clone, Debug, Default)]
pub struct Body<'a> {
    /// Every field in order, repeated ones too, since all that is forwarded must be screened. The
    /// history's field has `None` as its value, and its content is in `items`.
    fields: Vec<(String, Option<&'a str>)>,
    items: Vec<RawItem<'a>>,
    has_lost_items: bool,
}

impl<'a> Body<'a> {
    /// Splits `json`, which must be an object.
    pub fn parse(format: &dyn Format, json: &'a str) -> Result<Self, Unreadable> {
        let read = |history_fields| {
            let mut reader = serde_json::Deserializer::from_str(json);
            let body = reader.deserialize_map(BodyVisitor { history_fields })?;
            reader.end().map(|()| body)
        };
        // A history can also be a plain string, and is then a field like any other.
        Ok(read(format.history_fields()).or_else(|_| read(&[]))?)
    }

    /// Whether the body has no field at all.
    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    /// The name and the JSON of each field but the history.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &'a str)> {
        self.fields.iter().filter_map(|(name, json)| Some((name.as_str(), (*json)?)))
    }

    /// The JSON of the field called `name`.
    pub fn field(&self, name: &str) -> Option<&'a str> {
        self.fields().find(|(own, _)| *own == name).map(|(_, json)| json)
    }

    /// The field called `name`, parsed. It is null if it is missing or cannot be read.
    pub fn value(&self, name: &str) -> Value {
        self.field(name).and_then(|text| json::parse(text).ok()).unwrap_or_default()
    }

    /// The name of the field with the history, if it has one.
    pub fn history_field(&self) -> Option<&str> {
        self.fields.iter().find(|(_, json)| json.is_none()).map(|(name, _)| name.as_str())
    }

    /// The items of the body's history.
    pub fn items(&self) -> &[RawItem<'a>] {
        &self.items
    }

    /// Removes from the history each item for whose JSON `is_unwanted` returns `true`.
    pub fn remove_items(&mut self, is_unwanted: impl Fn(&str) -> bool) {
        let before = self.items.len();
        self.items.retain(|item| !is_unwanted(item.json));
        self.has_lost_items |= self.items.len() < before;
    }

    /// Whether the body differs from the text that it was parsed from.
    pub fn is_changed(&self) -> bool {
        self.has_lost_items
    }

    /// A digest of the fields that a provider's cache depends on, beside the model and the history.
    pub fn cached_settings(&self) -> Digest {
        const FIELDS: [&str; 10] = [
            "tools",
            "system",
            "instructions",
            "tool_choice",
            "parallel_tool_calls",
            "thinking",
            "output_config",
            "reasoning",
            "text",
            "speed",
        ];
        let values = FIELDS.map(|name| self.field(name).unwrap_or_default());
        Digest::of_bytes("settings", values.join("\n").as_bytes())
    }

    /// The model that the request asks for.
    pub fn model(&self) -> Option<String> {
        json::string(self.value("model"))
    }

    /// The other models that the request lets its provider answer with, in Anthropic's field or a
    /// router's. A word in place of a list, such as `default`, counts as a model's name.
    pub fn fallbacks(&self) -> Vec<String> {
        let routed = self.value("providerOptions")["gateway"]["models"].clone();
        let lists = [self.value("fallbacks"), self.value("models"), routed];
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

    /// The body's JSON, with new values for some `fields` by name, and for some `items` by index.
    pub(crate) fn with_replaced(
        &self,
        fields: &[(&str, Value)],
        items: &BTreeMap<usize, Value>,
    ) -> String {
        let text =
            |new: Option<&Value>, own| new.map_or(Cow::Borrowed(own), |new| new.to_string().into());
        let new_field = |name| fields.iter().find(|(own, _)| *own == name).map(|(_, value)| value);
        let values: Vec<Cow<str>> =
            self.fields().map(|(name, own)| text(new_field(name), own)).collect();
        let own_items = self.items.iter().enumerate();
        let items: Vec<Cow<str>> =
            own_items.map(|(index, own)| text(items.get(&index), own.json)).collect();
        let [values, items] =
            [&values, &items].map(|texts| texts.iter().map(AsRef::as_ref).collect::<Vec<&str>>());
        self.written_with(&values, &items)
    }

    /// The body's JSON, with `values` for its [fields](Self::fields) and with `items` as its
    /// history.
    pub fn written_with(&self, values: &[&str], items: &[&str]) -> String {
        let size: usize = values.iter().chain(items).map(|part| part.len() + 1).sum();
        let mut written = String::with_capacity(size + 32 * self.fields.len());
        let mut values = values.iter();
        written.push('{');
        for (index, (name, json)) in self.fields.iter().enumerate() {
            let separator = if index == 0 { "" } else { "," };
            written.extend([separator, &Value::from(name.as_str()).to_string(), ":"]);
            if json.is_some() {
                written.extend(values.next().copied());
            } else {
                written.push('[');
                written.extend(items.iter().flat_map(|item| [",", item]).skip(1));
                written.push(']');
            }
        }
        written.push('}');
        written
    }
}

struct BodyVisitor {
    history_fields: &'static [&'static str],
}

impl<'de> Visitor<'de> for BodyVisitor {
    type Value = Body<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Body<'de>, A::Error> {
        let mut body = Body::default();
        while let Some(name) = map.next_key::<String>()? {
            if self.history_fields.contains(&name.as_str()) && body.history_field().is_none() {
                let items: Vec<&RawValue> = map.next_value()?;
                body.items = items.into_iter().map(raw_item).collect();
                body.fields.push((name, None));
            } else {
                body.fields.push((name, Some(map.next_value::<&RawValue>()?.get())));
            }
        }
        Ok(body)
    }
}

fn raw_item(raw: &RawValue) -> RawItem<'_> {
    RawItem { json: raw.get(), fingerprint: Fingerprint::of("", raw.get()) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Responses;

    #[test]
    fn a_body_is_written_again_with_every_field_in_its_place() {
        for (json, items) in [
            (r#"{"a":1,"input":[{"b": "é"},12],"a":[2]}"#, 2),
            (r#"{"input":"words","c":{}}"#, 0),
            (r#"{"input":[],"input":[1]}"#, 0),
            ("{}", 0),
        ] {
            let body = Body::parse(&Responses, json).unwrap();
            let values: Vec<_> = body.fields().map(|(_, value)| value).collect();
            let own: Vec<_> = body.items().iter().map(|item| item.json).collect();
            assert_eq!((body.written_with(&values, &own).as_str(), own.len()), (json, items));
        }
        assert!(Body::parse(&Responses, r#"{"input":[1,"#).is_err());
    }

    #[test]
    fn every_kind_of_fallback_is_found() {
        let json = r#"{"fallbacks": [{"model": "a"}], "models": "b", "providerOptions": {"gateway": {"models": ["c"]}}}"#;
        assert_eq!(Body::parse(&Responses, json).unwrap().fallbacks(), ["a", "b", "c"]);
    }
}
