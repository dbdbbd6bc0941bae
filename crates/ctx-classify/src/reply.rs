//! The outcome of a call to a classifier.

use std::collections::BTreeMap;

use ctx_core::Ref;
use ctx_prune::Scored;

/// The largest answer that is read. A real answer has a few hundred bytes.
pub const MAX_ANSWER_BYTES: u64 = 256 << 10;

/// Why there are no scores.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum Failure {
    #[error("the classifier's address {0}")]
    Address(&'static str),
    #[error("cannot reach the classifier: {0}")]
    Unreachable(String),
    #[error("the call to the classifier failed: {0}")]
    Host(String),
    #[error("the classifier did not answer in time")]
    TimedOut,
    #[error("the classifier answered with a redirect, which is not followed")]
    Redirect,
    #[error("the classifier answered {status}, {}: {said}", meaning(*status))]
    Status { status: u16, said: String },
    #[error("the classifier's answer is over the limit of 256 KiB")]
    TooLarge,
    #[error("the classifier's answer is malformed: {0}")]
    Malformed(String),
    #[error("the classifier gave {0} as a probability")]
    Range(String),
    #[error("the answer is from the model {found:?}, and {asked:?} was asked")]
    Model { asked: String, found: String },
}

impl Failure {
    /// Whether the model may have done the work, though no usable answer came.
    pub fn may_be_billed(&self) -> bool {
        matches!(self, Self::TimedOut | Self::TooLarge | Self::Malformed(_))
    }
}

fn meaning(status: u16) -> &'static str {
    match status {
        400 => "as it does past the model's context",
        401..=403 => "as it does without a key or a plan",
        404 => "as it does for a model that has not been pulled, or before Ollama 0.35",
        413 => "as it does for too large a request",
        _ => "an error",
    }
}

/// The outcome of a call. A call that failed may still have been billed.
#[derive(Clone, Debug)]
pub struct ClassifierReply {
    /// The probability that each result is still needed.
    pub scores: Result<BTreeMap<Ref, f64>, Failure>,
    /// The model that the answer names.
    pub model: Option<String>,
    /// The input tokens.
    pub input: u64,
    /// The output tokens.
    pub output: u64,
    /// The price of the call's tokens.
    pub dollars: f64,
}

impl ClassifierReply {
    /// The outcome of a call that failed, with no tokens billed.
    pub fn failed(failure: Failure) -> Self {
        Self { scores: Err(failure), model: None, input: 0, output: 0, dollars: 0.0 }
    }

    /// Splits the reply into the ledger's record for the classifier called `name`, and the failure,
    /// if there was one.
    pub fn into_event(self, name: &str) -> (Scored, Option<Failure>) {
        let failure = self.scores.clone().err();
        let tokens = self.input.saturating_add(self.output);
        let scores = self.scores.unwrap_or_default();
        (Scored { model: name.into(), scores, tokens, dollars: self.dollars }, failure)
    }
}
