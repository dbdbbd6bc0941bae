//! The files in which ctx 0.2 kept what the store has now.
//!
//! Each conversation was a file of JSON lines. Such a file is read in place, and moves into the
//! store only when the conversation next changes, so a gateway of that version which is still
//! running keeps its files.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use ctx_core::{Digest, MAX_STATE_BYTES, read_text_within, read_within};
use ctx_home::{FileError, Home};
use rusqlite::Connection;
use serde::Deserialize;
use serde_json::Value;

use crate::entry::{Entry, Header};
use crate::error::StoreError;
use crate::message;

const MAX_JOURNAL_BYTES: u64 = 1 << 30;
const JOURNALS: &str = "conversations";
/// A folder with a file for each sign of a history. Each line is the name of a conversation.
const HISTORIES: &str = "gateway/histories";
const HOSTS: [&str; 2] = ["claude", "codex"];

/// All that can be read of one conversation's file.
pub(crate) struct JournalFile {
    pub(crate) path: PathBuf,
    pub(crate) header: Header,
    pub(crate) entries: Vec<Entry>,
    pub(crate) messages: HashMap<Digest, String>,
    pub(crate) is_damaged: bool,
}

/// The only kind of line that differs from an [`Entry`]: it holds the message's text itself.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum MessageLine {
    Said { key: Digest, call: Option<String>, pieces: Vec<Value> },
}

pub(crate) fn journal_path(home: &Home, name: &str) -> PathBuf {
    home.data_path(JOURNALS).join(format!("{name}.jsonl"))
}

pub(crate) fn read_journal(home: &Home, name: &str) -> Result<Option<JournalFile>, StoreError> {
    let path = journal_path(home, name);
    let bytes = match read_within(&path, MAX_JOURNAL_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.map_err(FileError::to("read", &path))?,
    };
    // A kill in mid-write has left a line with no end.
    let mut lines =
        bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
    let Some(first) = lines.next() else { return Ok(None) };
    let header = serde_json::from_slice(first).ok();
    let mut file = JournalFile {
        path,
        is_damaged: header.is_none(),
        header: header.unwrap_or_default(),
        entries: Vec::new(),
        messages: HashMap::new(),
    };
    lines.for_each(|line| file.take_line(line));
    Ok(Some(file))
}

impl JournalFile {
    fn take_line(&mut self, line: &[u8]) {
        if let Ok(MessageLine::Said { key, call, pieces }) = serde_json::from_slice(line) {
            let text = message::text_of(pieces);
            let message = message::digest_of(text.as_bytes());
            self.messages.insert(message, text);
            self.entries.push(Entry::Said { key, call, message });
        } else if let Ok(entry) = serde_json::from_slice(line) {
            self.entries.push(entry);
        } else {
            self.is_damaged = true;
        }
    }
}

pub(crate) fn read_header(path: &Path) -> Option<Header> {
    let line =
        BufReader::new(File::open(path).ok()?.take(MAX_STATE_BYTES)).split(b'\n').next()?.ok()?;
    serde_json::from_slice(&line).ok()
}

pub(crate) fn remove_journal(path: &Path) -> Result<(), FileError> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(FileError::to("remove", path)),
    }
}

/// The name and the file of each conversation.
pub(crate) fn journals(home: &Home) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    let named = |(name, path): (String, PathBuf)| Some((name.strip_suffix(".jsonl")?.into(), path));
    files_in(&home.data_path(JOURNALS)).filter_map(named)
}

fn files_in(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    let files = folder.read_dir().into_iter().flatten().flatten();
    files.filter_map(|file| Some((file.file_name().into_string().ok()?, file.path())))
}

fn notices_path(home: &Home, host: &str) -> PathBuf {
    home.data_path(&format!("gateway/{host}.notices"))
}

/// Whether there are files of histories or notices to import.
pub(crate) fn has_small_files(home: &Home) -> bool {
    home.data_path(HISTORIES).exists() || HOSTS.iter().any(|host| notices_path(home, host).exists())
}

pub(crate) fn import_small_files(home: &Home, tables: &Connection) -> rusqlite::Result<()> {
    let import = |table: &str, key: &str, path: &Path| {
        let mut insert =
            tables.prepare_cached(&format!("INSERT OR IGNORE INTO {table} VALUES (?, ?)"))?;
        let text = read_text_within(path, MAX_STATE_BYTES).unwrap_or_default();
        text.lines().try_for_each(|line| insert.execute([key, line]).map(drop))
    };
    for (sign, path) in files_in(&home.data_path(HISTORIES)) {
        import("histories", &sign, &path)?;
    }
    HOSTS.iter().try_for_each(|host| import("notices", host, &notices_path(home, host)))
}

/// Removes the imported files. A file that cannot be removed is imported again, which does no harm.
pub(crate) fn remove_small_files(home: &Home) {
    let _ = fs::remove_dir_all(home.data_path(HISTORIES));
    for host in HOSTS {
        let _ = fs::remove_file(notices_path(home, host));
    }
}
