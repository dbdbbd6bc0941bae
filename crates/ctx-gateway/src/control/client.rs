//! The client by which hooks and the recall server talk to their gateway.

use std::io;
use std::path::Path;
use std::time::Duration;

use ctx_home::Home;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::messages::{
    CHECKED_PATH, HOOK_KEY, LISTEN_PATH, Listen, RECALL_PATH, REPORT_PATH, Recall, Reply, Report,
};
use crate::address::Address;
use crate::encoding::MAX_BODY_BYTES;
use crate::process::Launch;

/// Shorter than either host waits for a hook, so that the hook can still say what went wrong.
const DEADLINE: Duration = Duration::from_secs(25);
const MOST_TRIES: u32 = 3;
/// Enough for a gateway that is handing over to free its port.
const PAUSE: Duration = Duration::from_millis(300);

pub(crate) struct Link<'a> {
    pub(crate) home: &'a Home,
    pub(crate) address: &'a Address,
}

impl Link<'_> {
    /// Sends `report`, and first starts the program `ctx` as the gateway if that is not running.
    pub(crate) fn report(&self, ctx: &Path, report: &Report) -> io::Result<Reply> {
        let mut tries = 1;
        loop {
            let started = Launch::from_hook(ctx, self.address).ensure(self.home, self.address);
            match started.and_then(|()| self.post(REPORT_PATH, report)) {
                Err(error) if tries < MOST_TRIES && error.kind() != io::ErrorKind::TimedOut => {
                    tries += 1;
                    std::thread::sleep(PAUSE);
                }
                reply => return reply,
            }
        }
    }

    /// The notices for the host that is the process `host`.
    pub(crate) fn listen(&self, host: u32) -> io::Result<Vec<String>> {
        self.post(LISTEN_PATH, &Listen { host })
    }

    /// Whether the hook has reported the check with this `id` to this gateway.
    pub(crate) fn take_check(&self, id: &str) -> io::Result<bool> {
        self.post(CHECKED_PATH, &id)
    }

    pub(crate) fn recall(
        &self,
        call: &Recall,
    ) -> io::Result<Option<Result<ctx_session::thread::Recalled, String>>> {
        self.post(RECALL_PATH, call)
    }

    fn post<T: DeserializeOwned>(&self, path: &str, message: &impl Serialize) -> io::Result<T> {
        // A report holds the host's secrets, so it goes to no proxy, and only to a port that the
        // gateway is known to have.
        if !self.address.is_running(self.home) {
            return Err(io::Error::other("its gateway is not running"));
        }
        let config = ureq::Agent::config_builder().proxy(None).timeout_global(Some(DEADLINE));
        let request = config.build().new_agent().post(self.address.url() + path);
        let request = request.header(HOOK_KEY, &self.address.hook_key);
        let mut answer =
            request.send(serde_json::to_vec(message)?).map_err(|error| self.failure(&error))?;
        let body = answer.body_mut().with_config().limit(MAX_BODY_BYTES as u64).read_to_vec();
        Ok(serde_json::from_slice(&body.map_err(|error| self.failure(&error))?)?)
    }

    fn failure(&self, error: &ureq::Error) -> io::Error {
        let kind = match error {
            ureq::Error::Timeout(_) => io::ErrorKind::TimedOut,
            _ => io::ErrorKind::Other,
        };
        let name = &self.address.name;
        let text =
            format!("its gateway does not answer ({error}); end the process `ctx gateway {name}`");
        io::Error::new(kind, text)
    }
}
