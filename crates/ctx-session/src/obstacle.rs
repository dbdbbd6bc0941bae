//! The reasons for making no cut, without their details, so that they can be counted.

use std::fmt;

use ctx_prune::Wait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::host::Halt;
use crate::pruning::NoCut;

/// Why a request got no new cut.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[expect(missing_docs, reason = "their text is the documentation")]
pub enum Obstacle {
    TooLittleIsOld,
    WouldNotPay,
    MoreIsComing,
    PlanCouldLose,
    MidTask,
    Released,
    CompactionIsCheaper,
    Rejected,
    SwitchedOff,
    NoRecallTool,
    InvalidSettings,
    HostCannot,
    FailedCheck,
}

impl From<&NoCut> for Obstacle {
    fn from(why: &NoCut) -> Self {
        match why {
            NoCut::Waiting(Wait::NothingStale) => Self::TooLittleIsOld,
            NoCut::Waiting(Wait::NotYetWorthIt(_)) => Self::WouldNotPay,
            NoCut::Waiting(Wait::PilingUp(_)) => Self::MoreIsComing,
            NoCut::Waiting(Wait::PlanCouldLose(_)) => Self::PlanCouldLose,
            NoCut::Waiting(Wait::NextTurn(_) | Wait::BoundReasoning) => Self::MidTask,
            NoCut::Waiting(Wait::Released) => Self::Released,
            NoCut::Waiting(Wait::CompactionIsCheaper(_)) => Self::CompactionIsCheaper,
            NoCut::Waiting(Wait::Rejected) => Self::Rejected,
            NoCut::Halted(Halt::Off | Halt::SwitchedOff) => Self::SwitchedOff,
            NoCut::Halted(Halt::RecallInactive | Halt::RecallTaken) => Self::NoRecallTool,
            NoCut::Halted(Halt::InvalidSettings(_)) => Self::InvalidSettings,
            NoCut::Halted(_) => Self::HostCannot,
            NoCut::Refused(_) => Self::FailedCheck,
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooLittleIsOld => "too little was old",
            Self::WouldNotPay => "a cut would not have repaid rewriting the cache",
            Self::MoreIsComing => "more was about to grow old",
            Self::PlanCouldLose => "a cut could have used more of your plan",
            Self::MidTask => "a cut would have dropped reasoning in mid-task",
            Self::Released => "you had just released the cuts",
            Self::CompactionIsCheaper => "the host's compaction was cheaper",
            Self::Rejected => "the provider had rejected a cut",
            Self::SwitchedOff => "cuts were switched off",
            Self::NoRecallTool => "the model was not offered the recall tool",
            Self::InvalidSettings => "a settings file was not valid",
            Self::HostCannot => "the host, or another pruner, ruled it out",
            Self::FailedCheck => "the plan failed ctx's own check",
        })
    }
}
