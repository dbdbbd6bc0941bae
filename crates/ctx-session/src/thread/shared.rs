//! The secrets that any thread of a process has found. A subagent or a request for a title can hold
//! such a secret with no context that shows it to be one.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use ctx_egress::Kind;
use ctx_store::Entry;

use super::state::Thread;

/// The secrets that the threads of one process have found.
#[derive(Default)]
pub struct SharedValues(Mutex<Values>);

#[derive(Default)]
struct Values {
    in_order: Vec<(Kind, Vec<u8>)>,
    known: HashSet<Vec<u8>>,
}

impl SharedValues {
    /// Gives `thread` the secrets that it lacks, and adds the secrets that only `thread` knows.
    pub fn exchange(&self, thread: &mut Thread) {
        let Values { in_order, known } =
            &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut own = HashSet::new();
        for (kind, value) in thread.session.vault().learned_values() {
            own.insert(value);
            if !known.contains(value) {
                known.insert(value.into());
                in_order.push((kind, value.into()));
            }
        }
        let learned = std::mem::replace(&mut thread.values_learned, in_order.len());
        let new: Vec<_> =
            in_order[learned..].iter().filter(|(_, value)| !own.contains(&value[..])).collect();
        for (kind, value) in new {
            thread.session.learn(*kind, value);
            thread.borrowed.insert(value.clone());
        }
    }
}

impl Thread {
    /// Adds to the journal the other threads' secrets that have appeared in this thread, since the
    /// next process would not know them. Secrets from attached files are added too, since those
    /// files are not stored.
    pub(super) fn keep_borrowed_values(&mut self) {
        let held =
            self.session.vault().learned_values().filter(|(_, value)| self.borrowed.remove(*value));
        let entries: Vec<Entry> = held
            .chain(self.session.vault().attached_values())
            .map(|(kind, value)| Entry::Learned { kind: kind.to_string(), value: value.into() })
            .collect();
        self.add(entries);
    }
}
