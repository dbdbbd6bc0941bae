//! Shares a page's room among the changed files, source first.

use ctx_review::{ChangeKind, FileDiff, Line, Role, reading_order};

/// A browser gets slow beyond this many rows. The JSON has them all.
const PAGE_ROWS: usize = 30_000;
/// A file gets at most this many rows until the other files have had their first share.
const FIRST_ROWS: usize = 5_000;
/// A longer line wraps, and takes more rows.
const ROW_BYTES: usize = 200;
/// Colours take far longer than all else on a page, so only this many lines get them.
const COLOURED_LINES: usize = 2_000;

/// A file's part of the page.
pub(super) struct FileShare<'a> {
    pub(super) diff: &'a FileDiff,
    /// The id of the file's HTML element.
    pub(super) anchor: String,
    /// How many lines its hunks have.
    pub(super) lines: usize,
    /// How many of those lines are on the page, counting from the first.
    pub(super) shown: usize,
    pub(super) is_coloured: bool,
}

/// Each file's share, in the order of the page: by role, and then by path.
pub(super) fn share(files: &[FileDiff]) -> Vec<FileShare<'_>> {
    let empty = |(at, diff): (usize, _)| FileShare {
        diff,
        anchor: format!("file-{}", at + 1),
        lines: files[at].hunks.iter().map(Vec::len).sum(),
        shown: 0,
        is_coloured: false,
    };
    let mut shares: Vec<FileShare> = files.iter().enumerate().map(empty).collect();
    shares.sort_by_key(|share| reading_order(share.diff.role));
    // Within a role the small changes go first, so that the most files are whole.
    let mut in_turn: Vec<&mut FileShare> = shares.iter_mut().collect();
    in_turn.sort_by_key(|FileShare { diff, lines, .. }| {
        (reading_order(diff.role), diff.change.kind == ChangeKind::Deleted, *lines)
    });
    let mut room = PAGE_ROWS;
    // Source and tests may take what is left, before data and generated files get any.
    let written =
        in_turn.partition_point(|share| reading_order(share.diff.role) < reading_order(Role::Data));
    let (written, others) = in_turn.split_at_mut(written);
    for most in [FIRST_ROWS, PAGE_ROWS] {
        written.iter_mut().for_each(|share| room -= share.grow(most.min(room)));
    }
    others.iter_mut().for_each(|share| room -= share.grow(FIRST_ROWS.min(room)));
    let mut colours = COLOURED_LINES;
    for share in in_turn {
        share.is_coloured = share.shown <= colours;
        colours -= if share.is_coloured { share.shown } else { 0 };
    }
    shares
}

impl FileShare<'_> {
    /// Shows as many more lines as fit in `rows`, and returns the rows that they take.
    fn grow(&mut self, rows: usize) -> usize {
        let rows_of = |line: &Line| 1 + line.text.len() / ROW_BYTES;
        let mut taken = 0;
        for line in self.diff.hunks.iter().flatten().skip(self.shown) {
            if taken + rows_of(line) > rows {
                break;
            }
            taken += rows_of(line);
            self.shown += 1;
        }
        taken
    }
}
