//! The one reducer of events to the decisions in force.

use std::collections::BTreeSet;
use std::sync::Arc;

use ctx_core::{Reducer, Ref};
use foldhash::HashMap;

use super::cache_mark::CacheMark;
use super::event::{Event, MaskingState, Stub, Switches};
use super::fold::Fold;
use super::pin::Pin;

/// The decisions in force.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    stubs: HashMap<Ref, Arc<Stub>>,
    /// The folds, keyed by the ref of their first reply.
    folds: HashMap<Ref, Arc<Fold>>,
    pins: BTreeSet<Pin>,
    rejected: BTreeSet<String>,
    mark: CacheMark,
    switches: Switches,
    masking: MaskingState,
}

impl Ledger {
    /// The stub recorded for a result. It applies only while the result's digest matches.
    pub fn stub(&self, reference: Ref) -> Option<&Stub> {
        self.shared_stub(reference).map(Arc::as_ref)
    }

    pub(crate) fn shared_stub(&self, reference: Ref) -> Option<&Arc<Stub>> {
        self.stubs.get(&reference)
    }

    /// The fold recorded from the reply `first` on. It applies only while its fingerprint matches.
    pub fn fold_from(&self, first: Ref) -> Option<&Fold> {
        self.shared_fold(first).map(Arc::as_ref)
    }

    pub(crate) fn shared_fold(&self, first: Ref) -> Option<&Arc<Fold>> {
        self.folds.get(&first)
    }

    /// The models whose providers have rejected a cut.
    pub fn rejected(&self) -> &BTreeSet<String> {
        &self.rejected
    }

    /// The cache mark.
    pub fn mark(&self) -> CacheMark {
        self.mark
    }

    /// What the user has switched off.
    pub fn switches(&self) -> Switches {
        self.switches
    }

    /// How the latest request was masked.
    pub fn masking(&self) -> MaskingState {
        self.masking
    }

    /// What is pinned.
    pub fn pins(&self) -> &BTreeSet<Pin> {
        &self.pins
    }
}

impl Reducer for Ledger {
    type Event = Event;

    fn apply(&mut self, event: &Event) {
        for reference in event.released() {
            self.stubs.remove(&reference);
            self.folds.remove(&reference);
        }
        let folds = event.folds().iter();
        self.folds.extend(folds.map(|fold| (fold.reference.first, Arc::new(fold.clone()))));
        let stubs = event.stubs().iter();
        self.stubs.extend(stubs.map(|stub| (stub.omission.reference, Arc::new(stub.clone()))));
        self.mark = event.mark().unwrap_or(self.mark);
        match event {
            Event::Cut(_)
            | Event::Mark(_)
            | Event::Release { .. }
            | Event::DropReasoning
            | Event::Scored(_) => {}
            Event::Reject { model, .. } => drop(self.rejected.insert(model.clone())),
            Event::Switch(switches) => self.switches = *switches,
            Event::Remask(masking) => self.masking = *masking,
            Event::ClearRejections => self.rejected.clear(),
            Event::Pin { pin } => drop(self.pins.insert(pin.clone())),
            Event::Unpin { pin } => drop(self.pins.remove(pin)),
        }
    }
}
