//! Which run is open: each branch has its own.

use ctx_home::FileError;

use crate::open::OpenRuns;
use crate::run::LOG;
use crate::{Desk, EvidenceError, Run};

impl Desk {
    /// This branch's run or, if it has none, the one that was opened last: work often gets its
    /// branch after it has begun. A run whose folder has been moved away is closed.
    pub fn current(&self) -> Result<Run, EvidenceError> {
        let open = OpenRuns::read(self.folder())?;
        let number = open.branches.get(&self.branch_key()).unwrap_or(&open.run);
        self.existing(*number).ok_or(EvidenceError::NoRun)
    }

    /// The current run, unless it belongs to other branches.
    pub fn open_on_this_branch(&self) -> Result<Option<Run>, EvidenceError> {
        let open = OpenRuns::read(self.folder())?;
        // Up to 0.2.0, ctx did not note a run's branch.
        let unplaced = open.branches.is_empty().then_some(&open.run);
        let number = open.branches.get(&self.branch_key()).or(unplaced);
        Ok(number.and_then(|&number| self.existing(number)))
    }

    /// Makes `run` this branch's open run too, if the branch has none. The caller holds the lock.
    pub(crate) fn keep_open_here(&self, run: &Run) -> Result<(), EvidenceError> {
        let mut open = OpenRuns::read(self.folder())?;
        let here = self.branch_key();
        if !open.branches.contains_key(&here) && self.run(open.run).0 == run.0 {
            open.branches.insert(here, open.run);
            open.write(self.folder())?;
        }
        Ok(())
    }

    /// Closes `run`, and deletes it unless it is a signed bundle.
    pub fn discard(&self, run: &Run) -> Result<(), EvidenceError> {
        let _lock = run.lock()?;
        let mut open = OpenRuns::read(self.folder())?;
        open.branches.retain(|_, number| self.run(*number).0 != run.0);
        if self.run(open.run).0 == run.0 {
            open.run = 0;
        }
        if open.run == 0 && open.branches.is_empty() {
            open.secrets.clear();
        }
        open.write(self.folder())?;
        if !run.is_finished() {
            std::fs::remove_dir_all(&run.0).map_err(FileError::to("delete", &run.0))?;
        }
        Ok(())
    }

    pub(crate) fn branch_key(&self) -> String {
        self.repository.branch().unwrap_or_default()
    }

    pub(crate) fn existing(&self, number: u32) -> Option<Run> {
        Some(self.run(number)).filter(|run| run.0.join(LOG).exists())
    }
}
