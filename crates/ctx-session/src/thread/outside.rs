//! A thread as it is seen from outside its host's requests: by a command, or by a replay.

use ctx_prune::{Event, Step};
use ctx_store::{Entry, Journal, Place};

use super::state::Thread;
use super::steps::StepReader;

impl Thread {
    /// Adds the latest answer as a reply with no text, and restores the conditions that the host
    /// had then. The thread can then be shown and steered, but can no longer follow a request.
    pub fn prepare_for_commands(&mut self) {
        self.session.extend(self.steps.closing_steps());
        let latest = self.steps.latest_answer.clone();
        self.describe_request(&latest.model, latest.terms, None, latest.conditions);
    }

    /// All the thread's steps, with ctx's decisions, or `None` if any of them cannot be read.
    pub fn recording(&self) -> Option<Vec<Step>> {
        self.steps_of(&self.journal)
    }

    pub(super) fn steps_of(&self, branch: &Journal) -> Option<Vec<Step>> {
        let mut reader = StepReader::new(&self.host);
        let mut steps = Vec::new();
        for entry in branch.entries() {
            let pieces = match entry {
                Entry::Said { message, .. } => Some(branch.message(*message).ok()??),
                _ => None,
            };
            steps.extend(reader.steps(entry, pieces));
        }
        steps.extend(reader.closing_steps());
        branch.problem().is_none().then_some(steps)
    }

    /// Applies the switches that the user set while the store had no record of this thread.
    pub(super) fn take_in_early_switches(&mut self) {
        let Ok(Some(switches)) = self.journal.store().early_switches(self.name()) else { return };
        if switches != self.switches() {
            self.add([Entry::Ledger(Event::Switch(switches))]);
            self.save();
        }
        // For a thread that stays in memory, the early switches remain stored, since the user's
        // next change must start from them.
        if self.is_saved() && !self.is_in_memory() {
            let _ = self.journal.store().set_early_switches(self.name(), None);
        }
    }

    /// Stores the thread's figures for a status line. `process` is the id of the host's process, if
    /// it is known.
    pub fn keep_figures(&self, process: Option<u32>) {
        let place = Place {
            name: self.name().into(),
            folder: self.cwd().into(),
            parent: self.journal.header().parent.clone(),
            log: None,
            process,
            at: self.steps.latest_answer.at,
        };
        self.session.figures().keep(self.journal.store(), &place);
    }
}
