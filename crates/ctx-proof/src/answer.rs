//! A model's reply, as people paste it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The longest reply that is read.
pub const MAX_ANSWER_BYTES: u64 = 4 << 20;
const MAX_FINDINGS: usize = 1_000;

/// What a packet tells the model when it has logic.
pub(crate) const DERIVING: &str = r#"Answer in one fenced JSON block: {"findings": [{"claim": "p(a)", "steps": [{"fact": "q(a)", "rule": "s3", "from": ["s1"]}, {"fact": "p(a)", "rule": "s4", "from": ["t1", "s2"]}]}]}. Give one finding for each fact that matches a `find` line of "ctx:logic" and follows from it. Each step applies one rule. `from` has a premise for each relation after the rule's `if`, in that order: sN is a statement, and tN is step N of the same finding. The last step is the claim."#;
/// What it tells the model in any case.
pub(crate) const QUOTING: &str = r#"Findings about other fragments go in a fenced JSON block as {"findings": [{"claim": "in words", "quotes": [{"path": "its heading's path", "text": "an exact quote"}]}]}. Every finding is checked, and confidence counts for nothing. To decline the task, answer {"findings": [], "refusal": "why"}."#;

/// The block of findings in a reply. Other fields, such as a confidence, are ignored.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Answer {
    /// What the model claims.
    pub findings: Vec<Finding>,
    /// Why it declined the task, if it did.
    pub refusal: Option<String>,
}

/// A claim, and what it rests on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// A fact, or words.
    pub claim: String,
    /// Its derivation.
    #[serde(default)]
    pub steps: Vec<Step>,
    /// Its quotes.
    #[serde(default)]
    pub quotes: Vec<Quote>,
}

/// One use of a rule.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    /// What follows.
    pub fact: String,
    /// The rule, as `sN`.
    pub rule: String,
    /// The premises: `sN` for a statement, and `tN` for an earlier step.
    #[serde(default)]
    pub from: Vec<String>,
}

/// Words of a fragment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Quote {
    /// The fragment's path, as the packet has it.
    pub path: String,
    /// The words.
    pub text: String,
}

/// A reply with findings that cannot be read.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum AnswerError {
    #[error("the findings that start on line {line} cannot be read: {cause}")]
    Malformed { line: usize, cause: String },
    #[error("it has more than the limit of 1,000 findings")]
    TooMany,
}

impl Answer {
    /// The findings of every block in `reply`, or `None` if it is only prose.
    pub fn find_in(reply: &str) -> Result<Option<Self>, AnswerError> {
        let (mut all, mut done) = (None::<Self>, 0);
        for (start, _) in reply.match_indices('{') {
            let rest = &reply[start..];
            let key = rest[1..].trim_start().strip_prefix('"').and_then(|key| key.split_once('"'));
            if start < done || key.is_none() {
                continue;
            }
            let malformed = |cause: String| AnswerError::Malformed {
                line: ctx_core::text::line_at(reply, start),
                cause,
            };
            let is_own = |key: &str| key == "findings" || key == "refusal";
            let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
            match values.next() {
                Some(Ok(value)) => {
                    done = start + values.byte_offset();
                    if value.as_object().is_some_and(|fields| fields.keys().any(|key| is_own(key)))
                    {
                        let block: Self = serde_json::from_value(value)
                            .map_err(|error| malformed(error.to_string()))?;
                        let all = all.get_or_insert_default();
                        all.findings.extend(block.findings);
                        all.refusal =
                            all.refusal.take().or(block.refusal.filter(|why| !why.is_empty()));
                    }
                }
                Some(Err(error)) => {
                    // What the parser has read is not read again.
                    let lines = rest.split_inclusive('\n').take(error.line().saturating_sub(1));
                    let read = rest
                        .floor_char_boundary(lines.map(str::len).sum::<usize>() + error.column());
                    if rest[..read].contains("\"findings\"") {
                        return Err(malformed(error.to_string()));
                    }
                    done = start + read.saturating_sub(1);
                }
                None => {}
            }
        }
        match all {
            Some(answer) if answer.findings.len() > MAX_FINDINGS => Err(AnswerError::TooMany),
            all => Ok(all),
        }
    }
}
