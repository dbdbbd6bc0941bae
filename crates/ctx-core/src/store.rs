//! An append-only file of events, as JSON lines.
//!
//! Each line holds the digest of the one before, and is signed. A chain cannot show that its own
//! end has been cut off, so a signed checkpoint beside the file says how far it reached.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Digest, Envelope, PublicKey, Signer, envelope};

const VERSION: u64 = 1;
const EVENT_TYPE: &str = "application/vnd.ctx.event";
const CHECKPOINT_TYPE: &str = "application/vnd.ctx.checkpoint+json";
/// The longest line that is written or read.
const MAX_EVENT_BYTES: u64 = 1 << 20;

/// One file of events. Any number of processes may append to it.
#[derive(Clone, Debug)]
pub struct Store(PathBuf);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Line<'a> {
    version: u64,
    seq: u64,
    prev: Digest,
    #[serde(borrow)]
    event: &'a RawValue,
    sig: String,
}

/// The end of a chain.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Head {
    version: u64,
    seq: u64,
    digest: Digest,
}

impl Head {
    fn start() -> Self {
        Self { version: VERSION, seq: 0, digest: Digest::of_bytes("event", b"") }
    }
}

impl Line<'_> {
    fn head(&self) -> Head {
        let text = format!("{} {} {} {}", self.version, self.seq, self.prev, self.event.get());
        Head { version: VERSION, seq: self.seq, digest: Digest::of_bytes("event", text.as_bytes()) }
    }

    fn is_signed_by(&self, key: PublicKey) -> bool {
        key.has_signed(EVENT_TYPE, self.head().digest.as_bytes(), &self.sig)
    }
}

/// A store that cannot be used.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum StoreError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it has events of format {0}, and this ctx reads up to {VERSION}; upgrade ctx")]
    Newer(u64),
    #[error("another process holds its lock")]
    Busy,
    #[error("an event is over the limit of 1 MiB")]
    TooLarge,
    #[error("cannot sign: {0}")]
    Signer(String),
}

/// A sign that a store has been edited or cut short.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum Damage {
    #[error("line {0} is not an event")]
    Unreadable(usize),
    #[error("line {0} has been edited, or is signed by another key")]
    Edited(usize),
    #[error(
        "line {line} is event {found}, where {expected} should be: events are removed or reordered"
    )]
    Misplaced { line: usize, found: u64, expected: u64 },
    #[error("it ends at event {found}, and its checkpoint is at {expected}: events are removed")]
    Truncated { found: u64, expected: u64 },
    #[error("its checkpoint file is missing or does not match, so its end may have been removed")]
    Checkpoint,
}

/// What a store holds.
#[derive(Debug)]
pub struct Contents<E> {
    /// Each readable event, with its number from 1.
    pub events: Vec<(u64, E)>,
    /// What is wrong with the store. Signatures count only where a key was given.
    pub damage: Vec<Damage>,
    /// The file ends in half a line, from a writer that was stopped. The next append removes that
    /// half line.
    pub is_torn: bool,
}

impl Store {
    /// The store at `path`, which need not exist yet.
    pub fn at(path: &Path) -> Self {
        Self(path.into())
    }

    /// The path of the store's checkpoint file.
    pub fn checkpoint_path(&self) -> PathBuf {
        self.0.with_added_extension("checkpoint")
    }

    /// Appends an event, and returns its number. If that fails, the store is as it was.
    pub fn append(&self, event: &impl Serialize, signer: &dyn Signer) -> Result<u64, StoreError> {
        let file = self.open_to_append()?;
        file.lock()?;
        self.append_to(file, event, signer)
    }

    /// As [`Self::append`], but it fails with [`StoreError::Busy`] where that would wait.
    pub fn try_append(
        &self,
        event: &impl Serialize,
        signer: &dyn Signer,
    ) -> Result<u64, StoreError> {
        let file = self.open_to_append()?;
        match file.try_lock() {
            Ok(()) => self.append_to(file, event, signer),
            Err(TryLockError::WouldBlock) => Err(StoreError::Busy),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    fn open_to_append(&self) -> io::Result<File> {
        private_file_options().read(true).append(true).open(&self.0)
    }

    /// Appends to `file`, which is locked.
    fn append_to(
        &self,
        mut file: File,
        event: &impl Serialize,
        signer: &dyn Signer,
    ) -> Result<u64, StoreError> {
        let key = signer.public_key();
        let was_empty = file.metadata()?.len() == 0;
        let (last, length) = last_line(&mut file)?;
        let in_file = serde_json::from_slice::<Line>(&last).ok();
        if let Some(found) = version_of(&last).filter(|&found| found > VERSION) {
            return Err(StoreError::Newer(found));
        }
        // Going on from the checkpoint keeps a removed end visible as a gap.
        let checkpoint = self.checkpoint(key);
        let heads = [checkpoint, in_file.map(|line| line.head())];
        let head = heads.into_iter().flatten().rev().max_by_key(|head| head.seq);
        if head.is_none() && was_empty {
            self.write_checkpoint(Head::start(), signer)?;
        }
        let head = head.unwrap_or_else(Head::start);
        let event = serde_json::value::to_raw_value(event).map_err(io::Error::from)?;
        // Without a checkpoint, nothing shows that no events were removed from the end. One
        // sequence number is then skipped, so that the new checkpoint does not hide a removal.
        let seq = head.seq.saturating_add(1 + u64::from(checkpoint.is_none() && !was_empty));
        let mut line =
            Line { version: VERSION, seq, prev: head.digest, event: &event, sig: String::new() };
        line.sig = envelope::sign(signer, EVENT_TYPE, line.head().digest.as_bytes())
            .map_err(StoreError::Signer)?;
        let text = format!("{}\n", serde_json::to_string(&line).map_err(io::Error::from)?);
        if text.len() as u64 > MAX_EVENT_BYTES {
            return Err(StoreError::TooLarge);
        }
        let written = file.write_all(text.as_bytes()).map_err(StoreError::from);
        if let Err(error) = written.and_then(|()| self.write_checkpoint(line.head(), signer)) {
            file.set_len(length)?;
            return Err(error);
        }
        Ok(seq)
    }

    fn checkpoint(&self, key: PublicKey) -> Option<Head> {
        let mut json = Vec::new();
        File::open(self.checkpoint_path()).ok()?.take(4_096).read_to_end(&mut json).ok()?;
        serde_json::from_slice(&Envelope::parse(CHECKPOINT_TYPE, &json).ok()?.open(key).ok()?).ok()
    }

    fn write_checkpoint(&self, head: Head, signer: &dyn Signer) -> Result<(), StoreError> {
        let payload = serde_json::json!(head).to_string();
        let sealed = Envelope::seal(CHECKPOINT_TYPE, payload.as_bytes(), signer)
            .map_err(StoreError::Signer)?;
        // The store's lock is held, so one name will do for every writer.
        let new = self.0.with_added_extension("new");
        private_file_options()
            .write(true)
            .truncate(true)
            .open(&new)?
            .write_all(sealed.to_json().as_bytes())?;
        Ok(std::fs::rename(new, self.checkpoint_path())?)
    }

    /// Reads every event and checks the chain and, with a `key`, the signatures and the checkpoint.
    pub fn read<E: DeserializeOwned>(
        &self,
        key: Option<PublicKey>,
    ) -> Result<Contents<E>, StoreError> {
        self.read_part(0, key).map(|(contents, _)| contents)
    }

    /// The readable events from the byte `start` on, with nothing checked, and where the next
    /// begins.
    pub fn events_from<E: DeserializeOwned>(
        &self,
        start: u64,
    ) -> Result<(Vec<(u64, E)>, u64), StoreError> {
        self.read_part(start, None).map(|(contents, end)| (contents.events, end))
    }

    /// Reads the events from the byte `start` on. Also returns the end of the last whole line.
    fn read_part<E: DeserializeOwned>(
        &self,
        start: u64,
        key: Option<PublicKey>,
    ) -> Result<(Contents<E>, u64), StoreError> {
        let mut file = File::open(&self.0)?;
        // The length and the checkpoint are read under the lock, so that they agree. The lock is
        // then released, so that writers need not wait for the rest of the read.
        lock_to_read(&file)?;
        let length = file.metadata()?.len();
        let checkpoint = key.map(|key| self.checkpoint(key));
        file.unlock()?;
        let mut end = file.seek(SeekFrom::Start(start))?;
        let mut reader = BufReader::new(file.take(length.saturating_sub(start)));
        let mut contents = Contents { events: Vec::new(), damage: Vec::new(), is_torn: false };
        let mut head = Head::start();
        let mut is_reached = checkpoint == Some(Some(head));
        for number in 1.. {
            let mut text = Vec::new();
            let count =
                reader.by_ref().take(MAX_EVENT_BYTES + 1).read_until(b'\n', &mut text)? as u64;
            end += if text.ends_with(b"\n") { count } else { 0 };
            match count {
                0 => break,
                count if count > MAX_EVENT_BYTES => return Err(StoreError::TooLarge),
                _ if text.trim_ascii().is_empty() => continue,
                _ => {}
            }
            let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&text);
            let line =
                serde_json::from_slice::<Line>(text).ok().filter(|line| line.version == VERSION);
            let Some(line) = line else {
                match version_of(text) {
                    Some(found) if found > VERSION => return Err(StoreError::Newer(found)),
                    _ if !text.ends_with(b"\n") => contents.is_torn = true,
                    _ => contents.damage.push(Damage::Unreadable(number)),
                }
                continue;
            };
            let expected = head.seq.saturating_add(1);
            if key.is_some_and(|key| !line.is_signed_by(key)) {
                contents.damage.push(Damage::Edited(number));
            } else if line.seq != expected {
                contents.damage.push(Damage::Misplaced { line: number, found: line.seq, expected });
            } else if line.prev != head.digest && contents.damage.is_empty() {
                contents.damage.push(Damage::Edited(number - 1));
            }
            head = line.head();
            is_reached |= checkpoint == Some(Some(head));
            match serde_json::from_str(line.event.get()) {
                Ok(event) => contents.events.push((line.seq, event)),
                Err(_) => contents.damage.push(Damage::Unreadable(number)),
            }
        }
        match checkpoint {
            Some(Some(reached)) if reached.seq > head.seq => {
                contents.damage.push(Damage::Truncated { found: head.seq, expected: reached.seq });
            }
            Some(_) if !is_reached && contents.damage.is_empty() => {
                contents.damage.push(Damage::Checkpoint)
            }
            _ => {}
        }
        Ok((contents, end))
    }
}

/// Waits up to three seconds for a shared lock. A writer holds the lock for about a millisecond, so
/// one that holds it for that long is stuck.
fn lock_to_read(file: &File) -> Result<(), StoreError> {
    for _ in 0..300 {
        match file.try_lock_shared() {
            Ok(()) => return Ok(()),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
            Err(TryLockError::Error(error)) => return Err(error.into()),
        }
    }
    Err(StoreError::Busy)
}

/// Options that create a missing file so that, on Unix, only its owner can read it.
fn private_file_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true);
    options
}

fn version_of(line: &[u8]) -> Option<u64> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    serde_json::from_slice::<Versioned>(line).ok().map(|line| line.version)
}

/// Returns the last whole line and the file's length, after removing any half-written line from the
/// end of the file.
fn last_line(file: &mut File) -> io::Result<(Vec<u8>, u64)> {
    let mut length = file.metadata()?.len();
    let mut tail = Vec::new();
    for size in [8 << 10, 2 * MAX_EVENT_BYTES + 2] {
        tail.clear();
        file.seek(SeekFrom::Start(length.saturating_sub(size)))?;
        file.read_to_end(&mut tail)?;
        if length <= size
            || tail.trim_ascii_end().iter().filter(|&&byte| byte == b'\n').nth(1).is_some()
        {
            break;
        }
    }
    let whole = tail.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
    if version_of(&tail[whole..]).is_some() {
        // The last event is complete, and only its newline is missing.
        file.write_all(b"\n")?;
        length += 1;
    } else if whole < tail.len() {
        length -= (tail.len() - whole) as u64;
        file.set_len(length)?;
        tail.truncate(whole);
    }
    let last = tail.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    Ok((last.to_vec(), length))
}
