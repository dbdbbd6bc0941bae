//! Bounds on the work for one file. A few kilobytes can unpack to gigabytes.

use std::cell::Cell;

use lopdf::{DecompressError, Error, Stream};

use crate::attachment::contents::Unreadable;

/// The most bytes that may be unpacked and painted for one file, and the most that one stream may
/// unpack to.
const TOTAL_BYTES: usize = 128 << 20;
const STREAM_BYTES: usize = 32 << 20;
/// The limit for all streams of objects together. It is lower, since objects take many times their
/// size once they are parsed.
const OBJECT_BYTES: usize = 16 << 20;
const LEAST_OBJECT_STREAM_BYTES: usize = 256 << 10;

/// Each earlier version of a file is parsed from the start. It counts as at least this many bytes,
/// which bounds the number of versions too.
const LEAST_VERSION_BYTES: usize = 512 << 10;

/// An empty stream takes no more than this when it is packed.
const EMPTY_STREAM_BYTES: usize = 32;

pub(super) struct Budget {
    left: Cell<usize>,
}

impl Default for Budget {
    fn default() -> Self {
        Self { left: Cell::new(TOTAL_BYTES) }
    }
}

impl Budget {
    pub(super) fn spend(&self, bytes: usize) -> Result<(), Unreadable> {
        self.left.set(self.left.get().checked_sub(bytes).ok_or(Unreadable::TooLarge)?);
        Ok(())
    }

    /// Counts the parsing of an earlier version that has this many `bytes`.
    pub(super) fn spend_on_version(&self, bytes: usize) -> Result<(), Unreadable> {
        self.spend(bytes.max(LEAST_VERSION_BYTES))
    }

    pub(super) fn unpack(&self, stream: &Stream) -> Result<Vec<u8>, Unreadable> {
        let limit = STREAM_BYTES.min(self.left.get());
        let bytes = stream.get_plain_content_with_limit(limit).map_err(fault)?;
        // The parser gives no error for what it cannot inflate at all.
        if bytes.is_empty() && stream.content.len() > EMPTY_STREAM_BYTES {
            return Err(Unreadable::Damaged);
        }
        self.spend(bytes.len())?;
        Ok(bytes)
    }
}

/// The most bytes that each stream of objects in `file` may unpack to. The parser unpacks them all
/// as it loads, and accepts only a limit per stream, so the total is divided among them.
pub(super) fn for_object_stream(file: &[u8]) -> usize {
    let count = memchr::memmem::find_iter(file, b"/ObjStm").count();
    (OBJECT_BYTES / count.max(1)).max(LEAST_OBJECT_STREAM_BYTES)
}

#[expect(clippy::needless_pass_by_value, reason = "it is given to `map_err`")]
pub(super) fn fault(error: Error) -> Unreadable {
    match error {
        Error::Decompress(DecompressError::MemoryLimitExceeded { .. }) => Unreadable::TooLarge,
        Error::Decryption(_) | Error::InvalidPassword => Unreadable::Encrypted,
        _ => Unreadable::Damaged,
    }
}
