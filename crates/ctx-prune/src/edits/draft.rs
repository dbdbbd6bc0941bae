//! The text that stands in for a result.
//!
//! A stub is written for a model that comes back to it much later. Its first line says what stood
//! there, why it went and how to get it back. The rest is what the model would otherwise fetch it
//! for: where things are in a file, how a command ended, and the exact spelling of names.

use std::fmt::Write as _;

use ctx_core::text::counted;
use ctx_core::{Reason, Ref};
use foldhash::HashSet;

use super::event::Form;
use super::lines;
use super::outline::outline;
use super::project_names::{self, Project, ProjectNames};
use crate::conversation::{Action, BYTES_PER_TOKEN, Item, Key, Running, body, key, names, tokens};

/// How every stub and recap begins.
pub const STUB_PREFIX: &str = "[ctx omitted ";

/// The first and last lines of an excerpt, together.
pub(crate) const EXCERPT_TOKENS: u64 = 400;
const HEADER_TOKENS: u64 = 24;

/// The bytes that a stub may spend on an outline or on key lines.
fn budget(original_bytes: usize) -> usize {
    (original_bytes / 25).min(1_200)
}

/// About how many tokens a summary of `item` would take, without writing it.
pub(crate) fn estimate(item: &Item) -> u64 {
    let text = item.content().text();
    let is_run = item.result.as_ref().is_some_and(|result| result.action.is_run);
    let ending = if is_run { lines::ending(text).concat().len() } else { 0 };
    HEADER_TOKENS + tokens(ending + budget(text.len()) / 3)
}

/// What a stub is written from.
pub(crate) struct Draft<'a> {
    pub(crate) original: &'a str,
    pub(crate) source: &'a str,
    pub(crate) action: &'a Action,
    pub(crate) project: &'a Project,
    pub(crate) reference: Ref,
    pub(crate) reason: Reason,
    pub(crate) form: Form,
    /// A file that the result shows has been changed since.
    pub(crate) is_outdated: bool,
    /// The host's reminders in the result that no earlier message holds.
    pub(crate) reminders: &'a [&'a str],
    pub(crate) name_share: f64,
}

impl Draft<'_> {
    /// Writes the stub. `is_elsewhere` says whether the rest of the request holds a name.
    pub(crate) fn write(&self, is_elsewhere: impl Fn(Key) -> bool) -> String {
        let body = body(self.original);
        let mut text = self.header(&body);
        let budget = budget(self.original.len());
        if self.form == Form::Excerpt {
            let bytes = (EXCERPT_TOKENS * BYTES_PER_TOKEN) as usize;
            section(&mut text, "Excerpt", &lines::excerpt(&body, bytes, budget));
        } else {
            self.summarize(&body, &mut text, budget);
        }
        let shown: HashSet<Key> = names(&text).map(key).collect();
        let mut own = ProjectNames::of(self.project);
        own.read(&body, 1);
        let room = project_names::room(text.len(), self.name_share);
        let kept = own.choose(room, |name| shown.contains(&name) || is_elsewhere(name));
        if !kept.is_empty() {
            let _ = write!(text, "\nNames: {}", kept.join(" "));
        }
        // The host speaks to the model in reminders, so they stay word for word.
        text.extend(self.reminders.iter().flat_map(|reminder| ["\n", reminder]));
        text
    }

    fn summarize(&self, body: &str, text: &mut String, budget: usize) {
        let is_file = self.action.reads().next().is_some();
        let is_old = self.reason == Reason::Stale;
        let outline =
            if is_file && is_old { outline(body, self.action, budget) } else { Vec::new() };
        // A file with no outline may be a command's log.
        let has_ending = self.action.is_run || (is_old && outline.is_empty());
        let ending = if has_ending { lines::ending(body) } else { Vec::new() };
        if is_old && outline.is_empty() {
            let mut key_lines = lines::key_lines(body, budget);
            key_lines.retain(|line| !ending.contains(line));
            section(text, "Key lines", &key_lines);
        }
        section(text, "Outline", &outline);
        section(text, "Last lines", &ending);
    }

    fn header(&self, body: &str) -> String {
        let why = match self.reason {
            Reason::Duplicate { .. } => "repeated below",
            Reason::Superseded { .. } if self.action.shows_one_file => "newer copy below",
            Reason::Superseded { .. } => "run again below",
            _ if self.is_outdated => "changed since",
            _ => "old",
        };
        let shows_failure = lines::is_judged(self.action, body) && lines::shows_failure(body);
        let is_ok = self.action.is_run && self.action.reports_failure;
        let outcome = match (Running::of(self.original), shows_failure, is_ok) {
            (Some(running), ..) => format!("{running}, "),
            (None, true, true) => "exit 0, ".into(),
            (None, true, false) => "shows failures, ".into(),
            (None, false, true) => "ok, ".into(),
            (None, false, false) => String::new(),
        };
        let size = counted(self.original.lines().count(), "line");
        format!("{STUB_PREFIX}{}: {outcome}{size}, {why}. ref={}]", self.source, self.reference)
    }
}

/// The first and last lines of `text`, and the key lines between them, in about `bytes`.
pub fn excerpt(text: &str, bytes: usize) -> String {
    lines::excerpt(text, bytes * 3 / 4, bytes / 4).join("\n")
}

fn section(text: &mut String, title: &str, lines: &[String]) {
    if !lines.is_empty() {
        let _ = write!(text, "\n{title}:\n{}", lines.join("\n"));
    }
}
