//! The replay itself.

use ctx_core::text::clip;
use ctx_egress::Masker;

use super::misses::MissFinder;
use super::outcome::{Edit, Replay, Replayed, ReplayedFold, ReplayedMark};
use super::pricing::{Pricing, Substitute};
use super::recording::has_decisions;
use super::tally::{RequestKey, Tally};
use crate::config::Config;
use crate::conversation::{Message, Position, describe};
use crate::cost::{Density, Meter, UsageBasis};
use crate::edits::{CacheMark, Cut, Detail, Event, Fold, Scored, Trigger};
use crate::engine::Engine;
use crate::models::{HOUR, Tariff};
use crate::plan::{Plan, Refused, Request};
use crate::step::Step;

/// Prompts that hold less than this share of their text at four bytes a token have been trimmed.
const TRIMMED: f64 = 0.7;
/// How much of each folded message is kept to be shown.
const SHOWN_BYTES: usize = 240;

/// What a live run would have known to be private, as a replay goes on.
pub trait Masking {
    /// Learns from the next step.
    fn observe(&mut self, step: &Step);
    /// The masker, with what it has learned so far.
    fn masker(&self) -> &Masker;
}

/// A masker alone learns nothing.
impl Masking for Masker {
    fn observe(&mut self, _step: &Step) {}

    fn masker(&self) -> &Masker {
        self
    }
}

/// Replays `steps`. With a `tariff`, every request is priced by it, as if one model had answered.
///
/// Each decision sees only the steps before its request, with that request's time and model.
pub fn replay(cwd: &str, steps: Vec<Step>, tariff: Option<Tariff>) -> Result<Replay, Refused> {
    let pricing = Pricing { substitute: tariff.map(Substitute::Tariff), ..Pricing::default() };
    Replayer { pricing, ..Replayer::new(Config::new(cwd)) }.run(steps)
}

/// A [`replay`] with more options.
pub struct Replayer<'a> {
    /// What the engine is set up with.
    pub config: Config,
    /// The prices, where they are not those in the steps.
    pub pricing: Pricing,
    /// The steps are known to be of a run with ctx on, even if it decided nothing there.
    pub is_recorded: bool,
    /// What masks the originals that stubs are written from. Without it, secrets are blanked out.
    pub masking: Option<&'a mut dyn Masking>,
    /// A classifier, for steps [`without_cuts`](crate::without_cuts). It is asked after each
    /// request has left, so its answer counts from the next one, as that of a quick classifier does
    /// live.
    pub score: Option<Scorer<'a>>,
}

type Scorer<'a> = &'a mut dyn FnMut(&Engine) -> Option<Scored>;

impl Replayer<'_> {
    /// A replayer with no options set.
    pub fn new(config: Config) -> Self {
        Self { config, pricing: Pricing::default(), is_recorded: false, masking: None, score: None }
    }

    /// Replays `steps`.
    pub fn run(self, steps: Vec<Step>) -> Result<Replay, Refused> {
        let Self { config, pricing, is_recorded, masking, mut score } = self;
        let recorded = score.is_none() && (is_recorded || has_decisions(&steps));
        let basis = match (recorded, pricing.has_other_cache()) {
            (true, _) => UsageBasis::AsSent,
            (false, true) => UsageBasis::OtherCache,
            (false, false) => UsageBasis::Unpruned,
        };
        let hindsight = (!recorded).then(|| Density::of_recording(&steps));
        let shows_originals = masking.is_some();
        let mut blank = Masker::blank();
        let masking: &mut dyn Masking = match masking {
            Some(masking) => masking,
            None => &mut blank,
        };
        let mut run = Run {
            engine: Engine::with_basis(config, basis, hindsight),
            waiting: Vec::new(),
            misses: None,
            replay: Replay { recorded, priced: true, ..Replay::default() },
            room: 0,
            text: 0,
            trigger: None,
            mark: CacheMark::default(),
            edits: Vec::new(),
            folds: Vec::new(),
            shows_originals,
        };
        let mut latest_model = String::new();
        for mut step in steps {
            pricing.apply(&mut step, &mut latest_model);
            match &step {
                Step::Message(message)
                    if message.reply().is_some_and(|reply| !reply.is_unbilled) =>
                {
                    run.plan(message, masking.masker())?;
                    let scored = score.as_mut().and_then(|score| score(&run.engine));
                    masking.observe(&step);
                    run.answer(step, scored);
                }
                _ => {
                    masking.observe(&step);
                    run.follow(step, masking.masker());
                }
            }
        }
        let was_trimmed = !recorded && run.room as f64 <= TRIMMED * run.text as f64 && run.text > 0;
        Ok(Replay { was_trimmed, ..run.replay })
    }
}

struct Run {
    engine: Engine,
    /// Steps that follow a change to history. The engine takes them together, which is cheaper.
    waiting: Vec<Step>,
    /// `None` when the window has changed in a way that the finder cannot follow.
    misses: Option<MissFinder>,
    replay: Replay,
    /// The trigger, the stubs and the folds of the cut for the next request.
    trigger: Option<Trigger>,
    edits: Vec<Edit>,
    folds: Vec<ReplayedFold>,
    /// The cache mark of the previous request.
    mark: CacheMark,
    shows_originals: bool,
    /// Over all requests: the room that their prompts had for messages, and those messages' text,
    /// both in tokens.
    room: u64,
    text: u64,
}

impl Run {
    /// Takes in a step that is not a reply.
    fn follow(&mut self, step: Step, masker: &Masker) {
        match step {
            Step::Ledger(Event::Cut(cut)) => self.cut(cut, masker),
            Step::Message(_) if self.waiting.is_empty() => self.add(step),
            Step::Aside { .. } | Step::Rewind | Step::SecretSites(_) => {}
            Step::Touch { .. } | Step::Ledger(Event::Scored(_) | Event::Mark(_))
                if self.waiting.is_empty() =>
            {
                self.engine.push(step);
            }
            _ => {
                self.waiting.push(step);
                self.misses = None;
            }
        }
    }

    fn add(&mut self, message: Step) {
        self.engine.push(message);
        if let Some(misses) = &mut self.misses {
            misses.add(&self.engine, self.engine.conversation().items().len() - 1);
        }
    }

    fn cut(&mut self, cut: Cut, masker: &Masker) {
        self.trigger = Some(cut.trigger);
        self.engine.extend(self.waiting.drain(..).chain([Step::Ledger(Event::Cut(cut.clone()))]));
        cut.folds.into_iter().for_each(|fold| self.note_fold(fold, masker));
        for mut stub in cut.stubs {
            let conversation = self.engine.conversation();
            let found = conversation.find(stub.omission.reference);
            let Some(position) = found.filter(|&at| self.engine.stub(at).is_some()) else {
                continue;
            };
            let call = conversation.call(position);
            let source = call.map(|call| describe(call, Some(masker))).unwrap_or_default();
            if self.replay.recorded {
                // A recorded stub was screened again on its way out, or was made with masking off.
                stub.text = masker.mask(&stub.text).text.into_owned();
            }
            let original = conversation.content(position).text();
            let start = || clip(&masker.mask(original).text, 4 * SHOWN_BYTES).into_owned();
            let replaced = self.shows_originals.then(start).unwrap_or_default();
            let origin = conversation.message(position).origin;
            self.edits.push(Edit { origin, source, replaced, stub });
            if let Some(misses) = &mut self.misses {
                misses.note_edit(&self.engine, position);
            }
        }
    }

    fn note_fold(&mut self, mut fold: Fold, masker: &Masker) {
        let engine = &self.engine;
        let conversation = self.engine.conversation();
        let members = conversation.members(fold.reference).unwrap_or_default();
        let (Some(&first), Some(&last)) = (members.first(), members.last()) else { return };
        if engine.outgoing(first).fold.is_none() {
            return;
        }
        if let Some(misses) = &mut self.misses {
            members.iter().for_each(|&position| misses.note_edit(engine, position));
        }
        if self.replay.recorded {
            fold.text = masker.mask(&fold.text).text.into_owned();
        }
        let start = |&at: &Position| {
            clip(masker.mask(&conversation.transcript(at)).text.trim_end(), SHOWN_BYTES)
                .into_owned()
                + "\n"
        };
        let is_shown = self.shows_originals && fold.detail == Detail::Full;
        self.folds.push(ReplayedFold {
            origins: (conversation.message(first).origin, conversation.message(last).origin),
            replaced: members.iter().filter(|_| is_shown).map(start).collect(),
            tokens: engine.whole_tokens(members),
            fold,
        });
    }

    /// Makes the decision before the request that `message` answers.
    fn plan(&mut self, message: &Message, masker: &Masker) -> Result<(), Refused> {
        self.engine.extend(self.waiting.drain(..));
        let Some(reply) = message.reply().filter(|_| !self.replay.recorded) else { return Ok(()) };
        let request = Request { model: reply.model.clone(), now: message.at, ..Request::default() };
        if let Plan::Cut(cut) = self.engine.plan_masked(&request, masker)? {
            self.cut(cut, masker);
        } else if let Some(mark) = self.engine.plan_mark(&request) {
            self.engine.push(Step::Ledger(Event::Mark(mark)));
        }
        Ok(())
    }

    /// Takes in a reply, and bills its request and any recall that it would have needed.
    fn answer(&mut self, step: Step, scored: Option<Scored>) {
        let Step::Message(message) = &step else { return };
        let Some(reply) = message.reply() else { return };
        self.replay.priced &= reply.model.input_price.is_some();
        if reply.model.is_price_assumed && !self.replay.assumed_models.contains(&reply.model.id) {
            self.replay.assumed_models.push(reply.model.id.clone());
        }
        self.replay.own_tariffs.extend(reply.model.own_tariff.clone());
        self.replay.read_price = reply.model.tariff.read;
        self.replay.charged += reply.charged;
        let conversation = self.engine.conversation();
        let misses = self.misses.get_or_insert_with(|| MissFinder::of(&self.engine));
        let missed = misses.missed(&self.engine, reply);
        let text = self.engine.text_tokens();
        let recalled: Vec<u64> =
            missed.iter().map(|&at| conversation.items()[at].text_tokens).collect();
        let missed = !missed.is_empty();
        let position = conversation.items().len();
        self.add(step);
        self.engine.extend(scored.map(|scored| Step::Ledger(Event::Scored(scored))));
        let mut meter = *self.engine.costs().meter_in_hindsight();
        // A run that was recorded with ctx on has its real recalls in it already.
        if missed && !self.replay.recorded {
            self.engine.note_missed(&recalled);
            meter.with.bill = self.engine.costs().meter_in_hindsight().with.bill;
        }
        // A subagent can begin with a request of its parent's, which is larger than any of its own.
        let prompt = meter.without.context;
        self.room += prompt.checked_sub(self.engine.costs().fixed()).unwrap_or(prompt);
        self.text += text;
        self.report(position, &meter, missed);
    }

    /// Adds the request that the reply at `position` answered, and that left this `meter`.
    fn report(&mut self, position: Position, meter: &Meter, missed: bool) {
        let message = self.engine.conversation().message(position);
        let Some(reply) = message.reply() else { return };
        let tally = Tally::of(reply, message.at, &self.replay.meter(), meter);
        let conversation = self.engine.conversation();
        let mark = self.engine.ledger().mark();
        let marking = (std::mem::replace(&mut self.mark, mark) != mark).then(|| {
            let end = mark.before.and_then(|reply| conversation.find(reply));
            ReplayedMark {
                origin: end.map_or(0, |reply| conversation.message(reply).origin),
                ttl: if mark.is_for_an_hour { HOUR } else { reply.model.tariff.ttl },
            }
        });
        self.replay.requests.push(Replayed {
            mark: marking,
            origin: message.origin,
            meter: *meter,
            tally: Tally { misses: missed.into(), ..tally },
            key: RequestKey::of(message, reply.usage),
            trigger: self.trigger.take(),
            edits: std::mem::take(&mut self.edits),
            folds: std::mem::take(&mut self.folds),
            missed,
        });
    }
}
