//! The list of conversations.

use std::collections::HashSet;
use std::fs;

use rusqlite::Row;

use crate::database::Store;
use crate::entry::Header;
use crate::error::StoreError;
use crate::legacy;

/// A conversation that has been stored.
#[derive(Clone, Debug)]
pub struct Listed {
    /// The host's name, a dot, and the host's id for the conversation.
    pub name: String,
    /// When the conversation last changed, in Unix milliseconds.
    pub used_at: i64,
    /// The conversation's header, or `None` if the header is damaged.
    pub header: Option<Header>,
}

impl Listed {
    /// The host's name, and the host's id for the conversation.
    pub fn host_and_id(&self) -> (&str, &str) {
        self.name.split_once('.').unwrap_or_default()
    }
}

impl Store {
    /// Every conversation, the latest to be used first.
    pub fn conversations(&self) -> Result<Vec<Listed>, StoreError> {
        let listed = |row: &Row| {
            let header =
                serde_json::from_slice(row.get_ref(2)?.as_bytes().unwrap_or_default()).ok();
            Ok(Listed { name: row.get(0)?, used_at: row.get(1)?, header })
        };
        let query =
            "SELECT conversation, used_at, header, max(rank) FROM branches GROUP BY conversation";
        let mut all: Vec<Listed> =
            self.read(|tables| tables.prepare(query)?.query_map([], listed)?.collect())?;
        for (name, path) in legacy::journals(self.home()) {
            let Ok(modified) = fs::metadata(&path).and_then(|file| file.modified()) else {
                continue;
            };
            let used_at = jiff::Timestamp::try_from(modified).unwrap_or_default().as_millisecond();
            all.push(Listed { name, used_at, header: legacy::read_header(&path) });
        }
        all.sort_by_key(|conversation| std::cmp::Reverse(conversation.used_at));
        let mut names = HashSet::new();
        all.retain(|conversation| names.insert(conversation.name.clone()));
        Ok(all)
    }

    /// Reads every page of the store's file, and fails if a page is damaged.
    pub fn check(&self) -> Result<(), StoreError> {
        let query = "SELECT quick_check != 'ok' FROM pragma_quick_check(1)";
        if self.read(|tables| tables.query_row(query, [], |row| row.get(0)))? {
            return Err(StoreError::Corrupt { path: self.path().into() });
        }
        self.conversations().map(drop)
    }

    /// The size in bytes of the messages and entries of the conversations with these `names`.
    pub fn size_of(&self, names: &[String]) -> Result<u64, StoreError> {
        let query = "
            WITH RECURSIVE own (id) AS (
                SELECT tip FROM branches WHERE conversation IN (SELECT value FROM json_each(?))
                UNION SELECT parent FROM entries JOIN own USING (id)
            )
            SELECT (SELECT total(octet_length(json)) FROM entries WHERE id IN own)
                + (SELECT total(octet_length(pieces)) FROM messages
                   WHERE digest IN (SELECT message FROM entries WHERE id IN own))";
        let list = serde_json::Value::from(names).to_string();
        let stored: f64 = self.read(|tables| tables.query_row(query, [list], |row| row.get(0)))?;
        let files =
            names.iter().flat_map(|name| fs::metadata(legacy::journal_path(self.home(), name)));
        Ok(stored as u64 + files.map(|file| file.len()).sum::<u64>())
    }
}
