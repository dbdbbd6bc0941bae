//! What one call sends: the task, and an excerpt of each of a few results.

use std::collections::{BTreeMap, BTreeSet};

use ctx_core::text::clip;
use ctx_core::{Classification, Ref};
use ctx_egress::Masker;
use ctx_prune::{Conversation, Engine, Position, describe, excerpt, tokens};
use serde_json::{Map, Value, json};

use crate::Failure;

/// Ollama counts the tokens of `state` again for each question, so a call asks about few results.
const MAX_RESULTS: usize = 8;
/// A `state` of this size, with the questions, fits a model that takes 8,000 tokens.
const MAX_STATE_BYTES: usize = 12_000;
const EXCERPT_BYTES: usize = 900;
/// The latest prompt is often just "go on", so the task is the last few.
const TASK_MESSAGES: usize = 3;
const MESSAGE_BYTES: usize = 800;

/// The masked text for one call to a classifier, within the size limits of a call.
#[derive(Clone, Debug)]
pub struct Batch {
    refs: Vec<Ref>,
    state: Value,
}

impl Batch {
    /// The next batch of results that the rules are unsure about, oldest first, if there are any.
    /// Results that may never be sent are added to `withheld`, and are not read again.
    pub fn gather(engine: &Engine, masker: &Masker, withheld: &mut BTreeSet<Ref>) -> Option<Self> {
        let unsure = engine.unsure();
        let conversation = engine.conversation();
        let candidates: Vec<_> = unsure
            .into_iter()
            .map(|position| (position, conversation.reference(position)))
            .filter(|(_, reference)| !withheld.contains(reference))
            .collect();
        if candidates.is_empty() {
            return None;
        }
        let task = Some(task(conversation, masker)).filter(|task| !task.is_empty())?;
        let mut batch = Self { refs: Vec::new(), state: json!({"task": task, "results": {}}) };
        for (position, reference) in candidates {
            let Some(result) = result(conversation, position, masker) else {
                withheld.insert(reference);
                continue;
            };
            let mut state = batch.state.clone();
            state["results"][reference.to_string()] = result;
            if state.to_string().len() > MAX_STATE_BYTES {
                // The result may fit a later batch, unless it is too large even for an empty one.
                if batch.refs.is_empty() {
                    withheld.insert(reference);
                }
                break;
            }
            batch.refs.push(reference);
            batch.state = state;
            if batch.refs.len() == MAX_RESULTS {
                break;
            }
        }
        (!batch.refs.is_empty()).then_some(batch)
    }

    /// The `state` and `questions` of a System One request, whose yes-or-no type is called `kind`.
    pub fn request(&self, kind: &str) -> Value {
        let question = |reference: &Ref| {
            let instructions = format!(
                "A coding agent is working on `task`. Will it need to read the full text of \
                 `results.{reference}` again to finish?"
            );
            let criteria = json!({"true": "It will edit, quote or rely on details of this output",
                "false": "It is done with this output, or the output is beside the task"});
            (
                reference.to_string(),
                json!({"type": kind, "instructions": instructions, "criteria": criteria}),
            )
        };
        json!({"state": self.state, "questions": self.refs.iter().map(question).collect::<Map<_, _>>()})
    }

    /// An estimate of the request's tokens, for when the answer reports no usage.
    pub fn tokens(&self) -> u64 {
        tokens(self.request("").to_string().len())
    }

    /// Reads `answers`, which must have this `kind` and a probability at `key` for every question.
    pub fn scores(
        &self,
        answers: &Value,
        kind: &str,
        key: &str,
    ) -> Result<BTreeMap<Ref, f64>, Failure> {
        let score = |&reference: &Ref| {
            let answer = &answers[reference.to_string()];
            match answer[key].as_f64().filter(|_| answer["type"] == kind) {
                Some(needed) if (0.0..=1.0).contains(&needed) => Ok((reference, needed)),
                Some(_) => Err(Failure::Range(answer[key].to_string())),
                None => Err(Failure::Malformed(format!("it has no probability for {reference}"))),
            }
        };
        self.refs.iter().map(score).collect()
    }
}

/// The user's latest prompts, oldest first. Each is masked before it is shortened, so that
/// shortening never splits a secret.
fn task(conversation: &Conversation, masker: &Masker) -> Vec<String> {
    let text = |at| {
        let masked = masker.mask(conversation.content(at).text()).text;
        // A host puts the text of a skill that is invoked in front of the user's own.
        let own = masked.rsplit_once("</skill>").map_or(&*masked, |(_, own)| own).trim();
        (!own.is_empty()).then(|| clip(own, MESSAGE_BYTES).into())
    };
    let mut task: Vec<String> =
        conversation.prompts().filter_map(text).take(TASK_MESSAGES).collect();
    task.reverse();
    task
}

/// What the classifier is shown of the result at `position`. Returns `None` if the result or its
/// call holds a secret.
fn result(conversation: &Conversation, position: Position, masker: &Masker) -> Option<Value> {
    let call = conversation.call(position)?;
    let masked = masker.mask(conversation.content(position).text());
    let mut taint = masked.taint();
    ctx_prune::each_string(&call.arguments, &mut |text| {
        taint = taint.max(masker.mask(text).taint())
    });
    (taint < Classification::Secret).then(|| {
        let lines = masked.text.lines().count();
        let shown = excerpt(&masked.text, EXCERPT_BYTES);
        json!({"call": describe(call, Some(masker)), "lines": lines, "excerpt": shown})
    })
}
