//! A round that has left the recent tail, and that no protection keeps from being folded.

use foldhash::HashSet;

use super::liveness::{FileId, Liveness};
use super::protections::is_protected;
use crate::config::Tuning;
use crate::conversation::{Conversation, Key, Position, Role, Use, key, reminders, tokens};
use crate::edits::{View, recap};

#[derive(Debug)]
pub(super) struct OldRound {
    /// The round's reply, and then its results.
    pub(super) members: Vec<Position>,
    /// For each result, the files that it shows.
    pub(super) read: Vec<Vec<FileId>>,
    pub(super) changed: Vec<FileId>,
    /// The round holds the whole text of a file that it changed.
    pub(super) writes_whole: bool,
    /// About how many tokens a recap would spend on the round.
    pub(super) recap_tokens: u64,
}

/// The reminders that the rounds which stay already hold.
pub(super) struct Reminders<'a> {
    pub(super) earlier: &'a HashSet<Key>,
    pub(super) new: &'a mut HashSet<Key>,
}

impl OldRound {
    /// The round of the reply at `position`, if it may ever be folded.
    pub(super) fn at(
        position: Position,
        (conversation, view, liveness): (&Conversation, &View, &Liveness),
        tuning: &Tuning,
        known: &mut Reminders,
    ) -> Option<Self> {
        let item = &conversation.items()[position];
        let members = conversation.round_from(position);
        let items = || members.iter().map(|&at| &conversation.items()[at]);
        let is_answer = item.message.reply()?.calls.is_empty()
            || tokens(item.content().text().len()) > tuning.longest_remark;
        if view.folded(position).is_some() {
            return None;
        }
        // A recap is no place for the host's words, since a file could forge them. So the round
        // with the first copy of a reminder stays, and only its repeats can go.
        let mut has_new_reminder = false;
        for reminder in items().skip(1).flat_map(|item| reminders(item.content().text())).map(key) {
            has_new_reminder |= !known.earlier.contains(&reminder) && known.new.insert(reminder);
        }
        let mut between = (position..*members.last()?).map(|at| &conversation.message(at).role);
        if is_answer
            || has_new_reminder
            || between.any(|role| matches!(role, Role::User))
            || items().any(|item| is_protected(item, conversation, view))
        {
            return None;
        }
        Some(Self {
            read: items().skip(1).map(|item| liveness.files_read(item)).collect(),
            changed: items().flat_map(|item| liveness.files_changed(item)).collect(),
            writes_whole: items()
                .filter_map(|item| item.result.as_ref())
                .any(|info| info.action.files.iter().any(|file| file.0 == Use::WriteWhole)),
            recap_tokens: recap::estimate(conversation, &members, tuning),
            members,
        })
    }

    pub(super) fn reply(&self) -> Position {
        self.members[0]
    }
}
