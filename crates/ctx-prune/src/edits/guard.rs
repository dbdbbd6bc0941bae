//! Keeps stubs out of files. A model that rewrites a file from a stub would destroy its content.
//!
//! Any tool may write a file, by way of a script, so every call is looked at that is not known to
//! only read.

use super::draft::STUB_PREFIX;
use crate::conversation::{
    AnyRef, Call, Conversation, Position, describe, each_replaced, each_string, only_looks,
};

/// The first line of a stub or a recap, in a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marker {
    /// What the stub or recap stands for, if that is known.
    pub reference: Option<AnyRef>,
}

impl Conversation {
    /// A stub that `call` might newly put into a file.
    pub fn stub_written_by(&self, call: &Call) -> Option<Marker> {
        if only_looks(call, self.profile()) {
            return None;
        }
        let mut anywhere = Vec::new();
        let mut replaced = Vec::new();
        each_string(&call.arguments, &mut |text| anywhere.extend(headers(text)));
        each_replaced(&call.arguments, &mut |text| {
            replaced.extend(headers(text).map(String::from))
        });
        // An edit that takes a stub out names it once, in the old text. One that leaves it in place
        // names it twice. Only further copies are new.
        let is_new = |header: &&&str| {
            let removed = replaced.iter().filter(|old| old == *header).count();
            anywhere.iter().filter(|other| other == header).count() > 2 * removed
        };
        anywhere.iter().filter(is_new).find_map(|header| self.marker(header))
    }

    /// The stub or recap that `header` belongs to. The header is ordinary text if its ref is
    /// another conversation's, or if a file or the user has said exactly that, as ctx's own manual
    /// does.
    fn marker(&self, header: &str) -> Option<Marker> {
        let word = |rest: &str| rest.split(|c: char| !c.is_alphanumeric()).next()?.parse().ok();
        let typed = header.split_once(" ref=").and_then(|(_, rest)| word(rest));
        if let Some(own) = typed.filter(|reference: &AnyRef| self.find(reference.first()).is_some())
        {
            return Some(Marker { reference: Some(own) });
        }
        let mut originals = self.items().iter().filter(|item| item.message.reply().is_none());
        if originals.any(|item| item.message.content.text().contains(header)) {
            return None;
        }
        let is_source = |&at: &Position| {
            self.call(at).is_some_and(|call| {
                header.starts_with(&format!("{STUB_PREFIX}{}", describe(call, None)))
            })
        };
        let reference =
            (0..self.items().len()).rfind(is_source).map(|at| AnyRef::Message(self.reference(at)));
        (reference.is_some() || typed.is_none()).then_some(Marker { reference })
    }
}

/// Each stub's first line in `text`, as far as its closing bracket.
fn headers(text: &str) -> impl Iterator<Item = &str> {
    let is_patch = text.contains("\n@@") || text.starts_with("*** Begin Patch");
    let lines = text.lines().filter(move |line| !(is_patch && line.starts_with('-')));
    let rests = lines
        .flat_map(|line| line.match_indices(STUB_PREFIX.trim_end()).map(|(at, _)| &line[at..]));
    rests.filter_map(|rest| {
        // With nothing after it, the prefix is a pattern or is being spoken of.
        let has_subject =
            rest[STUB_PREFIX.len() - 1..].trim_start().starts_with(char::is_alphanumeric);
        rest.rfind(']').map(|end| &rest[..=end]).or(has_subject.then_some(rest))
    })
}
