//! A summary of each signed request log. It can be made again from the log, so its form has no
//! version.

use ctx_core::Digest;
use rusqlite::{OptionalExtension, params};

use crate::database::Store;
use crate::error::StoreError;

impl Store {
    /// How many bytes of the log called `log` have been summed up, and their summary. `start` is a
    /// digest of the log's first bytes, which shows whether the log has been started again.
    pub fn summary_of_log(
        &self,
        log: &str,
        start: Digest,
    ) -> Result<Option<(u64, String)>, StoreError> {
        let query = "SELECT bytes, summary FROM log_summaries WHERE log = ? AND start = ?";
        let read = |row: &rusqlite::Row| Ok((row.get(0).map(i64::cast_unsigned)?, row.get(1)?));
        self.read(|tables| tables.query_row(query, params![log, start.as_bytes()], read).optional())
    }

    /// Keeps the `summary` of the first `bytes` of a log.
    pub fn keep_summary(
        &self,
        log: &str,
        start: Digest,
        bytes: u64,
        summary: &str,
    ) -> Result<(), StoreError> {
        let values = params![log, start.as_bytes(), bytes.cast_signed(), summary];
        self.write(|tables| {
            tables.execute("REPLACE INTO log_summaries VALUES (?, ?, ?, ?)", values).map(drop)
        })
    }

    /// Deletes the summary of a log.
    pub fn forget_log(&self, log: &str) -> Result<(), StoreError> {
        self.write(|tables| {
            tables.execute("DELETE FROM log_summaries WHERE log = ?", [log]).map(drop)
        })
    }
}
