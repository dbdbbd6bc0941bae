//! The error responses that ctx itself gives the host.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::address::InvalidUpstream;
use crate::agent::Agent;
use crate::network::NetworkError;
use crate::wording::root_cause;

/// Why the host gets an answer of ctx's own.
pub(super) enum Failure {
    /// Trying again would not help.
    Refused(String),
    Unreachable(String),
    /// The gateway has only just started, and the host's hook may have reported to the one before
    /// it.
    NotReported,
}

impl From<NetworkError> for Failure {
    fn from(error: NetworkError) -> Self {
        Self::Refused(format!("ctx sent nothing: {error}."))
    }
}

impl From<InvalidUpstream> for Failure {
    fn from(error: InvalidUpstream) -> Self {
        Self::Refused(format!("ctx sent nothing: {error}."))
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let cause = root_cause(&error.without_url());
        Self::Unreachable(format!("ctx could not get an answer from the provider: {cause}"))
    }
}

impl Failure {
    /// Logs the kind of failure. The message is not logged, since it can name a file or a model.
    pub(super) fn logged(self) -> Self {
        match &self {
            Self::Refused(_) => tracing::warn!("refused a request"),
            Self::Unreachable(_) => tracing::warn!("got no answer from the provider"),
            Self::NotReported => tracing::info!("asked for a request again"),
        }
        self
    }

    /// The failure as a response that the host shows. The host does not retry a refused request.
    pub(super) fn for_host(self, agent: Agent) -> Response {
        let is_final = matches!(self, Self::Refused(_));
        let (Self::Refused(message) | Self::Unreachable(message)) = self else {
            // Codex runs its hook again before it repeats a stream that broke, but not after an
            // error.
            return ([("content-type", "text/event-stream")], "").into_response();
        };
        match agent {
            Agent::Claude => {
                let headers = [
                    ("content-type", "application/json"),
                    ("x-should-retry", if is_final { "false" } else { "true" }),
                ];
                let error =
                    json!({"type": "error", "error": {"type": "api_error", "message": message}});
                (StatusCode::BAD_GATEWAY, headers, error.to_string()).into_response()
            }
            Agent::Codex if is_final => (StatusCode::BAD_REQUEST, message).into_response(),
            Agent::Codex => (StatusCode::BAD_GATEWAY, message).into_response(),
        }
    }
}
