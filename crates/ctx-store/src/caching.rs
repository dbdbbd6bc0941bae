//! What has been seen of providers' caches, across conversations: pauses, and where marks fail.

use std::fmt;

use ctx_prune::{Pause, Pauses};
use jiff::Timestamp;
use rusqlite::params;

use crate::database::Store;
use crate::error::StoreError;

/// A user's habits change, so only this many of their latest pauses count.
const PAUSES_KEPT: u32 = 100;

/// A route on which cache marks have failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnmarkedRoute {
    /// The model, and the address that it is asked at.
    pub route: String,
    /// Whether the provider refused the marks. If not, it accepted them and the cache did not hit.
    pub was_refused: bool,
    /// When the marks failed, in Unix milliseconds.
    pub at: i64,
}

impl UnmarkedRoute {
    /// A week in milliseconds.
    const WEEK: i64 = 7 * 24 * 3_600_000;

    /// When marks are tried again, in Unix milliseconds. Providers and relays get mended.
    pub fn until(&self) -> i64 {
        self.at.saturating_add(Self::WEEK)
    }
}

impl fmt::Display for UnmarkedRoute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = if self.was_refused { "were refused by" } else { "did not hit with" };
        let until = Timestamp::from_millisecond(self.until()).unwrap_or(Timestamp::MAX);
        write!(
            f,
            "cache marks {cause} {}. Until {} it gets none, and each cut there is priced as a rewrite of all history.",
            self.route,
            until.strftime("%F")
        )
    }
}

impl Store {
    /// Notes a `pause`. Noting it again, as a repeated request does, changes nothing.
    pub fn note_pause(&self, pause: Pause) -> Result<(), StoreError> {
        self.write(|tables| {
            tables.execute("REPLACE INTO pauses VALUES (?, ?)", params![pause.since, pause.rewards_an_hour])?;
            let query = "DELETE FROM pauses WHERE at NOT IN (SELECT at FROM pauses ORDER BY at DESC LIMIT ?)";
            tables.execute(query, [PAUSES_KEPT]).map(drop)
        })
    }

    /// The user's latest pauses.
    pub fn pauses(&self) -> Result<Pauses, StoreError> {
        let query = "SELECT count(*), count(*) FILTER (WHERE rewards_an_hour) FROM pauses";
        self.read(|tables| {
            tables.query_row(query, [], |row| {
                Ok(Pauses { count: row.get(0)?, rewarding: row.get(1)? })
            })
        })
    }

    /// Notes that cache marks have failed on a route of `host`.
    pub fn note_unmarked(&self, host: &str, failed: &UnmarkedRoute) -> Result<(), StoreError> {
        let values = params![host, failed.route, failed.was_refused, failed.at];
        self.write(|tables| {
            tables.execute("REPLACE INTO unmarked_routes VALUES (?, ?, ?, ?)", values).map(drop)
        })
    }

    /// The routes of `host` that get no cache marks at the time `now`.
    pub fn unmarked_routes(&self, host: &str, now: i64) -> Result<Vec<UnmarkedRoute>, StoreError> {
        let query =
            "SELECT route, was_refused, at FROM unmarked_routes WHERE host = ? ORDER BY route";
        let mut routes: Vec<UnmarkedRoute> = self.read(|tables| {
            let route = |row: &rusqlite::Row| {
                Ok(UnmarkedRoute { route: row.get(0)?, was_refused: row.get(1)?, at: row.get(2)? })
            };
            tables.prepare(query)?.query_map([host], route)?.collect()
        })?;
        routes.retain(|route| now < route.until());
        Ok(routes)
    }
}
