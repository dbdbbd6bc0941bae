//! The lines of one hunk, of an ordinary diff or of a merge's combined one.

use super::cursor::{Cursor, without_line_break};

/// A line of the file as it is after the change.
pub(crate) struct NewLine<'a> {
    /// The line's number in the file, from 1.
    pub(crate) number: usize,
    pub(crate) is_added: bool,
    /// The line without its sign and its line break.
    pub(crate) text: &'a [u8],
}

/// What the hunks of one file show.
#[derive(Default)]
pub(crate) struct Hunks<'a> {
    pub(crate) new: Vec<NewLine<'a>>,
    pub(crate) removed: Vec<&'a [u8]>,
}

/// What a hunk's `@@` line says is still to come.
struct Expected {
    /// Each line has one sign for each parent. Only a merge has more than one.
    parents: usize,
    /// A merge has no count of old lines, since git counts some that it does not print.
    old: Option<usize>,
    new: usize,
    next_number: usize,
}

impl<'a> Hunks<'a> {
    /// Reads the hunk whose first line goes on with `header`. Returns `None` if its lines are not
    /// those that the header counts, as in a diff that is cut off or one that shows words.
    pub(super) fn read(&mut self, header: &[u8], cursor: &mut Cursor<'a>) -> Option<()> {
        let mut expected = Expected::parse(header)?;
        let mut has_change = false;
        while expected.has_more(cursor) {
            let (signs, text) = expected.split(cursor.next()?)?;
            let number = expected.next_number;
            expected.count_off(signs)?;
            if signs.contains(&b'-') {
                self.removed.push(text);
            } else {
                self.new.push(NewLine { number, is_added: signs.contains(&b'+'), text });
            }
            has_change |= !signs.trim_ascii().is_empty();
            // "\ No newline at end of file", in the user's language.
            cursor.take_after("\\");
        }
        has_change.then_some(())
    }
}

impl Expected {
    /// Parses a header such as ` -3,2 +3,4 @@`. A merge's header has another `@` and another `-`
    /// range for each further parent.
    fn parse(header: &[u8]) -> Option<Self> {
        let mut old = None;
        for (parents, word) in header.split(|&byte| byte == b' ').skip(1).enumerate() {
            let (sign, range) = str::from_utf8(word).ok()?.split_at_checked(1)?;
            let (start, count) = range.split_once(',').unwrap_or((range, "1"));
            let count = count.parse().ok()?;
            match sign {
                "-" => old = (parents == 0).then_some(count),
                "+" if parents > 0 => {
                    let start: u32 = start.parse().ok()?;
                    // A patch that is written by hand may start a new file at line 0.
                    let next_number = start.max(1) as usize;
                    return Some(Self { parents, old, new: count, next_number });
                }
                _ => return None,
            }
        }
        None
    }

    /// Whether the line at `cursor` must belong to the hunk.
    fn has_more(&self, cursor: &Cursor) -> bool {
        let is_removal = |line| self.split(line).is_some_and(|(signs, _)| signs.contains(&b'-'));
        match self.old {
            _ if self.new > 0 => true,
            Some(old) => old > 0,
            None => cursor.clone().next().is_some_and(is_removal),
        }
    }

    /// The signs of `line` and its text, if it can be a line of a hunk.
    fn split<'a>(&self, line: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
        let line = without_line_break(line);
        // Editors, and git's `diff.suppressBlankEmpty`, drop the blank before an empty line.
        let (signs, text) = line.split_at(self.parents.min(line.len()));
        signs.iter().all(|sign| b"+- ".contains(sign)).then_some((signs, text))
    }

    fn count_off(&mut self, signs: &[u8]) -> Option<()> {
        if let Some(old) = &mut self.old
            && !signs.contains(&b'+')
        {
            *old = old.checked_sub(1)?;
        }
        if !signs.contains(&b'-') {
            self.new = self.new.checked_sub(1)?;
            self.next_number += 1;
        }
        Some(())
    }
}
