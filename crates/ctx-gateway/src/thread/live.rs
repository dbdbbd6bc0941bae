//! A thread in a running gateway, with what it remembers from one request to the next.

use ctx_session::requests::{RequestEnd, Ticket};

use super::history::Shapes;
use super::render::Renderer;
use super::stored::Thread;
use crate::store::StoreError;
use crate::wire::Earlier;
use crate::wording;

pub(crate) struct Live {
    pub(crate) thread: Thread,
    /// What the user has yet to be told.
    pub(crate) notices: Vec<String>,
    pub(super) earlier: Earlier,
    pub(super) shapes: Shapes,
    pub(super) renderer: Renderer,
    /// The ends of requests, which are logged when no request waits for that.
    pub(super) ended: Vec<(Ticket, RequestEnd)>,
}

impl Live {
    pub(crate) fn new(thread: Thread) -> Self {
        let (notices, earlier, shapes, renderer, ended) = Default::default();
        Self { thread, notices, earlier, shapes, renderer, ended }
    }

    /// Does what no request should wait for.
    pub(crate) fn catch_up(&mut self) {
        let session = &mut self.thread.session;
        self.ended.drain(..).for_each(|(ticket, end)| session.log_end(ticket, end));
        if session.is_log_behind() {
            session.flush_log();
        }
        for notice in self.thread.session.take_notices() {
            self.notices.push(wording::notice(&notice, self.thread.session.vault().masker()));
        }
    }

    pub(crate) fn close(&mut self) {
        self.catch_up();
        self.thread.session.close();
        let stored = self.thread.commit();
        self.report(stored);
    }

    pub(super) fn report(&mut self, stored: Result<(), StoreError>) {
        if let Some(error) = stored.err().filter(|error| !matches!(error, StoreError::Changed)) {
            self.notices.push(format!("nothing new is cut, since {error}"));
        }
    }
}
