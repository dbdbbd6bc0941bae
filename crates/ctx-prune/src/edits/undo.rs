//! The way back to the history that a model last accepted.

use std::collections::BTreeMap;
use std::sync::Arc;

use ctx_core::Ref;

use super::event::{Event, Stub};
use super::fold::Fold;
use super::ledger::Ledger;

/// The edit in force under one ref: a result's stub, or the fold that begins with a reply.
type InForce = (Option<Arc<Stub>>, Option<Arc<Fold>>);

fn in_force(ledger: &Ledger, reference: Ref) -> InForce {
    (ledger.shared_stub(reference).cloned(), ledger.shared_fold(reference).cloned())
}

#[derive(Debug, Default)]
pub(crate) struct Undo {
    /// Each change, with what was in force before it.
    changes: Vec<(Ref, InForce)>,
    /// How many changes there had been when each model last answered.
    accepted: BTreeMap<String, usize>,
}

impl Undo {
    /// Notes what `event` is about to change in `ledger`.
    pub(crate) fn note(&mut self, ledger: &Ledger, event: &Event) {
        self.changes.extend(event.refs().map(|changed| (changed, in_force(ledger, changed))));
    }

    pub(crate) fn accepted_by(&mut self, model: &str) {
        self.accepted.insert(model.into(), self.changes.len());
    }

    /// The event that takes back every edit since `model` last answered, if there is one. A model
    /// that has never answered has no reasoning in the history, so no cut is to blame.
    pub(crate) fn rejection(&self, ledger: &Ledger, model: &str) -> Option<Event> {
        let since = &self.changes[*self.accepted.get(model)?..];
        // Collected newest first, so that each ref's oldest state is the one that stays.
        let mut before = BTreeMap::new();
        before.extend(since.iter().rev().map(|(changed, old)| (*changed, old)));
        before.retain(|&changed, old| **old != in_force(ledger, changed));
        (!before.is_empty()).then(|| Event::Reject {
            model: model.into(),
            release: before
                .iter()
                .filter(|(_, old)| ***old == (None, None))
                .map(|(&reference, _)| reference)
                .collect(),
            restore: before.values().filter_map(|old| old.0.as_deref().cloned()).collect(),
            restore_folds: before.values().filter_map(|old| old.1.as_deref().cloned()).collect(),
        })
    }
}
