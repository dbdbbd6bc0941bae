//! Forwards the requests of a program that has only inherited the base URL, without masking them or
//! applying the egress policy.

use std::sync::Arc;

use axum::body::{Body, HttpBody};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use reqwest::Url;

use super::failure::Failure;
use super::state::Gateway;
use super::upstream::end_to_end;

pub(super) async fn forward(
    gateway: &Arc<Gateway>,
    request: Parts,
    body: Body,
    url: Url,
) -> Result<Response, Failure> {
    let client = gateway.client_for(gateway.home.environment(), &url)?;
    let mut onward = client.request(request.method, url).headers(end_to_end(&request.headers));
    if !body.is_end_stream() {
        onward = onward.body(reqwest::Body::wrap_stream(body.into_data_stream()));
    }
    gateway.note_other_program();
    let answer = onward.send().await?;
    let status = answer.status();
    let headers = end_to_end(answer.headers());
    let gateway = Arc::clone(gateway);
    let chunks = answer.bytes_stream().inspect(move |_| gateway.note_other_program());
    Ok((status, headers, Body::from_stream(chunks)).into_response())
}
