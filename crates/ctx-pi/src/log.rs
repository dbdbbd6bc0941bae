//! Reads a Pi session log, versions 1 to 3, down to its active branch. It never writes to one.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::LazyLock;
use std::{fmt, io};

use ctx_core::FormatError;
use ctx_core::text::clip;
use ctx_prune::Step;
use regex::Regex;
use serde_json::Value;

use crate::branch::Branch;
use crate::entry::{Entry, Kind};
use crate::json;

/// The largest log that is read.
pub const MAX_LOG_BYTES: u64 = 1 << 30;
/// Pi keeps a message on one line, images included.
const MAX_LINE_BYTES: usize = 128 << 20;
const NEWEST_VERSION: u64 = 3;
/// Pi puts the header first, and its forks put a few entries before it.
const LINES_BEFORE_HEADER: usize = 16;

/// The active branch of a session.
#[derive(Debug)]
pub struct Log {
    /// The folder that Pi ran in.
    pub cwd: String,
    /// What happened on the branch. Each message's origin is its line, from 1.
    pub steps: Vec<Step>,
    /// What was skipped, in line order.
    pub notes: Vec<Note>,
}

/// Something that was skipped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// The first line that it is true of.
    pub line: usize,
    /// What was skipped, and why.
    pub text: String,
    /// How many later lines it is true of.
    pub more: usize,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.text)?;
        if self.more > 0 { write!(f, " (and {} more like it)", self.more) } else { Ok(()) }
    }
}

/// A file that cannot be read as a Pi log.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum LogError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("line {0} is longer than the limit of 128 MiB")]
    LongLine(usize),
    #[error("it is empty")]
    Empty,
    #[error(r#"not a Pi session log: it does not start with a {{"type":"session"}} line"#)]
    NoHeader,
    #[error(
        "line {line}: the log has version {version}, and this ctx reads only the numbers 1 to 3; if Pi wrote it, upgrade ctx"
    )]
    Version { line: usize, version: String },
    #[error("line {line}: {cause}")]
    Ledger { line: usize, cause: FormatError },
}

impl Log {
    /// Reads the log at `path`.
    pub fn open(path: &Path) -> Result<Self, LogError> {
        Self::parse(&ctx_core::read_within(path, MAX_LOG_BYTES)?)
    }

    /// Reads a log from its bytes.
    pub fn parse(bytes: &[u8]) -> Result<Self, LogError> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        if let Some(at) = text.lines().position(|line| line.len() > MAX_LINE_BYTES) {
            return Err(LogError::LongLine(at + 1));
        }
        let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        let mut tree = Tree::default();
        let cwd = tree.read_header(&mut lines)?;
        let mut lines = lines.peekable();
        while let Some((number, line)) = lines.next() {
            tree.read(number, line, lines.peek().is_none());
        }
        let steps = tree.active_branch()?;
        Ok(Self { cwd, steps, notes: tree.notes.finish() })
    }
}

/// Every entry of a log, linked to its parent.
#[derive(Default)]
struct Tree {
    /// Version 1 has no ids: each entry follows the one before.
    is_linear: bool,
    nodes: Vec<Node>,
    by_id: HashMap<String, usize>,
    /// What came before the latest damaged line, for a child that names no known parent.
    before_damage: Option<usize>,
    leaf: Option<usize>,
    notes: Notes,
}

struct Node {
    line: usize,
    parent: Option<usize>,
    /// Its parent is named, and is nowhere in the log.
    is_orphan: bool,
    entry: Entry,
}

static IDS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""id"\s*:\s*"([^"]+)"\s*,\s*"parentId"\s*:\s*"([^"]+)""#).expect("it is valid")
});

impl Tree {
    /// Reads up to the header, and returns its working folder.
    fn read_header<'a>(
        &mut self,
        lines: &mut impl Iterator<Item = (usize, &'a str)>,
    ) -> Result<String, LogError> {
        let mut error = LogError::Empty;
        for (line, text) in lines.take(LINES_BEFORE_HEADER) {
            let header: Value = json::parse(text).unwrap_or_default();
            if header["type"] != "session" {
                self.notes.add(line, "skipped an entry before the header");
                error = LogError::NoHeader;
                continue;
            }
            let version = header.get("version").filter(|version| !version.is_null());
            let whole = |version: &Value| version.as_f64().filter(|n| n.fract() == 0.0);
            let number = version.map_or(Some(1.0), whole).map(|number| number as u64);
            if !number.is_some_and(|number| (1..=NEWEST_VERSION).contains(&number)) {
                let version = clip(&header["version"].to_string(), 20).into();
                return Err(LogError::Version { line, version });
            }
            self.is_linear = number == Some(1);
            return Ok(header["cwd"].as_str().unwrap_or("/").into());
        }
        Err(error)
    }

    fn read(&mut self, line: usize, text: &str, is_last: bool) {
        match json::parse::<Value>(text) {
            Ok(value) if value.is_object() => return self.add(line, Entry::read(value, line)),
            Err(error) if is_last && error.is_eof() => {
                self.notes.add(line, "skipped a half-written last line");
            }
            Err(error) => self
                .notes
                .add_one(line, &format!("skipped a damaged line ({})", json::cause(&error))),
            Ok(_) => self.notes.add_one(line, "skipped a damaged line (not a JSON object)"),
        }
        // Pi had this entry in memory when it wrote the next, so the branch runs through it.
        self.before_damage = self.leaf;
        if let Some(ids) = IDS.captures(text).filter(|_| !self.is_linear) {
            let (id, parent) = (Some(ids[1].into()), Some(ids[2].into()));
            let leaf = self.leaf;
            self.add(line, Entry { id, parent, kind: Kind::Silent });
            self.leaf = leaf;
        }
    }

    fn add(&mut self, line: usize, mut entry: Entry) {
        if let Kind::Unknown(what) = &entry.kind {
            self.notes.add(line, &format!("skipped {}", clip(what, 80)));
        }
        let index = self.nodes.len();
        if matches!(entry.kind, Kind::Unknown(_))
            && entry.parent.is_none()
            && index > 0
            && !self.is_linear
        {
            // It is beside the tree. As a new root it would hide the whole session.
            if let Some((id, leaf)) = entry.id.zip(self.leaf) {
                self.by_id.insert(id, leaf);
            }
            return;
        }
        let parent = if self.is_linear {
            // The header is entry 0.
            entry.id = Some((index + 1).to_string());
            self.leaf
        } else if let Some(id) = &entry.id {
            // Only an earlier entry can be a parent, so no log can make a loop.
            let parent = entry.parent.as_ref();
            let parent = parent.and_then(|id| self.by_id.get(id).copied().or(self.before_damage));
            self.by_id.insert(id.clone(), index);
            parent
        } else {
            if !matches!(entry.kind, Kind::Unknown(_)) {
                self.notes.add(line, "skipped an entry with no id");
            }
            return;
        };
        let is_orphan = parent.is_none() && entry.parent.is_some() && index > 0;
        self.nodes.push(Node { line, parent, is_orphan, entry });
        self.leaf = Some(index);
    }

    fn active_branch(&mut self) -> Result<Vec<Step>, LogError> {
        let mut is_active = vec![false; self.nodes.len()];
        for index in std::iter::successors(self.leaf, |&index| self.nodes[index].parent) {
            is_active[index] = true;
        }
        let mut is_active = is_active.into_iter();
        self.nodes.retain(|_| is_active.next() == Some(true));

        let mut branch = Branch::default();
        for node in &self.nodes {
            if let Kind::Reply(message, rates) = &node.entry.kind
                && let Some(reply) = message.reply()
            {
                branch.prices.fill(&reply.model.id, *rates);
            }
        }
        let mut steps = Vec::with_capacity(self.nodes.len());
        for Node { line, is_orphan, entry, .. } in self.nodes.drain(..) {
            if is_orphan {
                self.notes
                    .add(line, "skipped all before this entry, whose parent is not in the log");
            }
            match branch.step(entry) {
                Ok(step) => steps.extend(step),
                Err(cause @ FormatError::Newer { .. }) => {
                    return Err(LogError::Ledger { line, cause });
                }
                Err(cause) => self.notes.add_one(line, &format!("skipped it, since {cause}")),
            }
        }
        Ok(steps)
    }
}

/// Notes, with repeats counted instead of listed.
#[derive(Default)]
struct Notes {
    by_text: BTreeMap<String, Note>,
    single: Vec<Note>,
}

impl Notes {
    const MOST: usize = 20;

    fn add(&mut self, line: usize, text: &str) {
        let is_full = self.by_text.len() >= Self::MOST && !self.by_text.contains_key(text);
        let text = if is_full { "skipped another line" } else { text };
        let note = || Note { line, text: text.into(), more: 0 };
        self.by_text.entry(text.into()).and_modify(|note| note.more += 1).or_insert_with(note);
    }

    /// Adds a note that is worth a line of its own, as long as there are few.
    fn add_one(&mut self, line: usize, text: &str) {
        if self.single.len() < Self::MOST {
            self.single.push(Note { line, text: text.into(), more: 0 });
        } else {
            self.add(line, "skipped a damaged line");
        }
    }

    fn finish(mut self) -> Vec<Note> {
        self.single.extend(self.by_text.into_values());
        self.single.sort_by_key(|note| note.line);
        self.single
    }
}
