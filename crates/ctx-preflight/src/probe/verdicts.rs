//! What the facts of each experiment mean.
//!
//! A counter-example can show any capability to be missing, but only some can be shown to be
//! present. The others need an API that no host has yet, and that a probe cannot guess.

use ctx_pi::capabilities::State::{self, Missing, NotTestable, Present};
use serde_json::Value;

/// A state, and what was observed.
pub(super) type Verdict = (State, String);

fn keys(value: &Value) -> impl Iterator<Item = &str> {
    value.as_object().into_iter().flatten().map(|(key, _)| key.as_str())
}

fn listed<'a>(words: impl Iterator<Item = &'a str>) -> String {
    words.collect::<Vec<_>>().join(", ")
}

/// `first` and `second` are the `turn_start` events of two user turns, one for each round.
pub(super) fn phases(first: &[Value], second: &[Value]) -> Verdict {
    let ([a, b], [c, d]) = (first, second) else {
        return (
            NotTestable,
            "Two turns of two rounds did not give four turn_start events.".into(),
        );
    };
    let names_turn = |key: &&str| a[key] == b[key] && c[key] == d[key] && a[key] != c[key];
    match keys(a).filter(|&key| key != "timestamp").find(names_turn) {
        Some(key) => {
            (NotTestable, format!("{key} names the user turn, but no phase API is known."))
        }
        None => (Missing, format!("No field of a round names its user turn: {}.", listed(keys(a)))),
    }
}

/// `seen` describes the two requests of the turn in which `what` was changed, and the next one.
pub(super) fn snapshot(what: &str, seen: &[String]) -> Verdict {
    match seen {
        [before, during, _] if before != during => {
            (Missing, format!("A turn began with {before} and went on with {during}."))
        }
        [before, _, after] if before != after => {
            (Present, format!("A turn kept {before}, and only the next had {after}."))
        }
        _ => (NotTestable, format!("The extension could not change the {what}.")),
    }
}

pub(super) fn fails_closed(threw: bool, sent: usize) -> Verdict {
    match (threw, sent) {
        (false, _) => {
            (Missing, "Pi did not report running the before_provider_request hook.".into())
        }
        (true, 0) => (Present, "The hook threw, and the provider received nothing.".into()),
        (true, _) => (Missing, "The hook threw, and the provider received the request.".into()),
    }
}

/// `paths` has the kind of each request, and whether it passed through the hook.
pub(super) fn coverage(paths: &[(&str, bool)]) -> Verdict {
    let bypassing = paths.iter().filter(|(_, was_hooked)| !was_hooked);
    let mut bypassed: Vec<&str> = bypassing.map(|&(path, _)| path).collect();
    bypassed.dedup();
    if bypassed.is_empty() {
        return (NotTestable, "No request bypassed the hook, but not every path was tried.".into());
    }
    (Missing, format!("The hook did not see {}.", bypassed.join(" or ")))
}

/// `entries` has the same entry twice: as a rival extension stored it, and as its owner did.
pub(super) fn authorship(entries: &[&Value]) -> Verdict {
    let [forged, own] = entries else {
        return (NotTestable, "The two extensions did not store one entry each.".into());
    };
    let tells =
        |key: &&str| !["id", "parentId", "timestamp"].contains(key) && forged[key] != own[key];
    match keys(own).find(tells) {
        Some(key) => (NotTestable, format!("{key} tells them apart, but no phase API is known.")),
        None => (Missing, "A rival's entry differs from the owner's in id and time alone.".into()),
    }
}

/// Compares the output tokens that were billed and recorded for a turn with a nested call.
pub(super) fn usage(billed: u64, recorded: u64) -> Verdict {
    let seen = format!("A turn with a nested call was billed {billed} output tokens");
    if billed == recorded {
        return (NotTestable, format!("{seen}, all recorded; no turn id to bind them is known."));
    }
    (Missing, format!("{seen}, and Pi recorded {recorded}."))
}

/// `entries` has the entry that an extension saved in the middle of a turn.
pub(super) fn checkpoint(entries: &[&Value]) -> Verdict {
    const PLAIN: [&str; 6] = ["type", "customType", "data", "id", "parentId", "timestamp"];
    let [entry] = entries else {
        return (NotTestable, "The extension could not store an entry.".into());
    };
    match keys(entry).find(|key| !PLAIN.contains(key)) {
        Some(key) => (NotTestable, format!("{key} may bind it, but no checkpoint API is known.")),
        None => (Missing, format!("A stored entry names no turn: {}.", listed(keys(entry)))),
    }
}

pub(super) fn identity(message: &Value) -> Verdict {
    let names = |key: &&str| ["provider", "model", "response"].iter().any(|w| key.starts_with(w));
    let fields = listed(keys(message).filter(names));
    (NotTestable, format!("A scripted provider cannot attest. Pi stored: {fields}."))
}

pub(super) fn replacement(is_stored: bool, original_shown: bool) -> Verdict {
    match (is_stored, original_shown) {
        (false, _) => (Missing, "The replacement was not stored.".into()),
        (true, true) => (Missing, "The replacement was stored, but the original was shown.".into()),
        (true, false) => (Present, "Only the replacement was shown and stored.".into()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The tests with real hosts show the opposite verdicts.
    #[test]
    fn a_better_host_would_not_be_called_missing() {
        let steps = |turn: u8| [0, 1].map(|index| json!({"turnIndex": index, "run": turn}));
        let (own, forged) = (json!({"id": 1, "by": "a"}), json!({"id": 2, "by": "b"}));
        let verdicts = [
            phases(&steps(1), &steps(2)),
            snapshot("model", &["a", "a", "b"].map(String::from)),
            snapshot("model", &["a", "a", "a"].map(String::from)),
            fails_closed(true, 0),
            coverage(&[("a nested call", true)]),
            authorship(&[&forged, &own]),
            usage(30, 30),
            checkpoint(&[&own]),
            replacement(true, false),
        ];
        let (yes, unsure) = (Present, NotTestable);
        assert_eq!(
            verdicts.map(|v| v.0),
            [unsure, yes, unsure, yes, unsure, unsure, unsure, unsure, yes]
        );
    }
}
