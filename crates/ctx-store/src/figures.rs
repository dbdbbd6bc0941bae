//! The latest figures of each conversation and of each plan. Later requests write them anew, so
//! their form has no version.

use rusqlite::{OptionalExtension, Row, params};

use crate::database::Store;
use crate::error::StoreError;

/// Where and when a conversation last ran.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// The host's name, a dot, and the host's id for the conversation.
    pub name: String,
    /// The conversation's working folder.
    pub folder: String,
    /// For a subagent's conversation, the name of the main conversation.
    pub parent: Option<String>,
    /// The host's log of the conversation, if the store does not have the conversation itself.
    pub log: Option<String>,
    /// The id of the host's process, if that is known.
    pub process: Option<u32>,
    /// When the conversation last ran, in Unix milliseconds.
    pub at: i64,
}

impl Store {
    /// Keeps the figures of the conversation at `place`.
    pub fn keep_figures(&self, place: &Place, json: &str) -> Result<(), StoreError> {
        let Place { name, folder, parent, log, process, at } = place;
        let query = "REPLACE INTO figures VALUES (?1, ?2, ?3, ?4,
            coalesce(?5, (SELECT process FROM figures WHERE name = ?1)), ?6, ?7)";
        let values = params![name, folder, parent, log, process, at, json];
        self.write(|tables| tables.prepare_cached(query)?.execute(values).map(drop))
    }

    /// The figures of the conversation called `name`.
    pub fn figures(&self, name: &str) -> Result<Option<String>, StoreError> {
        let query = "SELECT json FROM figures WHERE name = ?";
        self.read(|tables| tables.query_row(query, [name], |row| row.get(0)).optional())
    }

    /// The conversations that have run since the time `from`, the latest first.
    pub fn places_since(&self, from: i64) -> Result<Vec<Place>, StoreError> {
        let query = "SELECT name, folder, parent, log, process, at FROM figures
            WHERE at >= ? ORDER BY at DESC";
        let place = |row: &Row| {
            Ok(Place {
                name: row.get(0)?,
                folder: row.get(1)?,
                parent: row.get(2)?,
                log: row.get(3)?,
                process: row.get(4)?,
                at: row.get(5)?,
            })
        };
        self.read(|tables| tables.prepare(query)?.query_map([from], place)?.collect())
    }

    /// Deletes the figures of the conversations that have not run since the time `from`.
    pub fn forget_figures_before(&self, from: i64) -> Result<(), StoreError> {
        self.write(|tables| tables.execute("DELETE FROM figures WHERE at < ?", [from]).map(drop))
    }

    /// Keeps what the provider of `host` has said of the user's plan.
    pub fn keep_plan(&self, host: &str, json: &str) -> Result<(), StoreError> {
        self.write(|tables| {
            tables.execute("REPLACE INTO plans VALUES (?, ?)", [host, json]).map(drop)
        })
    }

    /// What the provider of `host` last said of the user's plan, as JSON.
    pub fn plan(&self, host: &str) -> Result<Option<String>, StoreError> {
        let query = "SELECT json FROM plans WHERE host = ?";
        self.read(|tables| tables.query_row(query, [host], |row| row.get(0)).optional())
    }
}
