//! The tables of messages, entries and branches.

use std::collections::HashSet;
use std::ops::ControlFlow;

use ctx_core::Digest;
use rusqlite::{Connection, OptionalExtension, Result, Row, params};

use crate::entry::{Entry, Header};

/// A branch's row, and the entry that it ends in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Tip {
    pub(crate) branch: i64,
    pub(crate) entry: Option<Digest>,
}

/// All that can be read of one branch.
pub(crate) struct Branch {
    pub(crate) tip: Tip,
    pub(crate) header: Header,
    pub(crate) entries: Vec<Entry>,
    pub(crate) is_damaged: bool,
}

/// A column's bytes, whatever has become of its type.
fn bytes_in(row: &Row, column: usize) -> Result<Vec<u8>> {
    Ok(row.get_ref(column)?.as_bytes().unwrap_or_default().into())
}

/// The digest in a column. A value of the wrong length becomes a digest that names nothing, and so
/// shows as damage.
fn digest_in(row: &Row, column: usize) -> Result<Option<Digest>> {
    let bytes = bytes_in(row, column)?;
    Ok((!bytes.is_empty()).then(|| Digest::from_bytes(bytes.try_into().unwrap_or_default())))
}

fn as_blob(digest: Option<Digest>) -> Option<[u8; 32]> {
    digest.map(|digest| *digest.as_bytes())
}

fn entry_id(parent: Option<Digest>, json: &[u8]) -> Digest {
    Digest::of_bytes("stored-entry", &[&as_blob(parent).unwrap_or_default(), json].concat())
}

/// The tips of the `most` branches of a conversation that were used last, the latest first.
pub(crate) fn tips(tables: &Connection, conversation: &str, most: u32) -> Result<Vec<Tip>> {
    let query = "SELECT id, tip FROM branches WHERE conversation = ? ORDER BY rank DESC LIMIT ?";
    let tip = |row: &Row| Ok(Tip { branch: row.get(0)?, entry: digest_in(row, 1)? });
    tables.prepare_cached(query)?.query_map(params![conversation, most], tip)?.collect()
}

/// Where a branch of `conversation` ends now, unless it has been deleted.
pub(crate) fn tip_of(tables: &Connection, conversation: &str, branch: i64) -> Result<Option<Tip>> {
    let query = "SELECT tip FROM branches WHERE id = ? AND conversation = ?";
    let tip = |row: &Row| Ok(Tip { branch, entry: digest_in(row, 0)? });
    tables.prepare_cached(query)?.query_row(params![branch, conversation], tip).optional()
}

/// Reads a branch from its tip to its root, and passes over what is not as it was written.
pub(crate) fn read_branch(tables: &Connection, tip: Tip) -> Result<Branch> {
    let query = "SELECT header FROM branches WHERE id = ?";
    let header = tables.query_row(query, [tip.branch], |row| bytes_in(row, 0))?;
    let header = serde_json::from_slice(&header).ok();
    let is_damaged = header.is_none();
    let mut branch =
        Branch { tip, header: header.unwrap_or_default(), entries: Vec::new(), is_damaged };

    walk_back(tables, tip, |entry| {
        branch.is_damaged |= entry.is_none();
        branch.entries.extend(entry);
        ControlFlow::<()>::Continue(())
    })?;
    branch.entries.reverse();
    Ok(branch)
}

/// The key of the last message of a branch that can be read.
pub(crate) fn last_key(tables: &Connection, tip: Tip) -> Result<Option<Digest>> {
    walk_back(tables, tip, |entry| match entry {
        Some(Entry::Said { key, .. }) => ControlFlow::Break(key),
        _ => ControlFlow::Continue(()),
    })
}

/// Visits the entries of a branch from its tip back, with `None` for one that is damaged.
fn walk_back<T>(
    tables: &Connection,
    tip: Tip,
    mut visit: impl FnMut(Option<Entry>) -> ControlFlow<T>,
) -> Result<Option<T>> {
    let mut find = tables.prepare_cached("SELECT parent, json FROM entries WHERE id = ?")?;
    let mut visited = HashSet::new();
    let mut next = tip.entry;
    while let Some(id) = next.filter(|id| visited.insert(*id)) {
        let row =
            find.query_row([id.as_bytes()], |row| Ok((digest_in(row, 0)?, bytes_in(row, 1)?)));
        let (parent, json) = row.optional()?.unwrap_or_default();
        let entry = serde_json::from_slice(&json).ok().filter(|_| entry_id(parent, &json) == id);
        if let ControlFlow::Break(found) = visit(entry) {
            return Ok(Some(found));
        }
        next = parent;
    }
    Ok(None)
}

pub(crate) fn read_message(tables: &Connection, digest: Digest) -> Result<Option<Vec<u8>>> {
    let mut find = tables.prepare_cached("SELECT pieces FROM messages WHERE digest = ?")?;
    find.query_row([digest.as_bytes()], |row| bytes_in(row, 0)).optional()
}

/// Writes a message. If it is stored already, it is rewritten only if the stored text is damaged.
pub(crate) fn write_message(tables: &Connection, digest: Digest, text: &str) -> Result<()> {
    let query = "INSERT INTO messages VALUES (?1, ?2)
        ON CONFLICT DO UPDATE SET pieces = ?2 WHERE pieces IS NOT ?2";
    tables.prepare_cached(query)?.execute(params![digest.as_bytes(), text]).map(drop)
}

/// Writes `entry`, unless an intact copy is stored, and returns its id.
pub(crate) fn write_entry(
    tables: &Connection,
    parent: Option<Digest>,
    entry: &Entry,
) -> Result<Digest> {
    let query = "INSERT INTO entries VALUES (?1, ?2, ?3, ?4)
        ON CONFLICT DO UPDATE SET parent = ?2, message = ?3, json = ?4
        WHERE (parent, message, json) IS NOT (?2, ?3, ?4)";
    let json = entry.to_json();
    let id = entry_id(parent, json.as_bytes());
    let values = params![id.as_bytes(), as_blob(parent), as_blob(entry.message()), json];
    tables.prepare_cached(query)?.execute(values).map(|_| id)
}

/// Makes `branch`, or a new branch if that is `None`, the latest of its conversation, with `entry`
/// as its tip.
pub(crate) fn write_branch(
    tables: &Connection,
    conversation: &str,
    branch: Option<i64>,
    header: &Header,
    entry: Option<Digest>,
) -> Result<Tip> {
    let query = "REPLACE INTO branches VALUES
        (?1, ?2, ?3, ?4, (SELECT coalesce(max(rank), 0) + 1 FROM branches WHERE conversation = ?2), ?5)";
    let header = serde_json::to_string(header);
    let header = header.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
    let now = jiff::Timestamp::now().as_millisecond();
    let values = params![branch, conversation, header, as_blob(entry), now];
    Ok(Tip { branch: tables.prepare_cached(query)?.insert(values)?, entry })
}
