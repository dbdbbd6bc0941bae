//! What each request has used, in every host.
//!
//! The figures are copied from the signed request logs, each line once, so they can be rebuilt.

use ctx_core::Digest;
use ctx_prune::Usage;
use rusqlite::{Connection, OptionalExtension, Row, params};

use crate::database::Store;
use crate::error::StoreError;

/// A conversation's figures up to one request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// The modelled bill with ctx, in millionths of a dollar.
    pub bill: u64,
    /// The same without ctx.
    pub unpruned_bill: u64,
    /// Requests at which ctx changed history.
    pub cuts: u64,
    /// Calls of the recall tool.
    pub recalls: u64,
    /// Values that are masked.
    pub masked: u64,
    /// Requests that read much less from the cache than was predicted.
    pub short_reads: u64,
}

/// One request.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct UsedRequest {
    /// When it left, in Unix milliseconds.
    pub at: i64,
    /// The name of its host.
    pub host: String,
    /// The host's id for its conversation.
    pub session: String,
    /// Its conversation so far.
    pub totals: Totals,
    /// What the provider reported for it.
    pub usage: Usage,
}

/// One line of a request log, with the number that its request has in that log.
#[derive(Debug)]
pub enum UsageEvent {
    /// A request has left.
    Sent(u64, UsedRequest),
    /// It has been answered.
    Answered(u64, Usage),
}

impl Store {
    /// How many bytes of the log called `log` have been copied. `start` is a digest of its first
    /// bytes, by which a log that has been begun anew is known.
    pub fn copied_of_log(&self, log: &str, start: Digest) -> Result<u64, StoreError> {
        let query = "SELECT bytes FROM usage_logs WHERE log = ? AND start = ?";
        let bytes = self.read(|tables| {
            tables
                .query_row(query, params![log, start.as_bytes()], |row| count_in(row, 0))
                .optional()
        })?;
        Ok(bytes.unwrap_or(0))
    }

    /// Takes in the `events` that are in these `bytes` of a log.
    pub fn copy_from_log(
        &self,
        log: &str,
        start: Digest,
        bytes: std::ops::Range<u64>,
        events: &[UsageEvent],
    ) -> Result<(), StoreError> {
        /// Requests wait for no longer than it takes to write this many.
        const AT_ONCE: usize = 2_000;
        if bytes.start == 0 {
            self.forget_log(log)?;
        }
        for some in events.chunks(AT_ONCE) {
            self.write(|tables| some.iter().try_for_each(|event| write_event(tables, log, event)))?;
        }
        let values = params![log, start.as_bytes(), bytes.end.cast_signed()];
        self.write(|tables| {
            tables.execute("REPLACE INTO usage_logs VALUES (?, ?, ?)", values).map(drop)
        })
    }

    /// Deletes what has been copied from a log.
    pub fn forget_log(&self, log: &str) -> Result<(), StoreError> {
        self.write(|tables| {
            tables.execute("DELETE FROM usage WHERE log = ?", [log])?;
            tables.execute("DELETE FROM usage_logs WHERE log = ?", [log]).map(drop)
        })
    }

    /// The requests of a log, in the order in which they left.
    pub fn requests_in(&self, log: &str) -> Result<Vec<UsedRequest>, StoreError> {
        let query = "SELECT at, host, session, bill, unpruned_bill, cuts, recalls, masked, prompt, cached, output, short_reads
            FROM usage WHERE log = ? ORDER BY number";
        self.read(|tables| tables.prepare(query)?.query_map([log], request_in)?.collect())
    }
}

/// SQLite's integers have a sign.
fn count_in(row: &Row, column: usize) -> rusqlite::Result<u64> {
    row.get(column).map(i64::cast_unsigned)
}

fn request_in(row: &Row) -> rusqlite::Result<UsedRequest> {
    let count = |column| count_in(row, column);
    Ok(UsedRequest {
        at: row.get(0)?,
        host: row.get(1)?,
        session: row.get(2)?,
        totals: Totals {
            bill: count(3)?,
            unpruned_bill: count(4)?,
            cuts: count(5)?,
            recalls: count(6)?,
            masked: count(7)?,
            short_reads: count(11)?,
        },
        usage: Usage { prompt: count(8)?, cached: count(9)?, output: count(10)? },
    })
}

fn write_event(tables: &Connection, log: &str, event: &UsageEvent) -> rusqlite::Result<()> {
    match event {
        UsageEvent::Sent(number, UsedRequest { at, host, session, totals, .. }) => {
            let Totals { bill, unpruned_bill, cuts, recalls, masked, short_reads } = *totals;
            let [number, bill, unpruned_bill, cuts, recalls, masked, short_reads] =
                [*number, bill, unpruned_bill, cuts, recalls, masked, short_reads]
                    .map(u64::cast_signed);
            let query =
                "INSERT OR IGNORE INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0, 0, ?)";
            let values = params![
                log,
                number,
                at,
                host,
                session,
                bill,
                unpruned_bill,
                cuts,
                recalls,
                masked,
                short_reads
            ];
            tables.prepare_cached(query)?.execute(values).map(drop)
        }
        UsageEvent::Answered(number, usage) => {
            let [number, prompt, cached, output] =
                [*number, usage.prompt, usage.cached, usage.output].map(u64::cast_signed);
            let query =
                "UPDATE usage SET prompt = ?, cached = ?, output = ? WHERE log = ? AND number = ?";
            tables
                .prepare_cached(query)?
                .execute(params![prompt, cached, output, log, number])
                .map(drop)
        }
    }
}
