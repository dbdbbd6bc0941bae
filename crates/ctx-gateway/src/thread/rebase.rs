//! Carries a journal over to a history that does not simply extend it: after a rewind, a fork, a
//! compaction, or the host's own edit of an old message.

use std::collections::HashMap;

use ctx_core::Digest;
use ctx_prune::Event;

use crate::store::Entry;

/// The entries for a thread that had `old`, and whose history is now the messages in `said`.
///
/// If the two begin alike, each decision stays with the message that it followed, and goes if that
/// has gone. Otherwise, or if one of the `summaries` in `said` is new, all of `old` stays for recall
/// and for its secrets, and `said` follows a compaction.
pub(super) fn rebased(old: &[Entry], said: Vec<Entry>, summaries: &[Digest]) -> Vec<Entry> {
    if starts_anew(old, &said, summaries) {
        return old.iter().cloned().chain([Entry::Compacted]).chain(said).collect();
    }
    let (earlier, window) = split(old);
    let groups: Vec<&[Entry]> =
        window.chunk_by(|_, next| !matches!(next, Entry::Said { .. })).collect();
    let mut followers: HashMap<_, _> =
        places(groups.iter().map(|group| &group[0])).zip(&groups).collect();
    let places: Vec<_> = places(said.iter()).collect();
    let mut entries = earlier.to_vec();
    for (place, message) in places.iter().zip(said.iter()) {
        let following = followers.remove(place).into_iter().flat_map(|group| &group[1..]);
        entries
            .extend([message].into_iter().chain(following.filter(|it| !is_lasting(it))).cloned());
    }
    entries.extend(window.iter().filter(|it| is_lasting(it)).cloned());
    entries
}

/// Whether the history in `said`, with these `summaries`, does not carry on the latest one in `old`.
pub(super) fn starts_anew(old: &[Entry], said: &[Entry], summaries: &[Digest]) -> bool {
    let (_, window) = split(old);
    let is_known = |summary: &Digest| {
        window.iter().any(|entry| matches!(entry, Entry::Said { key, .. } if key == summary))
    };
    !(window.is_empty() || (is_same_history(window, said) && summaries.iter().all(is_known)))
}

/// What the user has pinned or allowed, and what is known to be private, holds wherever the history goes.
fn is_lasting(entry: &Entry) -> bool {
    matches!(
        entry,
        Entry::Granted(_)
            | Entry::Learned { .. }
            | Entry::Rules(_)
            | Entry::Ledger(Event::Pin { .. } | Event::Unpin { .. })
    )
}

/// How many of the calls in `said` the latest history of `old` has too.
pub(super) fn shared_calls(old: &[Entry], said: &[Entry]) -> usize {
    calls(split(old).1).zip(calls(said)).take_while(|(old, new)| old == new).count()
}

/// The entries up to the latest compaction, and those after it.
fn split(entries: &[Entry]) -> (&[Entry], &[Entry]) {
    let compaction = entries.iter().rposition(|entry| matches!(entry, Entry::Compacted));
    entries.split_at(compaction.map_or(0, |at| at + 1))
}

fn calls(entries: &[Entry]) -> impl Iterator<Item = &str> {
    entries.iter().filter_map(|entry| match entry {
        Entry::Said { call, .. } => call.as_deref(),
        _ => None,
    })
}

fn is_same_history(window: &[Entry], said: &[Entry]) -> bool {
    calls(window).next().is_none_or(|first| calls(said).next() == Some(first))
}

/// Names each message by its content, the latest call, and how many like it have come since that
/// call. So one "Go on." is not taken for another.
fn places<'a>(
    messages: impl Iterator<Item = &'a Entry>,
) -> impl Iterator<Item = Option<(&'a str, Digest, usize)>> {
    let (mut latest, mut counts) = ("", HashMap::new());
    messages.map(move |message| {
        let Entry::Said { key, call, .. } = message else { return None };
        latest = call.as_deref().unwrap_or(latest);
        Some((
            latest,
            *key,
            *counts.entry((latest, *key)).and_modify(|count| *count += 1).or_default(),
        ))
    })
}
