//! Finds the thread that a new one was forked from. A fork does not name its parent.

use ctx_core::Digest;
use ctx_store::{Entry, Journal, StoreError};
use ctx_wire::History;

use super::rebase::shared_calls;
use super::state::Thread;

/// Of the threads that began as a fork did, at most this many are considered as its parent.
const MOST_PARENTS: usize = 8;

impl Thread {
    /// Stores the keys by which a fork of `history` can find this thread.
    pub(super) fn note_fork_keys_of(&mut self, history: &History) {
        if !self.is_in_memory() {
            let fork_keys = [fork_keys_of(history), vec![opening_of(history)]].concat();
            let noted = self.journal.store().note_history(self.name(), &fork_keys);
            self.note_storing(noted);
        }
    }

    /// Whether this thread is new, and `history` belongs to a thread that has been stored.
    pub(super) fn is_fork_of_stored(&self, history: &History) -> Result<bool, StoreError> {
        Ok(self.journal.entries().is_empty()
            && !self.names_with(&fork_keys_of(history))?.is_empty())
    }

    /// Whether any stored thread has a part of `history`.
    pub(super) fn has_record_of(&self, history: &History) -> Result<bool, StoreError> {
        let fork_keys = [fork_keys_of(history), vec![opening_of(history)]].concat();
        Ok(!self.journals_with(&fork_keys)?.is_empty())
    }

    /// The entries that a new thread with this `history` inherits from its parent. `messages` are
    /// the entries for the messages of `history`.
    pub(super) fn entries_of_parent(
        &mut self,
        history: &History,
        messages: &[Entry],
    ) -> Result<Vec<Entry>, StoreError> {
        let likeness = |journal: &Journal| {
            (shared_calls(journal.entries(), messages), journal.entries().len())
        };
        if let Some(parent) =
            self.journals_with(&fork_keys_of(history))?.into_iter().max_by_key(likeness)
        {
            self.journal.keep_messages_of(intact(&parent)?);
            return Ok(parent.entries().into());
        }
        if !history.has_reply() {
            return Ok(Vec::new());
        }
        // The thread was forked before any call, from one of the threads that began alike. The rest
        // of those may be unrelated, so only their rules and learned secrets are taken.
        let mut private = Vec::new();
        for journal in self.journals_with(&[opening_of(history)])? {
            let entries = intact(&journal)?.entries().iter();
            private.extend(
                entries
                    .filter(|entry| matches!(entry, Entry::Rules(_) | Entry::Learned { .. }))
                    .cloned(),
            );
        }
        Ok(private)
    }

    fn names_with(&self, fork_keys: &[String]) -> Result<Vec<String>, StoreError> {
        let mut names = Vec::new();
        for fork_key in fork_keys {
            names.extend(self.journal.store().conversations_with(fork_key)?);
        }
        Ok(names)
    }

    /// The branches of the threads with these `fork_keys` that are likeliest to be a fork's parent.
    fn journals_with(&self, fork_keys: &[String]) -> Result<Vec<Journal>, StoreError> {
        let mut names = self.names_with(fork_keys)?;
        // Keep the oldest thread, which its own forks would otherwise crowd out, and the newest
        // ones.
        if names.len() > MOST_PARENTS {
            names.drain(1..=names.len() - MOST_PARENTS);
        }
        let mut journals = Vec::new();
        for name in names {
            if let Some(latest) = Journal::open(self.journal.store(), &name)? {
                journals.extend(latest.other_branches()?);
                journals.push(latest);
            }
        }
        Ok(journals)
    }
}

/// Fails if `journal` is damaged, since a fork of it would lack the same record of what is private.
fn intact(journal: &Journal) -> Result<&Journal, StoreError> {
    journal.problem().cloned().map_or(Ok(journal), Err)
}

/// The keys that only the branches of one conversation share: the id of the first call, and the
/// digest of the summary.
fn fork_keys_of(history: &History) -> Vec<String> {
    let first_call = history.messages.iter().find_map(|message| message.call.clone());
    let summary = history.messages.iter().find(|message| message.is_summary);
    first_call.into_iter().chain(summary.map(|message| message.key.to_string())).collect()
}

/// A digest of all that comes before the first reply. Unrelated conversations can share it.
fn opening_of(history: &History) -> String {
    let opening = history.pieces().take_while(|piece| !piece.is_of_reply());
    let keys: Vec<u8> = opening.flat_map(|piece| *piece.key.as_bytes()).collect();
    Digest::of_bytes("opening", &keys).to_string()
}
