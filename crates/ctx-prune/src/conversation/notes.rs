//! The host's notes of which only the newest holds, such as its mode or its list of tasks.

use foldhash::HashSet;

use super::history::Conversation;
use super::message::{Position, Role};

const REMINDER_TAG: &str = "<system-reminder>";

impl Conversation {
    /// The kind of the replaceable note at `position`, or `None` for any other message. A later
    /// note of the same kind replaces this one.
    pub(crate) fn kind_of_note(&self, position: Position) -> Option<&str> {
        let content = self.content(position);
        let is_note = matches!(self.message(position).role, Role::Host | Role::System);
        let text = (is_note && content.blocks().count() == 1).then(|| content.text().trim())?;
        let said = text.strip_prefix(REMINDER_TAG).unwrap_or(text).trim_start();
        let start =
            self.profile().replaceable_notes.iter().find(|start| said.starts_with(*start))?;
        // Unless one pair of tags encloses the whole note, other text may have been joined to it.
        // Then only an identical note may replace it.
        let tag = text.strip_prefix('<').and_then(|rest| rest.split_once('>'));
        let is_alone = tag.is_some_and(|(name, rest)| {
            rest.split_once(&format!("</{name}>")).is_some_and(|(_, after)| after.is_empty())
        });
        Some(if is_alone { start } else { text })
    }

    /// The notes from `first` on that a later one has replaced, newest first.
    pub(crate) fn replaced_notes(&self, first: Position) -> Vec<Position> {
        if self.profile().replaceable_notes.is_empty() {
            return Vec::new();
        }
        let mut later = HashSet::default();
        let notes = self
            .window_from(first)
            .iter()
            .rev()
            .filter_map(|&at| Some((at, self.kind_of_note(at)?)));
        let replaced = notes.filter(|(_, kind)| !later.insert(*kind)).map(|(at, _)| at);
        replaced.filter(|&at| !self.separates_replies(at)).collect()
    }

    /// Whether the note at `position` is among notes that alone separate two replies. Such notes
    /// must stay, or the replies would be adjacent.
    fn separates_replies(&self, position: Position) -> bool {
        let is_note = |at: &Position| matches!(self.message(*at).role, Role::Host | Role::System);
        let before = (0..position).rfind(|at| !is_note(at));
        let after = (position..self.items().len()).find(|at| !is_note(at));
        [before, after].into_iter().all(|at| at.is_none_or(|at| self.message(at).reply().is_some()))
    }
}
