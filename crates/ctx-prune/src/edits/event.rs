//! Decisions, as they are stored. A cut holds the text of its stubs and recaps, so that the same
//! events give the same bytes under any later version of the rules.

use std::collections::BTreeMap;
use std::fmt;

use ctx_core::{Format, Omission, Ref};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cache_mark::CacheMark;
use super::fold::Fold;
use super::pin::Pin;
use crate::conversation::tokens;

/// One decision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    /// From the next request on, these stubs and folds are in force.
    Cut(Cut),
    /// From the next request on, this cache mark is in force.
    Mark(CacheMark),
    /// From the next request on, these messages are sent whole again.
    Release {
        /// Results, and the first replies of folds.
        refs: Vec<Ref>,
        /// The user asked for the release, so the messages are not cut again straight away.
        #[serde(default)]
        asked: bool,
    },
    /// A provider rejected a request for its edits to history. The edits are taken back, and
    /// nothing more is cut for its model.
    Reject {
        /// The model.
        model: String,
        /// The results, and the first replies of folds, that were whole when the model last
        /// answered.
        release: Vec<Ref>,
        /// The stubs that have changed since, as they were then.
        restore: Vec<Stub>,
        /// The folds that have changed since, as they were then.
        #[serde(default, rename = "restoreFolds", skip_serializing_if = "Vec::is_empty")]
        restore_folds: Vec<Fold>,
    },
    /// The reasoning in the replies so far is no longer sent. It is bound to a history that had
    /// to change, and would have every request rejected.
    DropReasoning,
    /// Models that were rejected may be cut for again.
    #[serde(rename = "forgive")]
    ClearRejections,
    /// A classifier was asked which results are still needed.
    Scored(Scored),
    /// The user has pinned something. Any part of it that is already omitted is released by a
    /// separate event.
    Pin {
        /// What to keep.
        pin: Pin,
    },
    /// The user has removed a pin, so what it held may be cut again.
    Unpin {
        /// What was kept.
        pin: Pin,
    },
    /// The user has switched something off for this conversation, or on again.
    Switch(Switches),
    /// From the next request on, text is masked in this way. That may change old text too.
    Remask(MaskingState),
}

/// The user's choices that decide whether a known secret is sent as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MaskingState {
    /// Masking is off, by any switch.
    pub is_off: bool,
    /// A digest of the stand-ins of the allowed values, if there are any.
    pub allowed: Option<ctx_core::Digest>,
}

/// What the user has switched off for one conversation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Switches {
    /// No cut is made unless the user asks for one. The cuts in force stay.
    pub cuts_off: bool,
    /// Secrets are sent as they are.
    pub masking_off: bool,
}

impl Event {
    /// The stubs that the event puts in force.
    pub fn stubs(&self) -> &[Stub] {
        match self {
            Self::Cut(Cut { stubs, .. }) | Self::Reject { restore: stubs, .. } => stubs,
            _ => &[],
        }
    }

    /// The folds that the event puts in force.
    pub fn folds(&self) -> &[Fold] {
        match self {
            Self::Cut(Cut { folds, .. }) | Self::Reject { restore_folds: folds, .. } => folds,
            _ => &[],
        }
    }

    /// The results, and the first replies of folds, whose edits the event ends.
    pub fn released(&self) -> impl Iterator<Item = Ref> {
        let (refs, folds) = match self {
            Self::Release { refs, .. } | Self::Reject { release: refs, .. } => (&refs[..], &[][..]),
            other => (&[][..], other.folds()),
        };
        refs.iter().chain(folds.iter().flat_map(|fold| &fold.takes_in)).copied()
    }

    /// Every result, and the first reply of every fold, that the event changes.
    pub fn refs(&self) -> impl Iterator<Item = Ref> {
        let stubs = self.stubs().iter().map(|stub| stub.omission.reference);
        let folds = self.folds().iter().map(|fold| fold.reference.first);
        stubs.chain(folds).chain(self.released())
    }

    /// The cache mark that the event puts in force.
    pub fn mark(&self) -> Option<CacheMark> {
        match self {
            Self::Cut(cut) => cut.mark,
            Self::Mark(mark) => Some(*mark),
            _ => None,
        }
    }

    /// Whether the reasoning so far is left out from here on.
    pub fn drops_reasoning(&self) -> bool {
        matches!(self, Self::DropReasoning | Self::Cut(Cut { drops_reasoning: true, .. }))
    }
}

impl Format for Event {
    const NAME: &'static str = "ledger entry";
    const VERSION: u64 = 3;
}

/// One batch of edits to history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Cut {
    /// Why the cut was made now.
    pub trigger: Trigger,
    /// The prompt size in tokens at which the host would compact, if that was known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limit: Option<u64>,
    /// The new stubs, oldest result first. One may replace an earlier stub.
    pub stubs: Vec<Stub>,
    /// The new folds, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub folds: Vec<Fold>,
    /// The cut also leaves out the reasoning so far, which is bound to the text that changes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub drops_reasoning: bool,
    /// The cache mark from here on, if it changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mark: Option<CacheMark>,
}

impl Cut {
    /// A cut that changes nothing yet.
    pub fn new(trigger: Trigger) -> Self {
        Self {
            trigger,
            limit: None,
            stubs: Vec::new(),
            folds: Vec::new(),
            drops_reasoning: false,
            mark: None,
        }
    }
}

/// Why a cut was made when it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Trigger {
    /// The cache had expired, or the model had none yet.
    ColdCache,
    /// History had just been changed, so the cache was lost already.
    HistoryChanged,
    /// The saving repays the rewrite.
    Payback,
    /// The window was about to fill.
    Window,
    /// The user wants a small context more than a small bill.
    SmallContext,
    /// The user has ordered the cut.
    Ordered,
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ColdCache => "the cache was cold",
            Self::HistoryChanged => "history had just been compacted or edited",
            Self::Payback => "the saving repays the rewrite",
            Self::Window => "the window was about to fill",
            Self::SmallContext => "your settings ask for a small context",
            Self::Ordered => "you asked for it",
        })
    }
}

/// What is sent in place of one result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stub {
    /// What was left out.
    #[serde(flatten)]
    pub omission: Omission,
    /// How much of the result is left.
    pub form: Form,
    /// The exact text.
    pub text: String,
}

impl Stub {
    pub(crate) fn tokens(&self) -> u64 {
        tokens(self.text.len())
    }

    /// Why the result was cut, in a word for people. "Stale" is shown as "old", since people would
    /// take it to mean that the file has changed.
    pub fn why(&self) -> String {
        match self.omission.reason {
            ctx_core::Reason::Stale => "old".into(),
            other => other.to_string(),
        }
    }
}

/// How much of a result its stub keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    /// The result's first and last lines, as well as what a summary keeps.
    Excerpt,
    /// An outline or its key lines, and the names that are nowhere else.
    Summary,
}

/// One call to a classifier.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Scored {
    /// The classifier.
    pub model: String,
    /// For each result, the probability that it is still needed. Empty if the answer was not used.
    pub scores: BTreeMap<Ref, f64>,
    /// How many tokens the call used.
    pub tokens: u64,
    /// The call's cost in dollars.
    pub dollars: f64,
}
