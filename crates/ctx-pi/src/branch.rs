//! Turns the entries of one branch, in order, into the engine's steps.

use std::collections::HashMap;

use ctx_core::FormatError;
use ctx_prune::{Position, Role, Step};

use crate::entry::{Entry, Kind};
use crate::prices::Prices;

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub(crate) entry: String,
    pub(crate) model: String,
    pub(crate) error: String,
}

#[derive(Debug, Default)]
pub(crate) struct Branch {
    pub(crate) prices: Prices,
    /// For each entry: the position of the first message at or after it, and whether it is its own.
    positions: HashMap<String, (Position, bool)>,
    /// The entry of each message.
    ids: Vec<String>,
    /// The failed request that the branch ends in, if it does.
    pub(crate) failure: Option<Failure>,
    /// A provider's own checkpoint holds the older context.
    pub(crate) has_checkpoint: bool,
}

impl Branch {
    /// The id of the entry that holds the message at `position`.
    pub(crate) fn entry_id(&self, position: Position) -> &str {
        &self.ids[position]
    }

    /// The step that `entry` stands for, if it stands for any.
    pub(crate) fn step(&mut self, entry: Entry) -> Result<Option<Step>, FormatError> {
        let is_message =
            matches!(entry.kind, Kind::Message(_) | Kind::Reply(..) | Kind::Compaction { .. });
        let id = entry.id.unwrap_or_default();
        self.positions.insert(id.clone(), (self.ids.len(), is_message));
        if is_message {
            self.ids.push(id.clone());
            self.failure = None;
        }
        Ok(match entry.kind {
            Kind::Message(message) => Some(Step::Message(message)),
            Kind::Reply(mut message, rates) => {
                if let Role::Reply(reply) = &mut message.role {
                    self.prices.update(&reply.model.id, rates);
                    reply.model = self.prices.model(&reply.model.id);
                }
                Some(Step::Message(message))
            }
            Kind::Failed { model, at, error } => {
                self.failure =
                    error.map(|error| Failure { entry: id, model: model.clone(), error });
                Some(Step::Touch { model, at })
            }
            Kind::CacheWarm { model, at } => Some(Step::Touch { model, at }),
            Kind::Checkpoint => {
                self.has_checkpoint = true;
                None
            }
            Kind::Compaction { summary, first_kept, is_checkpoint } => {
                self.has_checkpoint = is_checkpoint;
                let kept = first_kept.and_then(|id| self.positions.get(&id));
                Some(Step::Compaction { summary, keep_from: kept.map(|&(position, _)| position) })
            }
            Kind::ContextEdit { target, content } => match self.positions.get(&target) {
                Some(&(target, true)) => Some(Step::HostEdit { target, content }),
                _ => None,
            },
            Kind::Ledger(event) => Some(Step::Ledger(event?)),
            Kind::Silent | Kind::Unknown(_) => None,
        })
    }
}
