//! Turns the entries of one branch, in order, into the engine's steps.

use std::collections::HashMap;

use ctx_core::FormatError;
use ctx_prune::{Position, Role, Step};

use crate::entry::{Entry, Kind};
use crate::prices::Prices;

#[derive(Debug, Default)]
pub(crate) struct Branch {
    pub(crate) prices: Prices,
    /// For each entry: the position of the first message at or after it, and whether it is its own.
    positions: HashMap<String, (Position, bool)>,
    messages: usize,
}

impl Branch {
    /// The step that `entry` stands for, if it stands for any.
    pub(crate) fn step(&mut self, entry: Entry) -> Result<Option<Step>, FormatError> {
        let is_message =
            matches!(entry.kind, Kind::Message(_) | Kind::Reply(..) | Kind::Compaction { .. });
        if let Some(id) = entry.id {
            self.positions.insert(id, (self.messages, is_message));
        }
        self.messages += usize::from(is_message);
        Ok(match entry.kind {
            Kind::Message(message) => Some(Step::Message(message)),
            Kind::Reply(mut message, rates) => {
                if let Role::Reply(reply) = &mut message.role {
                    self.prices.update(&reply.model.id, rates);
                    reply.model = self.prices.model(&reply.model.id);
                }
                Some(Step::Message(message))
            }
            Kind::Failed { model, at } | Kind::CacheWarm { model, at } => {
                Some(Step::Touch { model, at })
            }
            Kind::Compaction { summary, first_kept } => {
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
