//! Decides when old data may be removed.
//!
//! A wrong clock makes everything look old, so age alone removes nothing. An item is removed only
//! once the sweeps of seven different days have each found it expired.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension, params};

use crate::database::Store;
use crate::error::StoreError;

/// A day in milliseconds.
const DAY: i64 = 24 * 3_600_000;
const SWEEPS_BEFORE_REMOVAL: u32 = 7;

impl Store {
    /// Whether no sweep has run in the day before `now`, which is in Unix milliseconds.
    pub fn is_sweep_due(&self, now: i64) -> Result<bool, StoreError> {
        Ok(self.read(last_sweep)?.is_none_or(|last| !(last..last + DAY).contains(&now)))
    }

    /// Notes a sweep that has found these `names` expired, and returns those that may now be
    /// removed.
    pub fn note_sweep(&self, now: i64, mut names: Vec<String>) -> Result<Vec<String>, StoreError> {
        self.write(|tables| {
            let last = last_sweep(tables)?;
            // Another process has swept in the meantime.
            if last.is_some_and(|last| (last..last + DAY).contains(&now)) {
                return Ok(Vec::new());
            }
            let has_clock_gone_back = last.is_some_and(|last| now < last);
            let earlier =
                if has_clock_gone_back { HashMap::new() } else { sweeps_by_name(tables)? };
            let sweeps = |name: &String| earlier.get(name).unwrap_or(&0) + 1;
            tables.execute_batch("DELETE FROM last_sweep; DELETE FROM expired;")?;
            tables.execute("INSERT INTO last_sweep VALUES (?)", [now])?;
            for name in &names {
                tables
                    .execute("REPLACE INTO expired VALUES (?, ?)", params![name, sweeps(name)])?;
            }
            names.retain(|name| sweeps(name) >= SWEEPS_BEFORE_REMOVAL);
            Ok(names)
        })
    }
}

fn last_sweep(tables: &Connection) -> rusqlite::Result<Option<i64>> {
    tables.query_row("SELECT at FROM last_sweep", [], |row| row.get(0)).optional()
}

fn sweeps_by_name(tables: &Connection) -> rusqlite::Result<HashMap<String, u32>> {
    let mut all = tables.prepare("SELECT name, sweeps FROM expired")?;
    all.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
}
