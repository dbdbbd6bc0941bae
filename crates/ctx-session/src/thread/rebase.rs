//! Carries a journal over to a history that does not simply extend it: after a rewind, a fork, a
//! compaction, or the host's own edit of an old message.

use std::collections::HashMap;

use ctx_core::Digest;
use ctx_store::Entry;

/// Distinguishes a message from others with the same content, so that one "Go on." is not taken for
/// another.
#[derive(PartialEq, Eq, Hash)]
struct MessageIdentity<'a> {
    latest_call: &'a str,
    key: Digest,
    /// How many messages with that key have come since that call.
    repeats: usize,
}

/// The entries for a thread that had the entries `old`, and whose history is now `messages`.
///
/// If both histories begin alike, each decision stays with the message that it followed, and is
/// dropped if that message is gone. Otherwise, or if one of the `summaries` in `messages` is new,
/// all of `old` is kept for recall and for its secrets, and `messages` follow a compaction.
pub(super) fn rebased(old: &[Entry], messages: Vec<Entry>, summaries: &[Digest]) -> Vec<Entry> {
    if starts_anew(old, &messages, summaries) {
        return old.iter().cloned().chain([Entry::Compacted]).chain(messages).collect();
    }
    let window = latest_window(old);
    let groups = window.chunk_by(|_, next| next.message().is_none());
    let groups = groups.filter(|group| group[0].message().is_some());
    let mut followers: HashMap<MessageIdentity, &[Entry]> =
        identities(window).into_iter().zip(groups.map(|group| &group[1..])).collect();

    let mut entries = old[..old.len() - window.len()].to_vec();
    for (identity, message) in identities(&messages).iter().zip(&messages) {
        entries.push(message.clone());
        let following = followers.remove(identity).unwrap_or_default();
        entries.extend(following.iter().filter(|entry| !entry.is_lasting()).cloned());
    }
    entries.extend(window.iter().filter(|entry| entry.is_lasting()).cloned());
    entries
}

/// Whether `messages`, with these `summaries`, fail to continue the latest history in `old`.
pub(super) fn starts_anew(old: &[Entry], messages: &[Entry], summaries: &[Digest]) -> bool {
    let window = latest_window(old);
    let is_known = |summary: &Digest| {
        window.iter().any(|entry| matches!(entry, Entry::Said { key, .. } if key == summary))
    };
    let begins_alike =
        calls(window).next().is_none_or(|first| calls(messages).next() == Some(first));
    !(window.is_empty() || (begins_alike && summaries.iter().all(is_known)))
}

/// The entries of `old` as they were before a compaction, if `messages` continue from there. That
/// happens in a second terminal when the first has compacted.
pub(super) fn before_compaction(
    old: &[Entry],
    messages: &[Entry],
    summaries: &[Digest],
) -> Option<Vec<Entry>> {
    let carries_on = |earlier: &[Entry]| {
        shared_calls(earlier, messages) > 0 && !starts_anew(earlier, messages, summaries)
    };
    let mut compactions = (0..old.len()).rev().filter(|&at| matches!(old[at], Entry::Compacted));
    let (earlier, later) = old.split_at(compactions.find(|&at| carries_on(&old[..at]))?);
    Some(earlier.iter().chain(later.iter().filter(|entry| entry.is_lasting())).cloned().collect())
}

/// How many leading calls `messages` share with the latest history of `old`.
pub(super) fn shared_calls(old: &[Entry], messages: &[Entry]) -> usize {
    calls(latest_window(old)).zip(calls(messages)).take_while(|(old, new)| old == new).count()
}

/// The entries since the latest compaction.
pub(super) fn latest_window(entries: &[Entry]) -> &[Entry] {
    entries.rsplit(|entry| matches!(entry, Entry::Compacted)).next().unwrap_or_default()
}

fn calls(entries: &[Entry]) -> impl Iterator<Item = &str> {
    entries.iter().filter_map(|entry| match entry {
        Entry::Said { call, .. } => call.as_deref(),
        _ => None,
    })
}

/// The identity of each message among `entries`.
fn identities(entries: &[Entry]) -> Vec<MessageIdentity<'_>> {
    let mut identities = Vec::new();
    let mut latest_call = "";
    let mut counts = HashMap::new();
    for entry in entries {
        let Entry::Said { key, call, .. } = entry else { continue };
        latest_call = call.as_deref().unwrap_or(latest_call);
        let count = counts.entry((latest_call, key)).or_insert(0);
        identities.push(MessageIdentity { latest_call, key: *key, repeats: *count });
        *count += 1;
    }
    identities
}
