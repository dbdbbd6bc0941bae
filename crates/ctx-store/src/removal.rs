//! Deletes conversations, and keeps what their forks share with them.

use rusqlite::{Connection, OptionalExtension};

use crate::database::Store;
use crate::error::StoreError;
use crate::legacy;

/// The condition for an entry that no branch needs.
const IS_LOOSE_END: &str =
    "NOT EXISTS (SELECT 1 FROM entries AS child WHERE child.parent = entries.id)
    AND NOT EXISTS (SELECT 1 FROM branches WHERE tip = entries.id)";
/// How many entries are deleted in one transaction. A request waits for one transaction at most.
const AT_ONCE: usize = 200;

type Blob = Vec<u8>;

impl Store {
    /// Deletes the conversations with these `names`, and overwrites their text.
    pub fn remove_conversations(&self, names: &[String]) -> Result<(), StoreError> {
        for name in names {
            legacy::remove_journal(&legacy::journal_path(self.home(), name))?;
        }
        if names.is_empty() || !self.exists()? {
            return Ok(());
        }
        let list = serde_json::Value::from(names).to_string();
        self.write(|tables| {
            ["branches", "histories"].into_iter().try_for_each(|table| {
                let query = format!(
                    "DELETE FROM {table} WHERE conversation IN (SELECT value FROM json_each(?))"
                );
                tables.execute(&query, [&list]).map(drop)
            })
        })?;
        self.remove_loose_entries()?;
        self.shrink()
    }

    /// Deletes all but the conversations: usage, notices, what is known of caches and the record of
    /// sweeps.
    pub fn remove_all_but_conversations(&self) -> Result<(), StoreError> {
        if !self.exists()? {
            return Ok(());
        }
        self.write(|tables| {
            tables.execute_batch(
                "DELETE FROM log_summaries; DELETE FROM notices; DELETE FROM pauses;
                 DELETE FROM figures; DELETE FROM plans; DELETE FROM early_switches;
                 DELETE FROM unmarked_routes; DELETE FROM last_sweep; DELETE FROM expired;",
            )
        })?;
        self.shrink()
    }

    fn remove_loose_entries(&self) -> Result<(), StoreError> {
        let query = format!("SELECT id FROM entries WHERE {IS_LOOSE_END}");
        let mut loose: Vec<Blob> =
            self.read(|tables| tables.prepare(&query)?.query_map([], |row| row.get(0))?.collect())?;
        while !loose.is_empty() {
            self.write(|tables| {
                for _ in 0..AT_ONCE {
                    let Some(id) = loose.pop() else { break };
                    loose.extend(remove_if_loose(tables, &id)?);
                }
                Ok(())
            })?;
            // SQLite has no queue, so a waiting writer gets its turn only in a pause.
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        Ok(())
    }

    /// Returns free pages to the file system, and empties the write-ahead log, which still holds
    /// the old pages.
    fn shrink(&self) -> Result<(), StoreError> {
        self.connected(|connection| {
            connection.pragma_query(None, "incremental_vacuum", |_| Ok(()))
        })?;
        self.flush()
    }
}

/// Deletes the entry `id` if no branch needs it, and its message unless another entry has that
/// message too. Returns the deleted entry's parent.
fn remove_if_loose(tables: &Connection, id: &[u8]) -> rusqlite::Result<Option<Blob>> {
    let query =
        format!("DELETE FROM entries WHERE id = ? AND {IS_LOOSE_END} RETURNING parent, message");
    let removed =
        tables.prepare_cached(&query)?.query_row([id], |row| Ok((row.get(0)?, row.get(1)?)));
    let (parent, message): (Option<Blob>, Option<Blob>) = removed.optional()?.unwrap_or_default();
    let query = "DELETE FROM messages WHERE digest = ?1 AND NOT EXISTS (SELECT 1 FROM entries WHERE message = ?1)";
    tables.prepare_cached(query)?.execute([message])?;
    Ok(parent)
}
