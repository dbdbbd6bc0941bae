//! Which results still matter: the files in use, and the results that a later one has replaced.

use std::collections::BTreeSet;

use ctx_core::Reason;
use ctx_core::name::file_name;
use foldhash::HashMap;

use super::score::Score;
use crate::config::Tuning;
use crate::conversation::{
    Conversation, Item, Key, Position, ResultInfo, Role, TASK_TOKENS, Use, is_partial, key,
    says_unchanged,
};
use crate::edits::Form;

/// What the messages of one window say about each other.
#[derive(Debug, Default)]
pub(crate) struct Liveness {
    pub(super) tuning: Tuning,
    files: Vec<File>,
    by_path: HashMap<String, FileId>,
    /// The round at which a file of this name was last spoken of.
    spoken: HashMap<Key, u32>,
    /// The latest result for each question, and with each text.
    answers: HashMap<Key, Position>,
    copies: HashMap<Key, Position>,
    successors: HashMap<Position, Position>,
    /// The round of the latest answer or change to a file. What was read since has not been used.
    last_use: u32,
    last_prompt: u32,
    /// `statements` has the size in tokens and position of each result that states the task and
    /// fits into `TASK_TOKENS`. `crowded_out` has those that had to give way.
    statements: BTreeSet<(u64, Position)>,
    crowded_out: BTreeSet<Position>,
    /// What came of cutting each file, keyed by the `Key` of its path. The map is kept when the
    /// window is cleared.
    cut_outcomes: HashMap<Key, CutOutcome>,
}

/// What came of cutting a file's last copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum CutOutcome {
    Cut,
    /// The cut proved too early.
    ReadAgain,
}

/// The point in the conversation at which results are judged.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    /// The present round, or a later one to see what would be old if no file were used until then.
    pub(crate) round: u32,
    /// There is room to keep what has been read and not yet used.
    pub(crate) has_room: bool,
}

impl Moment {
    /// More rounds than any hold lasts.
    const FOR_GOOD: u32 = 100_000;

    /// This moment, so many `rounds` on.
    pub(crate) fn after(self, rounds: u32) -> Self {
        Self { round: self.round + rounds, ..self }
    }

    /// This moment, once every hold that is counted in rounds has lapsed.
    pub(crate) fn much_later(self) -> Self {
        self.after(Self::FOR_GOOD)
    }
}

pub(crate) type FileId = usize;

#[derive(Debug, Default)]
struct File {
    path: Key,
    name: Key,
    /// The rounds at which a call last used the file in any way, read it, and changed it.
    used: Option<u32>,
    read: Option<u32>,
    changed: Option<u32>,
    /// The round of its latest whole copy, which shows every change before it.
    copied: Option<u32>,
    /// The results that show nothing but this file and have no successor.
    reads: Vec<Position>,
    newest_read: Option<Position>,
}

impl Liveness {
    pub(crate) fn new(tuning: &Tuning) -> Self {
        Self { tuning: *tuning, ..Self::default() }
    }

    /// Forgets the window, which is about to be read again.
    pub(crate) fn clear_window(&mut self) {
        *self = Self {
            cut_outcomes: std::mem::take(&mut self.cut_outcomes),
            ..Self::new(&self.tuning)
        };
    }

    /// Takes in the next message of the window.
    pub(crate) fn observe(&mut self, conversation: &Conversation, position: Position) {
        let item = &conversation.items()[position];
        match (&item.message.role, &item.result) {
            (Role::Reply(reply), _) => {
                self.note_mentions(item);
                if reply.calls.is_empty() {
                    self.last_use = item.round;
                }
            }
            (Role::User | Role::Summary, _) => {
                self.note_mentions(item);
                self.last_prompt = item.round;
            }
            (Role::Result(result), Some(info)) => {
                let succeeded = !result.is_error && !item.is_host_edited();
                for (used, path) in &info.action.files {
                    let id = self.file(path);
                    let file = &mut self.files[id];
                    file.used = Some(item.round);
                    if used.is_read() {
                        file.read = Some(item.round);
                    }
                    if used.is_change() {
                        file.changed = Some(item.round);
                    }
                }
                if succeeded {
                    if info.action.is_change {
                        self.last_use = item.round;
                    }
                    self.supersede(conversation, position, info);
                    if info.states_task {
                        self.make_room_for_statement(item.bulk.with_attachments(), position);
                    }
                }
            }
            _ => {}
        }
    }

    /// The largest of the earlier statements give way to a new one, so a short ticket outlasts a
    /// manual.
    fn make_room_for_statement(&mut self, tokens: u64, position: Position) {
        self.statements.retain(|(_, earlier)| !self.successors.contains_key(earlier));
        while self.statements.iter().map(|(size, _)| size).sum::<u64>() + tokens > TASK_TOKENS
            && let Some((_, largest)) = self.statements.pop_last()
        {
            self.crowded_out.insert(largest);
        }
        self.statements.insert((tokens, position));
    }

    /// Notes the file names in prose, since agents often speak of a file before they work on it.
    fn note_mentions(&mut self, item: &Item) {
        let text = item.content().text();
        let words = text.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
        for word in words.map(|word| word.trim_end_matches('.')).filter(|word| word.contains('.')) {
            self.spoken.insert(key(word), item.round);
        }
    }

    fn file(&mut self, path: &str) -> FileId {
        if let Some(&id) = self.by_path.get(path) {
            return id;
        }
        self.by_path.insert(path.into(), self.files.len());
        self.files.push(File { path: key(path), name: key(file_name(path)), ..File::default() });
        self.files.len() - 1
    }

    /// Records the earlier results that the one at `position` replaces.
    fn supersede(&mut self, conversation: &Conversation, position: Position, info: &ResultInfo) {
        let text = |position: Position| conversation.message(position).content.text();
        let own = text(position);
        let mut replaced = Vec::new();
        // Two files with the same text can part later, so neither stands in for the other.
        let source: Vec<&str> = info.action.reads().collect();
        let copy = self.copies.insert(key(own) ^ key(&source.join("\n")), position);
        replaced.extend(copy.filter(|&old| text(old) == own));
        let is_read = info.action.reads().next().is_some();
        // Some read tools answer "unchanged" in place of the text, and that is no copy.
        let is_copy_of = |old: Position| !is_read || own.len() * 4 >= text(old).len();
        let is_cut_off = || conversation.profile().may_have_cut_off(own);
        let stops_short = is_read && (is_partial(own) || is_cut_off());
        if let Some(question) = &info.action.question {
            let old = self.answers.insert(key(question), position);
            let covers = |old: Position| !stops_short || is_cut_off() || is_partial(text(old));
            replaced.extend(old.filter(|&old| is_copy_of(old) && covers(old)));
        }
        for (used, path) in &info.action.files {
            let id = self.file(path);
            let file = &mut self.files[id];
            if *used == Use::WriteWhole || (*used == Use::ReadWhole && !stops_short) {
                replaced.extend(file.reads.extract_if(.., |old| is_copy_of(*old)));
                if !says_unchanged(own) {
                    file.copied = Some(conversation.items()[position].round);
                }
            }
            let points_back =
                file.newest_read.is_some_and(|old| !is_copy_of(old)) && says_unchanged(own);
            if used.is_read() && info.action.shows_one_file && !points_back {
                file.reads.push(position);
                file.newest_read = Some(position);
            }
        }
        // A later copy that will be cut cannot stand in for one that must stay.
        let is_lasting = |at: Position| conversation.items()[at].is_lasting();
        replaced.retain(|&old| !is_lasting(old) || is_lasting(position));
        self.successors.extend(replaced.into_iter().map(|old| (old, position)));
    }

    /// The files that a result shows.
    pub(crate) fn files_read(&self, item: &Item) -> Vec<FileId> {
        item.reads().filter_map(|path| self.by_path.get(path).copied()).collect()
    }

    /// The files that the call behind a result changed, or tried to.
    pub(crate) fn files_changed(&self, item: &Item) -> impl Iterator<Item = FileId> {
        item.changes().filter_map(|path| self.by_path.get(path).copied())
    }

    /// Whether a whole copy of a file has come since a change to it at `round`.
    pub(crate) fn is_copied_since(&self, id: FileId, round: u32) -> bool {
        self.files[id].copied > Some(round)
    }

    /// Whether a file has been read or changed so recently that its changes should stay in sight.
    pub(crate) fn is_worked_on(&self, id: FileId, round: u32) -> bool {
        let file = &self.files[id];
        file.read.max(file.changed).is_some_and(|at| round - at < self.tuning.hold)
    }

    /// Notes that `item` has been cut with no newer copy to take its place.
    pub(crate) fn note_cut(&mut self, item: &Item) {
        for path in item.reads() {
            self.cut_outcomes.entry(key(path)).or_insert(CutOutcome::Cut);
        }
    }

    /// Notes whether a new message reads a file again that was cut. Call this once for each
    /// message, and not when the window is observed again.
    pub(crate) fn note_read(&mut self, item: &Item) {
        for path in item.reads() {
            self.cut_outcomes
                .entry(key(path))
                .and_modify(|outcome| *outcome = CutOutcome::ReadAgain);
        }
    }

    /// Whether a file that `item` shows has been changed since.
    pub(crate) fn has_changed_since(&self, item: &Item) -> bool {
        self.files_read(item).into_iter().any(|id| self.files[id].changed > Some(item.round))
    }

    /// The result that directly replaced the one at `position`.
    pub(crate) fn successor(&self, position: Position) -> Option<Position> {
        self.successors.get(&position).copied()
    }

    /// Why `position` may go, given the newest result that replaces it and stays whole.
    pub(crate) fn reason(
        conversation: &Conversation,
        position: Position,
        winner: Option<Position>,
    ) -> Reason {
        let text = |position: Position| conversation.message(position).content.text();
        match winner.map(|at| (at, conversation.reference(at))) {
            Some((at, winner)) if text(at) == text(position) => Reason::Duplicate { winner },
            Some((_, winner)) => Reason::Superseded { winner },
            None => Reason::Stale,
        }
    }

    /// What a result, which shows `files`, should shrink to at `round`. `None` keeps it whole.
    pub(crate) fn verdict(
        &self,
        item: &Item,
        position: Position,
        files: &[FileId],
        score: Option<Score>,
        Moment { round, has_room }: Moment,
    ) -> Option<Form> {
        let is_reading = item.result.as_ref().is_some_and(|info| info.action.is_reading);
        let is_unused = is_reading && item.round >= self.last_use;
        let age = round - item.round;
        let is_in_use = |&id: &FileId| self.is_in_use(&self.files[id], item, position, round);
        // A document that the model has worked on, in a turn that is over, no longer says what to
        // do.
        let is_rewritten = |&id: &FileId| {
            self.files[id].changed.is_some_and(|at| (item.round..self.last_prompt).contains(&at))
        };
        let is_lasting = item.is_lasting()
            && !self.crowded_out.contains(&position)
            && !files.iter().any(is_rewritten);
        let is_just_recalled = item.is_recall() && age < self.tuning.recalled_hold;
        if self.successors.contains_key(&position) {
            Some(Form::Summary)
        } else if is_lasting || is_just_recalled || (is_unused && has_room) {
            None
        } else if let Some(score) = score.filter(|&score| self.heeds(score, files, round)) {
            score.form(&self.tuning)
        } else if files.iter().any(is_in_use) {
            None
        } else if files.is_empty() && age < self.tuning.hold {
            Some(Form::Excerpt)
        } else {
            Some(Form::Summary)
        }
    }

    /// Whether `score` is followed. One that keeps a result always is. One that would cut it is
    /// not, if its file is being worked on or has been used since the score came.
    fn heeds(&self, score: Score, files: &[FileId], round: u32) -> bool {
        let is_busy = |&id: &FileId| {
            let file = &self.files[id];
            file.used > Some(score.round)
                || file.read.max(file.changed).is_some_and(|at| round - at < self.tuning.hold)
        };
        score.holds_at(round, &self.tuning)
            && (score.form(&self.tuning).is_none() || !files.iter().any(is_busy))
    }

    /// Whether `read`, which is at `position`, is likely to be wanted for work on `file`.
    fn is_in_use(&self, file: &File, read: &Item, position: Position, round: u32) -> bool {
        let is_refetched = self.cut_outcomes.get(&file.path) == Some(&CutOutcome::ReadAgain);
        let hold = if is_refetched { self.tuning.refetched_hold } else { self.tuning.hold };
        let within = |at: Option<u32>, hold: u32| at.is_some_and(|at| round - at < hold);
        let is_worked_on = within(file.read.max(file.changed), hold);
        // A read that stays keeps its reply from being folded, with all of the reply's reasoning.
        let reply = read.result.as_ref().map_or(0, |info| info.reply_tokens);
        let affordable = |token_rounds: u64| {
            (token_rounds / (read.bulk.with_attachments() + reply).max(1)) as u32
        };
        if file.newest_read != Some(position) {
            let rounds = affordable(self.tuning.earlier_token_rounds);
            return is_worked_on && round - read.round <= rounds;
        }
        // Agents edit a file from their last look at it, often long after. That look stays longer,
        // and longest when it is small enough to cost less than fetching it again.
        let mentioned = file.used.max(self.spoken.get(&file.name).copied());
        is_worked_on
            || within(file.changed, self.tuning.edited_hold)
            || within(mentioned, affordable(self.tuning.idle_token_rounds).max(hold))
    }
}
