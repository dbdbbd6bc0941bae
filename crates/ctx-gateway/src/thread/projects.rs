//! The projects that a thread is bound by. Their terms and limits are only ever added to, so they
//! outlast a change of folder or branch, and a worktree that is removed.

use std::path::PathBuf;

use ctx_home::ProjectRules;

use super::stored::Thread;
use crate::store::{Entry, StoreError};

/// Where the host says that a thread is.
#[derive(Clone, Debug, Default)]
pub(crate) struct Whereabouts {
    /// Its working folder, if a hook has named it.
    pub(crate) folder: Option<String>,
    /// Every folder that it, its parent or their subagents have been in.
    pub(crate) visited: Vec<PathBuf>,
    /// The rules that its parent is bound by.
    pub(crate) inherited: ProjectRules,
}

impl Thread {
    /// Reads the settings again, with those of the projects that it has been in. A request can
    /// name more folders than the hooks did, which can only make the rules stricter.
    pub(super) fn reload_settings(&mut self, whereabouts: &Whereabouts, named: &[PathBuf]) {
        let mut folders = whereabouts.visited.clone();
        folders.extend_from_slice(named);
        let mut held = self.stored_rules();
        held.merge(&whereabouts.inherited);
        self.session.reload_settings_with(&folders, &held);
    }

    /// Adds the rules in force to the journal, if it lacks some of them.
    /// They are saved at once, since they may be about to refuse the request.
    pub(super) fn keep_rules(&mut self) -> Result<(), StoreError> {
        let rules = self.session.project_rules().clone();
        if rules == self.stored_rules() {
            return Ok(());
        }
        self.add([Entry::Rules(rules)]);
        self.journal.save()
    }

    /// Each such entry takes in those before it.
    pub(crate) fn stored_rules(&self) -> ProjectRules {
        let latest = self.journal.entries().iter().rev().find_map(|entry| match entry {
            Entry::Rules(rules) => Some(rules.clone()),
            _ => None,
        });
        latest.unwrap_or_default()
    }
}
