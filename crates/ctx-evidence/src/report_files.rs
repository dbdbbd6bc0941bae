//! JUnit and coverage files. A command writes them into the working tree, and they do not count as
//! a change to that tree.

use std::path::PathBuf;

use ctx_core::Digest;
use ctx_review::Snapshot;

use crate::open::OpenRuns;
use crate::{Desk, EvidenceError};

impl Desk {
    /// Has the files at `paths` left out of the tree, for as long as they hold reports.
    pub(crate) fn expect_reports(&mut self, paths: &[PathBuf]) -> Result<(), EvidenceError> {
        let new = self.unknown_reports(paths);
        let tree = if new.is_empty() { None } else { self.repository.snapshot().ok() };
        self.remember_reports(new, tree.as_ref())
    }

    /// Like [`Self::expect_reports`], for reports whose names are known only now that a command has
    /// `written` them. They are also taken out of `before`, the snapshot from before the command.
    pub(crate) fn accept_reports(
        &mut self,
        written: &[PathBuf],
        before: Option<&mut Snapshot>,
    ) -> Result<(), EvidenceError> {
        let mut new = self.unknown_reports(written);
        if new.is_empty() {
            return Ok(());
        }
        // A build can write thousands, and those that git ignores need not be remembered.
        let listed = self.repository.snapshot().ok();
        new.retain(|name| listed.as_ref().is_some_and(|tree| tree.get(name).is_some()));
        self.remember_reports(new.clone(), before.as_deref())?;
        if let (Some(before), Ok(now)) = (before, self.repository.snapshot()) {
            for name in new.iter().filter(|name| now.get(name).is_none()) {
                before.remove(name);
            }
        }
        Ok(())
    }

    fn unknown_reports(&self, paths: &[PathBuf]) -> Vec<String> {
        let names = paths.iter().filter_map(|path| self.repository.name_of(path));
        names.filter(|name| !self.repository.reports.contains(name)).collect()
    }

    /// Stores `names` as reports. `tree` is the last snapshot that they were part of.
    fn remember_reports(
        &mut self,
        names: Vec<String>,
        tree: Option<&Snapshot>,
    ) -> Result<(), EvidenceError> {
        if names.is_empty() {
            return Ok(());
        }
        let _lock = self.run(0).lock()?;
        let mut open = OpenRuns::read(self.folder())?;
        let with_digest = |name: &String| (name.clone(), tree.and_then(|tree| tree.get(name)));
        open.reports.extend(names.iter().map(with_digest));
        open.write(self.folder())?;
        self.repository.reports.extend(names);
        Ok(())
    }

    /// The fingerprint of the tree, and then those that it had before each report was known to be
    /// one.
    pub(crate) fn fingerprints(&self) -> Result<Vec<Digest>, EvidenceError> {
        let Ok(mut tree) = self.repository.snapshot() else { return Ok(Vec::new()) };
        let mut all = vec![tree.fingerprint()];
        for (name, digest) in OpenRuns::read(self.folder())?.reports.into_iter().rev() {
            if let Some(digest) = digest.filter(|_| tree.get(&name).is_none()) {
                tree.insert(&name, digest);
                all.push(tree.fingerprint());
            }
        }
        Ok(all)
    }
}
