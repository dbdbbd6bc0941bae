//! Which of an answer's calls may reach the host. One that needs ctx's hook does so only on proof
//! that the hook runs in the process that will make the call.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ctx_prune::{Call, RECALL_TOOL};
use tokio::task::block_in_place;

use super::state::{Gateway, Request};
use crate::agent::Agent;
use crate::store::recalls;
use crate::wire::answer::Judge;
use crate::{calls, wording};

/// How long the hook has to report a check. It takes milliseconds, unless the machine is very busy.
const CHECK_DEADLINE: Duration = Duration::from_secs(5);

pub(super) struct CallGuard {
    gateway: Arc<Gateway>,
    request: Arc<Request>,
    /// The answer is streamed, and has had no check of the hook yet.
    pub(super) may_check_hook: bool,
}

impl CallGuard {
    pub(super) fn new(gateway: Arc<Gateway>, request: Arc<Request>) -> Self {
        Self { gateway, request, may_check_hook: false }
    }

    /// Waits until the hook has reported the check that was sent, or has had the time to.
    pub(super) async fn wait_for_hook(&self) {
        let start = Instant::now();
        while !self.has_hook() && start.elapsed() < CHECK_DEADLINE {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }

    fn has_hook(&self) -> bool {
        // An uninstall takes the hook away at once, along with the program.
        self.gateway.hosts().has_call_hook(&self.request.caller) && self.gateway.program.exists()
    }

    fn needs_hook(&self, call: &Call) -> bool {
        let is_harmless = || {
            self.gateway
                .with(self.request.thread(), |live| calls::needs_no_hook(&live.thread, call))
        };
        calls::has_marker(&call.arguments) && !block_in_place(is_harmless)
    }
}

impl Judge for CallGuard {
    fn begins(&mut self, id: &str, tool: &str) -> bool {
        let agent = self.gateway.address.agent;
        if tool.ends_with(RECALL_TOOL) && agent == Agent::Claude {
            let thread = self.request.thread();
            // If this fails, the recall tool says so.
            let _ = recalls::note(thread.home, id, thread.name);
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
            self.gateway.tell(&self.request.caller.main_thread, &notice);
        }
        is_stopped
    }

    fn checks_hook_before(&mut self, call: &Call) -> bool {
        let is_worth_a_check = self.may_check_hook
            && !self.has_hook()
            && self.gateway.hosts().knows_turn_of(&self.request.caller)
            && !calls::escapes_hook(call)
            && self.needs_hook(call);
        self.may_check_hook &= !is_worth_a_check;
        is_worth_a_check
    }
}
