//! Which criteria are met, and the verdict.

use std::fmt;

use ctx_core::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::history::History;
use crate::{Artifact, Criterion, EvidenceId, Record, Support};

/// How a run came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Verdict {
    /// Every criterion is met.
    #[serde(rename = "VERIFIED")]
    Verified,
    /// Some criteria are met.
    #[serde(rename = "PARTIALLY VERIFIED")]
    PartiallyVerified,
    /// No criterion is met, or something blocks them all.
    #[serde(rename = "NOT VERIFIED")]
    NotVerified,
}

impl Verdict {
    pub(crate) fn of(criteria: &[CriterionState], is_blocked: bool) -> Self {
        match criteria.iter().filter(|criterion| criterion.passed).count() {
            met if met == 0 || is_blocked => Self::NotVerified,
            met if met < criteria.len() => Self::PartiallyVerified,
            _ => Self::Verified,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A criterion, and whether it is met.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CriterionState {
    /// The criterion.
    #[serde(flatten)]
    pub criterion: Criterion,
    /// Whether the criterion is met.
    pub passed: bool,
    /// The evidence that meets the criterion.
    pub evidence: Option<EvidenceId>,
    /// Why the criterion is met, or why not.
    pub reason: String,
}

pub(crate) struct Gate<'a> {
    pub(crate) history: &'a History,
    /// The fingerprints that stand for the working tree as it is now.
    pub(crate) trees: &'a [Digest],
    pub(crate) damaged: &'a [&'a Artifact],
}

impl Gate<'_> {
    pub(crate) fn is_fresh(&self, record: &Record) -> bool {
        let is_steady = record.command.as_ref().is_none_or(|seen| seen.changed.is_none());
        self.is_on_this_tree(record) && is_steady
    }

    fn is_on_this_tree(&self, record: &Record) -> bool {
        record.tree.is_some_and(|tree| self.trees.contains(&tree))
    }

    pub(crate) fn standing(&self, criterion: &Criterion) -> CriterionState {
        let (evidence, reason) = match self.deciding(criterion) {
            Ok(Record { id, .. }) if criterion.check.is_some() => {
                (Some(*id), format!("{id} passed, as ctx observed"))
            }
            Ok(record) if self.is_fresh(record) => {
                (Some(record.id), format!("{} supports it, by self-review", record.id))
            }
            Ok(Record { id, .. }) => {
                (Some(*id), format!("{id} reproduced a failure on an earlier tree, by self-review"))
            }
            Err(reason) => (None, reason),
        };
        CriterionState {
            criterion: criterion.clone(),
            passed: evidence.is_some(),
            evidence,
            reason,
        }
    }

    /// The record that meets `criterion`, or why none does.
    fn deciding(&self, criterion: &Criterion) -> Result<&Record, String> {
        let all = self.history.records.iter().filter(|record| record.criterion == criterion.id);
        let records: Vec<&Record> =
            all.clone().filter(|record| record.kind == criterion.kind).collect();
        // A reproduction from an earlier tree cannot replace a pass that has been tried since, or
        // that has gone stale.
        let excuses = |old: &Record| {
            let mut others = records.iter().filter(|other| !other.is_reproduction());
            !others.any(|other| other.id > old.id || (!other.has_failed() && self.supports(other)))
        };
        let fault = |record: &Record| {
            let why = self.fault(record, criterion, excuses(record));
            let why = why.or_else(|| self.shows_no_pass(record, criterion))?;
            Some(format!("{} {why}", record.id))
        };
        let Some(at) = records.iter().rposition(|record| fault(record).is_none()) else {
            let latest = records.last().and_then(|record| fault(record));
            return Err(latest.unwrap_or_else(|| match criterion.check {
                Some(_) => "it has not been run; `ctx evidence check` runs it".into(),
                None => format!("it has no evidence of the type {}", criterion.kind),
            }));
        };
        let pass = records[at];
        let judgements = &self.history.judgements;
        let judged = |id| judgements.iter().rposition(|judgement| judgement.evidence == id);
        let against = |other: &Record| {
            // That a failure no longer reproduces is nothing against a pass.
            let is_mended =
                other.is_reproduction() && other.has_failed() && !pass.is_reproduction();
            if is_mended || !self.is_on_this_tree(other) {
                return None;
            }
            if other.id > pass.id && other.has_failed() {
                return Some(format!("{} failed after {}, on this tree", other.id, pass.id));
            }
            if other.id > pass.id && other.is_reproduction() && criterion.asks_for_a_pass() {
                return Some(format!("{} still reproduced a failure after {}", other.id, pass.id));
            }
            let at = judged(other.id)?;
            let is_later =
                other.id > pass.id || judged(pass.id).is_some_and(|pass_at| at > pass_at);
            let overrules = is_later && judgements[at].verdict == Support::DoesNotSupport;
            overrules.then(|| {
                format!(
                    "{} was judged as does-not-support after {}, on this tree",
                    other.id, pass.id
                )
            })
        };
        all.into_iter().find_map(against).map_or(Ok(pass), Err)
    }

    /// Why `record` is not enough, if it reproduces a failure. That a fault was there says nothing
    /// of its fix.
    fn shows_no_pass(&self, record: &Record, criterion: &Criterion) -> Option<String> {
        let passes_now = |other: &Record| {
            other.command.is_some()
                && other.kind == record.kind
                && !other.is_reproduction()
                && !other.has_failed()
                && self.is_fresh(other)
        };
        if !record.is_reproduction() {
            None
        } else if criterion.asks_for_a_pass() {
            Some("reproduces a failure, and this criterion asks for a pass".into())
        } else if self.history.records.iter().any(passes_now) {
            None
        } else if self.is_fresh(record) {
            let kind = record.kind;
            (kind.is_meant_to_pass() && !criterion.asks_for_a_failure()).then(|| {
                format!("reproduces a failure, and no {kind} command has passed on this tree")
            })
        } else {
            Some(format!(
                "reproduced a failure on an earlier tree, and no {} command has passed on this one",
                record.kind
            ))
        }
    }

    fn supports(&self, record: &Record) -> bool {
        let latest = self.history.judgements_of(record.id).last();
        latest.is_some_and(|judgement| judgement.verdict == Support::Supports)
    }

    /// Why `record` cannot meet a criterion.
    fn fault(
        &self,
        record: &Record,
        criterion: &Criterion,
        allows_old_failure: bool,
    ) -> Option<String> {
        let seen = record.command.as_ref();
        let files = seen.and_then(|seen| seen.tests.as_ref()).into_iter().chain([&record.artifact]);
        if let Some(file) = files.into_iter().find(|file| self.damaged.contains(file)) {
            return Some(format!("is not intact: {} has changed, or is gone", file.path));
        }
        if let Some(failure) = record.failure() {
            return Some(failure);
        }
        if !(self.is_fresh(record) || (allows_old_failure && record.is_reproduction())) {
            return Some(match seen.and_then(|seen| seen.changed.as_ref()) {
                Some(name) => format!("is stale: {name} changed while it ran"),
                None => "is stale: the working tree is not the one that it was taken on".into(),
            });
        }
        match self.history.judgements_of(record.id).last().map(|judgement| judgement.verdict) {
            Some(Support::Supports) => None,
            Some(verdict) => Some(format!("was judged as {verdict}")),
            None if criterion.check.is_some() => None,
            None => Some("has not been judged".into()),
        }
    }
}
