//! The first two checks of a compilation: that the inputs are valid, and that the brief and the
//! snapshot belong together.

use std::collections::BTreeSet;

use ctx_core::{Fragment, Origin, Snapshot, Trust};
use rayon::prelude::*;

use crate::{Brief, CompileError};

/// Canonical JSON keeps whole numbers exact up to 2^53.
const LARGEST: u64 = 1 << 50;

pub(crate) fn inputs(brief: &Brief, snapshot: &Snapshot) -> Result<(), CompileError> {
    let invalid = |text: String| Err(CompileError::Invalid(text));
    let budgets = &brief.budgets;
    let mut numbers = budgets
        .priority
        .values()
        .chain([&budgets.total, &budgets.reserve])
        .chain(&budgets.capacity);
    if numbers.any(|&number| number > LARGEST) || brief.now.unsigned_abs() > LARGEST {
        return invalid("a budget or the time is too large".into());
    }
    if brief.task.domain.trim().is_empty() || brief.task.purpose.trim().is_empty() {
        return invalid("a packet must state its domain and purpose".into());
    }
    let mut ids = BTreeSet::new();
    for source in &snapshot.sources {
        let mut names = BTreeSet::new();
        if source.id.is_empty() || !ids.insert(&source.id) {
            return invalid(format!("the source id {:?} is empty or used twice", source.id));
        }
        if let Some(fragment) = source.fragments.iter().find(|f| !names.insert(&f.name)) {
            return invalid(format!("the source {:?} has {:?} twice", source.id, fragment.name));
        }
    }
    Ok(())
}

pub(crate) fn provenance(brief: &Brief, snapshot: &Snapshot) -> Result<(), CompileError> {
    let (asked, taken) = (&brief.provenance, &snapshot.provenance);
    let fragments = || snapshot.sources.par_iter().flat_map(|source| &source.fragments);
    let is_changed = |f: &Fragment| {
        f.text.as_ref().is_ok_and(|text| Fragment::digest_of(text.as_bytes()) != f.digest)
    };
    let mismatches = [
        ("workspace", asked.workspace != taken.workspace),
        ("recipe id", asked.recipe_id != taken.recipe_id),
        ("recipe digest", asked.recipe_digest != taken.recipe_digest),
        ("workspace of a fragment", fragments().any(|f| f.workspace != asked.workspace)),
        ("content digest", fragments().any(is_changed)),
        ("snapshot identity", snapshot.id != Snapshot::identity(taken, &snapshot.sources)),
    ];
    if let Some((binding, _)) = mismatches.into_iter().find(|&(_, differs)| differs) {
        return Err(CompileError::Binding(binding));
    }
    // Nobody has read a command's output before it is sent.
    let mut sources = snapshot.sources.iter();
    match sources.find(|s| s.origin == Origin::Command && s.label.trust == Trust::Authority) {
        Some(source) => Err(CompileError::Invalid(format!(
            "{:?} is a command's output, and cannot be authority",
            source.id
        ))),
        None => Ok(()),
    }
}
