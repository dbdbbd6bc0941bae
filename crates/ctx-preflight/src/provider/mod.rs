//! A model provider on loopback that says what it is told to, and bills as a real one would.

mod cache;
mod request;
mod stream;
mod validity;

use std::collections::VecDeque;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::Router;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use self::cache::Cache;
pub use self::cache::MarkHandling;
use self::request::Prompt;
pub use self::request::{Api, Received};
use self::stream::Reply;

/// How the provider behaves.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    /// A prompt of more tokens than this is refused.
    pub window: u64,
    /// In Anthropic's format, replies have reasoning that is bound to everything before it. A
    /// request in which that earlier content has changed is refused, unless it asks for such blocks
    /// to be dropped.
    pub binds_reasoning: bool,
}

/// The scripted response that the [`Provider`] gives to one request, in place of a model.
pub enum Answer {
    /// End the turn with this text.
    Text(String),
    /// Call these tools with these arguments. In Responses, a string is a custom tool's input, and
    /// a dot ends a tool's namespace.
    Calls(Vec<(String, Value)>),
    /// Fail with this status and message.
    Fail(u16, String),
    /// Decide when the request is there.
    With(Box<dyn FnOnce(&Received) -> Answer + Send>),
}

impl Answer {
    /// Ends the turn.
    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    /// Calls one tool.
    pub fn call(tool: &str, arguments: Value) -> Self {
        Self::Calls(vec![(tool.into(), arguments)])
    }

    /// Calls one of Codex's tools: from a script if the model has code mode, and otherwise
    /// directly.
    pub fn in_codex(tool: &'static str, arguments: Value) -> Self {
        Self::with(move |request| {
            if !request.body.contains(r#""name":"exec""#) {
                return Self::call(tool, arguments);
            }
            let script =
                format!("const done = await tools.{tool}({arguments}); text(done.output ?? done)");
            Self::call("exec", script.into())
        })
    }

    /// Runs a shell command.
    pub fn bash(command: &str) -> Self {
        Self::call("bash", json!({"command": command}))
    }

    /// Reads a file.
    pub fn read(path: &str) -> Self {
        Self::call("read", json!({"path": path}))
    }

    /// Decides when the request is there.
    pub fn with(decide: impl FnOnce(&Received) -> Self + Send + 'static) -> Self {
        Self::With(Box::new(decide))
    }
}

/// The server. It stops when this is dropped.
pub struct Provider {
    address: SocketAddr,
    script: Arc<Mutex<Script>>,
    server: JoinHandle<()>,
}

struct Script {
    rules: Rules,
    answers: VecDeque<Answer>,
    requests: Vec<Arc<Received>>,
    count: usize,
    cache: Cache,
    answering: Option<String>,
}

impl Provider {
    /// Starts a provider with a window of 200,000 tokens, whose reasoning is not bound.
    pub async fn start() -> io::Result<Self> {
        Self::start_with(Rules { window: 200_000, binds_reasoning: false }).await
    }

    /// Starts a provider on a free port.
    pub async fn start_with(rules: Rules) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?;
        let script = Arc::new(Mutex::new(Script {
            rules,
            answers: VecDeque::new(),
            requests: Vec::new(),
            count: 0,
            cache: Cache::default(),
            answering: None,
        }));
        let app = Router::new().fallback(serve).layer(DefaultBodyLimit::max(64 << 20));
        let app = app.with_state(Arc::clone(&script));
        let server = tokio::spawn(async { drop(axum::serve(listener, app).await) });
        Ok(Self { address, script, server })
    }

    /// The provider's base URL. The first part of a path after it is taken as a provider's name.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// How the provider behaves.
    pub fn rules(&self) -> Rules {
        lock(&self.script).rules
    }

    /// Adds answers for the next requests. A request that is refused, or is for a summary or a
    /// title, or only keeps the cache warm, takes none. With none left, the turn ends with `Done.`
    pub fn queue(&self, answers: impl IntoIterator<Item = Answer>) {
        lock(&self.script).answers.extend(answers);
    }

    /// As [`Self::queue`], in place of any answers that are left.
    pub fn reset(&self, answers: impl IntoIterator<Item = Answer>) {
        lock(&self.script).answers = answers.into_iter().collect();
    }

    /// Names `model` as the one that answers from now on, in Chat Completions.
    pub fn answer_as(&self, model: &str) {
        lock(&self.script).answering = Some(model.into());
    }

    /// Advances the cache's clock by `time`, and returns the total time that has passed.
    pub fn advance(&self, time: Duration) -> Duration {
        let cache = &mut lock(&self.script).cache;
        cache.now += time;
        cache.now
    }

    /// Treats cache marks in this way from now on.
    pub fn treat_marks(&self, marks: MarkHandling) {
        lock(&self.script).cache.marks = marks;
    }

    /// The requests that the provider has received since they were last taken.
    pub fn requests(&self) -> Vec<Arc<Received>> {
        lock(&self.script).requests.clone()
    }

    /// As [`Self::requests`], and forgets them.
    pub fn take_requests(&self) -> Vec<Arc<Received>> {
        std::mem::take(&mut lock(&self.script).requests)
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        self.server.abort();
    }
}

fn lock(script: &Mutex<Script>) -> MutexGuard<'_, Script> {
    script.lock().unwrap_or_else(PoisonError::into_inner)
}

async fn serve(
    State(script): State<Arc<Mutex<Script>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response {
    // Codex tries a WebSocket first, and takes this answer to mean that it should use HTTP.
    if method == Method::GET && uri.path().ends_with("/responses") {
        return StatusCode::UPGRADE_REQUIRED.into_response();
    }
    let mut script = lock(&script);
    let mut received = Received::new(uri.path(), headers, body);
    let response = match script.answer(&mut received) {
        _ if received.path.ends_with("/count_tokens") => {
            let count = json!({"input_tokens": received.body.len() / 4});
            ([(header::CONTENT_TYPE, "application/json")], count.to_string()).into_response()
        }
        Ok(events) => ([(header::CONTENT_TYPE, "text/event-stream")], events).into_response(),
        Err((status, message)) => {
            received.status = status;
            let kind = if status == 400 { "invalid_request_error" } else { "error" };
            let error = json!({"type": "error", "error": {"type": kind, "message": message}});
            let status = StatusCode::from_u16(status).unwrap_or_default();
            (status, [(header::CONTENT_TYPE, "application/json")], error.to_string())
                .into_response()
        }
    };
    script.requests.push(Arc::new(received));
    response
}

impl Script {
    fn answer(&mut self, received: &mut Received) -> Result<String, (u16, String)> {
        let api = received.api.ok_or((404, "no such route".to_owned()))?;
        let json = received.json();
        let prompt = Prompt::of(api, &json);
        received.parts = prompt.digests();
        received.prompt = prompt.tokens();
        let window = self.rules.window;
        if received.prompt > window {
            let size = received.prompt;
            return Err((400, format!("prompt is too long: {size} tokens > {window} maximum")));
        }
        if let Some(rule) = validity::fault(api, &json, received.header("anthropic-beta")) {
            return Err((400, rule.into()));
        }
        received.marks_in_middle =
            prompt.marks.iter().filter(|mark| prompt.is_in_middle(mark.part)).count();
        if received.marks_in_middle > 0 && self.cache.marks == MarkHandling::Refused {
            return Err((400, "Extra inputs are not permitted".into()));
        }
        let binds = self.rules.binds_reasoning && api == Api::Anthropic;
        let (signature, stale) = if binds { prompt.reasoning() } else { Default::default() };
        received.dropped_reasoning = stale;
        if stale > 0
            && json["thinking"]["block_binding"]["prefix_mismatch_behavior"] != "drop_block"
        {
            return Err((
                400,
                "Invalid signature in thinking block: its prefix has changed".into(),
            ));
        }

        let mut answer = if received.is_summary() {
            Answer::Text("The work so far was routine. ".repeat(40))
        } else if json["max_tokens"] == 1 || received.is_aside() {
            Answer::text(".")
        } else {
            self.answers.pop_front().unwrap_or_else(|| Answer::text("Done."))
        };
        let (text, calls) = loop {
            match answer {
                Answer::With(decide) => answer = decide(received),
                Answer::Fail(status, message) => return Err((status, message)),
                Answer::Text(text) => break (text, Vec::new()),
                Answer::Calls(calls) => break (String::new(), calls),
            }
        };
        self.count += 1;
        let reply = Reply {
            serial: self.count,
            text,
            calls,
            model: self.answering.clone(),
            signature: binds.then_some(signature),
        };
        let cached = self.cache.read_and_write(&received.provider, api, &prompt);
        received.cached = cached.read;
        received.long_writes = cached.written_for_an_hour;
        received.output = reply.tokens();
        Ok(reply.events(api, received))
    }
}
