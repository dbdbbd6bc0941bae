//! Who may use the gateway: a program on this machine that has been given its address.

use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use ctx_core::Digest;

use crate::address::Address;
use crate::base_url::{SplitPath, Upstream};
use crate::control::HOOK_KEY;

/// What a request's path and headers say of where it is to go.
pub(super) struct Route {
    /// The base URL that the host would have without ctx, if it is not the default.
    pub(super) upstream: Option<String>,
    /// The path, as the host would have put it after that base URL.
    pub(super) path: String,
    pub(super) query: Option<String>,
    /// The request is a hook's message to the gateway itself.
    pub(super) is_from_hook: bool,
}

pub(super) fn admit(address: &Address, request: &Parts) -> Result<Route, StatusCode> {
    // A web page can have a browser send requests here, also through a domain that resolves to
    // loopback.
    let is_browser =
        ["origin", "sec-fetch-site"].iter().any(|&name| request.headers.contains_key(name));
    let is_own_host =
        request.headers.get(header::HOST).is_some_and(|host| *host == address.authority());
    if is_browser || !is_own_host || request.uri.authority().is_some() {
        return Err(StatusCode::FORBIDDEN);
    }
    let SplitPath { upstream, token, rest } =
        SplitPath::of(request.uri.path()).ok_or(StatusCode::NOT_FOUND)?;
    let leaves_base = |segment: &str| segment.to_ascii_lowercase().replace("%2e", ".") == "..";
    if !is_same(token.as_bytes(), &address.token) || rest.split(['/', '\\']).any(leaves_base) {
        return Err(StatusCode::NOT_FOUND);
    }
    let hook_key = request.headers.get(HOOK_KEY);
    if hook_key.is_some_and(|key| key.is_empty() || !is_same(key.as_bytes(), &address.hook_key)) {
        return Err(StatusCode::FORBIDDEN);
    }
    let upstream = match upstream {
        Upstream::Unnamed => address.upstream.clone(),
        Upstream::Named(upstream) => upstream,
    };
    let query = request.uri.query().map(String::from);
    Ok(Route { upstream, path: rest.into(), query, is_from_hook: hook_key.is_some() })
}

/// Compares digests, so that the time taken reveals nothing about the secret.
fn is_same(given: &[u8], secret: &str) -> bool {
    Digest::of_bytes("token", given) == Digest::of_bytes("token", secret.as_bytes())
}
