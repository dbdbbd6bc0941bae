//! Codex's rollout format.

mod billing;
mod earlier;
mod profile;
mod record;
mod routed;
mod thread;

use std::path::Path;

pub use profile::config_folder;
pub(crate) use profile::{log_folders, profile};
pub(crate) use record::is_own;
pub(crate) use routed::ROUTED;

use self::earlier::HistoryBase;
use self::record::{RawRecord, Record};
use self::thread::Thread;
use crate::lines::Line;
use crate::notes::Notes;
use crate::transcript::Transcript;

/// Reads the `lines` of a log. Its `path` leads to any earlier log that it points to.
pub(crate) fn read(
    lines: impl Iterator<Item = Line>,
    path: Option<&Path>,
    notes: &mut Notes,
) -> Transcript {
    let mut thread = Thread::default();
    let mut is_first = true;
    notes.read_records(lines, |notes, line, raw: RawRecord| {
        let record = raw.into_record(line);
        if let Some(base) = HistoryBase::of(&record).filter(|_| is_first) {
            let (records, is_complete) = base.records(path);
            if !is_complete {
                notes
                    .add(line, "skipped its earlier history, which is in a log that was not found");
            }
            for earlier in records {
                thread.take(Record { line: 0, ..earlier }, &mut Notes::default());
            }
            thread.inherit_all();
        }
        is_first = false;
        thread.take(record, notes);
    });
    thread.finish()
}
