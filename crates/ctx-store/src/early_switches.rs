//! What the user has switched off for a conversation that has made no request yet, or is not
//! stored.

use ctx_prune::Switches;
use rusqlite::{OptionalExtension, Row, params};

use crate::database::Store;
use crate::error::StoreError;

impl Store {
    /// The switches that wait for the conversation called `name`.
    pub fn early_switches(&self, name: &str) -> Result<Option<Switches>, StoreError> {
        let query = "SELECT cuts_off, masking_off FROM early_switches WHERE name = ?";
        let switches = |row: &Row| Ok(Switches { cuts_off: row.get(0)?, masking_off: row.get(1)? });
        self.read(|tables| tables.query_row(query, [name], switches).optional())
    }

    /// Stores `switches` for the conversation called `name`, or removes them if `switches` is
    /// `None`.
    pub fn set_early_switches(
        &self,
        name: &str,
        switches: Option<Switches>,
    ) -> Result<(), StoreError> {
        self.write(|tables| match switches {
            Some(Switches { cuts_off, masking_off }) => tables.execute(
                "REPLACE INTO early_switches VALUES (?, ?, ?)",
                params![name, cuts_off, masking_off],
            ),
            None => tables.execute("DELETE FROM early_switches WHERE name = ?", [name]),
        })
        .map(drop)
    }
}
