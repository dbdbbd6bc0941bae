//! Steps through a text line by line.

/// A place in a text, at the start of a line.
#[derive(Clone)]
pub(super) struct Cursor<'a> {
    rest: &'a [u8],
    /// The number of the next line, from 1.
    pub(super) line: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { rest: text, line: 1 }
    }

    /// Takes the next line if it starts with `prefix`, and returns what follows that.
    pub(super) fn take_after(&mut self, prefix: &str) -> Option<&'a [u8]> {
        if !self.rest.starts_with(prefix.as_bytes()) {
            return None;
        }
        self.next().map(|line| without_line_break(&line[prefix.len()..]))
    }

    /// As [`Self::take_after`], for the first of `prefixes` that fits.
    pub(super) fn take_after_any(&mut self, prefixes: &[&str]) -> Option<&'a [u8]> {
        prefixes.iter().find_map(|prefix| self.take_after(prefix))
    }
}

/// Each line comes with its line break.
impl<'a> Iterator for Cursor<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        if self.rest.is_empty() {
            return None;
        }
        let length = memchr::memchr(b'\n', self.rest).map_or(self.rest.len(), |at| at + 1);
        let (line, rest) = self.rest.split_at(length);
        self.rest = rest;
        self.line += 1;
        Some(line)
    }
}

pub(crate) fn without_line_break(mut line: &[u8]) -> &[u8] {
    while let [start @ .., b'\r' | b'\n'] = line {
        line = start;
    }
    line
}
