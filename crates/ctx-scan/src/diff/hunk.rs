//! The lines of one hunk, of an ordinary diff or of a merge's combined one.

use super::cursor::{Cursor, without_line_break};

/// A line of the file as it is after the change.
pub(crate) struct NewLine<'a> {
    /// From 1.
    pub(crate) number: usize,
    pub(crate) is_added: bool,
    /// Without its sign and its line break.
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
    /// The count of lines from each parent. Only a merge has more than one.
    old: Vec<usize>,
    new: usize,
    next_number: usize,
}

impl<'a> Hunks<'a> {
    /// Reads the hunk whose first line goes on with `header`. Returns `None` if its lines are not
    /// those that the header counts, as in a diff that is cut off or one that shows words.
    pub(super) fn read(&mut self, header: &[u8], cursor: &mut Cursor<'a>) -> Option<()> {
        let mut expected = Expected::parse(header)?;
        let parents = expected.old.len();
        let mut has_change = false;
        while expected.new > 0 || expected.old.iter().any(|&count| count > 0) {
            let line = without_line_break(cursor.next()?);
            // Editors, and git's `diff.suppressBlankEmpty`, drop the blank before an empty line.
            let (signs, text) = line.split_at(parents.min(line.len()));
            let number = expected.next_number;
            expected.count_off(signs)?;
            let is_added = signs.contains(&b'+');
            if signs.contains(&b'-') {
                self.removed.push(text);
            } else {
                self.new.push(NewLine { number, is_added, text });
            }
            has_change |= !signs.trim_ascii().is_empty();
            // "\ No newline at end of file", in the user's language.
            cursor.take_after("\\");
        }
        has_change.then_some(())
    }
}

impl Expected {
    /// From ` -3,2 +3,4 @@`, which has another `@` and another `-` range for each further parent.
    fn parse(header: &[u8]) -> Option<Self> {
        let mut old = Vec::new();
        for word in header.split(|&byte| byte == b' ').skip(1) {
            let (sign, range) = str::from_utf8(word).ok()?.split_at_checked(1)?;
            let (start, count) = range.split_once(',').unwrap_or((range, "1"));
            let count = count.parse().ok()?;
            match sign {
                "-" => old.push(count),
                "+" if !old.is_empty() => {
                    let start: u32 = start.parse().ok()?;
                    return Some(Self { old, new: count, next_number: start as usize });
                }
                _ => return None,
            }
        }
        None
    }

    /// Counts off a line that has `signs`, one for each parent.
    fn count_off(&mut self, signs: &[u8]) -> Option<()> {
        let is_removed = signs.contains(&b'-');
        for (parent, count) in self.old.iter_mut().enumerate() {
            let is_in_parent = match signs.get(parent) {
                Some(b'-') => true,
                Some(b'+') => false,
                Some(b' ') => !is_removed,
                // With several parents, empty lines would make this loop quadratic.
                None if parent == 0 => true,
                _ => return None,
            };
            *count = count.checked_sub(usize::from(is_in_parent))?;
        }
        if !is_removed {
            self.new = self.new.checked_sub(1)?;
            self.next_number += 1;
        }
        Some(())
    }
}
