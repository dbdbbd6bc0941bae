//! The start and the end of a command's output, for a reader.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use crate::Artifact;

impl Artifact {
    /// At most about `limit` bytes of the file, if it is intact: its start, its end, and between
    /// them a note that points to the path `whole`.
    pub fn excerpt(&self, bundle: &Path, limit: usize, whole: &Path) -> Option<String> {
        let file = self.is_intact(bundle).then(|| File::open(bundle.join(&self.path)))?.ok()?;
        excerpt(&file, self.bytes, limit as u64, whole).ok()
    }
}

fn excerpt(file: &File, size: u64, limit: u64, whole: &Path) -> io::Result<String> {
    if size <= limit {
        return text_at(file, 0, size);
    }
    let gap = |first: usize, last: usize| {
        format!("\n[Lines {first} to {last} are cut. Read them in {}]\n", whole.display())
    };
    let room = limit.saturating_sub(gap(usize::MAX, usize::MAX).len() as u64);
    let (head, tail) = (room / 4, room - room / 4);
    let gap = gap(line_at(file, head)?, line_at(file, size - tail)?);
    let (start, end) = (text_at(file, 0, head)?, text_at(file, size - tail, tail)?);
    // The gap may begin or end inside a character.
    Ok([start.trim_end_matches('\u{fffd}'), &gap, end.trim_start_matches('\u{fffd}')].concat())
}

fn text_at(mut file: &File, offset: u64, length: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(offset))?;
    file.take(length).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

fn line_at(mut file: &File, offset: u64) -> io::Result<usize> {
    file.rewind()?;
    let mut before = file.take(offset);
    let mut buffer = vec![0; 1 << 16];
    let mut line = 1;
    while let count @ 1.. = before.read(&mut buffer)? {
        line += memchr::memchr_iter(b'\n', &buffer[..count]).count();
    }
    Ok(line)
}
