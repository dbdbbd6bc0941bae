//! Masks the segments of a request, and writes each as JSON.

use ctx_egress::{Author, STAND_IN_NOTE, stand_ins};
use ctx_wire::text::{drop_broken_signatures, each_text, files_in, replace_files};
use serde_json::Value;

/// A segment that has been edited, and has yet to be masked.
pub(super) struct Unmasked {
    /// The name of the segment's field, or `None` for a run of items.
    pub(super) field: Option<String>,
    pub(super) value: Value,
    pub(super) is_edited: bool,
}

/// A segment's masked JSON. A run of items is written without brackets.
pub(super) struct Rendered {
    /// The JSON, or `None` if the host's own bytes are sent.
    pub(super) json: Option<String>,
    /// The JSON with the note on stand-ins added, if the segment has a stand-in in prose.
    pub(super) explained: Option<String>,
    pub(super) stand_ins: Vec<String>,
}

/// The replacement for each string and each file of some segments, in order. `None` means
/// unchanged.
#[derive(Default)]
pub(super) struct Replacements {
    pub(super) strings: std::vec::IntoIter<Option<String>>,
    pub(super) files: std::vec::IntoIter<Option<String>>,
}

impl Unmasked {
    fn name(&self) -> &str {
        self.field.as_deref().unwrap_or_default()
    }

    pub(super) fn strings(&mut self) -> Vec<(String, Author)> {
        let mut strings = Vec::new();
        let name = self.field.as_deref().unwrap_or_default();
        each_text(name, &mut self.value, |found| strings.push((found.text.clone(), found.author)));
        strings
    }

    /// The base64 of each file in the segment.
    pub(super) fn files(&self) -> Vec<&str> {
        files_in(self.name(), &self.value)
    }

    /// Masks and serializes the segment. It consumes this segment's share of `replacements`, and
    /// leaves the rest for the next segment.
    pub(super) fn render(&self, replacements: &mut Replacements) -> Rendered {
        let name = self.name();
        let mut value = self.value.clone();
        each_text(name, &mut value, |found| {
            if let Some(masked) = replacements.strings.next().flatten() {
                *found.text = masked;
            }
        });
        replace_files(name, &mut value, &mut replacements.files);
        let is_changed = self.is_edited || value != self.value;
        drop_broken_signatures(name, &self.value, &mut value);

        let mut names = Vec::new();
        each_text(name, &mut value, |found| {
            names.extend(stand_ins(found.text.as_bytes()).map(|span| found.text[span].to_owned()));
        });
        let json = is_changed.then(|| self.to_json(&value));
        let is_explained = !names.is_empty() && explain_first_stand_in(name, &mut value);
        Rendered { json, explained: is_explained.then(|| self.to_json(&value)), stand_ins: names }
    }

    fn to_json(&self, value: &Value) -> String {
        match (&self.field, value) {
            (None, Value::Array(items)) => {
                items.iter().map(Value::to_string).collect::<Vec<_>>().join(",")
            }
            _ => value.to_string(),
        }
    }
}

/// Adds the note on stand-ins to the first prose that has one, and says whether there was any.
fn explain_first_stand_in(name: &str, value: &mut Value) -> bool {
    let mut is_explained = false;
    each_text(name, value, |found| {
        if !is_explained && found.is_prose && stand_ins(found.text.as_bytes()).next().is_some() {
            is_explained = true;
            if !found.text.contains(STAND_IN_NOTE) {
                found.text.extend(["\n\n", STAND_IN_NOTE]);
            }
        }
    });
    is_explained
}
