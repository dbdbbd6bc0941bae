//! Reads unified diffs, as git and `diff -u` write them, among any other text.
//!
//! It works on bytes, since the files in a diff need not be UTF-8.

mod cursor;
mod hunk;
mod path;

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::Regex;

use self::cursor::Cursor;
pub(crate) use self::cursor::without_line_break;
pub(crate) use self::hunk::{Hunks, NewLine};
use crate::text::BOM;

/// The lines of git's header that say nothing of a file's new path or content.
const OTHER_HEADERS: &[&str] = &[
    "old mode ",
    "new mode ",
    "mode ",
    "deleted file mode ",
    "similarity index ",
    "dissimilarity index ",
];
/// The ids of an empty file, under SHA-1 and SHA-256.
const EMPTY_IDS: [&str; 2] = [
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
];

static COLOUR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\x1b\[[0-9;:]*m").expect("the pattern is valid"));

/// A text, split into the changes that it shows and all the rest.
#[derive(Default)]
pub(crate) struct Diff<'a> {
    pub(crate) files: Vec<FileDiff<'a>>,
    /// What is not part of a change, such as commit messages. Its lines keep their numbers.
    pub(crate) other_text: Vec<u8>,
    /// The first line of a change that cannot be read. All its lines are in `other_text`.
    pub(crate) first_unreadable: Option<usize>,
}

/// The change of one file.
#[derive(Default)]
pub(crate) struct FileDiff<'a> {
    pub(crate) path: String,
    /// The path that the file has been moved or copied from.
    pub(crate) earlier_path: Option<String>,
    is_new: bool,
    has_ids: bool,
    /// Git's id of the content before the change, which may be abbreviated. An empty or absent file
    /// has none.
    pub(crate) old_id: Option<&'a str>,
    pub(crate) new_id: Option<&'a str>,
    /// The file has new content that the diff does not show, as with a binary file.
    pub(crate) is_opaque: bool,
    pub(crate) hunks: Hunks<'a>,
}

/// `text` without a byte order mark, and without the colours that `--color` gives a diff.
pub(crate) fn without_colours(text: &[u8]) -> Cow<'_, [u8]> {
    let text = text.strip_prefix(BOM).unwrap_or(text);
    // In a diff with no colour every line starts with its sign, whatever codes the files hold.
    let is_coloured = Cursor::new(text).any(|line| line.starts_with(b"\x1b["));
    if is_coloured { COLOUR.replace_all(text, &b""[..]) } else { text.into() }
}

/// Whether `text` is git's account of a change, in a form that does not give its lines.
pub(crate) fn is_unsupported_form(text: &[u8]) -> bool {
    static FORMS: LazyLock<Regex> = LazyLock::new(|| {
        let forms = [
            r"(?m:^[|*][|*/\\ ]* diff --git )",                    // --graph
            r"\A\s*[ \t]diff --git ",                              // indented
            r"(?m:^ \d+ files? changed(, \d+ \w+\([+-]\))*\s*\z)", // --stat
            r"\A(:\d{6} \d{6} [^\n]+\n?)+\z",                      // --raw
            r"\A((\d+\t\d+|-\t-)\t[^\t\n]*[./][^\t\n]*\n?)+\z",    // --numstat
            r"\A(([ADMT]|[CR]\d{3})\t[^\n]+\n?)+\z",               // --name-status
        ];
        Regex::new(&format!("(?-u){}", forms.join("|"))).expect("the patterns are valid")
    });
    FORMS.is_match(text)
}

impl<'a> Diff<'a> {
    pub(crate) fn parse(text: &'a [u8]) -> Self {
        let mut diff = Self::default();
        let mut cursor = Cursor::new(text);
        loop {
            let start = cursor.clone();
            let file = FileDiff::read(&mut cursor);
            let length = cursor.line - start.line;
            if let Some(file) = file {
                diff.files.push(file);
                diff.other_text.extend(std::iter::repeat_n(b'\n', length));
            } else if length > 0 {
                diff.first_unreadable.get_or_insert(start.line);
                diff.other_text.extend(start.take(length).flatten());
            } else if let Some(line) = cursor.next() {
                diff.other_text.extend(line);
            } else {
                return diff;
            }
        }
    }
}

impl<'a> FileDiff<'a> {
    /// Reads the change that starts at `cursor`. If none starts there, the cursor stays. If one
    /// cannot be read, the cursor is left after the line that is wrong.
    fn read(cursor: &mut Cursor<'a>) -> Option<Self> {
        let mut file = Self::default();
        let is_from_git = file.read_git_header(cursor);
        if let Some(names) = take_binary_notice(cursor) {
            file.is_opaque = !is_from_git || file.new_id.is_some();
            file.name_if_unnamed(&String::from_utf8_lossy(names));
            return Some(file);
        }
        let Some(path) = take_markers(cursor, is_from_git) else {
            if is_from_git {
                skip_binary_patch(cursor);
            }
            file.is_opaque = file.new_id.is_some();
            let is_cut_off = file.is_new && !file.has_ids;
            return (is_from_git && !is_cut_off).then_some(file);
        };
        file.name_if_unnamed(&path);
        let first = cursor.take_after("@@")?;
        file.hunks.read(first, cursor)?;
        while let Some(header) = cursor.take_after("@@") {
            file.hunks.read(header, cursor)?;
        }
        Some(file)
    }

    /// Reads git's header of a change, and returns whether there was one at `cursor`.
    fn read_git_header(&mut self, cursor: &mut Cursor<'a>) -> bool {
        if let Some(names) = cursor.take_after("diff --git ") {
            self.path = path::from_both_names(names).unwrap_or_default();
        } else if let Some(name) = cursor.take_after_any(&["diff --cc ", "diff --combined "]) {
            self.path = path::unquoted(name);
        } else {
            return false;
        }
        loop {
            if let Some(name) = cursor.take_after_any(&["rename to ", "copy to "]) {
                self.path = path::unquoted(name);
            } else if let Some(name) = cursor.take_after_any(&["rename from ", "copy from "]) {
                self.earlier_path = Some(path::unquoted(name));
            } else if cursor.take_after("new file mode ").is_some() {
                self.is_new = true;
            } else if let Some(ids) = cursor.take_after("index ") {
                self.has_ids = true;
                let ids = str::from_utf8(ids).unwrap_or_default();
                let (old, new) = ids.split_once("..").unwrap_or_default();
                self.old_id = content_id(old);
                self.new_id = content_id(new);
            } else if cursor.take_after_any(OTHER_HEADERS).is_none() {
                return true;
            }
        }
    }

    fn name_if_unnamed(&mut self, path: &str) {
        if self.path.is_empty() {
            self.path = path.into();
        }
    }

    /// Whether the file has any content that it did not have before.
    pub(crate) fn adds_content(&self) -> bool {
        self.is_opaque || self.hunks.new.iter().any(|line| line.is_added)
    }
}

/// Takes the line that stands for the change of a binary file, and returns the names in it.
fn take_binary_notice<'a>(cursor: &mut Cursor<'a>) -> Option<&'a [u8]> {
    let names = cursor.clone().take_after("Binary files ")?.strip_suffix(b" differ")?;
    cursor.next();
    Some(names)
}

/// Takes the `---` and `+++` lines, and returns their path. Without git's header, only a hunk
/// after them shows that they belong to a diff.
fn take_markers(cursor: &mut Cursor, is_from_git: bool) -> Option<String> {
    let mut ahead = cursor.clone();
    let old = ahead.take_after("--- ")?;
    let new = ahead.take_after("+++ ")?;
    if !is_from_git {
        ahead.clone().take_after("@@ -")?;
    }
    *cursor = ahead;
    Some(path::from_markers(old, new))
}

/// Skips what `git diff --binary` writes: a block for each direction, each up to an empty line.
fn skip_binary_patch(cursor: &mut Cursor) {
    if cursor.take_after("GIT binary patch").is_some() {
        while cursor.take_after_any(&["literal ", "delta "]).is_some() {
            cursor.find(|line| line.trim_ascii().is_empty());
        }
    }
}

/// The first id in `ids`, unless it stands for no content.
fn content_id(ids: &str) -> Option<&str> {
    let id = ids.split([' ', ',']).next()?;
    let is_id = id.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_absent = id.bytes().all(|byte| byte == b'0');
    let is_empty = EMPTY_IDS.iter().any(|empty| empty.starts_with(id));
    (is_id && !is_absent && !is_empty).then_some(id)
}
