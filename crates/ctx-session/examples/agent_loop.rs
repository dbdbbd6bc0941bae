//! An agent's own loop with ctx in it: `cargo run -p ctx-session --example agent_loop`.
//!
//! The agent keeps its history whole, and ctx makes the request that leaves. The model and the
//! shell are scripted here, so it needs no key and makes no connection. Put your own in their place.

use std::error::Error;
use std::io::Write;
use std::path::PathBuf;

use ctx_prune::{Call, Profile, RECALL_TOOL};
use ctx_session::restore::{Decision, Effect, HostTools};
use ctx_session::thread::{HostRules, Incoming, SharedValues, Thread};
use ctx_wire::answer::Report;
use ctx_wire::{Body, Dialect, Messages, Provider};
use serde_json::{Value, json};

const SECRET: &str = concat!("k3Qz", "9vXw", "7bLp", "2mRd");
const ROUNDS: usize = 40;

fn main() -> Result<(), Box<dyn Error>> {
    // `Home::locate()` would use the user's own settings and store.
    let folder = tempfile::tempdir()?;
    let home = ctx_home::Home::at(folder.path());
    let host = HostRules {
        name: "my-agent",
        profile: Profile::default(),
        dialect: Dialect::plain(&Messages),
        provider: Provider::Anthropic,
        least_window: 200_000,
    };
    let header = ctx_store::Header { cwd: "/project".into(), ..Default::default() };
    let mut thread = Thread::open_or_new(&home, host, "my-agent.1", header);
    let shared = SharedValues::default();
    // The name is only held to the egress policy. Sending is up to you.
    let incoming = Incoming::to("api.anthropic.com");

    let mut messages = vec![json!({"role": "user", "content": "Make the tests pass."})];
    let mut model = ScriptedModel::default();
    let (whole_bytes, sent_bytes) = loop {
        // 1. ctx cuts and masks the request.
        let request = request_with(&messages);
        let outgoing = thread.prepare(&Body::parse(&Messages, &request)?, &incoming, &shared)?;
        let sent = outgoing.json.as_deref().unwrap_or(&request);
        assert!(!sent.contains(SECRET));

        // 2. ctx learns what the request has used, by which it prices the next cut.
        let answer = model.answer(sent);
        let mut report = Report::default();
        report.note(&answer);
        thread.note_answer(&outgoing, &report);
        messages.push(json!({"role": "assistant", "content": answer["content"]}));

        // 3. ctx checks each call before it runs.
        let results: Vec<Value> = calls_in(&answer).map(|call| result_of(&thread, call)).collect();
        if results.is_empty() {
            break (request.len(), sent.len());
        }
        messages.push(json!({"role": "user", "content": results}));
    };
    thread.close();

    writeln!(std::io::stdout(), "The last request had {sent_bytes} of {whole_bytes} bytes.")?;
    assert!(sent_bytes < whole_bytes);
    Ok(())
}

/// Nothing is cut unless the model is offered the recall tool, with which it can get it back.
fn request_with(messages: &[Value]) -> String {
    let text = json!({"type": "string"});
    let bash = json!({
        "name": "bash",
        "input_schema": {"type": "object", "properties": {"command": text}},
    });
    let recall = json!({
        "name": RECALL_TOOL,
        "description": "Returns output that was cut: by its ref, by a file's path, or by a search.",
        "input_schema": {"type": "object", "properties": {"ref": text, "path": text, "search": text}},
    });
    let request = json!({
        "model": "claude-opus-5",
        "max_tokens": 4096,
        "cache_control": {"type": "ephemeral"},
        "tools": [bash, recall],
        "messages": messages,
    });
    request.to_string()
}

fn calls_in(answer: &Value) -> impl Iterator<Item = Call> {
    let blocks = answer["content"].as_array().into_iter().flatten();
    blocks.filter(|block| block["type"] == "tool_use").map(|block| Call {
        id: block["id"].as_str().unwrap_or_default().into(),
        tool: block["name"].as_str().unwrap_or_default().into(),
        arguments: block["input"].clone(),
    })
}

fn result_of(thread: &Thread, call: Call) -> Value {
    let id = call.id.clone();
    let outcome = run(thread, call);
    let is_error = outcome.is_err();
    let (Ok(text) | Err(text)) = outcome;
    json!({"type": "tool_result", "tool_use_id": id, "content": text, "is_error": is_error})
}

/// The output of `call`, or what the model is told in its place.
fn run(thread: &Thread, call: Call) -> Result<String, String> {
    if call.tool == RECALL_TOOL {
        return Ok(thread.recall(call.arguments)?.text);
    }
    match thread.session.check_call(&call, &Tools, &thread.granted()) {
        Ok(Decision::Pass) => Ok(scripted_shell(&call.arguments)),
        // These arguments have the real values in place of their stand-ins.
        Ok(Decision::Restore(arguments)) => Ok(scripted_shell(&arguments)),
        // An agent with a user at hand would ask them here.
        Ok(Decision::Ask(_)) => Err("The user has not allowed this use of a secret.".into()),
        Err(blocked) => Err(blocked.refusal(RECALL_TOOL)),
    }
}

/// Tells ctx what this agent's tools do. Its one tool is a shell, which may do anything.
struct Tools;

impl HostTools for Tools {
    fn effect<'a>(&self, _call: &'a Call) -> Effect<'a> {
        Effect::Other
    }

    fn resolve(&self, path: &str) -> PathBuf {
        PathBuf::from("/project").join(path)
    }
}

fn scripted_shell(arguments: &Value) -> String {
    let line = format!("{}: ok\n", arguments["command"]);
    format!("API_KEY={SECRET}\n{}", line.repeat(600))
}

/// Runs one test after another, recalls an early one, and then says that it is done.
#[derive(Default)]
struct ScriptedModel {
    round: usize,
    last_request: String,
}

impl ScriptedModel {
    fn answer(&mut self, request: &str) -> Value {
        // A provider's cache serves the start that a request shares with the one before it.
        let pairs = request.bytes().zip(self.last_request.bytes());
        let cached_bytes = pairs.take_while(|(new, old)| new == old).count();
        let usage = json!({
            "cache_read_input_tokens": cached_bytes / 4,
            "cache_creation_input_tokens": (request.len() - cached_bytes) / 4,
            "output_tokens": 20,
        });
        self.last_request = request.into();
        self.round += 1;

        let (name, input) = match self.round {
            ..ROUNDS => ("bash", json!({"command": format!("make test-{}", self.round)})),
            ROUNDS => (RECALL_TOOL, json!({"search": "test-3"})),
            _ => {
                let text = json!({"type": "text", "text": "They pass."});
                return json!({"content": [text], "stop_reason": "end_turn", "usage": usage});
            }
        };
        let id = format!("call-{}", self.round);
        let call = json!({"type": "tool_use", "id": id, "name": name, "input": input});
        json!({"content": [call], "stop_reason": "tool_use", "usage": usage})
    }
}

#[test]
fn old_output_is_cut_and_no_secret_leaves() {
    main().unwrap();
}
