//! Which lines of a command's output are worth quoting in a recap.

use std::sync::LazyLock;

use ctx_core::text::clip;
use foldhash::HashSet;
use regex::Regex;

use crate::conversation::{Conversation, Key, key};
use crate::edits::lines::{self, fit};

const LINE_BYTES: usize = 200;
/// The room for the quotes of something that failed, and of something that went well.
const FAILURE_BYTES: usize = 640;
const SUCCESS_BYTES: usize = 240;
/// How many of the latest results are looked at for lines that recur.
const RECENT_RESULTS: usize = 100;
/// A line that this many different commands have printed at the start or end of their output counts
/// as a banner. Recaps leave banners out, unless they show how a command went.
const MANY_CALLS: usize = 4;
/// Banners and footers are among this many lines at either end.
const EDGE_LINES: usize = 4;

/// What hosts and build tools print whatever happens.
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"(?-u)^(Wall time|Shell cwd was reset|Command did not complete within|# duration_ms|\((Bash completed with )?no output\)|(Command|Process) exited with code",
        r"|Exit code:? \d+$|Total output lines|Original token count|Warning: truncated output|FAIL$|=== RUN",
        r"|> [@\w/.-]+@[\d.]+ |npm (error|ERR!) (code|path|workspace|location|command|Lifecycle|A complete log)",
        r"|(Compiling|Checking|Downloaded|Fresh) [\w-]+ v\d|go: downloading|note: run with",
        r"|Traceback \(most recent|(?u:[✔✓]) [ -~]*\([\d.]+ ?ms\)$|d[rwx-]{9}[ -~]* \.\.?$|Waiting for the debugger|Debugger (attached|listening)",
        r"|(real|user|sys)\s+\d|(Duration|Start at|Time:|Done in|Finished in|Elapsed)\s+\d|at [ -~]*\(?node:|\?\s+[ -~]+\[no test files)",
    );
    Regex::new(pattern).expect("the pattern is valid")
});

/// Lines that say why something failed.
static CAUSE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"(?i-u)\w\.\w+[:(]\d+([:,]\d+)?\)?: \w|^E  |^(left|right|caused by|-->|actual)|\w(error|exception): |undefined reference|\b(assert\w*|expected|received)\b|\b(got|want):? ",
        r"|\b(denied|refused|rejected|not found|cannot|could not|unable to|timed out|no such|invalid|conflicts?|missing)\b",
    );
    Regex::new(pattern).expect("the pattern is valid")
});

static WARNING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)\b(warning|note):").expect("the pattern is valid"));

/// Picks the lines of output that are worth quoting, and leaves out noise and banners.
pub(crate) struct LineFilter {
    recurring: HashSet<Key>,
}

impl LineFilter {
    /// Learns which lines recur in the latest results of `conversation`.
    pub(crate) fn of(conversation: &Conversation) -> Self {
        let mut printed: Vec<(Key, Key)> = Vec::new();
        let runs = conversation.items().iter().rev().filter_map(|item| {
            let action = &item.result.as_ref()?.action;
            Some((key(action.question.as_ref().filter(|_| action.is_run)?), item.content().text()))
        });
        for (call, text) in runs.take(RECENT_RESULTS) {
            // Codex's header comes before the output's own first lines.
            let edges =
                text.lines().take(2 * EDGE_LINES).chain(text.lines().rev().take(EDGE_LINES));
            printed.extend(edges.map(|line| (key(line.trim()), call)));
        }
        printed.sort_unstable();
        printed.dedup();
        let by_line = printed.chunk_by(|(line, _), (next, _)| line == next);
        let recurring = by_line.filter(|calls| calls.len() >= MANY_CALLS);
        Self { recurring: recurring.map(|calls| calls[0].0).collect() }
    }

    /// The lines of `output` that are no noise, each once.
    pub(super) fn all(output: &str) -> impl Iterator<Item = &str> {
        let mut seen = HashSet::default();
        let says_something =
            |line: &&str| line.chars().any(char::is_alphanumeric) && !NOISE.is_match(line);
        output.lines().map(str::trim).filter(says_something).filter(move |line| seen.insert(*line))
    }

    fn adds(&self, line: &str) -> bool {
        !self.recurring.contains(&key(line))
            || lines::is_verdict(line)
            || lines::shows_failure(line)
    }

    fn adding<'a>(&self, output: &'a str) -> Vec<&'a str> {
        Self::all(output).filter(|line| self.adds(line)).collect()
    }

    /// All of a short `output`, but for its banners. A word or two may recur and still be the
    /// answer.
    pub(super) fn of_short(&self, output: &str) -> Vec<String> {
        const ANSWER_BYTES: usize = 32;
        Self::all(output)
            .filter(|line| line.len() <= ANSWER_BYTES || self.adds(line))
            .map(String::from)
            .collect()
    }

    /// The verdicts of a command that went well, and how its output begins and ends.
    pub(super) fn of_success(&self, output: &str) -> Vec<String> {
        let lines = self.adding(output);
        let is_verdict: Vec<bool> = lines.iter().map(|line| lines::is_verdict(line)).collect();
        let has_verdict = is_verdict.contains(&true);
        let rank = |at: usize| {
            let from_end = lines.len() - 1 - at;
            match (is_verdict[at], at, from_end) {
                (true, ..) => Some(from_end.min(99)),
                (false, _, 0) => Some(101),
                (false, 0..=3, _) if !has_verdict => Some(100 + 2 * at),
                _ => None,
            }
        };
        quoted(&lines, rank, SUCCESS_BYTES)
    }

    /// The quotes for a failed command: its last line, and then causes and failures alternately,
    /// earliest first.
    pub(super) fn of_failure(&self, output: &str) -> Vec<String> {
        let lines = self.adding(output);
        let fails: Vec<bool> = lines.iter().map(|line| lines::shows_failure(line)).collect();
        let has_failure = fails.contains(&true);
        let kind = |at: usize| {
            let is_near_failure =
                fails[at.saturating_sub(6)..lines.len().min(at + 3)].contains(&true);
            let goes_on_from_failure = at > 0 && fails[at - 1] && lines[at - 1].ends_with(':');
            let is_cause = CAUSE.is_match(lines[at]);
            if WARNING.is_match(lines[at]) && !fails[at] {
                (!has_failure).then_some(Kind::Other)
            } else if goes_on_from_failure || (is_cause && is_near_failure) {
                Some(Kind::Cause)
            } else if fails[at] {
                Some(Kind::Failure)
            } else {
                let is_at_edge = !has_failure && (at == 0 || at + 3 >= lines.len());
                (is_cause || is_at_edge || lines::is_verdict(lines[at])).then_some(Kind::Other)
            }
        };
        let mut causes = 0..;
        let mut failures = 0..;
        let ranks = (0..lines.len()).map(|at| match kind(at) {
            _ if at + 1 == lines.len() => Some(0),
            Some(Kind::Cause) => causes.next().map(|count| 2 * count + 1),
            Some(Kind::Failure) => failures.next().map(|count| 2 * count + 2),
            Some(Kind::Other) => Some(2 * lines.len() + at),
            None => None,
        });
        let ranks: Vec<Option<usize>> = ranks.collect();
        quoted(&lines, |at| ranks[at], FAILURE_BYTES)
    }
}

/// What a line of a failed command's output tells.
enum Kind {
    Cause,
    Failure,
    Other,
}

/// The `lines` with the lowest ranks that fit into `room`, in their order.
fn quoted(lines: &[&str], rank: impl Fn(usize) -> Option<usize>, room: usize) -> Vec<String> {
    let ranked =
        (0..lines.len()).filter_map(|at| Some((rank(at)?, at, clip(lines[at], LINE_BYTES).into())));
    fit(ranked.collect(), room)
}
