//! Reads the rounds of one recap.

use std::borrow::Cow;
use std::cell::Cell;

use ctx_core::Label;
use ctx_egress::Masker;
use foldhash::HashMap;

use super::call_summary::CallSummary;
use super::intent::{CallDescriber, waited_for};
use super::outcome::{CallResult, Outcome, SHORT_OUTPUT_BYTES};
use super::telling::LineFilter;
use crate::conversation::{
    Call, Conversation, Key, Position, calls_in, command_of, folder_of, key,
};
use crate::edits::lines;

/// Reads the calls and results of a recap's rounds. Everything is masked before it is shortened, so
/// that no secret is cut in two or parted from its name.
pub(super) struct Reader<'a> {
    conversation: &'a Conversation,
    masker: &'a Masker,
    edit_bytes: usize,
    line_filter: &'a LineFilter,
    /// The label of all that has been read.
    pub(super) label: Cell<Label>,
    /// The masked texts, keyed by the address and length of their originals. A result is read for
    /// its last lines and again for its names, and is masked only once.
    masked: HashMap<(*const u8, usize), Cow<'a, str>>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        conversation: &'a Conversation,
        masker: &'a Masker,
        edit_bytes: usize,
        line_filter: &'a LineFilter,
    ) -> Self {
        Self {
            conversation,
            masker,
            edit_bytes,
            line_filter,
            label: Cell::default(),
            masked: HashMap::default(),
        }
    }

    pub(super) fn masked(&mut self, text: &'a str) -> Cow<'a, str> {
        let place = (text.as_ptr(), text.len());
        if !self.masked.contains_key(&place) {
            self.masked.insert(place, self.masked_anew(text));
        }
        self.masked[&place].clone()
    }

    pub(super) fn masked_anew<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let masked = self.masker.mask(text);
        self.label.set(self.label.take().at_least(masked.taint()));
        masked.text
    }

    /// The call that the result at `position` answers, and what came of it.
    pub(super) fn summary(&mut self, position: Position) -> Option<CallSummary> {
        let conversation = self.conversation;
        let item = &conversation.items()[position];
        let original = conversation.call(position)?;
        let info = item.result.as_ref()?;
        let is_error = item.message.result()?.is_error;
        // Nothing is quoted of a long file that is no log, so that need not be masked or read.
        let text = item.content().text();
        let is_long_file = !is_error
            && !info.action.is_run
            && item.reads().next().is_some()
            && text.len() > SHORT_OUTPUT_BYTES
            && !lines::is_judged(&info.action, "");
        let result = (!is_long_file).then(|| self.masked(text));
        let mask = |text: &str| self.masked_anew(text).into_owned();
        let call = original.with_strings(&mask);
        let root = self.masked_anew(conversation.root());
        let folder = self.masked_anew(conversation.folder_at(info.call?.0));
        let edit_bytes = if is_error { 0 } else { self.edit_bytes };
        let describer =
            CallDescriber { conversation, mask: &mask, root: &root, folder: &folder, edit_bytes };
        let acts = describer.acts(&call);
        let waits_for = waited_for(&call);

        let is_on_files = acts.iter().all(|act| act.is_list);
        let runs_command = |call: &Call| command_of(call).is_some();
        let is_command =
            waits_for.is_some() || runs_command(&call) || calls_in(&call).iter().any(runs_command);
        let mut outcome = Outcome::default();
        // The result of a successful edit only confirms it, and is not quoted.
        let is_plain_edit = !is_error
            && is_on_files
            && item.changes().next().is_some()
            && acts.iter().all(|act| !act.is_uncertain);
        if let Some(result) = result.filter(|_| !is_plain_edit) {
            let result = describer.relative(&result);
            let call_result =
                CallResult { result: &result, action: &info.action, is_error, is_command };
            outcome = Outcome::of(&call_result, self.line_filter);
        }
        if is_on_files && outcome.is_bare() {
            outcome = Outcome::default();
        }
        if let count @ 1.. = item.content().attachments() {
            outcome = outcome.with_attachments(count as usize);
        }
        let identity = waits_for.as_deref().map_or_else(|| identity(original), key);
        Some(CallSummary { acts, outcome, identity, waits_for, times: 1 })
    }
}

fn identity(call: &Call) -> Key {
    match command_of(call) {
        Some(command) => key(&format!("{command} {:?}", folder_of(call))),
        None => key(&format!("{} {}", call.tool, call.arguments)),
    }
}
