//! What a ref stands for, as text.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt::Write as _;

use serde_json::Value;

use super::history::Conversation;
use super::message::{Call, Position};
use super::output::says_unchanged;
use super::rounds::AnyRef;

/// What was there before any cut, edit or compaction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Original<'a> {
    /// A result's own text, or a transcript of rounds.
    pub text: Cow<'a, str>,
    /// The files whose text the original shows, and that a later call has changed.
    pub changed_files: BTreeSet<&'a str>,
}

impl Conversation {
    /// What `reference` names, anywhere on the branch.
    pub fn original(&self, reference: AnyRef) -> Option<Original<'_>> {
        let positions = self.positions_of(reference)?;
        let text = match positions[..] {
            [only] if self.message(only).reply().is_none() => {
                self.message(only).content.text().into()
            }
            _ => positions.iter().map(|&at| self.transcript(at)).collect::<String>().into(),
        };
        Some(Original { text, changed_files: self.changed_after(&positions) })
    }

    /// The messages that `reference` names. A reply's ref names its whole round.
    pub(super) fn positions_of(&self, reference: AnyRef) -> Option<Vec<Position>> {
        match reference {
            AnyRef::Fold(fold) => self.members(fold),
            AnyRef::Message(reference) => {
                let at = self.find(reference)?;
                Some(if self.message(at).reply().is_some() {
                    self.round_from(at)
                } else {
                    vec![at]
                })
            }
        }
    }

    /// The read that the result at `position` points to, if that only says that a file is
    /// unchanged.
    pub fn read_referred_to(&self, position: Position) -> Option<Position> {
        let is_note = |at: Position| says_unchanged(self.content(at).text());
        let file = self.items()[position].reads().next().filter(|_| is_note(position))?;
        (0..position).rfind(|&at| self.items()[at].reads().any(|path| path == file) && !is_note(at))
    }

    /// A reply or a result in full, under a line that says which it is.
    pub fn transcript(&self, position: Position) -> String {
        let message = self.message(position);
        let reference = self.reference(position);
        let Some(result) = message.result() else {
            return format!("=== round {reference}\n{}", self.full_text(position));
        };
        let tool = self.call(position).map_or("a tool", |call| &call.tool);
        let kind = if result.is_error { "error" } else { "result" };
        let media = if message.content.has_media() { ", with a picture or a document" } else { "" };
        format!("--- {kind} {reference} of {tool}{media}\n{}\n", message.content.text())
    }

    /// All the text of a message, a reply's reasoning and calls included.
    pub fn full_text(&self, position: Position) -> Cow<'_, str> {
        let message = self.message(position);
        let Some(reply) = message.reply() else { return message.content.text().into() };
        let mut text = String::new();
        let parts =
            [("reasoning", message.content.reasoning()), ("said", Some(message.content.text()))];
        for (name, part) in parts {
            if let Some(part) = part.filter(|part| !part.trim().is_empty()) {
                let _ = writeln!(text, "--- {name}\n{part}");
            }
        }
        reply.calls.iter().for_each(|call| write_call(&mut text, call));
        text.into()
    }

    /// The files that the results at `positions` show or write, and that have been changed since.
    fn changed_after(&self, positions: &[Position]) -> BTreeSet<&str> {
        let mut shown = BTreeSet::new();
        let mut changed = BTreeSet::new();
        for at in positions[0]..self.items().len() {
            let item = &self.items()[at];
            let succeeded = item.has_worked();
            let Some(info) = item.result.as_ref().filter(|_| succeeded) else { continue };
            for (used, path) in &info.action.files {
                if used.is_change() && shown.contains(path.as_str()) {
                    changed.insert(path.as_str());
                }
                // What was written is in the call, which a result alone does not show.
                let is_shown = used.is_read() || (used.is_change() && positions.len() > 1);
                if is_shown && positions.binary_search(&at).is_ok() {
                    shown.insert(path.as_str());
                }
            }
        }
        changed
    }
}

fn write_call(text: &mut String, call: &Call) {
    let _ = writeln!(text, "--- call {}", call.tool);
    write_value(text, "", &call.arguments);
}

/// Writes one argument of a call. Strings are not escaped, so that the model can copy from them.
fn write_value(text: &mut String, name: &str, value: &Value) {
    let lead = if name.is_empty() { String::new() } else { format!("{name}:") };
    let _ = match value {
        Value::Object(fields) => {
            return fields.iter().for_each(|(key, field)| write_value(text, key, field));
        }
        Value::Array(items) => return items.iter().for_each(|item| write_value(text, name, item)),
        Value::String(string) if name.is_empty() => writeln!(text, "{string}"),
        Value::String(string) if string.contains('\n') => writeln!(text, "{lead}\n{string}"),
        Value::String(string) => writeln!(text, "{lead} {string}"),
        other => writeln!(text, "{lead} {other}"),
    };
}
