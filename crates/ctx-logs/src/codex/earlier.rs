//! The start of a history that a fork or a revert points to, and does not copy.

use std::fs::File;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use super::profile::LOG_FOLDERS;
use super::record::{RawRecord, Record};
use crate::lines::Lines;
use crate::notes::Notes;

/// A longer chain of forks is taken to be a loop.
const MOST_LOGS: usize = 256;

pub(super) struct HistoryBase {
    /// The last id in the name of the earlier log.
    id: String,
    /// The first ordinal that is not shared.
    end: u64,
}

impl HistoryBase {
    pub(super) fn of(record: &Record) -> Option<Self> {
        let base = record.payload.get("history_base").filter(|_| record.kind == "session_meta")?;
        let id = base["thread_id"].as_str().filter(|id| !id.is_empty())?.into();
        Some(Self { id, end: base["end_ordinal_exclusive"].as_u64()? })
    }

    /// The shared records in the logs near `path`, oldest first, and whether all of them were
    /// found.
    pub(super) fn records(self, path: Option<&Path>) -> (Vec<Record>, bool) {
        let mut parts = Vec::new();
        let mut next = Some(self);
        let mut seen = Vec::new();
        while let Some(base) =
            next.take_if(|base| seen.len() < MOST_LOGS && !seen.contains(&base.id))
        {
            let Some(records) = path.and_then(|path| base.read(&base.find(path)?)) else {
                next = Some(base);
                break;
            };
            next = records.first().and_then(Self::of);
            seen.push(base.id);
            parts.push(records);
        }
        (parts.into_iter().rev().flatten().collect(), next.is_none())
    }

    fn read(&self, path: &Path) -> Option<Vec<Record>> {
        let lines = Lines::of(File::open(path).ok()?).ok()?;
        let mut records = Vec::new();
        // Notes on the earlier log are dropped. They are reported when that log itself is opened.
        Notes::default().read_records(lines, |_, line, raw: RawRecord| {
            let record = raw.into_record(line);
            let is_shared =
                records.is_empty() || record.ordinal.is_some_and(|ordinal| ordinal < self.end);
            if is_shared {
                records.push(record);
            }
        });
        Some(records)
    }

    fn find(&self, log: &Path) -> Option<PathBuf> {
        let ends = [".jsonl", ".jsonl.zst"].map(|end| format!("{}{end}", self.id));
        let is_base = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            ends.iter().any(|end| name.ends_with(end)) && path.is_file()
        };
        let log = std::path::absolute(log).ok()?;
        let entries =
            self.folders(&log).into_iter().filter_map(|folder| folder.read_dir().ok()).flatten();
        entries.flatten().map(|entry| entry.path()).find(is_base)
    }

    /// Where to look: beside `log`, among the archived logs, and on the day that the id names.
    fn folders(&self, log: &Path) -> Vec<PathBuf> {
        let is_top = |folder: &&Path| LOG_FOLDERS.iter().any(|name| folder.ends_with(name));
        let mut folders: Vec<PathBuf> = log.parent().into_iter().map(Path::to_owned).collect();
        if let Some(home) = log.ancestors().find(is_top).and_then(Path::parent) {
            let [sessions, archived] = LOG_FOLDERS.map(|name| home.join(name));
            folders.extend(self.days().map(|day| sessions.join(day)).chain([archived]));
        }
        folders
    }

    /// The dated folders that may hold the earlier log. An id begins with its time, but folders are
    /// named by local time, which can be a day to either side.
    fn days(&self) -> impl Iterator<Item = String> {
        let digits: String = self.id.chars().filter(|&c| c != '-').take(12).collect();
        let at = i64::from_str_radix(&digits, 16)
            .ok()
            .and_then(|ms| Timestamp::from_millisecond(ms).ok());
        [0, -24, 24].into_iter().filter_map(move |hours| {
            let time = at?.checked_add(SignedDuration::from_hours(hours)).ok()?;
            Some(time.strftime("%Y/%m/%d").to_string())
        })
    }
}
