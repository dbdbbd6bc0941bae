//! A command's output: made plain and masked a piece at a time, and never held whole.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::ops::Range;
use std::time::{Duration, Instant};

use ctx_egress::{Masker, PrintRequest};

/// Masking needs several times its text in memory, so it is given this much at once.
const PIECE_BYTES: usize = 1 << 20;
/// The masker also sees this much on each side, since a secret or its name can be on another line.
const MARGIN_BYTES: usize = 32 << 10;
/// Lines are passed on no more often than this, since each time the margin is read again.
const PAUSE: Duration = Duration::from_millis(100);

/// Strips colour codes, which could split a secret. Each line is stripped by itself, since an
/// unclosed code swallows all that follows.
pub(crate) fn without_colours(bytes: &[u8]) -> String {
    let mut plain = String::with_capacity(bytes.len());
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', bytes).chain([bytes.len()]) {
        plain.extend(anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes[start..end])));
        if end < bytes.len() {
            plain.push('\n');
        }
        start = end + 1;
    }
    plain
}

/// Plain lines of output, after the margin of text that came before them.
pub(crate) struct Batch<'a> {
    pub(crate) with_margin: &'a str,
    start: usize,
}

impl Batch<'_> {
    pub(crate) fn masked(&self, masker: &Masker) -> String {
        let text = self.with_margin.as_bytes();
        String::from_utf8_lossy(&masked_part(text, self.start..text.len(), masker).0).into()
    }
}

/// The output of one command. It waits in a file until the command has ended, so that a secret is
/// masked also where it was printed before the line that shows it to be one.
pub(crate) struct Transcript {
    /// The output without colours, and not yet masked. The file has no name, so it goes when this
    /// process does.
    spool: File,
    pending: Vec<u8>,
    margin: String,
    passed_on: Instant,
}

impl Transcript {
    pub(crate) fn new(spool: File) -> Self {
        Self { spool, pending: Vec::new(), margin: String::new(), passed_on: Instant::now() }
    }

    /// Takes more output, and gives `reader` the lines that are ready, if any are.
    pub(crate) fn push(&mut self, bytes: &[u8], reader: impl FnOnce(&Batch)) -> io::Result<()> {
        self.pending.extend_from_slice(bytes);
        let is_full = self.pending.len() >= PIECE_BYTES;
        if !is_full && self.passed_on.elapsed() < PAUSE {
            return Ok(());
        }
        let ready = match whole_lines(&self.pending) {
            0 if is_full => whole_words(&self.pending),
            ready => ready,
        };
        self.pass_on(ready, reader)
    }

    /// Gives `reader` the rest.
    pub(crate) fn end(&mut self, reader: impl FnOnce(&Batch)) -> io::Result<()> {
        self.pass_on(self.pending.len(), reader)
    }

    fn pass_on(&mut self, bytes: usize, reader: impl FnOnce(&Batch)) -> io::Result<()> {
        if bytes > 0 {
            let start = self.margin.len();
            self.margin += &without_colours(&self.pending[..bytes]);
            self.pending.drain(..bytes);
            self.spool.write_all(&self.margin.as_bytes()[start..])?;
            reader(&Batch { with_margin: &self.margin, start });
            let old = self.margin.len().saturating_sub(MARGIN_BYTES);
            self.margin.drain(..self.margin.ceil_char_boundary(old));
        }
        self.passed_on = Instant::now();
        Ok(())
    }

    /// Writes the whole output, masked. `asked` is what its command asked to have printed.
    pub(crate) fn write_masked(
        mut self,
        masker: &mut Masker,
        asked: &PrintRequest,
        to: &mut impl Write,
    ) -> io::Result<()> {
        self.spool.rewind()?;
        let mut window = Vec::new();
        let mut start = 0;
        loop {
            let wanted = PIECE_BYTES + MARGIN_BYTES;
            let is_last = (&self.spool).take(wanted as u64).read_to_end(&mut window)? < wanted;
            let end = if is_last { window.len() } else { window.len() - MARGIN_BYTES };
            masker.note_output(asked, &window);
            let (masked, end) = masked_part(&window, start..end, masker);
            to.write_all(&masked)?;
            if is_last {
                return Ok(());
            }
            let old = end.saturating_sub(MARGIN_BYTES);
            window.drain(..old);
            start = end - old;
        }
    }
}

/// The length of the whole lines in `pending`, short of a PEM block whose end is still to come.
fn whole_lines(pending: &[u8]) -> usize {
    let mut end = memchr::memrchr(b'\n', pending).map_or(0, |at| at + 1);
    let whole = end;
    let recent = &pending[end.saturating_sub(MARGIN_BYTES)..end];
    for line in recent.split_inclusive(|&byte| byte == b'\n').rev() {
        let has = |wanted: &[u8]| memchr::memmem::find(line, wanted).is_some();
        end -= line.len();
        if has(b"-----END ") {
            break;
        } else if has(b"-----BEGIN ") {
            return end;
        }
    }
    whole
}

/// Where to split a line that does not end: after a space if one is near, and else between
/// characters.
fn whole_words(pending: &[u8]) -> usize {
    let near = || pending.iter().enumerate().rev().take(MARGIN_BYTES);
    let space = near().find(|(_, byte)| byte.is_ascii_whitespace()).map(|(at, _)| at + 1);
    let character = || near().find(|&(_, byte)| byte & 0xc0 != 0x80).map(|(at, _)| at);
    space.or_else(character).unwrap_or(pending.len())
}

/// The `part` of `text`, masked, and where it ends: later, if a secret goes on past it.
fn masked_part(text: &[u8], part: Range<usize>, masker: &Masker) -> (Vec<u8>, usize) {
    let mut masked = Vec::with_capacity(part.len());
    let mut copied = part.start;
    for finding in masker.find(text) {
        if finding.span.start < part.end && finding.span.end > copied {
            masked.extend_from_slice(&text[copied..finding.span.start.max(copied)]);
            masked.extend_from_slice(masker.stand_in(&finding, text).as_bytes());
            copied = finding.span.end;
        }
    }
    let end = part.end.max(copied);
    masked.extend_from_slice(&text[copied..end]);
    (masked, end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_across_the_end_of_a_piece_is_masked() {
        let line = ["API_KEY=\x1b[1mk3Qz9vXw", "\x1b[0m7bLp2mRd\n"].concat();
        let mut masker = Masker::blank();
        for before in [4, 12, 20] {
            let text = [
                "y\n".repeat((PIECE_BYTES - before) / 2),
                line.clone(),
                "n\n".repeat(MARGIN_BYTES),
            ]
            .concat();
            let mut transcript = Transcript::new(tempfile::tempfile().unwrap());
            let (mut shown, mut kept) = (String::new(), Vec::new());
            for chunk in text.as_bytes().chunks(1 << 16) {
                transcript.push(chunk, |batch| shown += &batch.masked(&masker)).unwrap();
            }
            transcript.end(|batch| shown += &batch.masked(&masker)).unwrap();
            transcript.write_masked(&mut masker, &PrintRequest::default(), &mut kept).unwrap();
            assert!(shown == masker.mask(&without_colours(text.as_bytes())).text);
            assert!(kept == shown.as_bytes() && !shown.contains("7bLp"));
        }
    }

    #[test]
    fn a_pem_block_is_held_back_until_it_ends() {
        assert_eq!(whole_lines(b"a\n-----BEGIN X-----\nb\nc"), 2);
        assert_eq!(whole_lines(b"-----BEGIN X-----\n-----END X-----\nc"), 34);
    }
}
