//! What the edits in force do to each piece of a request.

use std::collections::{HashMap, HashSet};

use ctx_prune::{Engine, Outgoing, Position};
use ctx_wire::{Edit, History, Piece, PieceKind};

use super::state::Thread;

impl Thread {
    /// One edit for each piece. `history` may be any that shares messages with the thread's own.
    pub(super) fn edits_for(&self, history: &History) -> Vec<Edit> {
        let engine = self.session.engine();
        let mut pieces = history.pieces();
        let mut edits = Vec::new();
        for (message, position) in history.messages.iter().zip(self.positions_in(history)) {
            let sent = position.map(|position| engine.outgoing(position));
            for (index, piece) in pieces.by_ref().take(message.pieces.len()).enumerate() {
                edits.push(sent.map_or(Edit::Keep, |sent| edit(engine, sent, piece, index == 0)));
            }
        }
        detach_late_results(history, &mut edits);
        edits
    }

    /// The session's position for each message of `history`. If `history` has only a part of a
    /// fold, the messages of that fold get no position.
    fn positions_in(&self, history: &History) -> Vec<Option<Position>> {
        let window = &self.steps.window;
        let own_positions = window.iter().map(|message| message.position);
        let keys = history.messages.iter().map(|message| message.key);
        if window.iter().map(|message| message.key).eq(keys.clone()) {
            return own_positions.collect();
        }
        let by_key: HashMap<_, _> =
            window.iter().map(|message| (message.key, message.position)).collect();
        let positions: Vec<_> = keys.map(|key| by_key.get(&key).copied().flatten()).collect();

        let fold_of =
            |position| Some(self.session.engine().outgoing(position).fold?.reference.first);
        let mut members_lacking = HashMap::<_, isize>::new();
        for fold in own_positions.flatten().filter_map(fold_of) {
            *members_lacking.entry(fold).or_default() += 1;
        }
        for fold in positions.iter().flatten().copied().filter_map(fold_of) {
            *members_lacking.entry(fold).or_default() -= 1;
        }
        let is_usable =
            |&position: &Position| fold_of(position).is_none_or(|fold| members_lacking[&fold] == 0);
        positions.into_iter().map(|position| position.filter(is_usable)).collect()
    }
}

/// Detaches each result whose call has been folded. A script can print long after its call, and a
/// provider refuses a result that has no call.
fn detach_late_results(history: &History, edits: &mut [Edit]) {
    let mut folded_calls = HashSet::new();
    for (piece, edit) in history.pieces().zip(edits) {
        let is_folded = edit.removes_piece();
        match (&piece.call, &piece.answers) {
            (Some(call), _) if is_folded => drop(folded_calls.insert(call)),
            (Some(call), _) => drop(folded_calls.remove(call)),
            (_, Some(call)) if !is_folded && folded_calls.contains(call) => {
                *edit = match std::mem::take(edit) {
                    Edit::Replace(stub) => Edit::Detach(Some(stub)),
                    _ => Edit::Detach(None),
                };
            }
            _ => {}
        }
    }
}

/// The edit for a `piece` of the message `sent`.
fn edit(engine: &Engine, sent: Outgoing, piece: &Piece, is_first_piece: bool) -> Edit {
    match (sent.fold, sent.stub) {
        (Some(fold), _) if sent.leads_fold && is_first_piece => Edit::Recap(fold.text.clone()),
        (Some(_), _) => Edit::LeaveOut,
        _ if sent.is_replaced_note => Edit::LeaveOut,
        (_, Some(stub)) => Edit::Replace(stub.text.clone()),
        _ if sent.without_reasoning && piece.kind == PieceKind::Reasoning => Edit::LeaveOut,
        _ if sent.without_reasoning => Edit::Unlink,
        _ if piece.is_unserved_recall => {
            Edit::Answer(engine.conversation().content(sent.position).text().into())
        }
        _ => redirected_note(engine, sent.position).map_or(Edit::Keep, Edit::Replace),
    }
}

/// What to send for a note that a file is unchanged, if the read that it points to is not sent.
fn redirected_note(engine: &Engine, position: Position) -> Option<String> {
    let conversation = engine.conversation();
    let is_gone =
        |&read: &Position| !conversation.is_sent(read) || !engine.outgoing(read).is_whole();
    let read = conversation.reference(conversation.read_referred_to(position).filter(is_gone)?);
    let note = conversation.content(position).text();
    let tool = &conversation.profile().recall_tool;
    Some(format!("{note}\n[ctx omitted that earlier read. {tool} ref={read}]"))
}
