//! The requests of one conversation, on their way to the provider.

use ctx_gateway::Agent;
use ctx_session::thread::{Incoming, SharedValues, Thread};
use ctx_store::Header;
use ctx_wire::Body;
use serde_json::value::RawValue;

/// Each line is a request. Whatever leaves is JSON.
pub(crate) fn conversation(agent: Agent, bytes: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    let host = agent.rules();
    let format = host.dialect.format;
    let mut thread =
        Thread::open_or_new(&ctx_home::Home::at(folder.path()), host, "fuzz.1", Header::default());
    let shared = SharedValues::default();
    for json in String::from_utf8_lossy(bytes).lines() {
        let Ok(body) = Body::parse(format, json) else { continue };
        if let Ok(sent) = thread.prepare(&body, &Incoming::default(), &shared) {
            serde_json::from_str::<&RawValue>(sent.json.as_deref().unwrap_or(json)).unwrap();
        }
    }
}
