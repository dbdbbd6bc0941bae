//! The reasons for making no cut, without their details, so that they can be counted.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
    MidTurn,
    Released,
    CompactionIsCheaper,
    Rejected,
    SwitchedOff,
    NoRecallTool,
    InvalidSettings,
    HostCannot,
    FailedCheck,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooLittleIsOld => "too little was old",
            Self::WouldNotPay => "a cut would not have repaid rewriting the cache",
            Self::MoreIsComing => "more was about to grow old",
            Self::PlanCouldLose => "a cut could have used more of your plan",
            Self::MidTurn => "a cut would have dropped reasoning in mid-turn",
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
