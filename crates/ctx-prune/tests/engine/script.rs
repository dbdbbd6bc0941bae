//! Plays small conversations to an engine.

use ctx_core::Ref;
use ctx_prune::*;
use serde_json::{Value, json};

pub(crate) struct Script {
    pub(crate) engine: Engine,
    /// Everything that the engine has been given.
    pub(crate) steps: Vec<Step>,
    pub(crate) request: Request,
    /// Whether to ask for a plan before each reply, as a host does.
    pub(crate) live: bool,
    pub(crate) cuts: Vec<Cut>,
    /// The reasoning of each reply, in tokens.
    pub(crate) thinks: Option<usize>,
    /// The provider's count of each prompt, in percent of the engine's own. At 0 it reports none.
    pub(crate) reports: u64,
    messages: usize,
}

/// About `tokens` of text that is like no other `topic`'s, and has no code-like names.
pub(crate) fn prose(topic: &str, tokens: usize) -> String {
    let line = format!("some words about {topic}\n");
    line.repeat(tokens * 4 / line.len())
}

pub(crate) fn stubs_only() -> Config {
    Config { tuning: Engine::new("/w").tuning(), ..Config::new("/w") }
}

pub(crate) fn folding_config() -> Config {
    Config::new("/w")
}

pub(crate) fn with_image(text: String) -> Content {
    Content::from_iter([Block::Text(text), Block::Image])
}

impl Script {
    pub(crate) fn new() -> Self {
        let model = Model { id: "model".into(), ..Model::default() };
        Self {
            engine: Engine::new("/w"),
            steps: Vec::new(),
            request: Request { model, ..Request::default() },
            live: false,
            cuts: Vec::new(),
            thinks: None,
            reports: 0,
            messages: 0,
        }
    }

    pub(crate) fn live() -> Self {
        Self { live: true, ..Self::new() }
    }

    /// A script whose engine folds rounds.
    pub(crate) fn folding() -> Self {
        Self { engine: Engine::with(folding_config()), ..Self::new() }
    }

    pub(crate) fn push(&mut self, step: Step) {
        self.messages += usize::from(matches!(step, Step::Message(_) | Step::Compaction { .. }));
        self.steps.push(step.clone());
        self.engine.push(step);
    }

    pub(crate) fn say(&mut self, role: Role, content: impl Into<Content>) -> Position {
        let origin = self.messages;
        self.push(Step::Message(Message {
            at: self.request.now,
            origin,
            ..Message::new(role, content)
        }));
        origin
    }

    /// Asks for a plan, and records it if it is a cut. Otherwise it records any new cache mark.
    pub(crate) fn plan(&mut self) -> Plan {
        let plan = self.engine.plan(&self.request).expect("the checker accepts every plan");
        if let Plan::Cut(cut) = &plan {
            self.cuts.push(cut.clone());
            self.push(Step::Ledger(Event::Cut(cut.clone())));
        } else if let Some(mark) = self.engine.plan_mark(&self.request) {
            self.push(Step::Ledger(Event::Mark(mark)));
        }
        plan
    }

    /// Cuts whatever is stale, by way of a model that has no cache yet.
    pub(crate) fn cut(&mut self) -> Plan {
        self.request.model.id.push('+');
        self.plan()
    }

    pub(crate) fn reply(&mut self, text: &str, calls: &[(&str, Value)]) -> Position {
        if self.live {
            self.plan();
        }
        let call = |(index, (tool, arguments)): (usize, &(&str, Value))| Call {
            id: format!("call {index}"),
            tool: (*tool).into(),
            arguments: arguments.clone(),
        };
        let calls = calls.iter().enumerate().map(call).collect();
        let (model, usage) = (self.request.model.clone(), self.usage());
        let reply = Reply { calls, model, usage, ..Reply::default() };
        let thought = self.thinks.map(|tokens| Block::Reasoning(prose("thought", tokens)));
        let content = thought.into_iter().chain([Block::Text(text.into())]);
        let position = self.say(Role::Reply(Box::new(reply)), content.collect::<Content>());
        self.request.now += 1_000;
        position
    }

    fn usage(&self) -> Usage {
        let text: usize = sent(&self.engine).iter().map(String::len).sum();
        let prompt = (2_000 + tokens(text)) * self.reports / 100;
        // Every third request misses the cache, as real ones do now and then.
        let cached = if self.messages.is_multiple_of(3) { 0 } else { prompt * 9 / 10 };
        Usage { prompt, cached, output: self.reports * 3 }
    }

    pub(crate) fn result(
        &mut self,
        call: usize,
        content: impl Into<Content>,
        is_error: bool,
    ) -> Position {
        self.say(Role::Result(ToolResult { call_id: format!("call {call}"), is_error }), content)
    }

    pub(crate) fn call(
        &mut self,
        tool: &str,
        arguments: Value,
        output: impl Into<Content>,
    ) -> Position {
        self.reply("", &[(tool, arguments)]);
        self.result(0, output, false)
    }

    pub(crate) fn bash(&mut self, command: &str, output: impl Into<Content>) -> Position {
        self.call("bash", json!({"command": command}), output)
    }

    pub(crate) fn read(&mut self, path: &str, output: impl Into<Content>) -> Position {
        self.call("read", json!({"path": path}), output)
    }

    pub(crate) fn edit(&mut self, path: &str) {
        self.call("edit", json!({"path": path, "oldText": "a", "newText": "b"}), "done");
    }

    /// Replies that together push everything before them out of the tail.
    pub(crate) fn talk(&mut self, rounds: usize) {
        for _ in 0..rounds {
            self.reply(&prose("nothing", 12_100 / rounds + 10), &[]);
        }
    }

    pub(crate) fn reference(&self, position: Position) -> Ref {
        self.engine.conversation().reference(position)
    }

    /// `whole`, `folded`, or the reason for the stub.
    pub(crate) fn fate(&self, position: Position) -> String {
        if self.engine.outgoing(position).fold.is_some() {
            return "folded".into();
        }
        self.engine.stub(position).map_or("whole".into(), |stub| stub.omission.reason.to_string())
    }
}

/// The text of each message of the next request.
pub(crate) fn sent(engine: &Engine) -> Vec<String> {
    engine.packet().map(|sent| sent.text(engine.conversation()).into()).collect()
}

/// A new engine that has been given the same steps, with the ledger's events by way of their stored
/// form.
pub(crate) fn resumed(script: &Script) -> Engine {
    use ctx_core::Format;
    let profile = script.engine.conversation().profile().clone();
    let mut engine =
        Engine::with(Config { profile, tuning: script.engine.tuning(), ..Config::new("/w") });
    for step in &script.steps {
        engine.push(match step {
            Step::Ledger(event) => {
                Step::Ledger(Event::from_stored(json!(event.to_stored())).unwrap())
            }
            other => other.clone(),
        });
    }
    engine
}
