//! One request, from the host to the upstream.

use std::sync::Arc;
use std::time::Instant;

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use ctx_core::Digest;
use ctx_session::Recovery;
use ctx_session::thread::{Outgoing, Purpose, Thread};
use reqwest::{Client, Url};
use sha2::{Digest as _, Sha256};
use tokio::task::spawn_blocking;

use super::failure::Failure;
use super::guard::{Route, admit};
use super::hosts::Surroundings;
use super::region::{self, Lookup};
use super::relay::{Logging, Relay};
use super::screening::{Ready, Received};
use super::state::{Gateway, Request};
use super::{passthrough, reports, upstream};
use crate::caller::{Caller, is_from_another_program};
use crate::encoding::MAX_BODY_BYTES;
use crate::plan::PlanUse;
use crate::wording;

/// A request is repeated once as it is, and once each without its cache marks, its cut and
/// reasoning.
const MOST_REPEATS: usize = 4;

struct Exchange {
    gateway: Arc<Gateway>,
    request: Arc<Request>,
    head: Parts,
    body: Bytes,
    url: Url,
    client: Client,
}

pub(super) async fn handle(
    State(gateway): State<Arc<Gateway>>,
    request: axum::extract::Request,
) -> Response {
    let agent = gateway.address.agent;
    let (head, body) = request.into_parts();
    match admit(&gateway.address, &head) {
        Ok(route) => serve(gateway, head, body, route)
            .await
            .unwrap_or_else(|failure| failure.logged().for_host(agent)),
        Err(status) => status.into_response(),
    }
}

async fn serve(
    gateway: Arc<Gateway>,
    mut head: Parts,
    body: Body,
    route: Route,
) -> Result<Response, Failure> {
    if route.is_from_hook {
        let body = read_body(body).await?;
        let answer = spawn_blocking(move || reports::answer(&gateway, &route.path, &body)).await;
        return Ok(answer.unwrap_or(Err(StatusCode::INTERNAL_SERVER_ERROR)).into_response());
    }
    // A WebSocket would carry only what is new. On this answer Codex sends whole histories instead.
    let upgrade = head.headers.get(header::UPGRADE);
    if upgrade.is_some_and(|protocol| protocol.as_bytes().eq_ignore_ascii_case(b"websocket")) {
        return Ok(StatusCode::UPGRADE_REQUIRED.into_response());
    }
    if !gateway.address.forwards_to(route.upstream.as_deref()) {
        return Err(Failure::Refused(wording::UNKNOWN_UPSTREAM.into()));
    }
    let agent = gateway.address.agent;
    let base = upstream::base_url(agent, &route, &head.headers)?;
    let mut url = upstream::url(base.clone(), &route);
    if is_from_another_program(agent, &head.headers) {
        return passthrough::forward(&gateway, head, body, url).await;
    }
    let body = read_body(body).await?;
    let caller = Caller::of(agent, &route.path, &head.headers);
    let request = Arc::new(known_request(&gateway, caller, body.is_empty())?);
    let network = &request.surroundings.network;
    if let Some(asked) =
        region::where_to_ask(&base, gateway.address.chatgpt_url.as_deref(), &head.headers)?
    {
        let client = gateway.client_for(network, &asked)?;
        match gateway.regions.of(&client, &asked, &head.headers).await? {
            Lookup::Found(region) => region.apply(&asked, &mut url, &mut head.headers),
            Lookup::Unauthorized => return Ok(StatusCode::UNAUTHORIZED.into_response()),
        }
    }
    let client = gateway.client_for(network, &url)?;
    Arc::new(Exchange { gateway, request, head, body, url, client }).run().await
}

async fn read_body(body: Body) -> Result<Bytes, Failure> {
    axum::body::to_bytes(body, MAX_BODY_BYTES).await.map_err(|_| {
        let limit = MAX_BODY_BYTES >> 20;
        Failure::Refused(format!(
            "ctx sent nothing: the request is cut off, or is over {limit} MiB."
        ))
    })
}

/// Pairs a request with the environment of the host that made it, without which it cannot be
/// screened. A request that `is_empty`, as for the list of models, has nothing to screen.
fn known_request(gateway: &Gateway, caller: Caller, is_empty: bool) -> Result<Request, Failure> {
    let surroundings = gateway.hosts().admit(&caller);
    match surroundings.or_else(|| is_empty.then(|| Surroundings::of_starter(&gateway.home))) {
        Some(surroundings) => {
            Ok(Request { _in_use: gateway.slot(&caller.thread), caller, surroundings })
        }
        None if caller.purpose != Purpose::Aside
            && gateway.may_have_missed_report(&caller.thread) =>
        {
            Err(Failure::NotReported)
        }
        None => Err(Failure::Refused(wording::NO_HOOKS.into())),
    }
}

impl Exchange {
    async fn run(self: Arc<Self>) -> Result<Response, Failure> {
        let mut recoveries = Vec::new();
        loop {
            let start = Instant::now();
            let screened = self.blocking(|this| this.received().screen()).await?;
            let Ready { outgoing, headers, body } =
                screened.map_err(|why| Failure::Refused(wording::refusal(&why)))?;
            let screening = start.elapsed();
            let sent = body.len();
            let logging = (!body.is_empty()).then(|| self.log(&outgoing));
            let gateway = Arc::clone(&self.gateway);
            let request = Arc::clone(&self.request);
            let mut relay = Relay::new(gateway, request, Arc::clone(&outgoing), logging);
            let onward = self.client.request(self.head.method.clone(), self.url.clone());
            let mut answer = match onward.headers(headers).body(body).send().await {
                Ok(answer) => answer,
                Err(error) => {
                    self.recover(outgoing, String::new()).await?;
                    return Err(error.into());
                }
            };
            let status = answer.status();
            tracing::info!(
                thread = self.request.caller.thread,
                purpose = ?outgoing.purpose,
                received = self.body.len(),
                sent,
                ?screening,
                status = status.as_u16(),
                ?recoveries,
                "forwarded"
            );
            self.note_plan(answer.headers());
            if status.is_success() {
                self.tell_of(&recoveries, &outgoing.model);
                return relay.pass_on(answer).await;
            }
            relay.note_failure(status);
            // The host would follow a redirect by itself, with the body as it was before screening.
            if answer.headers().contains_key(header::LOCATION) && status.is_redirection() {
                return Err(Failure::Refused(wording::REDIRECTED.into()));
            }
            let error = Bytes::from(upstream::read_whole(&mut answer).await?);
            let is_rejected =
                matches!(status.as_u16(), 400 | 422) && recoveries.len() < MOST_REPEATS;
            let described = format!("{} {}", status.as_u16(), String::from_utf8_lossy(&error));
            let rejection = if is_rejected { described } else { String::new() };
            match self.recover(outgoing, rejection).await? {
                Some(recovery) => recoveries.push(recovery),
                None => {
                    return Ok(
                        (status, upstream::passed_on(answer.headers()), error).into_response()
                    );
                }
            }
        }
    }

    /// Tells the thread that `sent` has failed. `rejection` is empty unless the provider has blamed
    /// the request.
    async fn recover(
        self: &Arc<Self>,
        sent: Arc<Outgoing>,
        rejection: String,
    ) -> Result<Option<Recovery>, Failure> {
        if sent.purpose != Purpose::Turn {
            return Ok(None);
        }
        self.blocking(move |this| this.in_thread(|thread| thread.recover(&sent, &rejection))).await
    }

    fn note_plan(&self, headers: &HeaderMap) {
        if let Some(plan) = PlanUse::in_headers(headers) {
            let home = self.request.surroundings.home.clone();
            let agent = self.gateway.address.agent;
            spawn_blocking(move || plan.keep(&home, agent));
        }
    }

    /// Tells the user of the last of the `recoveries`, which is the one that helped.
    fn tell_of(&self, recoveries: &[Recovery], model: &str) {
        if let Some(notice) = recoveries.last().and_then(|&last| wording::recovery(model, last)) {
            self.gateway.tell(&self.request.caller.main_thread, &notice);
        }
    }

    async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let this = Arc::clone(self);
        let failed = |_| {
            Failure::Refused("ctx sent nothing: it failed while it screened this request.".into())
        };
        spawn_blocking(move || work(&this)).await.map_err(failed)
    }

    fn in_thread<T>(&self, work: impl FnOnce(&mut Thread) -> T) -> T {
        self.gateway.with_thread(self.request.thread(), work)
    }

    fn received(&self) -> Received<'_> {
        let Self { gateway, request, head, body, url, .. } = self;
        Received {
            gateway,
            request,
            headers: &head.headers,
            body,
            destination: url.host_str().unwrap_or_default(),
        }
    }

    /// Writes the request log while the provider is busy.
    fn log(self: &Arc<Self>, outgoing: &Arc<Outgoing>) -> Logging {
        let this = Arc::clone(self);
        let outgoing = Arc::clone(outgoing);
        spawn_blocking(move || {
            let own = || this.received().unpacked().unwrap_or_default();
            let json = outgoing.json.as_ref().map_or_else(own, |json| json.as_bytes().into());
            let hash = Digest::from_bytes(Sha256::digest(json).into()).to_string();
            this.in_thread(|thread| thread.log(&outgoing, &hash))
        })
    }
}
