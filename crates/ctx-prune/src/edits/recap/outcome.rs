//! What came of a call: how it ended, and the part of its output that is worth quoting.

use std::fmt;

use ctx_core::text::counted;

use super::quoting::one_line;
use super::telling::LineFilter;
use crate::conversation::{Action, Item, QUOTED_BYTES, Running, body};
use crate::edits::lines;

/// The most bytes that are quoted from the result of a tool other than a shell.
const BEGINNING_BYTES: usize = 800;
/// Output up to this size may be short enough to quote whole, once its noise has gone.
pub(super) const SHORT_OUTPUT_BYTES: usize = 4 * QUOTED_BYTES;
const NO_OUTPUT: &str = "no output";

/// About how many bytes a recap takes to tell of the call that `item` answers.
pub(super) fn estimate(item: &Item) -> usize {
    let (Some(result), Some(info)) = (item.message.result(), &item.result) else { return 0 };
    let bytes = item.content().text().len();
    if result.is_error {
        130 + bytes.min(450)
    } else if info.action.is_run && !info.action.only_looks {
        130 + bytes.min(QUOTED_BYTES * 2 / 3)
    } else {
        70
    }
}

/// A result, masked, with what is known of its call.
pub(super) struct CallResult<'a> {
    pub(super) result: &'a str,
    pub(super) action: &'a Action,
    pub(super) is_error: bool,
    pub(super) is_command: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Outcome {
    /// How the call ended, and how many lines its output had if the quotes are not all of it.
    summary: String,
    pub(super) is_failure: bool,
    pub(super) has_attachments: bool,
    pub(super) running: Option<Running>,
    pub(super) quotes: Vec<String>,
}

impl Outcome {
    pub(super) fn of(call_result: &CallResult, line_filter: &LineFilter) -> Self {
        let CallResult { result, action, is_error, is_command } = *call_result;
        let output = body(result);
        // A search that finds nothing exits with an error and prints nothing.
        let is_search = action.only_looks && action.reads().next().is_none();
        if is_error
            && is_search
            && !result.contains("code 2")
            && LineFilter::all(&output).next().is_none()
        {
            return Self { summary: "no match".into(), ..Self::default() };
        }
        let is_judged = lines::is_judged(action, &output);
        let is_failure = is_error || (is_judged && lines::shows_failure(&output));
        let running = Running::of(result).filter(|_| !is_error);
        let verdict = match (&running, is_failure, action.is_run && action.reports_failure) {
            _ if is_error => "failed".into(),
            (Some(running), ..) => one_line(&running.to_string(), 2 * QUOTED_BYTES),
            (None, true, true) => "exit 0, shows failures".into(),
            (None, true, false) => "shows failures".into(),
            (None, false, true) => "ok".into(),
            (None, false, false) => String::new(),
        };
        let is_short = output.len() <= SHORT_OUTPUT_BYTES
            && LineFilter::all(&output).map(|line| line.len() + 1).sum::<usize>() <= QUOTED_BYTES;
        let mut quotes = if running.is_some() && Running::is_only_announced(result) {
            Vec::new()
        } else if is_short {
            line_filter.of_short(&output)
        } else if is_failure {
            line_filter.of_failure(&output)
        } else if !is_judged || (is_command && action.is_reading) {
            // The first and last lines of a printed file or diff are not worth quoting.
            Vec::new()
        } else if is_command || action.shows_logs {
            line_filter.of_success(&output)
        } else {
            vec![one_line(&output, (output.len() / 8).clamp(QUOTED_BYTES, BEGINNING_BYTES))]
        };
        if is_failure && quotes.is_empty() {
            // Every line was filtered out, so quote the first one that shows a failure.
            quotes.extend(output.lines().find(|line| lines::shows_failure(line)).map(String::from));
        }
        let size = match (is_short || running.is_some(), quotes.is_empty() && verdict.is_empty()) {
            (true, true) => NO_OUTPUT.into(),
            (true, false) => String::new(),
            (false, _) => counted(output.lines().count(), "line"),
        };
        let parts: Vec<String> =
            [verdict, size].into_iter().filter(|part| !part.is_empty()).collect();
        let quotes = quotes.iter().map(|quote| one_line(quote, BEGINNING_BYTES)).collect();
        Self { summary: parts.join(", "), is_failure, has_attachments: false, running, quotes }
    }

    /// The outcome of a command whose `later` output has come with another call.
    pub(super) fn followed_by(self, mut later: Self) -> Self {
        if self.is_failure || later.quotes.is_empty() {
            later.quotes.splice(..0, self.quotes);
        }
        if self.is_failure && !later.is_failure {
            later.summary = format!(
                "shows failures, then {}",
                if later.running.is_some() { &later.summary } else { "ended" }
            );
            later.is_failure = true;
        } else if later.summary == NO_OUTPUT {
            later.summary = "ended".into();
        }
        later
    }

    /// Whether the outcome has nothing to tell but the size of the output.
    pub(super) fn is_bare(&self) -> bool {
        !self.is_failure && self.running.is_none() && self.quotes.is_empty()
    }

    /// The outcome of a call that gave this many pictures or documents.
    pub(super) fn with_attachments(mut self, count: usize) -> Self {
        let told = format!("{} (recall shows)", counted(count, "attachment"));
        self.summary = if self.is_bare() { told } else { format!("{}, {told}", self.summary) };
        self.has_attachments = true;
        self.summary = self.summary.trim_start_matches(", ").into();
        self
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.summary.is_empty() {
            write!(f, ": {}", self.summary)?;
        }
        self.quotes.iter().try_for_each(|quote| write!(f, "\n> {quote}"))
    }
}
