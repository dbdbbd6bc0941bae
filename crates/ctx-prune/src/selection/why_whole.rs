//! Why a result is still whole.

use std::fmt;

use crate::conversation::{Conversation, Item};
use crate::edits::{Pin, View};

/// Why a result is sent whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WhyWhole {
    /// The user has pinned the result.
    Pinned(Pin),
    /// This `never_cut` pattern matches the result.
    NeverCut(String),
    /// The result is instructions, a skill, memory or a plan.
    Guidance,
    /// The result is a refusal, or something that only its host can read or has edited.
    Protected,
    /// The result is among the newest history.
    Recent,
    /// The result states the task, or is a subagent's report.
    Lasting,
    /// The model has just recalled the result.
    Recalled,
    /// The result's file is in use, or the model has not yet acted on what it read.
    InUse,
    /// The result is old, and the next cut that reaches it will take it.
    Old,
    /// Cutting the result alone would gain too little.
    Small,
}

impl WhyWhole {
    /// What holds `item` whatever its age, if anything does.
    pub(super) fn of_protected(
        item: &Item,
        conversation: &Conversation,
        view: &View,
    ) -> Option<Self> {
        let pin = view.ledger().pins().iter().find(|pin| pin.holds(conversation, item));
        let rule = || Some(Self::NeverCut(view.never_cut.rule_for(conversation, item)?.into()));
        let is_guidance = item.result.as_ref().is_some_and(|info| info.action.guidance);
        let is_protected = || super::protections::is_protected(item, conversation, view);
        pin.cloned()
            .map(Self::Pinned)
            .or_else(rule)
            .or(is_guidance.then_some(Self::Guidance))
            .or_else(|| is_protected().then_some(Self::Protected))
    }
}

impl fmt::Display for WhyWhole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pinned(pin) => return write!(f, "you pinned {pin}"),
            Self::NeverCut(rule) => return write!(f, "never_cut has {rule:?}"),
            Self::Guidance => "it is guidance or a plan",
            Self::Protected => "it is a refusal, or the host's own",
            Self::Recent => "it is recent",
            Self::Lasting => "it states the task, or is a subagent's report",
            Self::Recalled => "it was just recalled",
            Self::InUse => "the work may still need it",
            Self::Old => "it is old, and waits for a cut",
            Self::Small => "cutting it alone would gain little",
        })
    }
}
