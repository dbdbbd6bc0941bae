//! Where requests go on to, and the connections that take them there.

use std::sync::{Mutex, PoisonError};

use axum::http::{HeaderMap, header};
use reqwest::{Client, Url};

use super::failure::Failure;
use super::guard::Route;
use crate::address::{InvalidUpstream, parse_upstream};
use crate::agent::Agent;
use crate::encoding::MAX_BODY_BYTES;
use crate::network::{NetworkError, NetworkSettings};

pub(super) const CHATGPT_ACCOUNT: &str = "chatgpt-account-id";
const MOST_CLIENTS: usize = 8;

/// Headers that apply to one connection only, or are worked out again for the next.
const HOP_BY_HOP_HEADERS: [&str; 10] = [
    "connection",
    "expect",
    "host",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// A client for each of the latest network settings, so that connections are kept open.
#[derive(Default)]
pub(super) struct Clients(Mutex<Vec<(NetworkSettings, Client)>>);

impl Clients {
    pub(super) fn with(&self, settings: NetworkSettings) -> Result<Client, NetworkError> {
        let mut clients = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, client)) = clients.iter().find(|(known, _)| *known == settings) {
            return Ok(client.clone());
        }
        let client = settings.client()?;
        clients.insert(0, (settings, client.clone()));
        clients.truncate(MOST_CLIENTS);
        Ok(client)
    }
}

/// The base URL that the host would have sent this request to.
pub(super) fn base_url(
    agent: Agent,
    route: &Route,
    headers: &HeaderMap,
) -> Result<Url, InvalidUpstream> {
    let default = match agent {
        Agent::Claude => "https://api.anthropic.com",
        Agent::Codex if headers.contains_key(CHATGPT_ACCOUNT) => {
            "https://chatgpt.com/backend-api/codex"
        }
        Agent::Codex => "https://api.openai.com/v1",
    };
    parse_upstream(route.upstream.as_deref().unwrap_or(default))
}

/// `base` with the path and the query of `route`.
pub(super) fn url(mut base: Url, route: &Route) -> Url {
    base.set_path(&format!("{}{}", base.path().trim_end_matches('/'), route.path));
    let queries: Vec<&str> = [base.query(), route.query.as_deref()].into_iter().flatten().collect();
    base.set_query((!queries.is_empty()).then(|| queries.join("&")).as_deref());
    base
}

/// The headers for a body that goes on as it came.
pub(super) fn end_to_end(headers: &HeaderMap) -> HeaderMap {
    let mut headers = headers.clone();
    for name in HOP_BY_HOP_HEADERS {
        headers.remove(name);
    }
    headers
}

/// The headers for a body that is read on its way, and may change.
pub(super) fn passed_on(headers: &HeaderMap) -> HeaderMap {
    let mut headers = end_to_end(headers);
    headers.remove(header::CONTENT_LENGTH);
    headers
}

pub(super) async fn read_whole(answer: &mut reqwest::Response) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    while let Some(chunk) = answer.chunk().await? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > MAX_BODY_BYTES {
            return Err(Failure::Refused(format!(
                "The provider's answer is over {} MiB.",
                MAX_BODY_BYTES >> 20
            )));
        }
    }
    Ok(bytes)
}
