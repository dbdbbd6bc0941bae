//! A classifier in Pi's registry. The extension makes the call, since Pi holds the keys.

use ctx_classify::{ClassifierReply, Failure, MAX_ANSWER_BYTES};
use ctx_core::text::clip;
use ctx_logs::pi::usage_of;
use ctx_session::classifier::{Hosted, HostedCall, Registry};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(super) fn of(classifiers: Vec<Hosted>) -> Registry {
    Registry { host: "Pi", prefix: "pi", classifiers }
}

/// A call for the extension to make in the background.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Order {
    /// An id that the extension repeats with the outcome.
    job: String,
    provider: String,
    model: String,
    /// No request may go to another origin than this URL's.
    destination: String,
    /// The `state` and `questions`.
    context: Value,
    timeout_ms: u64,
    max_bytes: u64,
}

/// What the extension saw of a classifier's call.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Outcome {
    job: String,
    /// Why the extension stopped the call.
    stopped: Option<Stop>,
    /// The model that the server named, which Pi does not pass on.
    answered_by: Option<String>,
    /// Pi's result.
    result: Value,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Stop {
    Elsewhere,
    Redirect,
    TooLarge,
    Late,
}

/// The call that the extension has been given, if there is one.
#[derive(Default)]
pub(super) struct HostedCalls {
    open: Option<(String, HostedCall)>,
    count: u32,
}

impl HostedCalls {
    /// The order for `call`. The provider's wrapper logs it when it is made.
    pub(super) fn order(&mut self, call: HostedCall) -> Order {
        self.count += 1;
        // An outcome can arrive after the sidecar that ordered it has been replaced.
        let job = format!("{}.{}", std::process::id(), self.count);
        let (job, call) = self.open.insert((job, call));
        Order {
            job: job.clone(),
            provider: call.classifier.provider.clone(),
            model: call.classifier.model.clone(),
            destination: call.endpoint.to_string(),
            context: call.batch.request("bool"),
            timeout_ms: call.time.as_millis() as u64,
            max_bytes: MAX_ANSWER_BYTES,
        }
    }

    /// The classifier's reply in `outcome`, if that belongs to the open call.
    pub(super) fn finish(&mut self, outcome: &Outcome) -> Option<ClassifierReply> {
        let (_, call) = self.open.take_if(|(job, _)| *job == outcome.job)?;
        Some(read(&call, outcome))
    }
}

fn read(HostedCall { classifier, batch, .. }: &HostedCall, outcome: &Outcome) -> ClassifierReply {
    let result = &outcome.result;
    let model = outcome.answered_by.as_deref().or(result["model"].as_str()).unwrap_or_default();
    let scores = match outcome.stopped {
        Some(Stop::Elsewhere) => Err(Failure::Address("has changed since it was confirmed")),
        Some(Stop::Redirect) => Err(Failure::Redirect),
        Some(Stop::TooLarge) => Err(Failure::TooLarge),
        Some(Stop::Late) => Err(Failure::TimedOut),
        None if result["stopReason"] != "stop" => {
            let said = result["errorMessage"].as_str().unwrap_or("it gave no reason");
            Err(Failure::Host(format!("{:?}", clip(said, 200))))
        }
        None if !is_version_of(&classifier.model, model) => {
            Err(Failure::Model { asked: classifier.model.clone(), found: clip(model, 80).into() })
        }
        None => batch.scores(&result["answers"], "bool", "probability"),
    };
    let usage = usage_of(&result["usage"]);
    let is_billed = scores.as_ref().err().is_none_or(Failure::may_be_billed);
    let input = if usage.prompt == 0 && is_billed { batch.tokens() } else { usage.prompt };
    let billed = result["usage"]["cost"]["total"].as_f64();
    let dollars = billed.unwrap_or(input as f64 * classifier.price / 1e6).clamp(0.0, 1e6);
    ClassifierReply { scores, model: Some(model.into()), input, output: usage.output, dollars }
}

/// Hosted services answer `jev-latest` as `jev-1.13.0`, and a plain name with its date.
/// Gateways add or drop the maker's name.
fn is_version_of(asked: &str, found: &str) -> bool {
    let plain = |name: &str| {
        name.rsplit('/').next().unwrap_or(name).trim_end_matches(":latest").to_lowercase()
    };
    let asked = plain(asked);
    let found = plain(found);
    let least_digits = if asked.ends_with("-latest") { 1 } else { 6 };
    let is_version = |end: &str| {
        let digits = end.matches(|c: char| c.is_ascii_digit()).count();
        end.starts_with('-')
            && digits >= least_digits
            && digits + end.matches(['-', '.', 'v']).count() == end.len()
    };
    found == asked || found.strip_prefix(asked.trim_end_matches("-latest")).is_some_and(is_version)
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_alias_may_be_answered_by_a_version_and_by_no_other_model() {
        let answers = |found| super::is_version_of("maker/jev-latest", found);
        assert!(["jev-latest", "jev-1.13.0", "other/Jev-v3"].into_iter().all(answers));
        assert!(
            super::is_version_of("jev", "jev-2026-01-01") && !super::is_version_of("jev", "jev-2")
        );
        assert!(!["jev-mini", "jev2", "clef", ""].into_iter().any(answers));
    }
}
