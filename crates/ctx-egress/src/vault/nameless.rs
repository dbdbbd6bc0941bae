//! Secrets that a text shows without their names, and that only its command gives away.

use super::Vault;
use crate::detect::Reading;
use crate::scan::whole_words;
use crate::{Finding, Kind, PrintedSecret};

/// A script may print as JSON a result that is JSON already.
const MOST_ESCAPES: u8 = 2;
/// Each value takes a pass over the text. Any more are learned, and so found in one pass.
const MOST_SEARCHES: usize = 2048;

impl Vault {
    /// Has the `secrets` that a command printed masked in `text`, which is some or all of its
    /// result. Call it before the text is observed, which is when they are learned.
    pub fn note_printed(&mut self, secrets: &[PrintedSecret], text: &str) {
        if secrets.is_empty() {
            return;
        }
        let reading = Reading::of(text.as_bytes());
        let mut found = Vec::new();
        for (number, secret) in secrets.iter().enumerate() {
            found.extend(self.places_of(secret, reading.text(), number < MOST_SEARCHES));
        }
        // What is masked anyway keeps its kind, as the base64 of a known password does.
        let masked = self.masker.find(text.as_bytes());
        let is_masked = |copy: &Finding| {
            let before = masked.partition_point(|other| other.span.start <= copy.span.start);
            let covers = |other: &Finding| !other.is_doubtful && copy.span.end <= other.span.end;
            masked[..before].last().is_some_and(covers)
        };
        found.retain(|copy| !reading.in_original(vec![copy.clone()]).iter().all(is_masked));
        self.changes += usize::from(self.masker.note_findings(text.as_bytes(), found));
    }

    fn places_of(&mut self, secret: &PrintedSecret, text: &[u8], may_search: bool) -> Vec<Finding> {
        match secret {
            PrintedSecret::Encoded(encoder) => {
                let rows = |span| Finding { is_doubtful: true, ..Finding::new(Kind::NAMED, span) };
                encoder.stretches(text).into_iter().map(rows).collect()
            }
            PrintedSecret::Plain { kind, value, name } => {
                self.printed.entry(value.as_bytes().into()).or_insert_with(|| name.clone());
                if may_search {
                    return copies(*kind, value, text);
                }
                self.masker.learn(*kind, value.as_bytes());
                Vec::new()
            }
        }
    }

    /// Has each weak value masked in `text` whose variable or stand-in the `call` names.
    pub(super) fn note_weak_values(&mut self, call: &str, text: &str) {
        let is_named = |name: &[u8]| whole_words(call.as_bytes(), name).next().is_some();
        let reading = std::cell::LazyCell::new(|| Reading::of(text.as_bytes()));
        let mut found = Vec::new();
        for (_, value) in self.weak.iter().filter(|(name, _)| !call.is_empty() && is_named(name)) {
            for span in whole_words(reading.text(), value) {
                found.push(Finding { is_doubtful: true, ..Finding::new(Kind::PASSWORD, span) });
            }
        }
        self.changes += usize::from(self.masker.note_findings(text.as_bytes(), found));
    }
}

/// The places of `value` in `text`, as it is and inside JSON strings.
fn copies(kind: Kind, value: &str, text: &[u8]) -> Vec<Finding> {
    let mut found = Vec::new();
    let mut spelling = value.to_owned();
    for escapes in 0..=MOST_ESCAPES {
        for span in whole_words(text, spelling.as_bytes()) {
            found.push(Finding { escapes, ..Finding::new(kind, span) });
        }
        if !spelling.contains(['"', '\\']) {
            break;
        }
        spelling = spelling.replace('\\', "\\\\").replace('"', "\\\"");
    }
    found
}
