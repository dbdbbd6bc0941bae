//! The reasons for making no cut.

use std::fmt;

use ctx_core::text::compact;

/// Why a request goes out with no new cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// Too little text is both unprotected and stale.
    NothingStale,
    /// Rewriting the cache would cost more than this many stale tokens are likely to cost in rent.
    NotYetWorthIt(u64),
    /// This many tokens are stale, and more are about to be.
    PilingUp(u64),
    /// A cut of this many tokens would use more of a subscription, if its cached reads are free.
    PlanCouldLose(u64),
    /// A cut now would drop the model's reasoning in the middle of its task.
    NextTurn(u64),
    /// The user has recently had the cuts undone.
    Released,
    /// So much would be left that the host's compaction is the cheaper way on.
    CompactionIsCheaper(u64),
    /// The provider would reject the reasoning that follows a cut, and the model is in mid-turn.
    BoundReasoning,
    /// The provider has rejected a cut.
    Rejected,
}

impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (tokens, but) = match *self {
            Self::NothingStale => return f.write_str("too little is old"),
            Self::BoundReasoning => {
                return f.write_str(
                    "this model's reasoning is bound to its history until your next prompt",
                );
            }
            Self::Released => return f.write_str("the cuts were released a short while ago"),
            Self::NextTurn(tokens) => (tokens, "but a cut would drop this turn's reasoning"),
            Self::Rejected => return f.write_str("this model's provider rejected a cut"),
            Self::CompactionIsCheaper(tokens) => (tokens, "but a compaction will now save more"),
            Self::NotYetWorthIt(tokens) => (tokens, "too few to repay rewriting the cache"),
            Self::PlanCouldLose(tokens) => {
                (tokens, "but while the cache is warm a cut could use more of your plan")
            }
            Self::PilingUp(tokens) => (tokens, "and more are about to join them in one cut"),
        };
        write!(f, "{} tokens are old, {but}", compact(tokens))
    }
}
