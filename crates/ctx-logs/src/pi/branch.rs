//! Turns the entries of one branch, in order, into steps.

use std::collections::{BTreeMap, HashMap};

use ctx_core::FormatError;
use ctx_prune::{Engine, Outgoing, Position, Role, Step};
use serde_json::Value;

use super::entry::{Entry, Kind};
use super::models::Models;
use super::stored::{EditsEntry, FoldedEntries};

/// A request that ended in an error.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The id of the failed reply's entry.
    pub entry: String,
    /// The id of the model that was asked.
    pub model: String,
    /// Pi's text for the error.
    pub error: String,
}

/// Reads one branch. A log and a live sidecar both go through this, so they get the same steps.
#[derive(Debug, Default)]
pub struct Branch {
    /// The models that the branch has used.
    pub models: Models,
    /// By entry id: the position of the first message at or after the entry, and whether that
    /// message is the entry itself.
    positions: HashMap<String, (Position, bool)>,
    /// The entry id of each message, indexed by the message's position.
    ids: Vec<String>,
    failure: Option<Failure>,
    has_checkpoint: bool,
    /// What the extension applies: the `ctx-edits` entries so far, laid over each other.
    applied: EditsEntry,
}

impl Branch {
    /// Appends the steps of the next `entry` to `steps`. It fails for one of ctx's own entries that
    /// cannot be read, and later entries can still be read after that.
    pub fn read(&mut self, entry: Value, steps: &mut Vec<Step>) -> Result<(), FormatError> {
        self.follow(Entry::read(entry, 0), steps)
    }

    /// The `ctx-edits` entry that must be appended so that the extension sends what `engine` would.
    /// It is `None` if the branch is up to date.
    pub fn missing_edits(&self, engine: &Engine) -> Option<EditsEntry> {
        let mut missing = EditsEntry::default();
        let mut folds = BTreeMap::new();
        for Outgoing { position, stub, fold, leads_fold, without_reasoning, .. } in engine.packet()
        {
            let id = &self.ids[position];
            let text = stub.map(|stub| &stub.text);
            if self.applied.texts.get(id).and_then(Option::as_ref) != text {
                missing.texts.insert(id.clone(), text.cloned());
            }
            if without_reasoning && !self.applied.without_reasoning.contains(id) {
                missing.without_reasoning.insert(id.clone());
            }
            if let Some(fold) = fold.filter(|_| leads_fold) {
                let first = engine.conversation().find(fold.reference.first)?;
                folds.insert(&self.ids[first], fold);
            }
        }
        let ended = self.applied.folds.keys().filter(|first| !folds.contains_key(first));
        missing.folds.extend(ended.map(|first| (first.clone(), None)));
        for (first, fold) in folds {
            let applied = self.applied.folds.get(first).and_then(Option::as_ref);
            if applied.is_none_or(|applied| applied.text != fold.text) {
                let members = engine.conversation().members(fold.reference)?;
                let entries = members.into_iter().map(|at| self.ids[at].clone()).collect();
                missing.folds.insert(
                    first.clone(),
                    Some(FoldedEntries { entries, text: fold.text.clone() }),
                );
            }
        }
        (missing != EditsEntry::default()).then_some(missing)
    }

    /// The failed request that the branch ends in, if it does.
    pub fn failure(&self) -> Option<&Failure> {
        self.failure.as_ref()
    }

    /// Whether a provider's own checkpoint holds the older context.
    pub fn has_checkpoint(&self) -> bool {
        self.has_checkpoint
    }

    pub(super) fn follow(
        &mut self,
        entry: Entry,
        steps: &mut Vec<Step>,
    ) -> Result<(), FormatError> {
        let id = entry.id.unwrap_or_default();
        let mut kind = entry.kind;
        let is_message = kind.message().is_some() || matches!(kind, Kind::Compaction { .. });
        self.positions.insert(id.clone(), (self.ids.len(), is_message));
        if is_message {
            self.ids.push(id.clone());
            self.failure = None;
        }
        match kind {
            Kind::Plain(step) => steps.push(step),
            Kind::Message(message) => steps.push(Step::Message(message)),
            Kind::Reply(mut message, facts) => {
                if let Role::Reply(reply) = &mut message.role {
                    reply.model = self.models.answered(&facts);
                }
                steps.push(Step::Message(message));
            }
            Kind::System(message, sections) => {
                steps.push(Step::Message(message));
                steps.extend(sections.into_iter().map(|text| Step::Aside { text, is_sent: true }));
            }
            Kind::BranchSummary(message) => steps.extend([Step::Rewind, Step::Message(message)]),
            Kind::Failed { model, at, error } => {
                self.failure =
                    error.map(|error| Failure { entry: id, model: model.clone(), error });
                steps.push(Step::Touch { model, at });
            }
            Kind::ThinkingLevel(level) => self.models.thinking_level = Some(level),
            Kind::Checkpoint => self.has_checkpoint = true,
            Kind::Compaction { summary, first_kept, is_checkpoint } => {
                self.has_checkpoint = is_checkpoint;
                let keep_from = first_kept.and_then(|id| Some(self.positions.get(&id)?.0));
                steps.push(Step::Compaction { summary, keep_from });
            }
            Kind::ContextEdit { target, content } => {
                if let Some(&(target, true)) = self.positions.get(&target) {
                    steps.push(Step::HostEdit { target, content });
                }
            }
            Kind::Ledger(event) => steps.push(Step::Ledger(event?)),
            Kind::Edits(edits) => {
                let EditsEntry { texts, without_reasoning, folds } = edits?;
                self.applied.folds.extend(folds);
                self.applied.folds.retain(|_, fold| fold.is_some());
                self.applied.texts.extend(texts);
                self.applied.without_reasoning.extend(without_reasoning);
            }
            Kind::Silent | Kind::Unknown(_) => {}
        }
        Ok(())
    }
}
