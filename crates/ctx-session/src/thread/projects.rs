//! The projects that a thread is bound by. Their terms and limits are only ever added to, so they
//! outlast a change of folder or branch, and a worktree that is removed.

use std::path::{Path, PathBuf};

use ctx_home::ProjectRules;
use ctx_store::Entry;
use ctx_wire::{Body, History, Unreadable};
use serde_json::{Value, json};

use super::folders::folders_entered;
use super::request::ThreadLocation;
use super::state::Thread;

impl Thread {
    /// The rules of all the projects that the thread has been in.
    pub fn stored_rules(&self) -> ProjectRules {
        let mut all = ProjectRules::default();
        for entry in self.journal.entries() {
            if let Entry::Rules(rules) = entry {
                all.merge(rules);
            }
        }
        all
    }

    /// The working folders that a request names, the latest last. They come from prose, so they
    /// decide the thread's folder only where the host reports none.
    pub(super) fn folders_named(
        &self,
        body: &Body,
        history: &History,
        location: &ThreadLocation,
    ) -> Vec<String> {
        let mut named = Vec::new();
        if self.journal.entries().is_empty() {
            let in_block = |block: &Value| {
                (self.host.dialect.working_folder)(
                    &json!({"role": "system", "text": block["text"]}),
                )
            };
            named.extend(location.first_folder.clone());
            named.extend(body.value("system").as_array().into_iter().flatten().find_map(in_block));
        }
        named.extend(history.pieces().filter_map(|piece| piece.folder.clone()));
        named
    }

    /// Reads the settings again, with those of each project that the thread may have been in. A
    /// wrong guess at a folder only makes the rules stricter. The first `known` messages of
    /// `history` have been searched for folders before, and are skipped.
    pub(super) fn load_project_rules(
        &mut self,
        history: &History,
        known: usize,
        named: &[String],
        location: &ThreadLocation,
    ) -> Result<(), Unreadable> {
        let new_pieces = history.parse_from(known)?.concat();
        let mut guessed: Vec<PathBuf> = named.iter().map(PathBuf::from).collect();
        let starts = location.visited.iter().map(PathBuf::as_path);
        for start in starts.chain([Path::new(self.cwd())]) {
            guessed.extend(new_pieces.iter().flat_map(|piece| folders_entered(piece, start)));
        }
        guessed.sort_unstable();
        guessed.dedup();
        let mut held = self.stored_rules();
        held.merge(&location.inherited);
        self.session.reload_settings_with(&[location.visited.clone(), guessed].concat(), &held);
        Ok(())
    }

    /// Adds the rules in force to the journal, if it lacks some of them. They are saved at once,
    /// since they may be about to refuse the request.
    pub(super) fn keep_project_rules(&mut self) {
        let stored = self.stored_rules();
        let mut rules = stored.clone();
        rules.merge(self.session.project_rules());
        if rules != stored {
            self.add([Entry::Rules(rules)]);
            self.save();
        }
    }
}
