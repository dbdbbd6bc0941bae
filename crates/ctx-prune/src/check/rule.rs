//! What a packet must never do.

use crate::conversation::Position;

/// A broken rule, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("message {position} {rule}")]
pub struct Violation {
    /// The message concerned.
    pub position: Position,
    /// What is wrong with the message.
    pub rule: Rule,
}

/// What a packet must never do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum Rule {
    #[error("is missing, repeated or out of order")]
    Order,
    #[error("is changed, and is not a tool result")]
    NotAResult,
    #[error("begins a fold that holds something other than replies and results")]
    NotARound,
    #[error("begins a fold that holds an answer to the user")]
    Answer,
    #[error("begins a fold that holds the user's reason for refusing a call")]
    Refusal,
    #[error("begins a fold that reaches over a prompt")]
    SpansPrompt,
    #[error("is parted from its call by a fold")]
    PartsCall,
    #[error("is cut, and answers no call")]
    Unpaired,
    #[error("is cut before the model has seen it whole")]
    Unseen,
    #[error("is cut, and its batch is in the recent tail")]
    InTail,
    #[error("is in the stable part, and is changed by a cut that was priced as leaving that alone")]
    InStablePart,
    #[error("is cut, and is an error")]
    Error,
    #[error("is cut, and holds a picture or a block that its edit would lose")]
    Image,
    #[error("is cut, and holds instructions, a skill, memory or a plan")]
    Guidance,
    #[error("is cut, and is pinned")]
    Pinned,
    #[error("is cut, and the host has edited it")]
    HostEdited,
    #[error("is cut, and a reminder from the host in it is lost")]
    ReminderLost,
    #[error("has a stub or a fold whose ref or hash does not lead back to it")]
    Unrecallable,
    #[error("has a stub or a recap that does not show its ref")]
    RefNotShown,
    #[error("has a stub or a recap that is no smaller than it")]
    NoSmaller,
    #[error("has a stub that points to a copy which is not sent whole after it")]
    WinnerMissing,
    #[error("is left out as a replaced note, and no later note that begins alike is sent")]
    NoteLost,
    #[error("is sent without its reasoning, and an earlier reply keeps its own")]
    ReasoningGap,
}
