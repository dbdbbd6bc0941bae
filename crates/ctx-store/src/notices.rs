//! Notices that could not be shown at the time. They wait for the next prompt, or for `ctx status`.

use crate::database::Store;
use crate::error::StoreError;

impl Store {
    /// Keeps `text` for the user of `host`, unless it is waiting already.
    pub fn leave_notice(&self, host: &str, text: &str) -> Result<(), StoreError> {
        let text = text.replace(char::is_control, " ");
        self.write(|tables| {
            tables.execute("INSERT OR IGNORE INTO notices VALUES (?, ?)", [host, &text]).map(drop)
        })
    }

    /// The notices that are waiting, the oldest first.
    pub fn notices(&self, host: &str) -> Result<Vec<String>, StoreError> {
        self.read(|tables| {
            let query = "SELECT text FROM notices WHERE host = ? ORDER BY rowid";
            tables.prepare(query)?.query_map([host], |row| row.get(0))?.collect()
        })
    }

    /// Returns the waiting notices, and removes them. A notice that cannot be removed is returned
    /// again by the next call.
    pub fn take_notices(&self, host: &str) -> Result<Vec<String>, StoreError> {
        let notices = self.notices(host)?;
        for text in &notices {
            let query = "DELETE FROM notices WHERE host = ? AND text = ?";
            let _ = self.write(|tables| tables.execute(query, [host, text]));
        }
        Ok(notices)
    }
}
