//! One call and what came of it, as a recap tells it.

use std::fmt;

use super::act::Act;
use super::new_lines::NewLines;
use super::outcome::Outcome;
use super::quoting::one_line;
use crate::conversation::Key;

#[derive(Debug, PartialEq)]
pub(super) struct CallSummary {
    pub(super) acts: Vec<Act>,
    pub(super) outcome: Outcome,
    /// A hash of the whole call, for finding repeats. The acts cannot serve, since they are
    /// shortened.
    pub(super) identity: Key,
    /// The id of a running command, if the call only asks for more of that command's output.
    pub(super) waits_for: Option<String>,
    pub(super) times: usize,
}

impl CallSummary {
    /// Merges in the outcome of a `later` call that waited for this one. Returns whether it did.
    pub(super) fn absorb_wait(&mut self, later: &Self) -> bool {
        let running = self.outcome.running.as_ref().map(|running| &running.id);
        if running.is_none() || running != later.waits_for.as_ref() {
            return false;
        }
        self.outcome = std::mem::take(&mut self.outcome).followed_by(later.outcome.clone());
        true
    }

    /// Merges in the `next` call if that repeats or continues this one. Returns whether it did.
    pub(super) fn absorb(&mut self, next: &Self) -> bool {
        // Each picture needs a ref of its own.
        if self.outcome.has_attachments || next.outcome.has_attachments {
            return false;
        }
        let is_alike = self.outcome == next.outcome;
        if let ([own], [other], true) = (&mut self.acts[..], &next.acts[..], is_alike)
            && own.absorb(other)
        {
            return true;
        }
        // Of a command that is run again and again, such as a poll, the last output counts. A
        // failure is never merged with a success, and nothing is merged over a running command.
        let may_replace = !(self.outcome.is_failure || next.outcome.is_failure)
            && (self.outcome.running.is_none() || self.waits_for.is_some());
        let is_repeat = self.identity == next.identity && (is_alike || may_replace);
        if is_repeat {
            self.times += 1;
            self.outcome = next.outcome.clone();
        }
        is_repeat
    }

    pub(super) fn briefly(mut self) -> Self {
        const BYTES: usize = 90;
        self.acts.truncate(1);
        self.acts.iter_mut().for_each(|act| act.added = NewLines::default());
        let subjects = self.acts.iter_mut().map(|act| &mut act.subjects);
        for texts in subjects.chain([&mut self.outcome.quotes]) {
            *texts = texts.iter().take(1).map(|text| one_line(text, BYTES)).collect();
        }
        self
    }
}

impl fmt::Display for CallSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for act in &self.acts {
            write!(f, "{separator}{act}")?;
            separator = if act.added.is_empty() { "; " } else { "\n- " };
        }
        let has_more = self.times > 1 || self.outcome != Outcome::default();
        if has_more && separator.starts_with('\n') {
            write!(f, "{separator}result")?;
        }
        if self.times > 1 {
            write!(f, " {} times", self.times)?;
        }
        write!(f, "{}", self.outcome)
    }
}
