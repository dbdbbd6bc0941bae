//! What a saved response holds: a reply, or the reason that there is none.

use std::sync::LazyLock;

use regex::Regex;

/// What a provider adds to a model's name to tell its snapshots apart.
static SNAPSHOT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(-0)?([-@:](latest|\d{8}|\d{4}-\d\d-\d\d|\d{4}))?$";
    Regex::new(pattern).expect("the pattern is valid")
});

/// What a model has said in a response that came to its end.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// The reply's text, without its reasoning. The texts of several choices are joined.
    pub text: String,
    /// Why the model or the provider's filter declined, if one did.
    pub refusal: Option<String>,
    /// The model that the provider names.
    pub model: Option<String>,
}

/// A response that holds no whole reply.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum NoReply {
    #[error("it is the provider's error, and not an answer: {0}")]
    Failed(String),
    #[error("the answer is cut off at the limit on tokens ({0}); ask again with a higher one")]
    OutOfTokens(String),
    #[error("the model did not finish its answer ({0})")]
    Unfinished(String),
    #[error("the response is cut off before its end")]
    CutOff,
    #[error("the response is not valid JSON: {0}")]
    Malformed(String),
    #[error("the response is in a format that ctx does not read; give the model's text alone")]
    UnknownFormat,
}

impl Reply {
    /// The model that the provider names, if that is neither `model` nor a snapshot of it.
    pub fn model_other_than(&self, model: &str) -> Option<&str> {
        let family = |name: &str| {
            let name = name.rsplit('/').next().unwrap_or(name).to_ascii_lowercase();
            SNAPSHOT.replace(&name, "").replace('.', "-")
        };
        self.model.as_deref().filter(|named| family(named) != family(model))
    }
}
