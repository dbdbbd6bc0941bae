//! Ollama's System One API.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use ctx_core::take_within;
use ctx_core::text::clip;
use serde_json::Value;
use ureq::tls::TlsConfig;

use crate::{Batch, ClassifierReply, Endpoint, Failure, MAX_ANSWER_BYTES};

/// A decision model on an Ollama server.
#[derive(Clone, Debug, PartialEq)]
pub struct Ollama {
    /// The server.
    pub endpoint: Endpoint,
    /// The model.
    pub model: String,
    /// How long a call may take. The first one loads the model.
    pub time: Duration,
    /// Dollars for a million input tokens.
    pub price: f64,
}

impl Ollama {
    /// A client for `model` with a price of zero and a time limit of one minute.
    pub fn new(endpoint: Endpoint, model: &str) -> Self {
        Self { endpoint, model: model.into(), time: Duration::from_mins(1), price: 0.0 }
    }

    /// The model's name in a policy or a log, as `provider/model`.
    pub fn name(&self) -> String {
        format!("ollama/{}", self.model)
    }

    /// The exact body that [`Self::ask`] sends.
    pub fn body(&self, batch: &Batch) -> String {
        let mut request = batch.request("noul");
        request["model"] = self.model.as_str().into();
        request.to_string()
    }

    /// Makes one call.
    pub fn ask(&self, batch: &Batch) -> ClassifierReply {
        let reply = match self.post(&self.body(batch)) {
            Ok(reply) => reply,
            Err(failure) if failure.may_be_billed() => {
                let input = batch.tokens();
                let dollars = input as f64 * self.price / 1e6;
                return ClassifierReply { input, dollars, ..ClassifierReply::failed(failure) };
            }
            Err(failure) => return ClassifierReply::failed(failure),
        };
        let usage = &reply["usage"];
        let found = reply["model"].as_str().unwrap_or_default();
        let plain = |name: &str| name.trim_end_matches(":latest").to_lowercase();
        let scores = if plain(found) == plain(&self.model) {
            batch.scores(&reply["answers"], "noul", "noul")
        } else {
            Err(Failure::Model { asked: self.model.clone(), found: clip(found, 80).into() })
        };
        let count = |key: &str| usage[key].as_u64().map(|count| count.min(1 << 30));
        let input = count("input_tokens").unwrap_or_else(|| batch.tokens());
        let output = count("output_tokens").unwrap_or(0);
        let dollars = input as f64 * self.price / 1e6;
        ClassifierReply { scores, model: Some(clip(found, 80).into()), input, output, dollars }
    }

    fn post(&self, body: &str) -> Result<Value, Failure> {
        #[expect(deprecated, reason = "the default provider adds minutes of C to every install")]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let config = ureq::Agent::config_builder()
            .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(crypto).build())
            // A proxy from the environment would be a destination that nobody has confirmed.
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(Some(self.time));
        let request = config.build().new_agent().post(self.endpoint.system_one());
        let response = request.content_type("application/json").send(body).map_err(failure)?;
        let status = response.status();
        if status.is_redirection() {
            return Err(Failure::Redirect);
        }
        let read = take_within(response.into_body().into_reader(), MAX_ANSWER_BYTES);
        let bytes = read.map_err(|error| match error.kind() {
            ErrorKind::FileTooLarge => Failure::TooLarge,
            _ => failure(error.into()),
        })?;
        let reply = serde_json::from_slice::<Value>(&bytes);
        if !status.is_success() {
            let said = reply.ok().and_then(|reply| reply["error"].as_str().map(String::from));
            let said = said.unwrap_or_else(|| String::from_utf8_lossy(&bytes).into());
            return Err(Failure::Status {
                status: status.as_u16(),
                said: format!("{:?}", clip(&said, 200)),
            });
        }
        reply.map_err(|error| Failure::Malformed(error.to_string()))
    }
}

fn failure(error: ureq::Error) -> Failure {
    match error {
        ureq::Error::Timeout(_) => Failure::TimedOut,
        other => Failure::Unreachable(other.to_string()),
    }
}
