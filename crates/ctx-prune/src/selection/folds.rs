//! Turns the runs of old rounds into the folds of one cut, and shortens the oldest recaps.

use std::cell::OnceCell;

use ctx_egress::Masker;

use super::holders::Holders;
use super::runs::{Run, follows};
use crate::config::Tuning;
use crate::conversation::{Conversation, FoldRef, Position};
use crate::edits::recap::{self, LineFilter, Recap};
use crate::edits::{Detail, Fold, Project, View};

/// A full recap up to this size is written again with its neighbour, to save a header.
const SMALL_TOKENS: u64 = 300;
/// The most rounds that one brief recap stands for.
const MOST_BRIEF_ROUNDS: u32 = 400;
/// The most rounds that one bare recap stands for. There is a limit because a host stores all of a
/// fold's members again each time that the fold grows.
const MOST_BARE_ROUNDS: u32 = 1_000;

/// Rounds that are sent as one recap after the cut.
pub(super) struct Stretch {
    pub(super) members: Vec<Position>,
    rounds: u32,
    /// The size of its recap, as it is or as it is expected to be.
    tokens: u64,
    detail: Detail,
    /// The stretch needs a new recap. Otherwise it is a fold in force that stays as it is.
    is_new: bool,
}

pub(super) struct FoldPlanner<'a> {
    pub(super) conversation: &'a Conversation,
    pub(super) view: &'a View,
    pub(super) tuning: &'a Tuning,
    pub(super) project: &'a Project,
    /// The messages before this one stay as they are sent now.
    pub(super) floor: Position,
    /// Made when the first recap is written, and reused for the others.
    pub(super) line_filter: OnceCell<LineFilter>,
}

impl FoldPlanner<'_> {
    /// The stretches that need a new recap if `runs` are folded, oldest first.
    pub(super) fn stretches(&self, runs: &[Run]) -> Vec<Stretch> {
        let parts = runs
            .iter()
            .flat_map(|run| run.rounds.chunks(self.tuning.rounds_per_recap.max(1) as usize));
        let new = parts.map(|rounds| Stretch {
            members: rounds.iter().flat_map(|round| round.members.iter().copied()).collect(),
            rounds: rounds.len() as u32,
            tokens: recap::HEADER_TOKENS
                + rounds.iter().map(|round| round.recap_tokens).sum::<u64>(),
            detail: Detail::Full,
            is_new: true,
        });
        let mut all: Vec<Stretch> = new.chain(self.in_force()).collect();
        all.sort_by_key(|stretch| stretch.members[0]);
        self.shorten_oldest(&mut all);
        let mut joined: Vec<Stretch> = Vec::new();
        for next in all {
            match joined.last_mut().filter(|last| self.belong_together(last, &next)) {
                Some(last) => {
                    last.members.extend(next.members);
                    last.rounds += next.rounds;
                    last.tokens += next.tokens;
                    last.is_new = true;
                }
                None => joined.push(next),
            }
        }
        joined.retain(|stretch| stretch.is_new);
        joined
    }

    /// What is left of the fold at `position` once the rounds that hold any of `freed` are whole.
    pub(super) fn remains(&self, position: Position, freed: &[Position]) -> Vec<Stretch> {
        let Some(folded) = self.view.folded(position) else { return Vec::new() };
        let round = |&at: &Position| self.conversation.items()[at].round;
        let is_out = |at: &Position| {
            !self.conversation.is_sent(*at) || freed.iter().any(|member| round(member) == round(at))
        };
        let parts = folded.members.split(is_out).filter(|part| !part.is_empty());
        let stretch = |members: &[Position]| Stretch {
            members: members.into(),
            rounds: round(&members[members.len() - 1]) - round(&members[0]) + 1,
            tokens: 0,
            detail: folded.fold.detail,
            is_new: true,
        };
        parts
            .filter(|part| self.conversation.message(part[0]).reply().is_some())
            .map(stretch)
            .collect()
    }

    /// The folds that may change. One whose start a compaction has taken is left as it is.
    fn in_force(&self) -> impl Iterator<Item = Stretch> {
        self.conversation.window_from(self.floor).iter().filter_map(|&position| {
            let folded =
                self.view.folded(position).filter(|folded| folded.members[0] == position)?;
            let members = folded.members.clone();
            let fold = &folded.fold;
            let rounds = fold.reference.rounds;
            let tokens = fold.tokens();
            let detail = fold.detail;
            Some(Stretch { members, rounds, tokens, detail, is_new: false })
        })
    }

    fn shorten_oldest(&self, stretches: &mut [Stretch]) {
        let mut full = 0;
        let mut brief = 0;
        for stretch in stretches.iter_mut().rev() {
            let was = stretch.detail;
            full += stretch.tokens;
            if was == Detail::Full && full > self.tuning.room_for_recaps {
                stretch.detail = Detail::Brief;
                stretch.tokens = stretch.tokens.min(recap::BRIEF_TOKENS / 2);
            }
            brief += if stretch.detail == Detail::Full { 0 } else { stretch.tokens };
            if brief > self.tuning.room_for_brief_recaps {
                stretch.detail = Detail::Bare;
            }
            stretch.is_new |= stretch.detail != was;
        }
    }

    fn belong_together(&self, first: &Stretch, next: &Stretch) -> bool {
        let rounds = first.rounds + next.rounds;
        let fit_one_recap = match first.detail {
            Detail::Full => {
                first.tokens.min(next.tokens) <= SMALL_TOKENS
                    && rounds <= self.tuning.rounds_per_recap
            }
            Detail::Brief => rounds <= MOST_BRIEF_ROUNDS,
            Detail::Bare => rounds <= MOST_BARE_ROUNDS,
        };
        first.detail == next.detail
            && (first.is_new || next.is_new)
            && fit_one_recap
            && follows(self.conversation, first.members[first.members.len() - 1], next.members[0])
    }

    /// The folds for `stretches`, whose present text `holders` no longer counts.
    pub(super) fn write(
        &self,
        stretches: &[Stretch],
        holders: &mut Holders,
        masker: &Masker,
    ) -> Vec<Fold> {
        let mut folds = Vec::new();
        let mut rest = stretches;
        // The first recap explains what recaps are. If its fold saves nothing and is dropped, the
        // next one explains instead.
        while let [first, later @ ..] = rest
            && folds.is_empty()
            && !self.is_explained_before(first.members[0])
        {
            folds.extend(self.fold(first, true, holders, masker));
            rest = later;
        }
        // Newest first, so that a shared name stays in the recap that is shortened last.
        let others =
            rest.iter().rev().filter_map(|stretch| self.fold(stretch, false, holders, masker));
        folds.extend(others.collect::<Vec<_>>().into_iter().rev());
        folds
    }

    /// Assigns each replaced note to the first of the new `folds` that ends after it, unless a fold
    /// that stays already leaves the note out.
    pub(super) fn add_replaced_notes(&self, folds: &mut [Fold]) {
        let conversation = self.conversation;
        let view = self.view;
        let taken_in = folds.iter().flat_map(|fold| &fold.takes_in);
        let ending = taken_in.filter_map(|&first| view.folded(conversation.find(first)?));
        let freed: Vec<Position> = ending.flat_map(|folded| folded.notes.clone()).collect();
        let mut notes = conversation.replaced_notes(self.floor);
        notes.retain(|note| {
            freed.contains(note) || !view.outgoing(conversation, *note).is_replaced_note
        });
        for fold in folds {
            let end =
                conversation.members(fold.reference).and_then(|members| members.last().copied());
            while let Some(note) = notes.pop_if(|note| Some(*note) < end) {
                fold.notes.push(conversation.reference(note));
            }
        }
    }

    /// Whether a recap that is sent before `position` says what recaps are.
    fn is_explained_before(&self, position: Position) -> bool {
        let earlier = self.conversation.window().iter().filter(|&&at| at < position);
        let mut folds = earlier
            .filter_map(|&at| self.view.folded(at))
            .filter(|folded| !folded.members.contains(&position));
        folds.any(|folded| {
            folded.fold.text.lines().next().is_some_and(|line| line.contains(recap::EXPLANATION))
        })
    }

    fn fold(
        &self,
        stretch: &Stretch,
        explains: bool,
        holders: &mut Holders,
        masker: &Masker,
    ) -> Option<Fold> {
        let conversation = self.conversation;
        let members = &stretch.members[..];
        let ledger = self.view.ledger();
        let reference =
            FoldRef { first: conversation.reference(members[0]), rounds: stretch.rounds };
        let recap = Recap {
            conversation,
            masker,
            project: self.project,
            line_filter: self.line_filter.get_or_init(|| LineFilter::of(conversation)),
            reference,
            members,
            tuning: self.tuning,
            explains,
        };
        let (text, label) = recap.write(stretch.detail, |name| holders.has(name));
        let refs = members.iter().map(|&at| conversation.reference(at));
        let has_edit =
            |&member: &_| ledger.stub(member).is_some() || ledger.fold_from(member).is_some();
        let fold = Fold {
            reference,
            fingerprint: Fold::fingerprint_of(conversation, members),
            label,
            takes_in: refs.filter(has_edit).collect(),
            notes: Vec::new(),
            detail: stretch.detail,
            text,
        };
        let whole: u64 =
            members.iter().map(|&at| conversation.items()[at].bulk.with_attachments()).sum();
        if fold.tokens() >= whole {
            return None;
        }
        holders.add(&fold.text);
        Some(fold)
    }
}
