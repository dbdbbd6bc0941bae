//! A model's reply, as people paste it.

use ctx_core::text::line_at;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The longest reply that is read.
pub const MAX_ANSWER_BYTES: u64 = 4 << 20;
const MAX_FINDINGS: usize = 1_000;

/// The instruction on how to write derivations. A packet has it when it holds logic.
pub(crate) const DERIVING: &str = r#"Answer in one fenced JSON block: {"findings": [{"claim": "p(a)", "steps": [{"fact": "q(a)", "rule": "s3", "from": ["s1"]}, {"fact": "p(a)", "rule": "s4", "from": ["t1", "s2"]}]}]}. Give one finding for each fact that matches a `find` line of "ctx:logic" and follows from it. Each step applies one rule. `from` has a premise for each relation after the rule's `if`, in that order: sN is a statement, and tN is step N of the same finding. The last step is the claim."#;
/// The instruction on how to quote and how to decline. Every packet that asks for findings has it.
pub(crate) const QUOTING: &str = r#"Findings about other fragments go in a fenced JSON block as {"findings": [{"claim": "in words", "quotes": [{"path": "its heading's path", "text": "an exact quote"}]}]}. Every finding is checked, and confidence counts for nothing. To decline the task, answer {"findings": [], "refusal": "why"}."#;

/// A model's answer to a packet, parsed from its reply and not yet checked: its findings, or its
/// refusal. Other fields, such as a confidence, are ignored.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Answer {
    /// What the model claims.
    pub findings: Vec<Finding>,
    /// Why it declined the task, if it did.
    pub refusal: Option<String>,
    /// What the reply says around its findings.
    #[serde(skip)]
    pub prose: String,
}

/// A claim, and what it rests on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// The claim, as a fact of the logic or as prose.
    pub claim: String,
    /// The steps that derive the claim.
    #[serde(default)]
    pub steps: Vec<Inference>,
    /// The quotes that support the claim.
    #[serde(default)]
    pub quotes: Vec<Quote>,
}

/// One use of a rule.
#[derive(Clone, Debug, Serialize, Default, Deserialize)]
#[serde(default)]
pub struct Inference {
    /// The fact that follows from the rule and the premises.
    pub fact: String,
    /// The rule, as `sN`.
    pub rule: String,
    /// The premises: `sN` for a statement, and `tN` for an earlier step.
    pub from: Vec<String>,
}

/// A passage that a finding quotes from a fragment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Quote {
    /// The fragment's path, as the packet has it.
    pub path: String,
    /// The quoted text.
    pub text: String,
}

/// A reply with findings that cannot be read.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum AnswerError {
    #[error("the findings that start on line {line} cannot be read: {cause}")]
    Malformed { line: usize, cause: String },
    #[error("its text is larger than the limit of 4 MiB")]
    TooLong,
    #[error("it has more than the limit of 1,000 findings")]
    TooMany,
}

impl Answer {
    /// The findings of every block in `reply`, or `None` if the reply is only prose. A block that
    /// cannot be read is an error unless a later block can be read, as when a model first repeats
    /// the answer's template.
    pub fn find_in(reply: &str) -> Result<Option<Self>, AnswerError> {
        if reply.len() as u64 > MAX_ANSWER_BYTES {
            return Err(AnswerError::TooLong);
        }
        let mut all = None::<Self>;
        let mut done = 0;
        let mut unread = None;
        let mut prose = String::new();
        let mut copied = 0;
        for (start, _) in reply.match_indices(['{', '[']) {
            if start < done {
                continue;
            }
            let rest = &reply[start..];
            let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
            match values.next() {
                Some(Ok(value)) => {
                    done = start + values.byte_offset();
                    unread = match Self::gather(value, &mut all) {
                        Ok(true) => {
                            prose += without_fence(&reply[copied..start], copied > 0, true);
                            copied = done;
                            None
                        }
                        Ok(false) => unread,
                        Err(error) => Some((start, error.to_string())),
                    };
                }
                Some(Err(error)) => {
                    // What the parser has read is not read again.
                    let lines = rest.split_inclusive('\n').take(error.line().saturating_sub(1));
                    let read = lines.map(str::len).sum::<usize>() + error.column();
                    done = start + read.saturating_sub(1);
                    if has_answer_key(&rest[..rest.floor_char_boundary(read)]) {
                        unread = unread.or(Some((start, error.to_string())));
                    }
                }
                None => {}
            }
        }
        if all.is_none() && unread.is_none() && has_answer_key(reply) {
            unread = Some((reply.find('{').unwrap_or(0), "they are not JSON".into()));
        }
        prose += without_fence(&reply[copied..], true, false);
        let all = all.map(|answer| Self { prose: prose.trim().into(), ..answer });
        match (all, unread) {
            (_, Some((at, cause))) => {
                Err(AnswerError::Malformed { line: line_at(reply, at), cause })
            }
            (Some(answer), _) if answer.findings.len() > MAX_FINDINGS => Err(AnswerError::TooMany),
            (all, _) => Ok(all.map(Self::without_empty_refusal)),
        }
    }

    /// Adds the blocks in `value` to `all`, and says whether there were any.
    fn gather(mut value: Value, all: &mut Option<Self>) -> serde_json::Result<bool> {
        if value[0].get("claim").is_some() {
            value = serde_json::json!({"findings": value});
        } else if is_lone_finding(&value) {
            value = serde_json::json!({"findings": [value]});
        }
        if value.get("findings").or(value.get("refusal")).is_some() {
            drop_nulls(&mut value);
            let block = Self::deserialize(value)?;
            let all = all.get_or_insert_default();
            all.findings.extend(block.findings);
            all.refusal = all.refusal.take().or(block.refusal);
            return Ok(true);
        }
        let inner = match value {
            Value::Array(items) => items,
            Value::Object(fields) => fields.into_values().collect(),
            _ => Vec::new(),
        };
        inner.into_iter().try_fold(false, |is_read, value| Ok(Self::gather(value, all)? || is_read))
    }

    /// Drops a refusal such as "none". Models write one because the answer's form shows the field.
    fn without_empty_refusal(mut self) -> Self {
        let is_empty =
            |why: &mut String| ["", "none", "null", "n/a"].contains(&&*why.trim().to_lowercase());
        self.refusal.take_if(is_empty);
        self
    }
}

/// Whether `value` is a finding that a model has written with no list around it.
fn is_lone_finding(value: &Value) -> bool {
    let has = |key| value.get(key).is_some();
    has("claim") && (has("quotes") || has("steps")) && !has("findings")
}

/// Whether `text` has `findings` or `claim` as a key, in any kind of quotes.
fn has_answer_key(text: &str) -> bool {
    let is_key = |(at, word): (usize, &str)| {
        let rest = text[at + word.len()..].strip_prefix(['"', '\'', '”', '’']);
        rest.is_some_and(|rest| rest.trim_start().starts_with(':'))
    };
    text.match_indices("findings").chain(text.match_indices("claim")).any(is_key)
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}

/// `text` without the fence that closes a block before it, and the one that opens a block after it.
fn without_fence(mut text: &str, follows_block: bool, leads_to_block: bool) -> &str {
    if follows_block {
        text = text.trim_start().trim_start_matches('`');
    }
    let opening = text
        .trim_end()
        .rfind("```")
        .filter(|&at| leads_to_block && !text[at..].trim_end().contains('\n'));
    opening.map_or(text, |at| text[..at].trim_end_matches('`'))
}
