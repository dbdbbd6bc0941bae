//! Relays one answer from the upstream to the host. When the host hangs up, the relay is dropped,
//! which closes the connection to the upstream.

use std::io;
use std::sync::Arc;

use axum::body::Body;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use ctx_session::requests::Ticket;
use ctx_session::thread::{Outgoing, Purpose, Thread};
use ctx_wire::answer::Reader;
use tokio::task::{JoinHandle, block_in_place};

use super::calls::CallGuard;
use super::failure::Failure;
use super::state::{Gateway, Request};
use super::upstream::{passed_on, read_whole};
use crate::encoding::{Encoding, MAX_BODY_BYTES};

/// A request on its way into the request log.
pub(super) type Logging = JoinHandle<Ticket>;

pub(super) struct Relay {
    gateway: Arc<Gateway>,
    request: Arc<Request>,
    outgoing: Arc<Outgoing>,
    guard: CallGuard,
    reader: Reader,
    logging: Option<Logging>,
    is_answer_noted: bool,
}

impl Relay {
    pub(super) fn new(
        gateway: Arc<Gateway>,
        request: Arc<Request>,
        outgoing: Arc<Outgoing>,
        logging: Option<Logging>,
    ) -> Self {
        Self {
            guard: CallGuard::new(
                Arc::clone(&gateway),
                Arc::clone(&request),
                outgoing.has_recall_tool,
            ),
            gateway,
            request,
            outgoing,
            reader: Reader::default(),
            logging,
            is_answer_noted: false,
        }
    }

    pub(super) fn note_failure(&mut self, status: StatusCode) {
        let report = &mut self.reader.report;
        report.stop_reason = Some(format!("error {}", status.as_u16()));
        report.is_complete = true;
    }

    pub(super) async fn pass_on(
        mut self,
        mut answer: reqwest::Response,
    ) -> Result<Response, Failure> {
        let status = answer.status();
        let mut headers = passed_on(answer.headers());
        let is_json = headers
            .get(header::CONTENT_TYPE)
            .is_some_and(|value| value.to_str().is_ok_and(|media| media.contains("json")));
        let encoding = headers.remove(header::CONTENT_ENCODING);
        if !is_json && encoding.is_none() {
            self.guard.is_streamed = true;
            let chunks = futures_util::stream::try_unfold(Some((self, answer)), Self::next_chunk);
            return Ok((status, headers, Body::from_stream(chunks)).into_response());
        }
        let packed = read_whole(&mut answer).await?;
        let encoding = Encoding::named(
            encoding.as_ref().and_then(|value| value.to_str().ok()).unwrap_or_default(),
        );
        let unreadable =
            |why| Failure::Refused(format!("ctx held back the provider's answer: {why}."));
        let bytes = encoding.and_then(|encoding| encoding.unpack(&packed)).map_err(unreadable)?;
        let passed = self.read(|reader, judge| {
            if is_json {
                reader.read_whole(bytes.into(), judge)
            } else {
                [reader.read(&bytes, judge), reader.finish(judge)].concat()
            }
        });
        Ok((status, headers, passed).into_response())
    }

    async fn next_chunk(
        state: Option<(Self, reqwest::Response)>,
    ) -> io::Result<Option<(Vec<u8>, Option<(Self, reqwest::Response)>)>> {
        let Some((mut relay, mut answer)) = state else { return Ok(None) };
        if relay.reader.is_paused {
            relay.guard.wait_for_hook().await;
            let passed = relay.read(|reader, judge| reader.read(&[], judge));
            return Ok(Some((passed, Some((relay, answer)))));
        }
        match answer.chunk().await.map_err(io::Error::other)? {
            _ if relay.reader.backlog() > MAX_BODY_BYTES => {
                Err(io::Error::other("an event is too long"))
            }
            Some(chunk) => {
                let passed = relay.read(|reader, judge| reader.read(&chunk, judge));
                Ok(Some((passed, Some((relay, answer)))))
            }
            None => Ok(Some((relay.read(Reader::finish), None))),
        }
    }

    /// Runs `read`, and returns the bytes for the host. If the answer is now complete, the thread
    /// is told of the usage first, before the host learns that the answer has ended.
    fn read(&mut self, read: impl FnOnce(&mut Reader, &mut CallGuard) -> Vec<u8>) -> Vec<u8> {
        let passed = read(&mut self.reader, &mut self.guard);
        let Self {
            gateway, request, outgoing, reader: Reader { report, .. }, is_answer_noted, ..
        } = self;
        if report.is_complete && !*is_answer_noted {
            *is_answer_noted = true;
            if outgoing.purpose == Purpose::Turn {
                gateway.hosts().note_answer(&request.caller);
            }
            block_in_place(|| {
                gateway.with_thread(request.thread(), |thread| {
                    thread.note_answer(outgoing, report);
                    if outgoing.purpose == Purpose::Turn {
                        thread.keep_figures(gateway.address.host);
                    }
                });
            });
        }
        passed
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        let Some(logging) = self.logging.take() else { return };
        let gateway = Arc::clone(&self.gateway);
        let request = Arc::clone(&self.request);
        let outgoing = Arc::clone(&self.outgoing);
        let report = self.reader.report.clone();
        tokio::spawn(async move {
            if let Ok(ticket) = logging.await {
                let note = |thread: &mut Thread| thread.note_end(ticket, &outgoing, &report);
                block_in_place(|| gateway.with_thread(request.thread(), note));
            }
        });
    }
}
