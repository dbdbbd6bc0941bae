//! Where a section of a file starts, and how long sections are.

use std::ops::Range;

/// Statements are grouped until they have this many lines.
pub(crate) const SHORT: usize = 10;
/// A function of more lines than this is cut between its statements.
pub(crate) const LONG: usize = 60;

/// The first line of a section.
#[derive(Default)]
pub(crate) struct Start {
    pub(crate) line: usize,
    pub(crate) heading: Range<usize>,
    pub(crate) parent: Option<usize>,
}
