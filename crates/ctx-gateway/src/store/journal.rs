//! One thread's file: a header, and then a line for each entry.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use ctx_core::{Format, FormatError};
use ctx_home::{FileError, Home, write_private};
use serde_json::Value;

use super::CONVERSATIONS;
use super::entry::{Entry, Header};

/// A writer that has been stopped while it holds the lock must not hold up a request.
const LOCK_WAIT: Duration = Duration::from_millis(500);

/// Why a conversation's file cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum StoreError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Format(#[from] FormatError),
    #[error("another process has just changed this conversation; try again")]
    Changed,
    #[error(
        "line {line} of {} is damaged, so what this conversation keeps private is not known. \
         Start a new conversation, or delete that file to go on with this one",
        path.display()
    )]
    Damaged { path: PathBuf, line: usize },
}

/// A file's size and time, by which a change from another process shows.
type Stamp = Option<(u64, SystemTime)>;

fn path_of(home: &Home, name: &str) -> PathBuf {
    home.data_path(CONVERSATIONS).join(format!("{name}.jsonl"))
}

fn stamp(path: &Path) -> Stamp {
    fs::metadata(path).and_then(|it| Ok((it.len(), it.modified()?))).ok()
}

pub(crate) struct Journal {
    home: Home,
    path: PathBuf,
    header: Header,
    entries: Vec<Entry>,
    /// How many entries the file has, and where the last of them ends. `None` has it written anew.
    saved: Option<(usize, u64)>,
    seen: Stamp,
    /// Why the file that is there must be left as it is.
    unreadable: Option<FormatError>,
    /// The line at which its file is damaged.
    damaged_line: Option<usize>,
    /// Nothing more is written to its file, or read from it.
    is_in_memory: bool,
}

impl Journal {
    /// One with no entries, whatever its file has. Nothing is written until it is saved.
    pub(crate) fn new(home: &Home, name: &str, header: Header) -> Self {
        let path = path_of(home, name);
        let (entries, seen) = (Vec::new(), stamp(&path));
        Self {
            home: home.clone(),
            path,
            header,
            entries,
            saved: None,
            seen,
            unreadable: None,
            damaged_line: None,
            is_in_memory: false,
        }
    }

    /// The journal of the thread called `name`, or else a new one with this `header`. One that
    /// stands in for a file that cannot be read is never saved.
    pub(crate) fn open_or_new(home: &Home, name: &str, header: Header) -> Self {
        let new = Self::new(home, name, header);
        match Self::open(home, name) {
            Ok(journal) => journal.unwrap_or(new),
            Err(StoreError::Damaged { line, .. }) => Self { damaged_line: Some(line), ..new },
            Err(StoreError::Format(why)) => Self { unreadable: Some(why), ..new },
            Err(other) => {
                let why = FormatError::Invalid { name: Header::NAME, cause: other.to_string() };
                Self { unreadable: Some(why), ..new }
            }
        }
    }

    /// The journal of the thread called `name`, if it has one.
    pub(crate) fn open(home: &Home, name: &str) -> Result<Option<Self>, StoreError> {
        let path = path_of(home, name);
        let seen = stamp(&path);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read.map_err(FileError::to("read", &path))?,
        };
        // A kill in mid-write leaves a line with no end, and the next write goes over it.
        let whole = &bytes[..memchr::memrchr(b'\n', &bytes).map_or(0, |at| at + 1)];
        let damaged = |line: usize| StoreError::Damaged { path: path.clone(), line };
        let mut lines = whole.split_inclusive(|&byte| byte == b'\n');
        let Some(first) = lines.next() else { return Ok(None) };
        let stored: Value = serde_json::from_slice(first).unwrap_or_default();
        // A file of an earlier version is written anew, so that its version covers what is added.
        let is_current = stored["version"] == Header::VERSION;
        let header = Header::from_stored(stored).map_err(|error| match error {
            FormatError::Newer { .. } => error.into(),
            FormatError::Invalid { .. } => damaged(1),
        })?;
        let entries = (2..)
            .zip(lines)
            .map(|(number, line)| serde_json::from_slice(line).map_err(|_| damaged(number)));
        let entries: Vec<Entry> = entries.collect::<Result<_, _>>()?;
        let saved = is_current.then_some((entries.len(), whole.len() as u64));
        Ok(Some(Self { entries, saved, seen, ..Self::new(home, name, header) }))
    }

    pub(crate) fn header(&self) -> &Header {
        &self.header
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub(crate) fn unreadable(&self) -> Option<&FormatError> {
        self.unreadable.as_ref()
    }

    /// Fails if its file is damaged. The lost line may be the only record of a secret.
    pub(crate) fn check_intact(&self) -> Result<(), StoreError> {
        match self.damaged_line {
            Some(line) => Err(StoreError::Damaged { path: self.path.clone(), line }),
            None => Ok(()),
        }
    }

    /// Whether another process has written to its file.
    pub(crate) fn is_outdated(&self) -> bool {
        !self.is_in_memory && stamp(&self.path) != self.seen
    }

    pub(crate) fn is_in_memory(&self) -> bool {
        self.is_in_memory
    }

    /// Has it leave its file alone for good.
    pub(crate) fn keep_in_memory(&mut self) {
        self.is_in_memory = true;
    }

    pub(crate) fn push(&mut self, entry: Entry) {
        self.entries.push(entry);
    }

    /// Starts from other `entries`, in the folder `cwd`.
    pub(crate) fn replace(&mut self, cwd: String, entries: Vec<Entry>) {
        (self.header.cwd, self.entries, self.saved) = (cwd, entries, None);
    }

    /// Adds entries that must outlast a crash. If they cannot be written, they are not added.
    pub(crate) fn commit(&mut self, entries: &[Entry]) -> Result<(), StoreError> {
        let before = self.entries.len();
        self.entries.extend_from_slice(entries);
        self.write(true).inspect_err(|_| self.entries.truncate(before))
    }

    /// Writes what the file lacks. After a failure, the next call tries all of that again.
    pub(crate) fn save(&mut self) -> Result<(), StoreError> {
        let is_saved = self.saved.is_some_and(|(count, _)| count == self.entries.len());
        if is_saved { Ok(()) } else { self.write(false) }
    }

    fn write(&mut self, must_sync: bool) -> Result<(), StoreError> {
        if self.is_in_memory {
            return Ok(());
        }
        self.check_intact()?;
        self.unreadable.clone().map_or(Ok(()), Err)?;
        let lock = self.home.data_folder(CONVERSATIONS)?.join("lock");
        let _held = hold(&lock).map_err(FileError::to("lock", &lock))?;
        if self.is_outdated() {
            return Err(StoreError::Changed);
        }
        let (count, end) = self.saved.unwrap_or_default();
        let mut bytes = Vec::new();
        let header = self.saved.is_none().then(|| serde_json::to_vec(&self.header.to_stored()));
        for line in header.into_iter().chain(self.entries[count..].iter().map(serde_json::to_vec)) {
            bytes
                .extend(line.map_err(io::Error::from).map_err(FileError::to("write", &self.path))?);
            bytes.push(b'\n');
        }
        let written = match self.saved {
            None => write_private(&self.path, &bytes),
            Some(_) => write_at(&self.path, end, &bytes, must_sync)
                .map_err(FileError::to("write", &self.path)),
        };
        self.seen = stamp(&self.path);
        written?;
        self.saved = Some((self.entries.len(), end + bytes.len() as u64));
        Ok(())
    }
}

fn hold(lock: &Path) -> io::Result<File> {
    let (file, start) = (File::create(lock)?, Instant::now());
    loop {
        match file.try_lock() {
            Err(fs::TryLockError::WouldBlock) if start.elapsed() < LOCK_WAIT => {
                std::thread::sleep(Duration::from_millis(1));
            }
            locked => return locked.map(|()| file).map_err(io::Error::from),
        }
    }
}

/// Writes `bytes` from `end` on, or leaves nothing there.
fn write_at(path: &Path, end: u64, bytes: &[u8], must_sync: bool) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).open(path)?;
    file.set_len(end)?;
    file.seek(SeekFrom::Start(end))?;
    let written =
        file.write_all(bytes).and_then(|()| if must_sync { file.sync_data() } else { Ok(()) });
    written.inspect_err(|_| drop(file.set_len(end)))
}

/// A thread that has a journal.
pub(crate) struct Listed {
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    pub(crate) used: SystemTime,
}

impl Listed {
    pub(crate) fn header(&self) -> Option<Header> {
        let line = BufReader::new(File::open(&self.path).ok()?).split(b'\n').next()?.ok()?;
        Header::from_stored(serde_json::from_slice(&line).ok()?).ok()
    }
}

/// Every such thread, the latest to be used first.
pub(crate) fn threads(home: &Home) -> Vec<Listed> {
    let listed = |file: fs::DirEntry| {
        let name = file.file_name().to_str()?.strip_suffix(".jsonl")?.into();
        Some(Listed { name, used: stamp(&file.path())?.1, path: file.path() })
    };
    let files = home.data_path(CONVERSATIONS).read_dir().into_iter().flatten().flatten();
    let mut threads: Vec<Listed> = files.filter_map(listed).collect();
    threads.sort_by_key(|thread| std::cmp::Reverse(thread.used));
    threads
}
