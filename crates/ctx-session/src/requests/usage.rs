//! What requests have used, in every host. The store keeps a summary of each log, so each line is
//! read only once.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use ctx_core::Digest;
use ctx_home::Home;
use ctx_store::Store;

use super::files::{logs_since, name_of_log};
use super::summary::{ConversationUse, Summary, start_of_hour};

/// How many of a log's first bytes identify it. They hold a time, so they differ in a log that has
/// been started again.
const START_BYTES: u64 = 256;

/// A request log that cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {}", .0.display(), .1)]
pub struct UsageError(PathBuf, ctx_core::StoreError);

/// The usage since the start of the hour that contains `from`, which is in Unix milliseconds. A
/// conversation is listed once for each month in which it ran.
pub fn used_since(home: &Home, from: i64) -> Result<Vec<ConversationUse>, UsageError> {
    let store = Store::at(home);
    let mut all = Vec::new();
    for log in logs_since(home, from) {
        let summary = summary_of(&store, &log).map_err(|error| UsageError(log, error))?;
        all.extend(summary.conversations.into_values());
    }
    for conversation in &mut all {
        conversation.hours.retain(|&hour, _| hour >= start_of_hour(from));
    }
    all.retain(|conversation| !conversation.hours.is_empty());
    Ok(all)
}

/// Brings the summaries of the last two months up to date on a background thread, so that no
/// command has a year's lines to read at once. The process may safely exit before the thread ends.
pub fn sum_up_in_background(home: &Home) {
    /// Two long months in milliseconds.
    const TWO_MONTHS: i64 = 62 * 24 * 3_600_000;
    let home = home.clone();
    let now = jiff::Timestamp::now().as_millisecond();
    std::thread::spawn(move || {
        let store = Store::at(&home);
        logs_since(&home, now - TWO_MONTHS).iter().for_each(|log| drop(summary_of(&store, log)));
    });
}

/// A summary can be made again from its log, so a store that cannot be used only makes this slower.
fn summary_of(store: &Store, log: &Path) -> Result<Summary, ctx_core::StoreError> {
    let (start, length) = start_and_length(log)?;
    let name = name_of_log(log);
    let stored = store.summary_of_log(&name, start).ok().flatten();
    let stored = stored.filter(|&(bytes, _)| bytes <= length);
    let parsed = stored.and_then(|(bytes, json)| Some((bytes, serde_json::from_str(&json).ok()?)));
    let (bytes, mut summary): (u64, Summary) = parsed.unwrap_or_default();
    if bytes < length {
        let (events, end) = ctx_core::Store::at(log).events_from(bytes)?;
        events.into_iter().for_each(|(number, event)| summary.add(number, event));
        let json = serde_json::to_string(&summary).expect("a summary has only plain keys");
        let _ = store.keep_summary(&name, start, end, &json);
    }
    Ok(summary)
}

fn start_and_length(path: &Path) -> std::io::Result<(Digest, u64)> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    Ok((Digest::of_reader("log-start", file.take(START_BYTES))?, length))
}
