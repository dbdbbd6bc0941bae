//! Anthropic's rules for the order of messages.

use std::collections::BTreeSet;

use crate::outline::{Fault, Outline, unpaired};

pub(super) fn faults(messages: &[&Outline]) -> BTreeSet<Fault> {
    // The provider joins the messages that follow each other in one role. An empty turn marks each end.
    let mut turns: Vec<&[&Outline]> = vec![&[]];
    turns.extend(messages.chunk_by(|message, next| message.role == next.role));
    turns.push(&[]);
    let mut faults = BTreeSet::new();
    for pair in turns.windows(2) {
        faults.extend(unpaired(pair[0], pair[1]));
        faults.extend(match (role_of(pair[0]), role_of(pair[1])) {
            (None, Some("assistant")) => Some(Fault::BeginsWithReply),
            (None | Some("assistant"), Some("system")) | (Some("system"), Some("user")) => {
                Some(Fault::MisplacedSystemMessage)
            }
            _ => None,
        });
    }
    faults
}

fn role_of<'a>(turn: &[&'a Outline]) -> Option<&'a str> {
    turn.first().map(|message| message.role.as_str())
}
