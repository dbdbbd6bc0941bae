//! Codex's hooks: `UserPromptSubmit`, `PreModelRequest`, `PreToolUse` and `Stop`.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use ctx_home::Home;
use serde::Deserialize;
use serde_json::{Value, json};

use super::rivals;
use crate::address::Address;
use crate::agent::Agent;
use crate::caller::thread_name;
use crate::calls::has_marker;
use crate::control::{Link, Occasion, Reply, Report, Ruling};
use crate::hook_check;
use crate::setup::codex::{Invocation, load_address, refusal};

const SHARED_SWITCHES: &str = "CTX_MASK and the other switches are ignored here, since Codex's \
    background server has the variables of whichever session started it. Use `codex --no-daemon`.";
const SLOW_RIVAL: &str = "Blocked by ctx: another hook, or a process that one has started, is still \
    running. It could put this call's stand-ins back in place of their values. \
    Try again, or have that hook end sooner.";
/// The first line of a log holds Codex's instructions.
const MAX_HEADER_BYTES: u64 = 4 << 20;

#[derive(Deserialize)]
struct Event {
    hook_event_name: Kind,
    session_id: String,
    /// A subagent's own thread.
    agent_id: Option<String>,
    turn_id: Option<String>,
    cwd: String,
    transcript_path: Option<PathBuf>,
    #[serde(default)]
    tool_name: String,
    #[serde(default)]
    tool_input: Value,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
enum Kind {
    UserPromptSubmit,
    PreModelRequest,
    PreToolUse,
    Stop,
}

/// The answer to one `event`, for the gateway that is called `name`.
pub fn answer(home: &Home, ctx: &Path, name: &str, event: Value) -> io::Result<Value> {
    let event: Event = serde_json::from_value(event)?;
    let codex = Invocation::of_parent();
    let mut report = event.report(&codex, home);
    let replied = load_address(home, name).and_then(|address| {
        let route_error = event.check_route(&codex, &address, &report.home).err();
        // `codex exec` shows a notice, but not the reason why a hook has stopped its prompt.
        if report.is_headless && route_error.is_some() {
            report.notice.clone_from(&route_error);
        }
        let reply = Link { home, address: &address }.report(ctx, &report);
        match route_error {
            Some(why) => Err(why),
            None => reply.map_err(|error| refusal(name, &error)),
        }
    });
    Ok(match replied {
        Ok(mut reply) => {
            let restores = matches!(reply.ruling, Ruling::Restore(_));
            if restores && !rivals::wait_for_all(&codex) {
                reply.ruling = Ruling::Deny(SLOW_RIVAL.into());
            }
            event.answer(reply)
        }
        Err(why) => event.answer_without_gateway(&why),
    })
}

/// The answer to the `event` of a typed command. It shows `text` to the user, and keeps the command
/// from the model.
pub fn answer_command(
    home: &Home,
    ctx: &Path,
    name: &str,
    event: Value,
    text: &str,
) -> io::Result<Value> {
    let event: Event = serde_json::from_value(event)?;
    let report =
        Report { occasion: Occasion::Command, ..event.report(&Invocation::of_parent(), home) };
    let reply = load_address(home, name)
        .ok()
        .and_then(|address| Link { home, address: &address }.report(ctx, &report).ok());
    // To stop the prompt would end the work under way, so the gateway takes it out of the requests.
    let is_in_mid_turn = reply.is_some_and(|reply| reply.is_in_mid_turn);
    Ok(if is_in_mid_turn { json!({"systemMessage": text}) } else { stop(text) })
}

impl Event {
    fn report(&self, codex: &Invocation, home: &Home) -> Report {
        let occasion = match self.hook_event_name {
            Kind::UserPromptSubmit => Occasion::Prompt,
            Kind::PreModelRequest => Occasion::Request,
            Kind::PreToolUse => Occasion::Call {
                tool: self.tool_name.clone(),
                arguments: has_marker(&self.tool_input).then(|| self.tool_input.clone()),
                granted: Vec::new(),
            },
            Kind::Stop => Occasion::TurnEnd,
        };
        let has_ignored_switch = codex.is_shared() && home.switches().next().is_some();
        Report {
            home: codex.home(home),
            thread: thread_name(Agent::Codex, &self.session_id, self.agent_id.as_deref()),
            main_thread: thread_name(Agent::Codex, &self.session_id, None),
            folder: self.cwd.clone(),
            other_folders: Vec::new(),
            turn: self.turn_id.clone(),
            process: codex.process,
            is_headless: codex.is_headless(),
            is_unrecorded: self.transcript_path.is_none(),
            notice: has_ignored_switch.then(|| SHARED_SWITCHES.into()),
            check: hook_check::id_in(&self.tool_input),
            occasion,
        }
    }

    /// At a prompt, checks that Codex's requests will reach the gateway. A prompt is the last
    /// moment at which Codex lets a hook keep a request from leaving.
    fn check_route(
        &self,
        codex: &Invocation,
        address: &Address,
        home: &Home,
    ) -> Result<(), String> {
        if self.hook_event_name != Kind::UserPromptSubmit {
            return Ok(());
        }
        let provider = self.transcript_path.as_deref().and_then(provider_in);
        codex.check_route(address, home, provider.as_deref())
    }

    fn answer(&self, Reply { mut notices, news, ruling, .. }: Reply) -> Value {
        notices.extend(news);
        let mut answer = match ruling {
            Ruling::Deny(reason) if self.hook_event_name == Kind::UserPromptSubmit => stop(&reason),
            _ if self.hook_event_name != Kind::PreToolUse => json!({}),
            Ruling::Pass => json!({}),
            Ruling::Restore(input) => decision("allow", "updatedInput", &input),
            Ruling::Deny(reason) => denial(&reason),
            // Codex runs a call whose hook asks for consent, so the user gives that by a command.
            Ruling::Ask(dialog) => {
                denial(&format!("{}\nctx has {}", dialog.refusal, dialog.unattended))
            }
        };
        if !notices.is_empty() {
            let lines: Vec<String> =
                notices.iter().map(|notice| format!("ctx: {notice}")).collect();
            answer["systemMessage"] = lines.join("\n").into();
        }
        answer
    }

    fn answer_without_gateway(&self, why: &str) -> Value {
        match self.hook_event_name {
            Kind::UserPromptSubmit => stop(why),
            Kind::PreToolUse if has_marker(&self.tool_input) => denial(why),
            Kind::PreToolUse | Kind::Stop => json!({"systemMessage": why}),
            Kind::PreModelRequest => json!({}),
        }
    }
}

fn stop(reason: &str) -> Value {
    json!({"continue": false, "stopReason": reason})
}

fn denial(reason: &str) -> Value {
    decision("deny", "permissionDecisionReason", &reason.into())
}

fn decision(decision: &str, field: &str, value: &Value) -> Value {
    let output =
        json!({"hookEventName": "PreToolUse", "permissionDecision": decision, field: value});
    json!({"hookSpecificOutput": output})
}

/// The provider that Codex has recorded for a thread. An editor can choose one that no setting
/// names.
fn provider_in(log: &Path) -> Option<String> {
    let mut header = String::new();
    BufReader::new(std::fs::File::open(log).ok()?)
        .take(MAX_HEADER_BYTES)
        .read_line(&mut header)
        .ok()?;
    let header: Value = header.parse().ok()?;
    header["payload"]["model_provider"].as_str().map(String::from)
}
