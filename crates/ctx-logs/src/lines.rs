//! The lines of a log, read as they are needed so that no more than one is in memory.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::LogError;

/// The largest log that is read, also when it has been unpacked.
pub const MAX_LOG_BYTES: u64 = 1 << 30;
/// Hosts keep a message on one line, images included.
const MAX_LINE_BYTES: u64 = 128 << 20;
const BUFFER_BYTES: usize = 64 << 10;
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

/// A line that is not blank.
pub(crate) struct Line {
    /// The line's number, from 1.
    pub(crate) number: usize,
    pub(crate) text: String,
}

/// An iterator over a log's lines. It ends early at an error, which [`Self::finish`] then returns.
pub(crate) struct Lines<'a> {
    reader: Box<dyn BufRead + 'a>,
    number: usize,
    bytes: u64,
    error: Option<LogError>,
    is_cut_short: bool,
}

impl<'a> Lines<'a> {
    pub(crate) fn of(source: impl Read + 'a) -> io::Result<Self> {
        let mut source = BufReader::with_capacity(BUFFER_BYTES, source);
        let bytes: Box<dyn Read> = if source.fill_buf()?.starts_with(&ZSTD_MAGIC) {
            Box::new(zstd::Decoder::with_buffer(source)?)
        } else {
            Box::new(source)
        };
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(Some(encoding_rs::UTF_8)).bom_override(true).strip_bom(true);
        let reader = Box::new(BufReader::with_capacity(BUFFER_BYTES, decoder.build(bytes)));
        Ok(Self { reader, number: 0, bytes: 0, error: None, is_cut_short: false })
    }

    /// Returns the error that ended the iteration, or else the line at which a compressed log
    /// breaks off, if it does.
    pub(crate) fn finish(self) -> Result<Option<usize>, LogError> {
        self.error.map_or(Ok(self.is_cut_short.then_some(self.number)), Err)
    }

    fn read(&mut self) -> Result<Option<Line>, LogError> {
        let mut text = String::new();
        while text.trim_ascii_start().is_empty() {
            text.clear();
            self.number += 1;
            let read = self.reader.by_ref().take(MAX_LINE_BYTES + 2).read_line(&mut text);
            let length = match read {
                // A compressed log that is still being written is read as far as it goes.
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    self.is_cut_short = true;
                    0
                }
                read => read? as u64,
            };
            self.bytes += length;
            if length == 0 {
                return Ok(None);
            } else if length > MAX_LINE_BYTES + 1 {
                return Err(LogError::LongLine(self.number));
            } else if self.bytes > MAX_LOG_BYTES {
                return Err(LogError::TooLarge);
            }
        }
        text.truncate(text.trim_ascii_end().len());
        Ok(Some(Line { number: self.number, text }))
    }
}

impl Iterator for Lines<'_> {
    type Item = Line;

    fn next(&mut self) -> Option<Line> {
        if self.error.is_some() || self.is_cut_short {
            return None;
        }
        self.read().map_err(|error| self.error = Some(error)).ok().flatten()
    }
}
