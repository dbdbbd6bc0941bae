//! A conversation can have several branches that are live at once, as when it is resumed in two
//! terminals. Each keeps its own messages and cuts.

use std::collections::HashMap;

use ctx_core::Digest;
use ctx_store::{Entry, Journal, StoreError};

use super::rebase::latest_window;
use super::state::Thread;

impl Thread {
    /// Switches to the journal of another branch, if one shares more of the messages with these
    /// `keys` than the current branch does. Returns whether it switched. The session must then be
    /// rebuilt.
    pub(super) fn move_to_closer_branch(&mut self, keys: &[Digest]) -> Result<bool, StoreError> {
        // Leaving the current journal would lose whatever it has not stored.
        if self.is_in_memory() || self.journal.entries().is_empty() || self.journal.save().is_err()
        {
            return Ok(false);
        }
        let own = self.shared_with(keys);
        let others = self.journal.other_branches_for(keys)?.into_iter().rev();
        let closest = others.max_by_key(|other| shared_messages(other, keys));
        let Some(mut closer) = closest.filter(|other| shared_messages(other, keys) > own) else {
            return Ok(false);
        };
        // Damage in a branch refuses only the requests that belong to that branch.
        if let Some(problem) = closer.problem() {
            return Err(problem.clone());
        }
        for entry in lasting_only_in(&self.journal, &closer) {
            closer.push(entry);
        }
        self.journal = closer;
        Ok(true)
    }

    /// Moves to the branch that ends in the messages with these `keys`, and says whether one does.
    pub(super) fn move_to_branch_of(&mut self, keys: &[Digest]) -> bool {
        if self.shared_with(keys) < keys.len() && self.move_to_closer_branch(keys).unwrap_or(false)
        {
            self.rebuild();
        }
        self.steps.window.len() == keys.len() && self.is_start_of(keys)
    }
}

fn shared_messages(journal: &Journal, keys: &[Digest]) -> usize {
    let own = latest_window(journal.entries()).iter().filter_map(|entry| match entry {
        Entry::Said { key, .. } => Some(key),
        _ => None,
    });
    own.zip(keys).take_while(|(own, key)| own == key).count()
}

/// The entries of `journal` that hold on every branch, and that `other` lacks.
fn lasting_only_in(journal: &Journal, other: &Journal) -> Vec<Entry> {
    // A path can be pinned a second time, so entries that are alike are counted.
    let mut counts = HashMap::<String, isize>::new();
    for entry in other.entries().iter().filter(|entry| entry.is_lasting()) {
        *counts.entry(entry.to_json()).or_default() += 1;
    }
    let is_lacking = |entry: &&Entry| {
        let count = counts.entry(entry.to_json()).or_default();
        *count -= 1;
        *count < 0
    };
    journal
        .entries()
        .iter()
        .filter(|entry| entry.is_lasting())
        .filter(is_lacking)
        .cloned()
        .collect()
}
