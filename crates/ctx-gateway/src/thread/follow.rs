//! Brings a thread up to the history that a request carries.

use ctx_home::ProjectRules;

use super::history::History;
use super::rebase::{rebased, shared_calls, starts_anew};
use super::stored::Thread;
use crate::store::{Entry, Journal, note_history, threads_with_history};
use crate::wire::Unreadable;

/// Of the threads that began as a fork does, this many of the latest are looked at.
const MOST_PARENTS: usize = 8;

impl Thread {
    /// `folder` is the working folder, if it is known.
    pub(super) fn follow(
        &mut self,
        history: &History,
        folder: Option<String>,
    ) -> Result<(), Unreadable> {
        let shared = self.shared_with(history);
        let extends = shared == self.branch.line.len() && shared > 0;
        let mut said = history.entries_from(if extends { shared } else { 0 })?;
        self.answer_unserved_recalls(&mut said);
        let cwd = folder.unwrap_or_else(|| self.cwd().into());
        let marks_anew = !extends || history.messages[..shared].iter().all(|it| it.call.is_none());
        let summaries = history.messages.iter().filter(|message| message.is_summary);
        let summaries: Vec<_> = summaries.map(|message| message.key).collect();
        let old = self.journal.entries();
        if extends && cwd == self.cwd() {
            self.add(said);
        } else if !extends && cwd == self.cwd() && starts_anew(old, &said, &summaries) {
            // A compaction only adds to the journal, so its cost does not grow with the conversation.
            self.add([Entry::Compacted].into_iter().chain(said));
        } else {
            let entries = match () {
                () if extends => [old, &said].concat(),
                () if old.is_empty() => rebased(&self.parent(history, &said), said, &summaries),
                () => rebased(old, said, &summaries),
            };
            self.journal.replace(cwd, entries);
            self.rebuild();
        }
        if marks_anew && !self.journal.is_in_memory() {
            for mark in history.marks().chain([history.opening()]) {
                note_history(self.session.home(), &mark, &self.name);
            }
        }
        Ok(())
    }

    /// How many of the first messages of `history` the thread has already.
    pub(super) fn shared_with(&self, history: &History) -> usize {
        let pairs = self.branch.line.iter().zip(&history.messages);
        pairs.take_while(|(old, new)| old.0 == new.key).count()
    }

    /// Whether `history` begins with all that the thread has.
    pub(super) fn is_start_of(&self, history: &History) -> bool {
        !self.branch.line.is_empty() && self.shared_with(history) == self.branch.line.len()
    }

    /// Whether it is a main thread, and no stored one has any of `history`.
    pub(super) fn has_no_parent(&self, history: &History) -> bool {
        let marks = history.marks().chain([history.opening()]);
        self.main_thread() == self.name && self.journals_with(marks).next().is_none()
    }

    /// Has a new thread go by the settings of the folder that a request on the side is from.
    pub(super) fn move_to(&mut self, folder: String) {
        if folder != self.cwd() {
            self.journal.replace(folder, Vec::new());
            self.rebuild();
        }
    }

    /// Whether `history` reaches as far as this thread's latest call.
    pub(super) fn is_extended_by(&self, history: &History) -> bool {
        let last_call = self
            .journal
            .entries()
            .iter()
            .rev()
            .take_while(|it| !matches!(it, Entry::Compacted))
            .find_map(|entry| match entry {
                Entry::Said { call, .. } => call.as_ref(),
                _ => None,
            });
        last_call
            .is_none_or(|last| history.messages.iter().any(|it| it.call.as_ref() == Some(last)))
    }

    /// Whether this thread is new, and `history` is that of one which has been stored.
    pub(super) fn is_fork_of_stored(&self, history: &History) -> bool {
        let is_known = |mark: String| !threads_with_history(self.session.home(), &mark).is_empty();
        self.journal.entries().is_empty() && history.marks().any(is_known)
    }

    /// The entries of the thread that this one was forked from. A fork does not name its parent.
    fn parent(&self, history: &History, said: &[Entry]) -> Vec<Entry> {
        let best = self
            .journals_with(history.marks())
            .max_by_key(|journal| (shared_calls(journal.entries(), said), journal.entries().len()));
        best.map_or_else(|| self.private_in_alike(history), |journal| journal.entries().into())
    }

    /// What is private in the threads that began as `history` does. One of them is the parent of a
    /// fork that was made before any call. The others may be unrelated, so nothing else is taken.
    fn private_in_alike(&self, history: &History) -> Vec<Entry> {
        let (mut entries, mut rules) = (Vec::new(), ProjectRules::default());
        for journal in self.journals_with(history.has_reply().then(|| history.opening())) {
            for entry in journal.entries() {
                match entry {
                    Entry::Rules(own) => rules.merge(own),
                    Entry::Learned { .. } => entries.push(entry.clone()),
                    _ => {}
                }
            }
        }
        if rules != ProjectRules::default() {
            entries.push(Entry::Rules(rules));
        }
        entries
    }

    /// The journals of the threads that are likeliest to be the first with these `marks`.
    fn journals_with(
        &self,
        marks: impl IntoIterator<Item = String>,
    ) -> impl Iterator<Item = Journal> {
        let home = self.session.home();
        let mut names: Vec<String> =
            marks.into_iter().flat_map(|mark| threads_with_history(home, &mark)).collect();
        // The first stays, since its forks would crowd it out.
        if names.len() > MOST_PARENTS {
            names.drain(1..=names.len() - MOST_PARENTS);
        }
        names.into_iter().filter_map(|name| Journal::open(home, &name).ok().flatten())
    }
}
