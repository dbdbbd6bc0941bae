//! The text that a PDF has outside its pages: metadata, comments, links, bookmarks and form fields.

use lopdf::{Dictionary, Document, Object, decode_text_string};

use super::lookup::name;
use crate::attachment::contents::Contents;

/// The keys of an annotation, a link and a bookmark whose text a reader sees.
const VISIBLE_KEYS: [&[u8]; 2] = [b"Contents", b"URI"];

/// Collects the strings of `document`. Each is written after its key, which may be what shows it to
/// be a secret.
pub(super) fn of(document: &Document) -> Contents {
    let mut collector = Collector { document, contents: Contents::default() };
    let info = document.trailer.get_deref(b"Info", document).and_then(Object::as_dict);
    for (key, value) in info.into_iter().flatten() {
        if let Some(text) = collector.text_of(value) {
            add_line(&mut collector.contents.visible, key, &text);
        }
    }
    for object in document.objects.values() {
        collector.collect(b"", object);
    }
    let mut contents = collector.contents;
    if !contents.visible.is_empty() {
        contents.visible.insert_str(0, "[metadata, annotations and form fields]\n");
    }
    contents
}

/// The lines of `file` that are comments.
pub(super) fn comments(file: &[u8]) -> String {
    let lines =
        file.split(|byte| b"\r\n".contains(byte)).filter_map(|line| line.strip_prefix(b"%"));
    let lines = lines.filter_map(|line| str::from_utf8(line).ok());
    let is_words = |line: &&str| {
        !(line.contains(char::is_control) || line.starts_with("PDF-") || *line == "%EOF")
    };
    lines.filter(is_words).flat_map(|line| [line, "\n"]).collect()
}

struct Collector<'a> {
    document: &'a Document,
    contents: Contents,
}

impl Collector<'_> {
    /// References are not followed, since the caller visits every object.
    fn collect(&mut self, key: &[u8], object: &Object) {
        match object {
            Object::Array(items) => items.iter().for_each(|item| self.collect(b"", item)),
            Object::Dictionary(fields) => self.collect_fields(fields),
            Object::Stream(stream) => self.collect_fields(&stream.dict),
            Object::String(..) => {
                let Some(text) = self.text_of(object) else { return };
                let Contents { visible, hidden } = &mut self.contents;
                add_line(if VISIBLE_KEYS.contains(&key) { visible } else { hidden }, key, &text);
            }
            _ => {}
        }
    }

    fn collect_fields(&mut self, fields: &Dictionary) {
        // These dictionaries hold keys, signatures and tables of bytes, and nothing that a person
        // wrote.
        if fields.has(b"Registry") || fields.has(b"ByteRange") || name(fields, b"Type") == b"XRef" {
            return;
        }
        let text = |key: &[u8]| self.text_of(fields.get(key).ok()?);
        if let Some(value) = text(b"V") {
            let field = text(b"T").unwrap_or_default();
            add_line(&mut self.contents.visible, field.as_bytes(), &value);
        }
        for (key, value) in fields {
            self.collect(key, value);
        }
    }

    fn text_of(&self, object: &Object) -> Option<String> {
        let (_, string) = self.document.dereference(object).ok()?;
        let bytes = string.as_str().ok()?;
        // Many writers put UTF-8 where the format has its own code page.
        let text =
            str::from_utf8(bytes).map(String::from).or_else(|_| decode_text_string(string)).ok()?;
        let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\0');
        (!text.is_empty()).then(|| text.replace('\r', "\n"))
    }
}

fn add_line(lines: &mut String, key: &[u8], text: &str) {
    if !key.is_empty() {
        lines.extend([&*String::from_utf8_lossy(key), ": "]);
    }
    lines.extend([text, "\n"]);
}
