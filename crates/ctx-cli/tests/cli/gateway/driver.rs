//! A gateway's process, and conversations that are sent through it.
#![allow(dead_code, reason = "the tests and the benchmarks each use a part")]

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use ctx_gateway::{Address, Agent, READY};
use ctx_home::Home;
use ctx_preflight::Sandbox;
use serde_json::{Value, json};

pub(crate) const AGENTS: [Agent; 2] = [Agent::Claude, Agent::Codex];

pub(crate) struct Gateway {
    pub(crate) sandbox: Sandbox,
    pub(crate) address: Address,
    pub(crate) client: reqwest::Client,
    pub(crate) process: Child,
}

fn ctx(sandbox: &Sandbox) -> Command {
    sandbox.command(env!("CARGO_BIN_EXE_ctx").as_ref())
}

fn launch(sandbox: &Sandbox, address: &Address) -> Child {
    let mut process =
        ctx(sandbox).args(["gateway", address.name()]).stdout(Stdio::piped()).spawn().unwrap();
    let said = BufReader::new(process.stdout.take().unwrap()).lines().next();
    assert_eq!(said.unwrap().unwrap(), READY);
    process
}

fn client() -> reqwest::Client {
    #[expect(deprecated, reason = "it is the provider that the gateway is built with")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap()
}

impl Gateway {
    pub(crate) fn start(agent: Agent, upstream: &str) -> Self {
        Self::start_in(Sandbox::new().unwrap(), agent, upstream)
    }

    pub(crate) fn start_in(sandbox: Sandbox, agent: Agent, upstream: &str) -> Self {
        let address = Address::new(agent, Some(format!("{upstream}/base"))).unwrap();
        let address = address.ending_with(std::process::id());
        address.save(&Home::at(&sandbox.path("ctx"))).unwrap();
        Self { process: launch(&sandbox, &address), sandbox, address, client: client() }
    }

    pub(crate) fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }

    pub(crate) fn restart(&mut self) {
        self.kill();
        (self.process, self.client) = (launch(&self.sandbox, &self.address), client());
    }

    /// A request as the host would make it.
    pub(crate) fn post(&self, path: &str) -> reqwest::RequestBuilder {
        let request = self.client.post(self.address.url() + path);
        request.header("content-type", "application/json").header("x-app", "cli")
    }

    /// Does what Claude Code's mod does before each request of `session`.
    pub(crate) fn announce(&self, session: &str) {
        let event = json!({"event": "request", "session": session, "url": self.address.url()});
        let mut hook = assert_cmd::Command::from_std(ctx(&self.sandbox));
        hook.args(["hook", "claude"]).write_stdin(event.to_string()).assert().success();
    }

    /// What a command prints, which must succeed.
    pub(crate) fn ctx(&self, arguments: &[&str]) -> String {
        let output = ctx(&self.sandbox).args(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// What the recall tool answers, for a call of which the host says `meta`.
    pub(crate) fn recall(&self, meta: &Value, arguments: &Value) -> String {
        self.recall_with(&[], meta, arguments)
    }

    /// The same from a server that knows this gateway, as Codex's does.
    pub(crate) fn recall_live(&self, meta: &Value, arguments: &Value) -> String {
        self.recall_with(&["--gateway", self.address.name()], meta, arguments)
    }

    fn recall_with(&self, options: &[&str], meta: &Value, arguments: &Value) -> String {
        let mut server = ctx(&self.sandbox);
        let mut server = server
            .arg("mcp")
            .args(options)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        let call = json!({"name": "ctx_recall", "arguments": arguments, "_meta": meta});
        let mut input = server.stdin.take().unwrap();
        for message in [
            json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
            json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}),
        ] {
            writeln!(input, "{message}").unwrap();
        }
        let answer = BufReader::new(server.stdout.take().unwrap()).lines().nth(1).unwrap().unwrap();
        drop(input);
        server.wait().unwrap();
        answer.parse::<Value>().unwrap()["result"]["content"][0]["text"].as_str().unwrap().into()
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A conversation in its host's format.
#[derive(Clone)]
pub(crate) struct Talk {
    pub(crate) agent: Agent,
    pub(crate) id: String,
    pub(crate) items: Vec<Value>,
    calls: usize,
}

impl Talk {
    pub(crate) fn new(agent: Agent, id: &str) -> Self {
        let mut talk = Self { agent, id: id.into(), items: Vec::new(), calls: 0 };
        talk.say("user", &format!("Begin {id}."));
        talk
    }

    pub(crate) fn say(&mut self, role: &str, text: &str) {
        let kind = if role == "user" { "input_text" } else { "output_text" };
        self.items.push(match self.agent {
            Agent::Claude => json!({"role": role, "content": [{"type": "text", "text": text}]}),
            Agent::Codex => {
                json!({"type": "message", "role": role, "content": [{"type": kind, "text": text}]})
            }
        });
    }

    pub(crate) fn call(&mut self, tool: &str, input: &Value, output: &str) {
        self.calls += 1;
        let id = format!("call_{}_{}", self.id, self.calls);
        self.items.extend(match self.agent {
            Agent::Claude => [
                json!({"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": tool, "input": input}]}),
                json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": output}]}),
            ],
            Agent::Codex => [
                json!({"type": "function_call", "call_id": id, "name": tool, "arguments": input.to_string()}),
                json!({"type": "function_call_output", "call_id": id, "output": output}),
            ],
        });
    }

    pub(crate) fn run(&mut self, command: &str, output: &str) {
        match self.agent {
            Agent::Claude => self.call("Bash", &json!({"command": command}), output),
            Agent::Codex => self.call("exec_command", &json!({"cmd": command}), output),
        }
    }

    pub(crate) fn body(&self) -> Value {
        match self.agent {
            Agent::Claude => {
                let tools =
                    json!([{"name": "mcp__plugin_ctx_ctx__ctx_recall", "input_schema": {}}]);
                json!({"model": "claude-sonnet-4-5", "tools": tools, "stream": true, "messages": self.items})
            }
            Agent::Codex => {
                let tools = json!([{"type": "namespace", "name": "mcp__ctx", "tools": [{"name": "ctx_recall"}]}]);
                json!({"model": "gpt-5.5", "tools": tools, "stream": true, "input": self.items})
            }
        }
    }

    pub(crate) fn path(&self) -> &'static str {
        if self.agent == Agent::Claude { "/v1/messages" } else { "/responses" }
    }

    /// Its next request, without a body.
    pub(crate) fn head(&self, gateway: &Gateway) -> reqwest::RequestBuilder {
        let name =
            if self.agent == Agent::Claude { "x-claude-code-session-id" } else { "thread-id" };
        gateway.post(self.path()).header(name, &self.id)
    }

    /// Sends it, and returns the whole answer, which must be a success.
    pub(crate) async fn send(&self, gateway: &Gateway) -> String {
        let answer = self.head(gateway).body(self.body().to_string()).send().await.unwrap();
        let (status, text) = (answer.status(), answer.text().await.unwrap());
        assert!(status.is_success(), "{status}: {text}");
        text
    }
}

/// About 2,500 tokens that no other `number` gives.
pub(crate) fn output(number: usize) -> String {
    let line = |line| format!("job {number} has finished part {line} of its work");
    (0..250).map(line).collect::<Vec<_>>().join("\n")
}

/// A made-up key in a form that is known anywhere.
pub(crate) fn secret(number: usize) -> String {
    format!("ghp_{}", &ctx_core::Digest::of_bytes("key", &number.to_le_bytes()).to_string()[..36])
}
