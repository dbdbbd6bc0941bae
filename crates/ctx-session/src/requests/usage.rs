//! What requests have used, in every host. The store keeps a copy of the log's figures, so each line
//! of the log is read only once.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use ctx_core::Digest;
use ctx_home::Home;
use ctx_prune::Usage;
use ctx_store::{Store, StoreError, Totals, UsageEvent, UsedRequest};

use super::event::{RequestEnd, RequestEvent, SentRequest, SoFar};
use super::files::{logs_between, name_of_log};

/// A log's first bytes hold a time, and so differ from those of a log that has been begun anew.
const START_BYTES: u64 = 256;

/// Why the usage is not known.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum UsageError {
    #[error("cannot read {}: {}", .0.display(), .1)]
    Log(PathBuf, ctx_core::StoreError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// The requests of the months from `from` to `to`, which are in Unix milliseconds, in order.
pub fn used_between(home: &Home, from: i64, to: i64) -> Result<Vec<UsedRequest>, UsageError> {
    let logs = logs_between(home, from, to);
    match used_in(&Store::at(home), &logs) {
        // All of it can be rebuilt from the logs.
        Err(UsageError::Store(_)) => used_in(&Store::temporary(home), &logs),
        other => other,
    }
}

fn used_in(store: &Store, logs: &[PathBuf]) -> Result<Vec<UsedRequest>, UsageError> {
    let mut requests = Vec::new();
    for log in logs {
        copy_new_lines(store, log)?;
        requests.extend(store.requests_in(&name_of_log(log))?);
    }
    Ok(requests)
}

fn copy_new_lines(store: &Store, path: &Path) -> Result<(), UsageError> {
    let unreadable = |error| UsageError::Log(path.into(), error);
    let (start, length) = start_and_length(path).map_err(|error| unreadable(error.into()))?;
    let name = name_of_log(path);
    let copied = store.copied_of_log(&name, start)?;
    if copied == length && length > 0 {
        return Ok(());
    }
    let from = if copied < length { copied } else { 0 };
    let (events, end) = ctx_core::Store::at(path).events_from(from).map_err(unreadable)?;
    let events: Vec<_> = events.into_iter().filter_map(usage_in).collect();
    Ok(store.copy_from_log(&name, start, from..end, &events)?)
}

fn start_and_length(path: &Path) -> std::io::Result<(Digest, u64)> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    Ok((Digest::of_reader("log-start", file.take(START_BYTES))?, length))
}

/// A classifier's call and a gap have no figures.
fn usage_in((number, event): (u64, RequestEvent)) -> Option<UsageEvent> {
    match event {
        RequestEvent::Sent(SentRequest { at, session, so_far, .. }) => {
            let SoFar { agent: host, bill, unpruned_bill, cuts, recalls, masked, short_reads } =
                *so_far?;
            let totals = Totals { bill, unpruned_bill, cuts, recalls, masked, short_reads };
            Some(UsageEvent::Sent(
                number,
                UsedRequest { at, host, session, totals, usage: Usage::default() },
            ))
        }
        RequestEvent::Answered { request, answered: RequestEnd { prompt, cached, output, .. } } => {
            Some(UsageEvent::Answered(request, Usage { prompt, cached, output }))
        }
        RequestEvent::Gap(_) => None,
    }
}
