//! What the edits in force do to each piece of a request.

use std::collections::{HashMap, HashSet};

use ctx_prune::{Engine, Outgoing, Position};

use super::history::History;
use super::stored::Thread;
use crate::wire::{Edit, Kind, Piece};

impl Thread {
    /// One edit for each piece. `history` may be any that shares messages with the thread's own.
    pub(super) fn edits_for(&self, history: &History) -> Vec<Edit<'_>> {
        let (engine, positions) = (self.session.engine(), self.positions_in(history));
        let mut pieces = history.pieces();
        let mut edits = Vec::new();
        for (message, position) in history.messages.iter().zip(positions) {
            let sent = position.map(|at| engine.outgoing(at));
            for (index, piece) in pieces.by_ref().take(message.pieces.len()).enumerate() {
                edits.push(sent.map_or(Edit::Keep, |sent| edit(engine, sent, piece, index == 0)));
            }
        }
        detach_late_results(history, &mut edits);
        edits
    }

    /// The session's place for each message. A fold that `history` has only a part of gets none.
    fn positions_in(&self, history: &History) -> Vec<Option<Position>> {
        let (engine, line) = (self.session.engine(), &self.branch.line);
        if line.iter().map(|it| it.0).eq(history.messages.iter().map(|it| it.key)) {
            return line.iter().map(|it| it.1).collect();
        }
        let by_key: HashMap<_, _> = line.iter().copied().collect();
        let positions: Vec<_> =
            history.messages.iter().map(|it| by_key.get(&it.key).copied().flatten()).collect();
        let fold_of = |at: Position| Some(engine.outgoing(at).fold?.reference.first);
        let mut lacking = HashMap::<_, isize>::new();
        line.iter()
            .filter_map(|it| fold_of(it.1?))
            .for_each(|fold| *lacking.entry(fold).or_default() += 1);
        positions
            .iter()
            .filter_map(|&at| fold_of(at?))
            .for_each(|fold| *lacking.entry(fold).or_default() -= 1);
        let is_whole_fold = |&at: &Position| fold_of(at).is_none_or(|fold| lacking[&fold] == 0);
        positions.into_iter().map(|at| at.filter(is_whole_fold)).collect()
    }
}

/// A script of Codex's can print long after its call has been folded, and OpenAI refuses a result
/// that has no call.
fn detach_late_results(history: &History, edits: &mut [Edit]) {
    let mut folded_calls = HashSet::new();
    for (piece, edit) in history.pieces().zip(edits) {
        let is_folded = matches!(edit, Edit::Digest(_) | Edit::LeaveOut);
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

fn edit<'a>(engine: &'a Engine, sent: Outgoing<'a>, piece: &Piece, is_first: bool) -> Edit<'a> {
    match (sent.fold, sent.stub) {
        (Some(fold), _) if sent.leads_fold && is_first => Edit::Digest(&fold.text),
        (Some(_), _) => Edit::LeaveOut,
        (_, Some(stub)) => Edit::Replace(stub.text.as_str().into()),
        _ if sent.without_reasoning && piece.kind == Kind::Reasoning => Edit::LeaveOut,
        _ if sent.without_reasoning => Edit::Unlink,
        _ if piece.is_unserved_recall => {
            Edit::Answer(engine.conversation().content(sent.position).text())
        }
        _ => redirected_note(engine, sent.position)
            .map_or(Edit::Keep, |text| Edit::Replace(text.into())),
    }
}

/// What to send for a note that a file is unchanged, if the read that it points to is not sent.
fn redirected_note(engine: &Engine, position: Position) -> Option<String> {
    let conversation = engine.conversation();
    let is_gone =
        |&read: &Position| !conversation.is_sent(read) || !engine.outgoing(read).is_whole();
    let read = conversation.reference(conversation.read_behind(position).filter(is_gone)?);
    let (note, tool) = (conversation.content(position).text(), &conversation.profile().recall_tool);
    Some(format!("{note}\n[ctx omitted that earlier read. {tool} ref={read}]"))
}
