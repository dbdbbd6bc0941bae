//! Writes the request log, without ever making a request wait.
//!
//! An event that cannot be written at once is kept in memory, and tried again with the next. What
//! is never written ends up in the log as a gap.

use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ctx_core::{SigningKey, Store, StoreError};
use ctx_home::{FileError, Home, KeyError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::event::{Gap, RequestEnd, RequestEvent, SentRequest};
use super::files::{FOLDER, log_name, log_names};
use super::gap_file::GapFile;

/// Beyond this many events in memory, the oldest are given up.
const MOST_WAITING: usize = 2_000;
/// The most events that one flush writes, since the next request may be waiting for the flush.
const MOST_AT_ONCE: usize = 16;
/// Another writer holds the lock for about a millisecond, so these few tries outlast it.
const CLOSING_TRIES: usize = 25;
const CLOSING_PAUSE: Duration = Duration::from_millis(20);

/// Why the log cannot be written.
#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot write the request log: {0}")]
pub struct LogError(Arc<Cause>);

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
enum Cause {
    Folder(#[from] FileError),
    Key(#[from] KeyError),
    Store(#[from] StoreError),
}

/// Identifies a request that has been given to the log, so that its end can be logged later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Ticket {
    /// The request's time, in Unix milliseconds.
    at: i64,
    /// The request's number in the log, if it was written at once. Any writer can then log its end.
    number: Option<u64>,
    /// The request's number among this writer's requests.
    #[serde(default)]
    serial: u64,
}

#[derive(Debug)]
enum Waiting {
    Sent(Ticket, Box<SentRequest>),
    Ended(Ticket, RequestEnd),
}

/// One writer of the user's request log.
#[derive(Debug)]
pub struct RequestLog {
    home: Home,
    serial: u64,
    waiting: VecDeque<Waiting>,
    /// The log's numbers for written requests. An entry is removed once it has been copied into a
    /// ticket, or the request's end has been logged.
    numbers: HashMap<Ticket, u64>,
    /// The requests that have been given up, and are not in the log as a gap yet.
    lost: Option<Gap>,
    gap_file: Option<GapFile>,
}

impl RequestLog {
    /// The log in `home`.
    pub fn new(home: Home) -> Self {
        Self {
            home,
            serial: 0,
            waiting: VecDeque::new(),
            numbers: HashMap::new(),
            lost: None,
            gap_file: None,
        }
    }

    /// Logs a request that is leaving. Even after an error, it is written when the log recovers.
    pub fn sent(&mut self, request: SentRequest) -> (Ticket, Result<(), LogError>) {
        self.serial += 1;
        let ticket = Ticket { at: request.at, number: None, serial: self.serial };
        self.waiting.push_back(Waiting::Sent(ticket, request.into()));
        let flushed = self.flush();
        (Ticket { number: self.numbers.remove(&ticket), ..ticket }, flushed)
    }

    /// Takes back a request that has not been written, and that will not be made after all.
    pub fn withdraw(&mut self, ticket: Ticket) {
        self.waiting.retain(|event| !matches!(event, Waiting::Sent(sent, _) if *sent == ticket));
        self.update_gap_file();
    }

    /// Logs how a request ended.
    pub fn ended(&mut self, ticket: Ticket, end: RequestEnd) -> Result<(), LogError> {
        self.waiting.push_back(Waiting::Ended(ticket, end));
        self.flush()
    }

    /// Logs that some requests left without being given to any writer.
    pub fn missed(&mut self, gap: Gap) -> Result<(), LogError> {
        self.lose(gap);
        self.flush()
    }

    /// Whether anything has yet to be written.
    pub fn is_behind(&self) -> bool {
        !self.waiting.is_empty() || self.lost.is_some()
    }

    /// Writes some of what is waiting. A lock that another process holds is no error.
    pub fn flush(&mut self) -> Result<(), LogError> {
        let written = if self.is_behind() { self.write_some() } else { Ok(()) };
        while self.waiting.len() > MOST_WAITING {
            if let Some(Waiting::Sent(ticket, _)) = self.waiting.pop_front() {
                self.lose(Gap::of_one(ticket.at));
            }
        }
        self.update_gap_file();
        match written {
            Ok(()) | Err(Cause::Store(StoreError::Busy)) => Ok(()),
            Err(cause) => Err(LogError(cause.into())),
        }
    }

    /// Writes all that is waiting, and waits up to half a second for the lock. No request follows.
    pub fn close(&mut self) {
        let mut tries = 0;
        while self.is_behind() && tries < CLOSING_TRIES {
            let before = self.waiting.len();
            if self.flush().is_err() {
                return;
            }
            if self.is_behind() && self.waiting.len() == before {
                tries += 1;
                std::thread::sleep(CLOSING_PAUSE);
            }
        }
    }

    fn lose(&mut self, gap: Gap) {
        self.lost = Some(self.lost.map_or(gap, |lost| lost.join(gap)));
    }

    fn write_some(&mut self) -> Result<(), Cause> {
        let folder = self.home.data_folder(FOLDER)?;
        let key = self.home.signing_key()?;
        for (file, gap) in GapFile::abandoned(&folder) {
            append_gap(&folder, gap, &key)?;
            file.remove();
        }
        if let Some(gap) = self.lost {
            append_gap(&folder, gap, &key)?;
            self.lost = None;
        }
        for _ in 0..self.waiting.len().min(MOST_AT_ONCE) {
            self.write_first(&folder, &key)?;
            self.waiting.pop_front();
        }
        Ok(())
    }

    fn write_first(&mut self, folder: &Path, key: &SigningKey) -> Result<(), StoreError> {
        match &self.waiting[0] {
            Waiting::Sent(ticket, request) => {
                let event = RequestEvent::Sent((**request).clone());
                self.numbers.insert(*ticket, append(folder, ticket.at, &event, key)?);
            }
            Waiting::Ended(ticket, end) => {
                // A request with no number is in a gap, and so is its end.
                if let Some(request) = ticket.number.or(self.numbers.get(ticket).copied()) {
                    let event = RequestEvent::Answered { request, answered: end.clone() };
                    append(folder, ticket.at, &event, key)?;
                    self.numbers.remove(ticket);
                }
            }
        }
        Ok(())
    }

    /// Makes the gap file say what the log would lack if this process ended now.
    fn update_gap_file(&mut self) {
        let waiting = self.waiting.iter().filter_map(|event| match event {
            Waiting::Sent(ticket, _) => Some(Gap::of_one(ticket.at)),
            Waiting::Ended(..) => None,
        });
        // Errors are ignored: if the gap file cannot be written, the log's own failure has been
        // reported.
        match (waiting.chain(self.lost).reduce(Gap::join), &mut self.gap_file) {
            (Some(gap), Some(file)) => drop(file.update(gap)),
            (Some(gap), none) => *none = GapFile::create(&self.home.data_path(FOLDER), gap).ok(),
            (None, file) => file.take().into_iter().for_each(GapFile::remove),
        }
    }
}

/// Appends `gap` to the log of every month that it touches, so that none of those logs verifies.
fn append_gap(folder: &Path, gap: Gap, key: &SigningKey) -> Result<(), StoreError> {
    for name in log_names(gap.from, gap.to) {
        Store::at(&folder.join(name)).try_append(&RequestEvent::Gap(gap), key)?;
    }
    Ok(())
}

fn append(
    folder: &Path,
    at: i64,
    event: &RequestEvent,
    key: &SigningKey,
) -> Result<u64, StoreError> {
    Store::at(&folder.join(log_name(at))).try_append(event, key)
}
