//! Which thread made each recall call, through which gateway. Claude Code tells the recall tool
//! only the call's id.
//!
//! The record is needed only for a moment, and must work when the disk is full. So it is not in the
//! store, but in one file of fixed slots that is written in place.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};

use ctx_core::Digest;
use ctx_home::{Home, write_private};

use crate::folders::GATEWAY;

const SLOTS: usize = 1 << 10;
const SLOT_BYTES: usize = 256;

fn open(home: &Home) -> io::Result<File> {
    OpenOptions::new().read(true).write(true).open(home.data_path(GATEWAY).join("recalls"))
}

/// Creates the file at its full size, so that later writes need no room on the disk.
pub(crate) fn prepare(home: &Home) {
    if open(home).is_err() && home.data_folder(GATEWAY).is_ok() {
        // If the file cannot be created, a recall says that it cannot find its conversation.
        let _ = write_private(
            &home.data_path(GATEWAY).join("recalls"),
            &vec![b' '; SLOTS * SLOT_BYTES],
        );
    }
}

/// A call's key, and the offsets of its two slots. There are two because another call may overwrite
/// one before this call has been answered.
fn key_and_slots(call: &str) -> (String, [SeekFrom; 2]) {
    let digest = Digest::of_bytes("recall", call.as_bytes());
    let slot = |at: usize| {
        usize::from(u16::from_le_bytes([digest.as_bytes()[at], digest.as_bytes()[at + 1]])) % SLOTS
    };
    (digest.to_string(), [0, 2].map(|at| SeekFrom::Start((slot(at) * SLOT_BYTES) as u64)))
}

pub(crate) fn note(home: &Home, call: &str, thread: &str, gateway: &str) -> io::Result<()> {
    prepare(home);
    let mut file = open(home)?;
    let (key, slots) = key_and_slots(call);
    let line = format!("{:SLOT_BYTES$}", format!("{key}{thread} {gateway}"));
    if line.len() > SLOT_BYTES {
        return Err(io::Error::other("the names do not fit in a slot"));
    }
    for slot in slots {
        file.seek(slot)?;
        file.write_all(line.as_bytes())?;
    }
    Ok(())
}

/// The names of the thread that made `call` and of its gateway. A gateway from before an upgrade
/// does not record its own name.
pub(crate) fn origin_of(home: &Home, call: &str) -> Option<(String, Option<String>)> {
    let mut file = open(home).ok()?;
    let (key, slots) = key_and_slots(call);
    slots.into_iter().find_map(|slot| {
        let mut line = [0; SLOT_BYTES];
        file.seek(slot).and_then(|_| file.read_exact(&mut line)).ok()?;
        let mut names =
            str::from_utf8(&line).ok()?.strip_prefix(&key)?.split_whitespace().map(String::from);
        Some((names.next()?, names.next()))
    })
}
