//! An index from histories to the conversations that have had them. A fork does not name its
//! parent, so it finds the parent through this index.

use ctx_core::Digest;

use crate::database::Store;
use crate::error::StoreError;

impl Store {
    /// Notes that `conversation` has a history with these identifying `signs`, such as the id of
    /// its first call.
    pub fn note_history(&self, conversation: &str, signs: &[String]) -> Result<(), StoreError> {
        self.write(|tables| {
            let mut insert =
                tables.prepare_cached("INSERT OR IGNORE INTO histories VALUES (?, ?)")?;
            signs
                .iter()
                .try_for_each(|sign| insert.execute([&key_of(sign), conversation]).map(drop))
        })
    }

    /// The names of the conversations that have had a history with `sign`, the oldest first.
    pub fn conversations_with(&self, sign: &str) -> Result<Vec<String>, StoreError> {
        self.read(|tables| {
            let query = "SELECT conversation FROM histories WHERE sign = ? ORDER BY rowid";
            tables.prepare_cached(query)?.query_map([key_of(sign)], |row| row.get(0))?.collect()
        })
    }
}

fn key_of(sign: &str) -> String {
    Digest::of_bytes("sign", sign.as_bytes()).to_string()[..32].into()
}
