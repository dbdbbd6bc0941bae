//! Anthropic's rules for the order of messages.

use std::collections::BTreeSet;

use crate::outline::{Fault, Outline, unpaired};

pub(super) fn faults(messages: &[&Outline]) -> BTreeSet<Fault> {
    // The provider joins consecutive messages of one role. An empty group is added at each end, so
    // that the first and the last group are checked too.
    let mut groups: Vec<&[&Outline]> = vec![&[]];
    groups.extend(messages.chunk_by(|message, next| message.role == next.role));
    groups.push(&[]);
    let mut faults = BTreeSet::new();
    for pair in groups.windows(2) {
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

fn role_of<'a>(group: &[&'a Outline]) -> Option<&'a str> {
    group.first().map(|message| message.role.as_str())
}
