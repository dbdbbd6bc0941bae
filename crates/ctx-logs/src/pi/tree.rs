//! Reads a Pi session log, versions 1 to 3, down to its active branch.

use std::collections::HashMap;
use std::sync::LazyLock;

use ctx_core::FormatError;
use ctx_core::text::clip;
use ctx_prune::Step;
use ctx_wire::json;
use regex::Regex;
use serde_json::Value;

use super::branch::Branch;
use super::entry::{Entry, Kind};
use crate::error::LogError;
use crate::lines::Line;
use crate::notes::Notes;
use crate::time;
use crate::transcript::Transcript;

const NEWEST_VERSION: u64 = 3;
/// Pi puts the header first, and its forks put a few entries before it.
pub(crate) const LINES_BEFORE_HEADER: usize = 16;

pub(crate) fn read(
    mut lines: impl Iterator<Item = Line>,
    notes: &mut Notes,
) -> Result<Transcript, LogError> {
    let mut tree = Tree::default();
    let mut header = tree.read_header(&mut lines)?;
    let mut lines = lines.peekable();
    while let Some(Line { number, text }) = lines.next() {
        tree.read(number, &text, lines.peek().is_none());
    }
    let steps = tree.active_branch()?;
    *notes = tree.notes;
    let cwd = json::take(&mut header, "cwd");
    let started = time::milliseconds(&header["timestamp"]);
    Ok(Transcript { cwd, started, steps, ..Transcript::default() })
}

/// Every entry of a log, linked to its parent.
#[derive(Default)]
struct Tree {
    /// Version 1 has no ids: each entry follows the one before.
    is_linear: bool,
    nodes: Vec<Node>,
    by_id: HashMap<String, usize>,
    /// The node before the latest damaged line. It becomes the parent of an entry whose own parent
    /// is unknown.
    before_damage: Option<usize>,
    leaf: Option<usize>,
    notes: Notes,
}

struct Node {
    line: usize,
    parent: Option<usize>,
    /// The entry names a parent that is nowhere in the log.
    is_orphan: bool,
    entry: Entry,
}

static IDS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""id"\s*:\s*"([^"]+)"\s*,\s*"parentId"\s*:\s*"([^"]+)""#).expect("it is valid")
});

impl Tree {
    /// Reads up to the header, and returns it.
    fn read_header(&mut self, lines: impl Iterator<Item = Line>) -> Result<Value, LogError> {
        for Line { number: line, text } in lines.take(LINES_BEFORE_HEADER) {
            let header: Value = json::parse(&text).unwrap_or_default();
            if header["type"] != "session" {
                self.notes.add(line, "skipped an entry before the header");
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
            return Ok(header);
        }
        Err(LogError::NoHeader)
    }

    fn read(&mut self, line: usize, text: &str, is_last: bool) {
        match json::parse::<Value>(text) {
            Ok(value) if value.is_object() => return self.add(line, Entry::read(value, line)),
            Err(error) => self.notes.add_damaged(line, &error, is_last),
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
            self.notes.add_unknown(line, what);
        }
        let index = self.nodes.len();
        if matches!(entry.kind, Kind::Unknown(_))
            && entry.parent.is_none()
            && index > 0
            && !self.is_linear
        {
            // An unknown entry with no parent is left out of the tree. As a new root it would hide
            // the whole session.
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
        branch.models.look_ahead(self.nodes.iter().filter_map(|node| match &node.entry.kind {
            Kind::Reply(_, facts) => Some(facts),
            _ => None,
        }));
        let mut steps = Vec::with_capacity(self.nodes.len());
        for Node { line, is_orphan, entry, .. } in self.nodes.drain(..) {
            if is_orphan {
                self.notes
                    .add(line, "skipped all before this entry, whose parent is not in the log");
            }
            match branch.follow(entry, &mut steps) {
                Ok(()) => {}
                Err(cause @ FormatError::Newer { .. }) => {
                    return Err(LogError::Ledger { line, cause });
                }
                Err(cause) => self.notes.add_one(line, &format!("skipped it, since {cause}")),
            }
        }
        Ok(steps)
    }
}
