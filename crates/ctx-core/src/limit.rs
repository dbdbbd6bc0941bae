//! Reading that stops at a stated size.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The limit of a host's settings file, and of a small file that ctx keeps for itself.
pub const MAX_STATE_BYTES: u64 = 64 << 20;

/// Reads the file at `path`. A file over `limit` bytes is refused without being read. A pipe has no
/// size, so it is refused once the limit is passed.
pub fn read_within(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > limit {
        Err(too_large(limit))
    } else {
        fill(Vec::with_capacity(size as usize), file, limit)
    }
}

/// As [`read_within`], for a file that must be UTF-8.
pub fn read_text_within(path: &Path, limit: u64) -> io::Result<String> {
    String::from_utf8(read_within(path, limit)?)
        .map_err(|_| io::Error::new(io::ErrorKind::InvalidData, "it is not valid UTF-8"))
}

/// As [`read_within`], from any reader.
pub fn take_within(reader: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    fill(Vec::new(), reader, limit)
}

fn fill(mut bytes: Vec<u8>, mut reader: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    reader.by_ref().take(limit).read_to_end(&mut bytes)?;
    // One more byte shows that the input is too large. That byte is discarded, since keeping it
    // could double the buffer.
    if io::copy(&mut reader.take(1), &mut io::sink())? > 0 {
        Err(too_large(limit))
    } else {
        Ok(bytes)
    }
}

fn too_large(limit: u64) -> io::Error {
    let size = match limit.trailing_zeros() {
        30.. => format!("{} GiB", limit >> 30),
        20.. => format!("{} MiB", limit >> 20),
        10.. => format!("{} KiB", limit >> 10),
        _ => format!("{limit} bytes"),
    };
    io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than the limit of {size}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_names_the_limit_exactly() {
        for (limit, size) in [(100, "100 bytes"), (256 << 10, "256 KiB"), (1 << 20, "1 MiB")] {
            let refusal = take_within(io::repeat(0), limit).unwrap_err().to_string();
            assert_eq!(refusal, format!("it is larger than the limit of {size}"));
        }
    }
}
