//! Finds the conversation that a recall is for.

use ctx_home::Home;
use ctx_session::thread::Recalled;
use serde_json::Value;

use crate::address::Address;
use crate::agent::Agent;
use crate::caller::thread_name;
use crate::control::{Link, Recall};
use crate::conversation::Conversation;
use crate::{hook_check, recalls};

/// Answers calls of the recall tool.
pub struct Recaller<'a> {
    /// The user's folders.
    pub home: &'a Home,
    /// The name of the host's gateway, if the server was given it.
    pub gateway: Option<&'a str>,
}

impl Recaller<'_> {
    /// `meta` is what the host says of the call. Nothing that the model writes picks the
    /// conversation.
    pub(super) fn answer(&self, meta: &Value, arguments: Value) -> Result<Recalled, String> {
        const UNKNOWN: &str =
            "ctx has no record of this conversation, which may not have passed through it.";
        if hook_check::id_in(&arguments).is_some() {
            let text = "ctx was checking that its hook runs. The model is not sent this call.";
            return Ok(Recalled { text: text.into(), media: Vec::new() });
        }
        let (thread, gateway) = self.origin_of(meta).ok_or(UNKNOWN)?;
        let call = Recall { thread, arguments };
        if let Some(answer) = gateway.and_then(|gateway| self.ask(&gateway, &call)) {
            return answer;
        }
        let stored =
            Conversation::named(self.home, &call.thread).map_err(|error| error.to_string())?;
        stored.ok_or(UNKNOWN)?.thread().recall(call.arguments)
    }

    /// The names of the call's thread and of its gateway.
    fn origin_of(&self, meta: &Value) -> Option<(String, Option<String>)> {
        match meta["threadId"].as_str() {
            Some(id) => Some((thread_name(Agent::Codex, id, None), self.gateway.map(String::from))),
            None => recalls::origin_of(self.home, meta["claudecode/toolUseId"].as_str()?),
        }
    }

    /// Asks the gateway to answer the recall. Its copy of the thread is quicker than the store, and
    /// some threads are not stored at all.
    fn ask(&self, gateway: &str, call: &Recall) -> Option<Result<Recalled, String>> {
        let address = Address::load(self.home, gateway).ok()?;
        Link { home: self.home, address: &address }.recall(call).ok()?
    }
}
