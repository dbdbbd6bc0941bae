//! The one rule for damage: what the host's request can rebuild is rebuilt, and otherwise nothing
//! is sent. What is missing may be the only record of a secret.

use ctx_store::StoreError;
use ctx_wire::History;

use super::request::Purpose;
use super::state::Thread;

impl Thread {
    /// Fails if the session lacks something that was stored.
    pub fn check_intact(&self) -> Result<(), StoreError> {
        let lost = (!self.lost.is_empty()).then(|| self.journal.lost_message());
        let problem = self.journal.problem().or(self.read_error.as_ref()).cloned();
        problem.or(lost).map_or(Ok(()), Err)
    }

    /// Continues without the damaged part of the thread's record, which only the user may decide.
    /// Returns whether there was any damage.
    pub fn discard_damage(&mut self) -> Result<bool, StoreError> {
        let was_in_other_branches = self.journal.give_up_on_damage_in_other_branches()?;
        match self.check_intact() {
            Ok(()) => return Ok(was_in_other_branches),
            Err(StoreError::Damaged { .. }) => {}
            Err(other) => return Err(other),
        }
        self.journal.give_up_on(&self.lost);
        self.journal.save()?;
        self.rebuild();
        Ok(true)
    }

    /// Reads the thread's record again if reading has failed, since the cause may be gone by now.
    pub(super) fn retry_reading(&mut self) {
        if self.journal.problem().is_some() && !self.is_in_memory() {
            self.reopen();
        } else if self.check_intact().is_err() {
            self.rebuild();
        }
    }

    /// Whether `history` may continue, uncut, although the store cannot be read. That is so for a
    /// conversation that is only beginning, since it has no record to lose.
    pub(super) fn begin_without_store(&mut self, history: &History, purpose: Purpose) -> bool {
        let has_past =
            history.has_reply() || history.messages.iter().any(|message| message.is_summary);
        let is_unread = self
            .journal
            .problem()
            .is_some_and(|problem| !matches!(problem, StoreError::Damaged { .. }));
        if has_past || !is_unread {
            return false;
        }
        // A request on the side says nothing of the conversation that it is beside.
        if purpose == Purpose::Turn {
            self.journal.give_up_on(&[]);
        }
        true
    }
}
