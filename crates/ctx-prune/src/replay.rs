//! Runs the engine over a recorded branch, request by request, and prices the outcome.

use ctx_egress::Masker;

use crate::books::Basis;
use crate::misses::Evidence;
use crate::{
    Binding, Cut, Engine, Event, Message, Meter, Plan, Position, RECALL_PAGE_TOKENS,
    RECALL_TOOL_TOKENS, Refused, Request, Role, Scored, Sent, Step, Stub, Tariff, Trigger, stub,
};

/// What ctx would have done with a recorded branch or, if ctx was on, what it did.
#[derive(Debug, Default)]
pub struct Replay {
    /// Each request, in order.
    pub requests: Vec<Replayed>,
    /// The cuts are the ones in the branch's own ledger, and the unpruned side is rebuilt from it.
    pub recorded: bool,
    /// Whether every request has a price in dollars.
    pub priced: bool,
    /// What the host recorded as the cost of these requests, in dollars.
    pub charged: f64,
}

/// One request of a replay.
#[derive(Debug)]
pub struct Replayed {
    /// The [`Message::origin`] of its reply.
    pub origin: usize,
    /// The bills up to and including it.
    pub meter: Meter,
    /// Why history was cut before it, if it was.
    pub trigger: Option<Trigger>,
    /// The stubs that take effect with it.
    pub edits: Vec<Edit>,
    /// Whether its reply relied on something that had been omitted.
    pub missed: bool,
}

/// One stub, with where its result came from.
#[derive(Debug)]
pub struct Edit {
    /// The [`Message::origin`] of the result.
    pub origin: usize,
    /// The call, in a few words.
    pub source: String,
    /// What is sent in its place.
    pub stub: Stub,
}

impl Replay {
    /// The final bills.
    pub fn meter(&self) -> Meter {
        self.requests.last().map(|request| request.meter).unwrap_or_default()
    }

    /// The number of requests that relied on something omitted.
    pub fn misses(&self) -> usize {
        self.requests.iter().filter(|request| request.missed).count()
    }
}

/// What a live run would have known to be private, as a replay goes on.
pub trait Masking {
    /// The masker once the message with this [`Message::origin`] has been seen.
    fn after(&mut self, origin: usize) -> &Masker;
}

impl Masking for Masker {
    fn after(&mut self, _origin: usize) -> &Masker {
        self
    }
}

/// Replays `steps`. With a `tariff`, every request is priced by it, as if one model had answered.
///
/// Each decision sees only the steps before its request, with that request's time and model.
pub fn replay(cwd: &str, steps: Vec<Step>, tariff: Option<Tariff>) -> Result<Replay, Refused> {
    replay_masked(cwd, steps, tariff, &mut Masker::blank())
}

/// As [`replay`], with stubs written from the originals as `masking` masks them.
pub fn replay_masked(
    cwd: &str,
    steps: Vec<Step>,
    tariff: Option<Tariff>,
    masking: &mut dyn Masking,
) -> Result<Replay, Refused> {
    let recorded = is_recorded(&steps);
    run(cwd, steps, tariff, recorded, masking, &mut |_| None)
}

/// As [`replay_masked`], for steps [`without_cuts`]. `score` is asked after each request has left, so its
/// answer counts from the next one, as that of a quick classifier does in a live run.
pub fn replay_scored(
    cwd: &str,
    steps: Vec<Step>,
    tariff: Option<Tariff>,
    masking: &mut dyn Masking,
    score: &mut dyn FnMut(&mut Engine) -> Option<Scored>,
) -> Result<Replay, Refused> {
    run(cwd, steps, tariff, false, masking, score)
}

fn is_recorded(steps: &[Step]) -> bool {
    steps.iter().any(|step| matches!(step, Step::Ledger(Event::Cut(_) | Event::Scored(_))))
}

/// `steps` as if nothing had been cut, so that other cuts can be tried on a run with ctx on.
pub fn without_cuts(cwd: &str, steps: Vec<Step>) -> Vec<Step> {
    if !is_recorded(&steps) {
        return steps;
    }
    let mut engine = Engine::new(cwd);
    let restore = |mut step: Step| {
        let omitted = engine.omitted_tokens();
        engine.push(step.clone());
        if let Step::Message(Message { role: Role::Reply(reply), .. }) = &mut step {
            for count in
                [&mut reply.usage.prompt, &mut reply.usage.cached].into_iter().filter(|n| **n > 0)
            {
                *count = (*count + omitted).saturating_sub(RECALL_TOOL_TOKENS);
            }
        }
        let is_cut = matches!(
            step,
            Step::Ledger(Event::Cut(_) | Event::Release { .. } | Event::Reject { .. })
        );
        (!is_cut).then_some(step)
    };
    steps.into_iter().filter_map(restore).collect()
}

fn run(
    cwd: &str,
    steps: Vec<Step>,
    tariff: Option<Tariff>,
    recorded: bool,
    masking: &mut dyn Masking,
    score: &mut dyn FnMut(&mut Engine) -> Option<Scored>,
) -> Result<Replay, Refused> {
    let basis = if recorded { Basis::AsSent } else { Basis::Unpruned };
    let mut run = Run {
        engine: Engine::with_basis(cwd, basis),
        masking,
        origin: 0,
        evidence: None,
        replay: Replay { requests: Vec::new(), recorded, priced: true, charged: 0.0 },
        trigger: None,
        edits: Vec::new(),
    };
    for mut step in steps {
        if let Some(tariff) = tariff {
            reprice(&mut step, tariff);
        }
        match step {
            Step::Message(message) if message.reply().is_some() => run.request(message, score)?,
            Step::Message(message) => run.add(message),
            Step::Ledger(Event::Cut(cut)) => run.cut(cut),
            Step::Touch { .. } | Step::Ledger(Event::Scored(_)) => run.engine.push(step),
            Step::Compaction { .. } | Step::HostEdit { .. } | Step::Ledger(_) => {
                run.engine.push(step);
                run.evidence = None;
            }
        }
    }
    Ok(run.replay)
}

fn reprice(step: &mut Step, tariff: Tariff) {
    match step {
        Step::Message(Message { role: Role::Reply(reply), .. }) => {
            let model = &mut reply.model;
            // A provider that was asked to keep its cache longer does not drop it at this ttl.
            model.cache_expires &= model.tariff.ttl <= tariff.ttl;
            model.tariff = tariff;
            model.input_price = None;
            model.binding = Binding::None;
            model.id.clear();
        }
        Step::Touch { model, .. } => model.clear(),
        _ => {}
    }
}

struct Run<'a> {
    engine: Engine,
    masking: &'a mut dyn Masking,
    /// That of the latest message.
    origin: usize,
    /// `None` when the window has changed in a way that it cannot follow.
    evidence: Option<Evidence>,
    replay: Replay,
    /// The cut for the next request.
    trigger: Option<Trigger>,
    edits: Vec<Edit>,
}

impl Run<'_> {
    fn add(&mut self, message: Message) {
        self.origin = message.origin;
        self.engine.push(Step::Message(message));
        self.note(self.engine.conversation().items().len() - 1);
    }

    fn note(&mut self, position: Position) {
        if let Some(evidence) = &mut self.evidence {
            let sent = Sent { position, stub: self.engine.stub(position) };
            evidence.set(self.engine.conversation(), sent);
        }
    }

    fn cut(&mut self, cut: Cut) {
        self.trigger = Some(cut.trigger);
        self.engine.push(Step::Ledger(Event::Cut(cut.clone())));
        for mut stub in cut.stubs {
            let conversation = self.engine.conversation();
            let found = conversation.find(stub.omission.reference);
            let Some(position) = found.filter(|&at| self.engine.stub(at).is_some()) else {
                continue;
            };
            let masker = self.masking.after(self.origin);
            let source = conversation
                .call(position)
                .map(|call| stub::describe(call, Some(masker)))
                .unwrap_or_default();
            if self.replay.recorded {
                // A recorded stub was screened again on its way out, or was made with masking off.
                stub.text = masker.mask(&stub.text).text.into_owned();
            }
            self.edits.push(Edit { origin: conversation.message(position).origin, source, stub });
            self.note(position);
        }
    }

    fn request(
        &mut self,
        message: Message,
        score: &mut dyn FnMut(&mut Engine) -> Option<Scored>,
    ) -> Result<(), Refused> {
        let Some(reply) = message.reply() else { return Ok(()) };
        self.replay.priced &= reply.model.input_price.is_some();
        self.replay.charged += reply.charged;
        if !self.replay.recorded {
            let request =
                Request { model: reply.model.clone(), now: message.at, ..Request::default() };
            if let Plan::Cut(cut) =
                self.engine.plan_masked(&request, self.masking.after(self.origin))?
            {
                self.cut(cut);
            }
        }
        let scored = score(&mut self.engine);
        let conversation = self.engine.conversation();
        let evidence = self.evidence.get_or_insert_with(|| Evidence::of(&self.engine));
        let missed = evidence.missed(conversation, reply);
        let page = |&at: &Position| conversation.items()[at].text_tokens.min(RECALL_PAGE_TOKENS);
        let (origin, recalled) = (message.origin, missed.iter().map(page).sum());
        self.add(message);
        scored.into_iter().for_each(|scored| self.engine.push(Step::Ledger(Event::Scored(scored))));
        let mut meter = *self.engine.meter();
        // A run that was recorded with ctx on has its real recalls in it already.
        if !missed.is_empty() && !self.replay.recorded {
            self.engine.books_mut().enter_recall(recalled);
            meter.with.bill = self.engine.meter().with.bill;
        }
        let (trigger, edits) = (self.trigger.take(), std::mem::take(&mut self.edits));
        let missed = !missed.is_empty();
        self.replay.requests.push(Replayed { origin, meter, trigger, edits, missed });
        Ok(())
    }
}
