//! Hands a request to its thread, and makes what comes back into headers and a body.

use std::borrow::Cow;
use std::sync::Arc;

use axum::body::Bytes;
use axum::http::{HeaderMap, HeaderValue, header};
use ctx_egress::Author;
use ctx_logs::ModelInUse;
use ctx_session::thread::{Incoming, Outgoing, ThreadLocation};
use ctx_session::{NotSent, Session};
use ctx_wire::{Body, Unreadable};

use super::state::{Gateway, Request};
use super::upstream;
use crate::agent::Agent;
use crate::caller::TURN_METADATA;
use crate::encoding::Encoding;
use crate::{hook_check, own_command, recall_tool};

const BETAS: &str = "anthropic-beta";
/// The beta that lets a request ask for reasoning that follows an edit to be dropped.
const BINDING_BETA: &str = "thinking-binding-controls-2026-08-01";
/// The prefix of the beta that Claude Code asks for when its user has signed in with a
/// subscription.
const SIGN_IN_BETA: &str = "oauth-";

/// A request as the host has sent it.
pub(super) struct Received<'a> {
    pub(super) gateway: &'a Gateway,
    pub(super) request: &'a Request,
    pub(super) headers: &'a HeaderMap,
    pub(super) body: &'a Bytes,
    /// The host name of the request's upstream.
    pub(super) destination: &'a str,
}

/// A request that has been screened.
pub(super) struct Ready {
    pub(super) outgoing: Arc<Outgoing>,
    pub(super) headers: HeaderMap,
    pub(super) body: Bytes,
}

impl<'a> Received<'a> {
    fn encoding(&self) -> Result<Encoding, Unreadable> {
        let header = self.headers.get(header::CONTENT_ENCODING);
        Encoding::named(&String::from_utf8_lossy(header.map_or(&[][..], HeaderValue::as_bytes)))
    }

    pub(super) fn unpacked(&self) -> Result<Cow<'a, [u8]>, Unreadable> {
        self.encoding()?.unpack(self.body)
    }

    /// Has the thread mask and prune the request, and returns what to forward. This blocks.
    pub(super) fn screen(&self) -> Result<Ready, NotSent> {
        let agent = self.gateway.address.agent;
        let unpacked = self.unpacked()?;
        let json = str::from_utf8(&unpacked).map_err(|_| Unreadable("it is not text".into()))?;
        let mut body =
            Body::parse(agent.routed().dialect.format, if json.is_empty() { "{}" } else { json })?;
        if agent == Agent::Codex {
            body.remove_items(|json| hook_check::is_check(json) || own_command::is_item(json));
        }
        let incoming = self.incoming(&body);
        let mut headers = upstream::passed_on(self.headers);
        // The answer is read on its way, and a compressed one could not be passed on as it comes.
        headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        let outgoing = self.gateway.with_thread(self.request.thread(), |thread| {
            let outgoing = thread.prepare(&body, &incoming, &self.gateway.values)?;
            mask_turn_metadata(&mut thread.session, &mut headers).map(|()| outgoing)
        })?;
        if outgoing.relaxes_binding {
            let others = self.betas().filter(|beta| beta.trim() != BINDING_BETA);
            let betas: Vec<&str> = others.chain([BINDING_BETA]).collect();
            headers.insert(BETAS, header_value(betas.join(","))?);
        }
        let body = match &outgoing.json {
            Some(json) => self
                .encoding()?
                .pack(json.clone().into())
                .map_err(|error| Unreadable(error.to_string()))?,
            None => self.body.clone(),
        };
        Ok(Ready { outgoing: outgoing.into(), headers, body })
    }

    fn incoming(&self, body: &Body) -> Incoming {
        let Request { caller, surroundings, .. } = self.request;
        let agent = self.gateway.address.agent;
        let parent = self.gateway.inherit(self.request.thread());
        let environment = surroundings.home.environment();
        let model = ModelInUse {
            name: &body.model().unwrap_or_default(),
            has_long_window: self.betas().any(|beta| beta.contains("context-1m")),
            environment,
        };
        // A subagent of Claude Code can have a list of tools of its own.
        let may_lend = agent == Agent::Claude && parent.has_recall_tool;
        Incoming {
            destination: self.destination.into(),
            purpose: caller.purpose,
            whereabouts: ThreadLocation {
                first_folder: caller.folder.clone(),
                inherited: parent.rules,
                ..surroundings.whereabouts.clone()
            },
            inherited_switches: parent.switches,
            compaction_limit: (agent.routed().compaction_limit)(&model),
            lendable_recall_tool: may_lend.then(recall_tool::as_in_claude_code),
            allows_betas: (agent.routed().allows_betas)(environment),
            is_held_to_minutes: (agent.routed().is_held_to_minutes)(environment),
            is_subscription: self.headers.contains_key(upstream::CHATGPT_ACCOUNT)
                || self.betas().any(|beta| beta.trim().starts_with(SIGN_IN_BETA)),
            is_unrecorded: self.gateway.is_host_unrecorded
                || parent.is_unrecorded
                || self.gateway.hosts().is_unrecorded(caller),
        }
    }

    fn betas(&self) -> impl Iterator<Item = &'a str> {
        let lists = self.headers.get_all(BETAS).into_iter().filter_map(|value| value.to_str().ok());
        lists.flat_map(|list| list.split(','))
    }
}

fn mask_turn_metadata(session: &mut Session, headers: &mut HeaderMap) -> Result<(), NotSent> {
    let Some(value) = headers.get_mut(TURN_METADATA).filter(|_| !session.host().is_unmasked) else {
        return Ok(());
    };
    let text = String::from_utf8_lossy(value.as_bytes());
    if let Some(masked) = session.screen(&[(text, Author::Other)], None)?.strings.pop().flatten() {
        *value = header_value(masked)?;
    }
    Ok(())
}

fn header_value(text: String) -> Result<HeaderValue, Unreadable> {
    HeaderValue::try_from(text).map_err(|error| Unreadable(error.to_string()))
}
