//! Which lines of a result are worth keeping.

use std::sync::LazyLock;

use ctx_core::text::{clip, counted};
use regex::{Regex, RegexBuilder};

use crate::conversation::Action;

const LINE_BYTES: usize = 160;
const ENDING_LINES: usize = 3;

/// Lines that say how a command went.
static OUTCOME: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"^\s*(error|fatal|panic|warning|fail(ed)?|not ok|test result|tests?:|test files|exit)\b",
        r"|\b\d+ (tests? )?(passed|failed|passing|failing|errors?|warnings?|files? changed)([\s,;|)]|\.?$)",
        r"|: (error|fatal)\b|\w(error|exception): |\.\.\. failed|^--- fail|^diff --git ",
    );
    let regex = RegexBuilder::new(pattern).case_insensitive(true).unicode(false).build();
    regex.expect("the pattern is valid")
});

static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"(?m-u)FAIL|[1-9] (failed|failing|errors?\b)|(^|: )(error|fatal|panic)[:\[ ]|panicked at|^Traceback",
        r"|\*\*\* [ -~]*Error|^npm (error|ERR!)|^[\w.]*(Error|Exception):|Segmentation fault|core dumped",
        r"|^(Aborted|Killed)\b|: command not found|: (Permission denied|No such file or directory)",
        r"|^CONFLICT |undefined reference to|apply_patch verification failed|^\s*(not ok |(?u:[✖✗]) )|\bERROR\b|##\[error\]|\bHTTP(/[\d.]+)? [45]\d\d\b|^curl: \(\d|^\{ ?\x22errors?\x22: ?\[?[{\x22][\w\x22]",
    );
    Regex::new(pattern).expect("the pattern is valid")
});

pub(super) fn shows_failure(text: &str) -> bool {
    FAILURE.is_match(text)
}

pub(super) fn is_verdict(line: &str) -> bool {
    OUTCOME.is_match(line)
}

/// Whether the `output` of `action` says how something went. A word such as "error" in source code,
/// in a diff or among the matches of a search is no sign of failure.
pub(super) fn is_judged(action: &Action, output: &str) -> bool {
    let shows_code = action.is_reading && (action.reports_failure || output.contains("\n@@ "));
    action.shows_logs || (action.is_run && !action.only_looks && !shows_code)
}

/// The last lines of a command's output. They show the failures that no pattern recognises.
pub(super) fn ending(text: &str) -> Vec<String> {
    let lines = text.lines().rev().map(str::trim).filter(|line| !line.is_empty());
    // The host may add a note of its own, such as that it kept only the tail.
    let has_note =
        lines.clone().next().is_some_and(|last| last.starts_with('[') && last.ends_with(']'));
    let tail = |line: &str| match line.len().checked_sub(LINE_BYTES) {
        Some(excess @ 1..) => format!("…{}", &line[line.ceil_char_boundary(excess)..]),
        _ => line.into(),
    };
    let mut ending: Vec<String> =
        lines.take(ENDING_LINES + usize::from(has_note)).map(tail).collect();
    ending.reverse();
    ending.dedup();
    ending
}

/// The lines that say how a command went, the latest first as far as `budget` bytes go.
pub(super) fn key_lines(text: &str, budget: usize) -> Vec<String> {
    // Even the smallest stub has room for a verdict.
    fit(outcomes(text), budget.clamp(LINE_BYTES / 2, 4 * LINE_BYTES))
}

fn outcomes(text: &str) -> Vec<(usize, usize, String)> {
    let lines = text.lines().map(|line| clip(line.trim_end(), LINE_BYTES)).enumerate();
    let mut found: Vec<_> = lines
        .filter(|(_, line)| OUTCOME.is_match(line))
        .map(|(index, line)| (usize::MAX - index, index, line.trim_start().to_owned()))
        .collect();
    found.dedup_by(|later, earlier| later.2 == earlier.2);
    found
}

/// The first and last lines within `budget` bytes, with the key lines from between them.
pub(super) fn excerpt(text: &str, budget: usize, key_budget: usize) -> Vec<String> {
    let lines: Vec<&str> = text.lines().collect();
    let count = |lines: &mut dyn Iterator<Item = &&str>| {
        let sizes = lines.scan(0, |used, line| {
            *used += line.len().min(LINE_BYTES) + 1;
            Some(*used)
        });
        sizes.take_while(|&used| used <= budget / 2).count()
    };
    let (head, rest) = lines.split_at(count(&mut lines.iter()));
    let (middle, tail) = rest.split_at(rest.len() - count(&mut rest.iter().rev()));
    let keep = |line: &&str| clip(line, LINE_BYTES).into_owned();
    let mut kept: Vec<String> = head.iter().map(keep).collect();
    if !middle.is_empty() {
        let key_lines = fit(outcomes(&middle.join("\n")), key_budget);
        let among = if key_lines.is_empty() { "" } else { ", among them:" };
        kept.push(format!("… {}{among}", counted(middle.len(), "line")));
        kept.extend(key_lines.iter().map(|line| format!("… {line}")));
    }
    kept.extend(tail.iter().map(keep));
    kept
}

/// Takes `(rank, order, line)`s by rank while they fit `budget`, and returns them in order.
pub(super) fn fit(mut found: Vec<(usize, usize, String)>, mut budget: usize) -> Vec<String> {
    found.sort();
    found.retain(|(_, _, line)| {
        let Some(left) = budget.checked_sub(line.len() + 1) else { return false };
        budget = left;
        true
    });
    found.sort_by_key(|&(_, order, _)| order);
    found.into_iter().map(|(_, _, line)| line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_keeps_both_ends_and_the_failures_between() {
        let text = format!("start\n{0}error: disk full\n{0}done", "working\n".repeat(50));
        let expected = ["start", "… 101 lines, among them:", "… error: disk full", "done"];
        assert_eq!(excerpt(&text, 16, 99), expected);
    }
}
