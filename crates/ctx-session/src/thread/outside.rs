//! A thread as it is seen from outside its host's requests: by a command, or by a replay.

use ctx_prune::Step;
use ctx_store::{Entry, Journal, Place};

use super::state::Thread;
use super::steps::StepReader;

impl Thread {
    /// Brings it to rest after its latest answer, under the conditions that its host had then. It can
    /// then be shown and steered, but cannot follow a request.
    pub fn bring_to_rest(&mut self) {
        self.session.extend(self.steps.closing_steps());
        let latest = self.steps.latest_answer.clone();
        self.describe_request(&latest.model, latest.terms, None, latest.conditions);
    }

    /// All that has happened in it, with ctx's decisions, if all of that can be read.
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

    /// Stores its figures for a status line. `process` is its host's, if that is known.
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
