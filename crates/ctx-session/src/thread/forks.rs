//! Finds the thread that a new one was forked from. A fork does not name its parent.

use ctx_core::Digest;
use ctx_store::{Entry, Journal, StoreError};
use ctx_wire::History;

use super::rebase::shared_calls;
use super::state::Thread;

/// Of the threads that began as a fork does, this many of the latest are looked at.
const MOST_PARENTS: usize = 8;

impl Thread {
    /// Lets a fork of `history` find this thread.
    pub(super) fn note_signs_of(&mut self, history: &History) {
        if !self.is_in_memory() {
            let signs = [signs_of(history), vec![opening_of(history)]].concat();
            let noted = self.journal.store().note_history(self.name(), &signs);
            self.note_storing(noted);
        }
    }

    /// Whether this thread is new, and `history` is that of one which has been stored.
    pub(super) fn is_fork_of_stored(&self, history: &History) -> Result<bool, StoreError> {
        Ok(self.journal.entries().is_empty() && !self.names_with(&signs_of(history))?.is_empty())
    }

    /// Whether any stored thread has a part of `history`.
    pub(super) fn has_record_of(&self, history: &History) -> Result<bool, StoreError> {
        let signs = [signs_of(history), vec![opening_of(history)]].concat();
        Ok(!self.journals_with(&signs)?.is_empty())
    }

    /// The entries that a new thread with this `history` starts from. `said` are its own.
    pub(super) fn entries_of_parent(
        &mut self,
        history: &History,
        said: &[Entry],
    ) -> Result<Vec<Entry>, StoreError> {
        let likeness =
            |journal: &Journal| (shared_calls(journal.entries(), said), journal.entries().len());
        if let Some(parent) =
            self.journals_with(&signs_of(history))?.into_iter().max_by_key(likeness)
        {
            self.journal.keep_messages_of(intact(&parent)?);
            return Ok(parent.entries().into());
        }
        if !history.has_reply() {
            return Ok(Vec::new());
        }
        // It was forked before any call, from one of the threads that began alike. The others may be
        // unrelated, so only what is private in them is taken.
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

    fn names_with(&self, signs: &[String]) -> Result<Vec<String>, StoreError> {
        let mut names = Vec::new();
        for sign in signs {
            names.extend(self.journal.store().conversations_with(sign)?);
        }
        Ok(names)
    }

    /// The branches of the threads that are likeliest to be the first with these `signs`.
    fn journals_with(&self, signs: &[String]) -> Result<Vec<Journal>, StoreError> {
        let mut names = self.names_with(signs)?;
        // The first stays, since its forks would crowd it out.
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

/// A fork of a damaged record would lack what that keeps private, too.
fn intact(journal: &Journal) -> Result<&Journal, StoreError> {
    journal.problem().cloned().map_or(Ok(journal), Err)
}

/// What only the branches of one conversation share: their first call, and their summary.
fn signs_of(history: &History) -> Vec<String> {
    let first_call = history.messages.iter().find_map(|message| message.call.clone());
    let summary = history.messages.iter().find(|message| message.is_summary);
    first_call.into_iter().chain(summary.map(|message| message.key.to_string())).collect()
}

/// Names all that comes before the first reply. Unrelated conversations can share this.
fn opening_of(history: &History) -> String {
    let opening = history.pieces().take_while(|piece| !piece.is_of_reply());
    let keys: Vec<u8> = opening.flat_map(|piece| *piece.key.as_bytes()).collect();
    Digest::of_bytes("opening", &keys).to_string()
}
