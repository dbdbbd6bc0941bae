//! Excerpts: some lines of a file, with a marker line for each gap that says which lines are
//! missing.

use std::borrow::Cow;
use std::fmt::Write as _;

use crate::{Part, Replacement};

/// The first character of the line that marks a gap.
pub(crate) const GAP: char = '⋮';

/// `original` with its stand-ins, and with as many lines as before, so that line numbers stay
/// valid. Returns `None` if a span in `replaced` does not fit `original`.
pub fn masked_line_for_line<'a>(
    original: &'a str,
    replaced: &[Replacement],
) -> Option<Cow<'a, str>> {
    if replaced.is_empty() {
        return Some(original.into());
    }
    let original = original.as_bytes();
    let mut masked = Vec::new();
    let mut copied = 0;
    for Replacement { span, stand_in } in replaced {
        masked.extend([original.get(copied..span.start)?, stand_in.as_bytes()].concat());
        masked.extend(original.get(span.clone())?.iter().filter(|&&byte| byte == b'\n'));
        copied = span.end;
    }
    masked.extend(original.get(copied..)?);
    Some(String::from_utf8_lossy(&masked).into_owned().into())
}

/// The lines of `text` that `part` has, with its gaps marked.
pub fn excerpt(text: &str, part: &Part) -> String {
    let mut excerpt = String::new();
    let mut lines = text.lines();
    let mut next = 1;
    for &(first, last) in part.lines.iter().chain([&(part.of.saturating_add(1), part.of)]) {
        if first > next {
            let _ = writeln!(excerpt, "{GAP} {next}-{}", first - 1);
        }
        let run = lines
            .by_ref()
            .skip(first.saturating_sub(next))
            .take(last.saturating_add(1).saturating_sub(first));
        run.for_each(|line| excerpt.extend([line, "\n"]));
        next = last.saturating_add(1);
    }
    excerpt
}

/// The runs of lines for which `taken` is `wanted`.
pub(crate) fn runs(taken: &[bool], wanted: bool) -> Vec<(usize, usize)> {
    let mut before = 0;
    let run = |same: &[bool]| {
        before += same.len();
        (same[0] == wanted).then_some((before + 1 - same.len(), before))
    };
    taken.chunk_by(bool::eq).filter_map(run).collect()
}

/// Adds to `taken` each gap that is shorter than the line that would mark it.
pub(crate) fn close_small_gaps(taken: &mut [bool], text: &str) {
    let lines: Vec<&str> = text.lines().collect();
    for (first, last) in runs(taken, false) {
        if lines[first - 1..last].iter().map(|line| line.trim().len() + 1).sum::<usize>() < 12 {
            taken[first - 1..last].fill(true);
        }
    }
}

impl Part {
    /// The line of the file that is line `number` of its excerpt. Both count from 1.
    pub fn line_in_file(&self, number: usize) -> usize {
        let mut shown = 0;
        for &(first, last) in &self.lines {
            shown += usize::from(first > 1);
            if number <= shown + last + 1 - first {
                return (first + number).saturating_sub(shown + 1);
            }
            shown += last + 1 - first;
        }
        self.of
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_of_an_excerpt_knows_its_number() {
        let text = "1\n2\n3\n4\n5\n6";
        for (lines, expected) in [
            (vec![(2, 3), (5, 5)], "⋮ 1-1\n2\n3\n⋮ 4-4\n5\n⋮ 6-6\n"),
            (vec![(1, 1), (6, 6)], "1\n⋮ 2-5\n6\n"),
        ] {
            let part = Part { lines, of: 6, whole: ctx_core::Digest::of_bytes("", b"") };
            assert_eq!(excerpt(text, &part), expected);
            for (line, number) in
                expected.lines().zip(1..).filter(|(line, _)| !line.starts_with(GAP))
            {
                assert_eq!(part.line_in_file(number).to_string(), line);
            }
        }
    }
}
