//! Decides which of an answer's calls may reach the host. A call that needs ctx's hook passes only
//! on proof that the hook runs in the process that will make the call.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ctx_prune::{Call, RECALL_TOOL};
use ctx_wire::answer::Judge;
use serde_json::Value;
use tokio::task::block_in_place;

use super::state::{Gateway, Request};
use crate::address::Address;
use crate::agent::Agent;
use crate::control::Link;
use crate::hook_check::HookCheck;
use crate::{calls, recalls, wording};

/// How long the hook has to report a check. It takes milliseconds, unless the machine is very busy.
const CHECK_DEADLINE: Duration = Duration::from_secs(5);

pub(super) struct CallGuard {
    gateway: Arc<Gateway>,
    request: Arc<Request>,
    /// The answer is streamed, so a check can be sent ahead of a call.
    pub(super) is_streamed: bool,
    has_recall_tool: bool,
    /// The id of the check that has been sent with this answer, and whether the hook has reported
    /// it.
    check: Option<String>,
    is_check_reported: bool,
}

impl CallGuard {
    pub(super) fn new(gateway: Arc<Gateway>, request: Arc<Request>, has_recall_tool: bool) -> Self {
        Self {
            gateway,
            request,
            is_streamed: false,
            has_recall_tool,
            check: None,
            is_check_reported: false,
        }
    }

    /// Waits until the hook has reported the check that was sent, or has had the time to.
    pub(super) async fn wait_for_hook(&mut self) {
        let Some(id) = &self.check else { return };
        let start = Instant::now();
        while !self.is_check_reported && start.elapsed() < CHECK_DEADLINE {
            tokio::time::sleep(Duration::from_millis(5)).await;
            self.is_check_reported = block_in_place(|| self.take_check(id));
        }
    }

    /// Whether the hook has reported the check `id`, here or to a successor. After an install, the
    /// hook reports to the gateway that has taken this one's place.
    fn take_check(&self, id: &str) -> bool {
        let Gateway { home, address, .. } = &*self.gateway;
        if self.gateway.hosts().take_check(id) {
            return true;
        }
        let successor = Address::load(home, &address.name).ok().filter(|saved| saved != address);
        let Some(successor) = successor else { return false };
        Link { home, address: &successor }.take_check(id).unwrap_or(false)
    }

    fn has_hook(&self) -> bool {
        // An uninstall removes ctx's script in Claude Code (`register.ts`) at once, along with the
        // program.
        let is_announced = self.gateway.hosts().is_announced(&self.request.caller);
        self.is_check_reported || (is_announced && self.gateway.program.exists())
    }

    fn needs_hook(&self, call: &Call) -> bool {
        let is_harmless = || {
            self.gateway
                .with_thread(self.request.thread(), |thread| calls::needs_no_hook(thread, call))
        };
        calls::has_marker(&call.arguments) && !block_in_place(is_harmless)
    }
}

impl Judge for CallGuard {
    const STOPPED: &str = "stopped_by_ctx_as_its_hook_cannot_check_or_restore_this_call";

    fn begins(&mut self, id: &str, tool: &str) -> bool {
        let agent = self.gateway.address.agent;
        if tool.ends_with(RECALL_TOOL) && agent == Agent::Claude {
            let thread = self.request.thread();
            // If this fails, the recall tool says so.
            let _ = recalls::note(thread.home, id, thread.name, &self.gateway.address.name);
        }
        agent == Agent::Codex || !self.has_hook()
    }

    fn stops(&mut self, call: &Call) -> bool {
        let notice = if calls::escapes_hook(call) {
            wording::UNSEEN_INPUT.into()
        } else if self.has_hook() {
            return false;
        } else {
            wording::no_restoring_hook(self.gateway.address.agent)
        };
        let is_stopped = self.needs_hook(call);
        if is_stopped {
            tracing::warn!(
                thread = self.request.caller.thread,
                "stopped a call that needs the hook"
            );
            self.gateway.tell(&self.request.caller.main_thread, &notice);
        }
        is_stopped
    }

    fn item_before(&mut self, call: &Call) -> Option<Value> {
        let is_worth_a_check = self.is_streamed
            && self.check.is_none()
            && self.gateway.hosts().knows_turn_of(&self.request.caller)
            && !calls::escapes_hook(call)
            && self.needs_hook(call);
        let check = is_worth_a_check.then(|| HookCheck::before(call, self.has_recall_tool))?;
        self.check = Some(check.id);
        Some(check.item)
    }
}
