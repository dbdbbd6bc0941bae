//! Tells a masker which parts of a command's output are secrets.

use super::{PrintRequest, PrintedSecret};
use crate::detect::Reading;
use crate::scan::whole_words;
use crate::{Finding, Kind, Masker};

/// A script may print as JSON a result that is JSON already.
const MOST_ESCAPES: u8 = 2;
/// Each value takes a pass over the text. Any more are learned, and so found in one pass.
const MOST_SEARCHES: usize = 2048;

impl Masker {
    /// Notes that `text` is what a command has printed, or a piece of that. The secrets that only
    /// the command gives away are then found in it, like any others.
    pub fn note_output(&mut self, asked: &PrintRequest, text: &[u8]) {
        if let Some(file) = asked.only_file() {
            self.note_file_if_stricter(file, text);
        }
        if asked.names_a_secret() {
            // A script's log can have the value on any line, and a piece has no real ends.
            let secrets = asked.secrets_among(&String::from_utf8_lossy(text), usize::MAX);
            self.note_printed(&secrets, text);
        }
    }

    /// Has the `secrets` that a command printed masked in `text`. Returns whether any is new there.
    pub(crate) fn note_printed(&mut self, secrets: &[PrintedSecret], text: &[u8]) -> bool {
        if secrets.is_empty() {
            return false;
        }
        let reading = Reading::of(text);
        let mut found = Vec::new();
        for (number, secret) in secrets.iter().enumerate() {
            found.extend(self.places_of(secret, reading.text(), number < MOST_SEARCHES));
        }
        // What is masked anyway keeps its kind, as the base64 of a known password does.
        let masked = self.find(text);
        let is_masked = |copy: &Finding| {
            let before = masked.partition_point(|other| other.span.start <= copy.span.start);
            let covers = |other: &Finding| !other.is_doubtful && copy.span.end <= other.span.end;
            masked[..before].last().is_some_and(covers)
        };
        found.retain(|copy| !reading.in_original(vec![copy.clone()]).iter().all(is_masked));
        self.note_findings(text, found)
    }

    fn places_of(&mut self, secret: &PrintedSecret, text: &[u8], may_search: bool) -> Vec<Finding> {
        match secret {
            PrintedSecret::Encoded(encoder) => {
                let rows = |span| Finding { is_doubtful: true, ..Finding::new(Kind::NAMED, span) };
                encoder.stretches(text).into_iter().map(rows).collect()
            }
            PrintedSecret::Plain { kind, value, .. } if may_search => copies(*kind, value, text),
            PrintedSecret::Plain { kind, value, .. } => {
                self.learn(*kind, value.as_bytes());
                Vec::new()
            }
        }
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
