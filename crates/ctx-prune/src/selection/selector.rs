//! Follows the window, and says at any request which results and rounds are stale.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use ctx_core::Reason;
use ctx_egress::Masker;

use super::backlog::{Backlog, Candidate};
use super::folds::FoldPlanner;
use super::holders::Holders;
use super::liveness::{FileId, Liveness, Moment};
use super::old_round::OldRound;
use super::runs::{Run, Runs};
use super::score::Score;
use super::stubs;
use super::why_whole::WhyWhole;
use crate::config::Tuning;
use crate::conversation::{Change, Conversation, Position};
use crate::edits::{Cut, Detail, EXCERPT_TOKENS, Fold, Form, Project, Scored, Stub, View};

#[derive(Debug)]
pub(crate) struct Selector {
    tuning: Tuning,
    liveness: Liveness,
    project: Project,
    backlog: Backlog,
    scores: BTreeMap<Position, Score>,
}

impl Selector {
    pub(crate) fn new(tuning: &Tuning) -> Self {
        let liveness = Liveness::new(tuning);
        Self {
            tuning: *tuning,
            liveness,
            project: Project::default(),
            backlog: Backlog::default(),
            scores: BTreeMap::new(),
        }
    }

    /// Notes a new message. Unlike [`Self::observe`], this is called only once for each message.
    pub(crate) fn note_message(&mut self, conversation: &Conversation, position: Position) {
        self.liveness.note_read(&conversation.items()[position]);
    }

    /// Replaces the tuning. The window must then be observed again.
    pub(crate) fn retune(&mut self, tuning: &Tuning) {
        self.tuning = *tuning;
        self.liveness.tuning = *tuning;
    }

    /// Forgets the window, so that it can be observed again.
    pub(crate) fn clear_window(&mut self) {
        self.liveness.clear_window();
        self.project = Project::default();
        self.backlog = Backlog::default();
    }

    /// Takes in the next message of the window.
    pub(crate) fn observe(&mut self, conversation: &Conversation, position: Position) {
        self.liveness.observe(conversation, position);
        self.project.observe(conversation, &conversation.items()[position]);
    }

    /// Moves the rounds that have left the tail into the backlog. A candidate's estimate depends on
    /// when it is made, so the engine calls this only at steps, and never while it plans.
    pub(crate) fn settle(&mut self, conversation: &Conversation, view: &View) {
        let arrivals = self.backlog.arrivals(conversation, view, &self.liveness, &self.tuning);
        self.backlog.extend(arrivals);
    }

    pub(crate) fn note_scores(&mut self, conversation: &Conversation, scored: &Scored) {
        let round = conversation.round();
        let score =
            |(&reference, &needed)| Some((conversation.find(reference)?, Score { needed, round }));
        self.scores.extend(scored.scores.iter().filter_map(score));
    }

    /// Notes a cut that `view` has applied.
    pub(crate) fn note_cut(&mut self, conversation: &Conversation, view: &View, cut: &Cut) {
        self.backlog.drop_summarized(view);
        let gone = cut.stubs.iter().filter(|stub| stub.omission.reason == Reason::Stale);
        for position in gone.filter_map(|stub| conversation.find(stub.omission.reference)) {
            self.liveness.note_cut(&conversation.items()[position]);
        }
        let folded = cut.folds.iter().filter(|fold| fold.detail == Detail::Full);
        for position in folded.filter_map(|fold| conversation.members(fold.reference)).flatten() {
            if self.liveness.successor(position).is_none() {
                self.liveness.note_cut(&conversation.items()[position]);
            }
        }
    }

    /// The choices for a request that is made now, among the messages from `floor` on.
    pub(crate) fn select<'a>(
        &'a self,
        conversation: &'a Conversation,
        view: &'a View,
        floor: Position,
    ) -> Selection<'a> {
        let arrivals = self.backlog.arrivals(conversation, view, &self.liveness, &self.tuning);
        let stable_stubs = view
            .pointers_from(floor)
            .take_while(|_| floor > 0)
            .filter(|pointer| pointer.stub < floor);
        let cited = stable_stubs.map(|pointer| pointer.copy).collect();
        Selection { selector: self, conversation, view, arrivals, floor, cited }
    }
}

/// The candidates at one request.
pub(crate) struct Selection<'a> {
    selector: &'a Selector,
    conversation: &'a Conversation,
    view: &'a View,
    arrivals: Backlog,
    /// The messages before this one stay as they are sent now.
    floor: Position,
    /// The results that a stub before `floor` points to. They stay whole, so that the stub stays
    /// true.
    cited: BTreeSet<Position>,
}

/// What a cut would do, before it is written.
pub(crate) struct Estimate {
    /// The first message that the cut would change, if any.
    pub(crate) first: Option<Position>,
    pub(crate) change: Change,
}

/// A result that should shrink at the next cut.
struct Stale {
    position: Position,
    form: Form,
    /// The approximate effect of shrinking the result.
    change: Change,
}

impl Selection<'_> {
    fn candidates(&self) -> impl Iterator<Item = &Candidate> {
        let lists = [&self.selector.backlog.candidates, &self.arrivals.candidates];
        let start =
            |list: &[Candidate]| list.partition_point(|result| result.position < self.floor);
        lists.into_iter().flat_map(move |list| &list[start(list)..])
    }

    fn rounds(&self) -> impl Iterator<Item = &OldRound> {
        let lists = [&self.selector.backlog.rounds, &self.arrivals.rounds];
        let start = |list: &[OldRound]| list.partition_point(|round| round.reply() < self.floor);
        lists.into_iter().flat_map(move |list| &list[start(list)..])
    }

    /// What a result that shows `files` should shrink to. `None` keeps it whole.
    fn verdict(&self, position: Position, files: &[FileId], moment: Moment) -> Option<Form> {
        let Selector { liveness, scores, .. } = self.selector;
        let item = &self.conversation.items()[position];
        let score = scores.get(&position).copied();
        liveness
            .verdict(item, position, files, score, moment)
            .filter(|_| !self.cited.contains(&position))
    }

    /// The runs of rounds that can be folded at `moment`, oldest first.
    fn runs(&self, moment: Moment) -> Vec<Run<'_>> {
        let Selector { tuning, liveness, .. } = self.selector;
        let view = self.view;
        let rounds: Vec<_> = self.rounds().collect();
        let is_wanted = |position, files: &[FileId]| {
            let is_summarized = view.stub(position).is_some_and(|stub| stub.form == Form::Summary);
            !is_summarized && self.verdict(position, files, moment) != Some(Form::Summary)
        };
        Runs { conversation: self.conversation, view, liveness, tuning }.of(
            &rounds,
            moment.round,
            is_wanted,
        )
    }

    /// The results outside `runs` that are stale at `moment`, oldest first.
    fn stale(&self, runs: &[Run], moment: Moment) -> impl Iterator<Item = Stale> {
        let is_folded = move |position: Position| {
            let started = runs.partition_point(|run| run.rounds[0].reply() < position);
            let last = runs[..started].last().and_then(|run| run.rounds.last()?.members.last());
            last.is_some_and(|&last| position <= last)
        };
        let candidates = self.candidates().filter(move |candidate| !is_folded(candidate.position));
        candidates.filter_map(move |&Candidate { position, ref files, summary_tokens }| {
            let item = &self.conversation.items()[position];
            let stub = self.view.stub(position);
            let form = self.verdict(position, files, moment)?;
            let excerpt = if form == Form::Excerpt { EXCERPT_TOKENS } else { 0 };
            let sent = stub.map_or(item.text_tokens, Stub::tokens);
            let change = Change::of_result(sent, summary_tokens + excerpt);
            let shrinks = stub.is_none_or(|stub| stub.form != form);
            let pays = sent >= change.added + self.selector.tuning.min_gain;
            (shrinks && pays).then_some(Stale { position, form, change })
        })
    }

    /// What a cut at `moment` would change.
    pub(crate) fn estimate(&self, moment: Moment) -> Estimate {
        let runs = self.runs(moment);
        let stubs = self.stale(&runs, moment).map(|result| (result.position, result.change));
        let folds = runs.iter().map(|run| (run.rounds[0].reply(), run.change));
        let mut estimate = Estimate { first: None, change: Change::default() };
        for (position, change) in stubs.chain(folds).chain(self.shortening()) {
            estimate.first = Some(estimate.first.map_or(position, |first| first.min(position)));
            estimate.change += change;
        }
        estimate
    }

    /// About what making the oldest recaps brief would change, if they are too many and may change.
    fn shortening(&self) -> Option<(Position, Change)> {
        let excess = self.view.full_recaps().checked_sub(self.selector.tuning.room_for_recaps)?;
        (self.floor == 0).then_some((0, Change::of_result(excess, 0)))
    }

    /// The messages that some later cut would take, once nothing holds them any more.
    pub(crate) fn perishable(&self) -> BTreeSet<Position> {
        let moment = Moment { round: self.conversation.round(), has_room: false }.much_later();
        let runs = self.runs(moment);
        let rounds = runs.iter().flat_map(|run| &run.rounds);
        let folded = rounds.flat_map(|round| round.members.iter().copied());
        let tail_start = self.selector.backlog.messages + self.arrivals.messages;
        let is_work = |&at: &Position| {
            let message = self.conversation.message(at);
            message.result().is_some()
                || message.reply().is_some_and(|reply| !reply.calls.is_empty())
        };
        let recent = self.conversation.window()[tail_start..].iter().copied().filter(is_work);
        folded
            .chain(self.stale(&runs, moment).map(|result| result.position))
            .chain(recent)
            .collect()
    }

    /// Each result of the window that is sent whole at `moment`, with the reason.
    pub(crate) fn why_whole(&self, moment: Moment) -> BTreeMap<Position, WhyWhole> {
        let &Self { conversation, view, selector, .. } = self;
        let runs = self.runs(moment);
        let folded = runs.iter().flat_map(|run| &run.rounds).flat_map(|round| &round.members);
        let stale = self.stale(&runs, moment).map(|result| result.position);
        let old: BTreeSet<Position> = folded.copied().chain(stale).collect();
        let tail_start = selector.backlog.messages + self.arrivals.messages;
        let standing = |index: usize, position: Position| {
            let item = &conversation.items()[position];
            let files = selector.liveness.files_read(item);
            match self.verdict(position, &files, moment) {
                _ if index >= tail_start => WhyWhole::Recent,
                _ if old.contains(&position) => WhyWhole::Old,
                Some(_) => WhyWhole::Small,
                None if item.is_lasting() => WhyWhole::Lasting,
                None if item.is_recall() => WhyWhole::Recalled,
                None => WhyWhole::InUse,
            }
        };
        let mut standings = BTreeMap::new();
        for (index, &position) in conversation.window().iter().enumerate() {
            let item = &conversation.items()[position];
            if item.result.is_some() && view.outgoing(conversation, position).is_whole() {
                let held = WhyWhole::of_protected(item, conversation, view);
                standings.insert(position, held.unwrap_or_else(|| standing(index, position)));
            }
        }
        standings
    }

    /// The stubs and folds of a cut at `moment`.
    pub(crate) fn edits(&self, moment: Moment, masker: &Masker) -> (Vec<Stub>, Vec<Fold>) {
        let &Self { conversation, view, selector, .. } = self;
        let runs = self.runs(moment);
        let mut holders = Holders::new(conversation, view);
        let mut forms: BTreeMap<_, _> =
            self.stale(&runs, moment).map(|stale| (stale.position, stale.form)).collect();
        let stretches = self.fold_planner().stretches(&runs);
        let stretched = stretches.iter().flat_map(|stretch| &stretch.members);
        stretched.chain(forms.keys()).for_each(|&position| holders.remove(position));
        let mut folds = self.fold_planner().write(&stretches, &mut holders, masker);
        self.fold_planner().add_replaced_notes(&mut folds);

        let members = folds.iter().filter_map(|fold| conversation.members(fold.reference));
        let folded: BTreeSet<Position> = members.flatten().collect();
        let goes = |at: Position| folded.contains(&at);
        // The stubs that this cut would make untrue are written again.
        for orphan in
            stubs::orphans(conversation, view, self.floor, |at| forms.contains_key(&at) || goes(at))
        {
            if !goes(orphan) && forms.insert(orphan, Form::Summary).is_none() {
                holders.remove(orphan);
            }
        }
        let state = (conversation, view, &selector.liveness, &selector.project);
        let stubs = stubs::write(state, &forms, goes, &mut holders, masker);
        (stubs.into_values().collect(), folds)
    }

    /// The folds that are left of those in force, once the rounds that hold `freed` are whole.
    pub(crate) fn folds_around(&self, freed: &[Position], masker: &Masker) -> Vec<Fold> {
        let firsts = freed.iter().filter_map(|&at| Some(self.view.folded(at)?.members[0]));
        let firsts = firsts.collect::<BTreeSet<_>>();
        let mut holders = Holders::new(self.conversation, self.view);
        firsts.iter().for_each(|&first| holders.remove(first));
        let remains = firsts.iter().flat_map(|&first| self.fold_planner().remains(first, freed));
        self.fold_planner().write(&remains.collect::<Vec<_>>(), &mut holders, masker)
    }

    fn fold_planner(&self) -> FoldPlanner<'_> {
        let Selector { tuning, project, .. } = self.selector;
        FoldPlanner {
            conversation: self.conversation,
            view: self.view,
            tuning,
            project,
            floor: self.floor,
            line_filter: OnceCell::new(),
        }
    }

    /// Whether a stub points to a copy that is no longer sent whole.
    pub(crate) fn has_orphans(&self) -> bool {
        !stubs::orphans(self.conversation, self.view, self.floor, |_| false).is_empty()
    }

    /// The whole candidates that nothing has replaced and that have no score yet.
    pub(crate) fn unsure(&self) -> Vec<Position> {
        let Selector { tuning, liveness, scores, .. } = self.selector;
        let is_unsure = |&position: &Position| {
            let item = &self.conversation.items()[position];
            let is_open = self.view.stub(position).is_none() && !scores.contains_key(&position);
            let is_sure =
                item.is_recall() || item.is_lasting() || liveness.successor(position).is_some();
            is_open && !is_sure && item.text_tokens >= tuning.min_scored_tokens
        };
        self.candidates().map(|candidate| candidate.position).filter(is_unsure).collect()
    }
}
