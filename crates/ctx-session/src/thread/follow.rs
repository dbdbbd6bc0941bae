//! Brings a thread up to the history that a request carries.

use ctx_core::Digest;
use ctx_store::Entry;
use ctx_wire::{History, Unreadable};

use super::rebase::{before_compaction, latest_window, rebased, starts_anew};
use super::state::Thread;
use crate::gate::NotSent;

impl Thread {
    /// Updates the journal and the session to match `history`. `folder` is the working folder, if
    /// it is known.
    pub(super) fn follow(
        &mut self,
        history: &History,
        folder: Option<String>,
    ) -> Result<(), NotSent> {
        let keys = keys_of(history);
        // A lost message is rebuilt by taking in the whole history again.
        let extends = self.is_start_of(&keys) && self.lost.is_empty();
        let known = if extends { self.steps.window.len() } else { 0 };
        let has_left_branch = !extends && self.move_to_closer_branch(&keys)?;
        let new_entries = self.entries_for(history, known)?;
        let cwd = folder.unwrap_or_else(|| self.cwd().into());
        let summaries = history.messages.iter().filter(|message| message.is_summary);
        let summaries: Vec<Digest> = summaries.map(|message| message.key).collect();
        let is_as_it_was = cwd == self.cwd() && !has_left_branch && self.lost.is_empty();
        let is_anew = !extends && starts_anew(self.journal.entries(), &new_entries, &summaries);
        let earlier =
            is_anew.then(|| before_compaction(self.journal.entries(), &new_entries, &summaries));

        if is_as_it_was && extends {
            self.add(new_entries);
        } else if let Some(earlier) = earlier.flatten() {
            self.journal.replace(cwd, rebased(&earlier, new_entries, &summaries));
            self.rebuild();
        } else if is_as_it_was && is_anew {
            // A compaction only adds to the journal, so its cost does not grow with the
            // conversation.
            self.add([Entry::Compacted].into_iter().chain(new_entries));
        } else {
            let entries = if extends {
                [self.journal.entries(), &new_entries].concat()
            } else if self.journal.entries().is_empty() {
                rebased(&self.entries_of_parent(history, &new_entries)?, new_entries, &summaries)
            } else {
                rebased(self.journal.entries(), new_entries, &summaries)
            };
            self.journal.replace(cwd, entries);
            self.rebuild();
        }
        // A history's fork keys no longer change once it has a call.
        if history.messages[..known].iter().all(|message| message.call.is_none()) {
            self.note_fork_keys_of(history);
        }
        Ok(())
    }

    /// The entries for the messages of `history` from the one at `first` on.
    fn entries_for(&mut self, history: &History, first: usize) -> Result<Vec<Entry>, Unreadable> {
        let mut messages = history.parse_from(first)?;
        self.answer_unserved_recalls(&mut messages);
        let messages = history.messages[first..].iter().zip(messages);
        Ok(messages
            .map(|(span, pieces)| self.journal.keep_message(span.key, span.call.clone(), pieces))
            .collect())
    }

    /// How many of the first messages with these `keys` the thread has already.
    pub(super) fn shared_with(&self, keys: &[Digest]) -> usize {
        self.steps.window.iter().zip(keys).take_while(|(own, key)| own.key == **key).count()
    }

    /// Whether the messages with these `keys` begin with all that the thread has.
    pub(super) fn is_start_of(&self, keys: &[Digest]) -> bool {
        !self.steps.window.is_empty() && self.shared_with(keys) == self.steps.window.len()
    }

    /// Whether `history` reaches as far as this thread's latest call.
    pub(super) fn is_reached_by(&self, history: &History) -> bool {
        let last_call =
            latest_window(self.journal.entries()).iter().rev().find_map(|entry| match entry {
                Entry::Said { call, .. } => call.as_ref(),
                _ => None,
            });
        last_call.is_none_or(|last| {
            history.messages.iter().any(|message| message.call.as_ref() == Some(last))
        })
    }

    /// Makes a new thread use the settings of `folder`, which a request on the side has come from.
    pub(super) fn begin_in(&mut self, folder: String) {
        if folder != self.cwd() {
            self.journal.replace(folder, Vec::new());
            self.rebuild();
        }
    }
}

pub(super) fn keys_of(history: &History) -> Vec<Digest> {
    history.messages.iter().map(|message| message.key).collect()
}
