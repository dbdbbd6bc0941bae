//! All the text in a PDF. `lopdf` parses the file, and this module lays its letters out as lines.

mod budget;
mod content;
mod encoding;
mod font;
mod layout;
mod lookup;
mod strings;
mod unicode_map;
mod wrapping;

use std::collections::BTreeSet;

use lopdf::{Dictionary, Document, LoadOptions, ObjectId, Stream};
use memchr::memmem;

use self::budget::Budget;
use self::content::Painter;
use self::lookup::{dictionary, name};
use super::contents::{Contents, Unreadable, is_pdf};
use super::plain;

/// How deep files may lie inside one another.
const DEEPEST: u8 = 2;
/// How many ancestors a page can inherit its resources from.
const MOST_ANCESTORS: usize = 64;

pub(super) fn read(bytes: &[u8]) -> Result<Contents, Unreadable> {
    // A parser's panic on a malformed file must not end the conversation.
    let read = std::panic::catch_unwind(|| read_with_history(bytes, &Budget::default(), 0));
    read.unwrap_or(Err(Unreadable::Damaged))
}

/// An editor appends its changes, so text that has been "removed" may still be in the file.
fn read_with_history(bytes: &[u8], budget: &Budget, depth: u8) -> Result<Contents, Unreadable> {
    let mut contents = read_version(bytes, budget, depth)?;
    let ends = memmem::rfind_iter(bytes, b"%%EOF").map(|at| at + b"%%EOF".len());
    for end in ends.skip(1) {
        budget.spend_on_version(end)?;
        match read_version(&bytes[..end], budget, depth) {
            Ok(earlier) => add_new_lines(&mut contents, &earlier),
            // Not every `%%EOF` ends a version: a file that is laid out for the web has one near
            // its start.
            Err(Unreadable::Damaged) => {}
            // The version is there, and could hold a secret.
            Err(unreadable) => return Err(unreadable),
        }
    }
    contents.hidden.push_str(&strings::comments(bytes));
    Ok(contents)
}

fn add_new_lines(contents: &mut Contents, earlier: &Contents) {
    let known: BTreeSet<&str> = contents.visible.lines().chain(contents.hidden.lines()).collect();
    let lines = earlier.visible.lines().chain(earlier.hidden.lines());
    let new: Vec<&str> = lines.filter(|line| !known.contains(line)).collect();
    contents.hidden.extend([&new.join("\n"), "\n"]);
}

fn read_version(bytes: &[u8], budget: &Budget, depth: u8) -> Result<Contents, Unreadable> {
    let document = load(bytes)?;
    let mut painter = Painter::new(&document, budget);
    let mut pages = Vec::new();
    for (number, page) in document.get_pages() {
        let text = painter.page(page, resources_of(&document, page))?;
        pages.push(format!("[page {number}]\n{text}\n"));
    }
    if pages.is_empty() {
        return Err(Unreadable::Damaged);
    }
    if painter.is_mostly_unknown() {
        return Err(Unreadable::UnknownLetters);
    }
    let pages = pages.concat();
    let mut contents = strings::of(&document);
    let joined = wrapping::rejoined(&pages);
    // Where lines were joined by mistake, a secret may show only in the lines as they were.
    contents.hidden.push_str(&joined.lines_before);
    contents.visible.insert_str(0, &joined.text);
    for (id, stream) in unpainted_streams(&document, &painter) {
        let text = text_of_stream(id, stream, &mut painter, budget, depth)?;
        contents.hidden.extend([&text, "\n"]);
    }
    Ok(contents)
}

fn load(bytes: &[u8]) -> Result<Document, Unreadable> {
    let options = LoadOptions::with_max_decompressed_size(budget::for_object_stream(bytes));
    let document = Document::load_mem_with_options(bytes, options).map_err(budget::fault)?;
    // The parser has tried the empty password, which opens a file that only restricts printing.
    if document.trailer.has(b"Encrypt") { Err(Unreadable::Encrypted) } else { Ok(document) }
}

fn resources_of(document: &Document, page: ObjectId) -> Option<&Dictionary> {
    let page = document.get_dictionary(page).ok();
    let ancestors = std::iter::successors(page, |node| dictionary(document, node, b"Parent"));
    ancestors.take(MOST_ANCESTORS).find_map(|node| dictionary(document, node, b"Resources"))
}

/// The streams that no page has painted and that may hold text: the looks of form fields,
/// metadata, scripts, attached files, and the content of pages that have been deleted.
fn unpainted_streams<'a>(document: &'a Document, painter: &Painter) -> Vec<(ObjectId, &'a Stream)> {
    let is_wanted = |(id, stream): &(ObjectId, &Stream)| {
        let is_font = stream.dict.has(b"Length1")
            || matches!(name(&stream.dict, b"Subtype"), b"Type1C" | b"CIDFontType0C" | b"OpenType");
        let is_structure = matches!(name(&stream.dict, b"Type"), b"ObjStm" | b"XRef" | b"CMap");
        let is_picture = name(&stream.dict, b"Subtype") == b"Image" || stream.dict.has(b"Width");
        !(is_font || is_structure || is_picture || painter.has_painted(*id))
    };
    let streams =
        document.objects.iter().filter_map(|(id, object)| Some((*id, object.as_stream().ok()?)));
    streams.filter(is_wanted).collect()
}

fn text_of_stream<'a>(
    id: ObjectId,
    stream: &'a Stream,
    painter: &mut Painter<'a>,
    budget: &Budget,
    depth: u8,
) -> Result<String, Unreadable> {
    let bytes = match budget.unpack(stream) {
        // No PDF viewer can get text out of a damaged stream either.
        Err(Unreadable::Damaged) => return Ok(String::new()),
        unpacked => unpacked?,
    };
    let has = |mark: &str| memmem::find(&bytes, mark.as_bytes()).is_some();
    let is_file = name(&stream.dict, b"Type") == b"EmbeddedFile";
    if is_pdf(&bytes) {
        if depth == DEEPEST {
            return Err(Unreadable::TooLarge);
        }
        let inner = read_with_history(&bytes, budget, depth + 1)?;
        return Ok(inner.visible + &inner.hidden);
    }
    if !is_file && has("BT") && (has("Tj") || has("TJ")) {
        return painter.loose_stream(id, stream, &bytes);
    }
    let is_drawing = name(&stream.dict, b"Subtype") == b"Form" || has("begincmap");
    Ok(plain::text_of(&bytes).filter(|_| !is_drawing).unwrap_or_default())
}
