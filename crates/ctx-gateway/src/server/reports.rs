//! The gateway's side of a hook's message.

use std::time::{Duration, Instant};

use axum::http::StatusCode;
use ctx_prune::Call;
use ctx_session::thread::Thread;

use super::state::{Gateway, ThreadRef};
use crate::agent::Agent;
use crate::calls::{Verdict, judge};
use crate::control::{
    CHECKED_PATH, Dialog, LISTEN_PATH, Listen, Occasion, RECALL_PATH, REPORT_PATH, Recall, Reply,
    Report, Ruling,
};
use crate::{notices, wording};

/// How long the end of a turn waits for the recall server to fetch its notices. The host may exit
/// next.
const LISTENER_WAIT: Duration = Duration::from_secs(2);

/// The JSON that answers the `body` of a message to `path`. This blocks.
pub(super) fn answer(gateway: &Gateway, path: &str, body: &[u8]) -> Result<Vec<u8>, StatusCode> {
    let json = match path {
        REPORT_PATH => serde_json::from_slice(body)
            .and_then(|report| serde_json::to_vec(&reply_to(gateway, &report))),
        LISTEN_PATH => serde_json::from_slice(body).and_then(|Listen { host }| {
            serde_json::to_vec(&gateway.hosts().take_for_listener(host))
        }),
        RECALL_PATH => serde_json::from_slice(body).and_then(|Recall { thread, arguments }| {
            serde_json::to_vec(&gateway.with_loaded(&thread, |thread| thread.recall(arguments)))
        }),
        CHECKED_PATH => serde_json::from_slice(body)
            .and_then(|id: String| serde_json::to_vec(&gateway.hosts().take_check(&id))),
        _ => return Err(StatusCode::NOT_FOUND),
    };
    json.map_err(|_| StatusCode::BAD_REQUEST)
}

fn reply_to(gateway: &Gateway, report: &Report) -> Reply {
    gateway.hosts().take_in(report);
    let main_thread = &report.main_thread;
    let is_bypassed = gateway.hosts().is_bypassed(main_thread) && !report.home.is_unmasked();
    let ruling = match &report.occasion {
        Occasion::Start => return Reply::default(),
        Occasion::Command => {
            return Reply {
                is_in_mid_turn: gateway.hosts().is_in_mid_turn(report),
                ..Reply::default()
            };
        }
        Occasion::Prompt if is_bypassed => {
            Ruling::Deny(format!("ctx sent nothing: {}", wording::WAS_BYPASSED))
        }
        Occasion::Prompt => {
            let greeting = wording::greeting(gateway.address.agent, &report.home);
            gateway.hosts().greet(main_thread, greeting);
            // This is said in every turn. Codex's background server hides that a conversation has
            // been resumed, and its user has no status line to remind them.
            if gateway.address.agent == Agent::Codex {
                gateway.hosts().allow_again(main_thread, wording::MASKING_OFF);
            }
            for notice in notices::take(&report.home, gateway.address.agent) {
                gateway.tell(main_thread, &notice);
            }
            Ruling::Pass
        }
        // Codex shows nothing that this hook says, so the notices wait for the next.
        Occasion::Request if gateway.address.agent == Agent::Codex => return Reply::default(),
        Occasion::Call { .. } | Occasion::TurnEnd if is_bypassed => {
            gateway.tell(main_thread, wording::WAS_BYPASSED);
            Ruling::Deny(format!("Blocked by ctx: {}", wording::WAS_BYPASSED))
        }
        Occasion::Request | Occasion::Call { arguments: None, .. } => Ruling::Pass,
        Occasion::Call { tool, arguments: Some(arguments), granted } => {
            let call = Call { id: String::new(), tool: tool.clone(), arguments: arguments.clone() };
            rule_on(gateway, report, &call, granted)
        }
        Occasion::NotSecret(stand_ins) => {
            in_thread(gateway, report, |thread| allow(thread, stand_ins))
        }
        Occasion::TurnEnd => {
            gateway.tidy(false);
            Ruling::Pass
        }
    };
    if matches!(report.occasion, Occasion::TurnEnd) {
        wait_for_listener(gateway, main_thread);
    }
    let mut hosts = gateway.hosts();
    Reply {
        notices: hosts.take_for_hook(main_thread),
        news: hosts.take_news(main_thread),
        ruling,
        is_in_mid_turn: false,
    }
}

fn in_thread(
    gateway: &Gateway,
    report: &Report,
    work: impl FnOnce(&mut Thread) -> Ruling,
) -> Ruling {
    let Report { thread, main_thread, home, .. } = report;
    gateway.with_thread(ThreadRef { name: thread, main_thread, home }, |thread| {
        // The user may have allowed a value from another terminal.
        thread.refresh();
        thread.session.reload_settings();
        work(thread)
    })
}

fn rule_on(gateway: &Gateway, report: &Report, call: &Call, granted: &[String]) -> Ruling {
    let cwd = report.shell_folder();
    let ruling = in_thread(gateway, report, |thread| match judge(thread, &cwd, call, granted) {
        Verdict::Pass => Ruling::Pass,
        Verdict::Restore(arguments) => Ruling::Restore(arguments),
        Verdict::Deny(reason) => Ruling::Deny(reason),
        Verdict::Ask(asked) => {
            let (question, prompt) = *asked;
            Ruling::Ask(Dialog {
                unattended: wording::unasked(&question, &prompt, thread),
                refusal: question.refusal(),
                text: prompt.text,
                scope: prompt.scope,
                grants: question.grants,
                stand_ins: question.stand_ins,
            })
        }
    });
    // Codex has no dialog for a hook, so its user is told how to allow the call.
    if let (Ruling::Ask(dialog), Agent::Codex) = (&ruling, gateway.address.agent) {
        gateway.tell(&report.main_thread, &dialog.unattended);
    }
    ruling
}

fn allow(thread: &mut Thread, stand_ins: &[String]) -> Ruling {
    match stand_ins.iter().try_for_each(|name| thread.session.allow(name).map(drop)) {
        Ok(()) => Ruling::Pass,
        Err(error) => {
            Ruling::Deny(format!("Blocked by ctx: the user's choice could not be saved: {error}."))
        }
    }
}

fn wait_for_listener(gateway: &Gateway, main_thread: &str) {
    const PAUSE: Duration = Duration::from_millis(50);
    let start = Instant::now();
    let mut is_waiting = gateway.hosts().awaits_listener(main_thread);
    while is_waiting && start.elapsed() < LISTENER_WAIT {
        is_waiting = gateway.hosts().awaits_listener(main_thread);
        // After the last check, this pause gives the host time to print the notices.
        std::thread::sleep(PAUSE);
    }
}
