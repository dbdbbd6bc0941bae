//! Secrets that a text shows without their names, and that only its command gives away.

use super::Vault;
use crate::detect::Reading;
use crate::scan::whole_words;
use crate::{Finding, Kind, PrintedSecret};

impl Vault {
    /// Has the `secrets` that a command printed masked in `text`, which is some or all of its
    /// result. Call it before the text is observed, which is when they are learned.
    pub fn note_printed(&mut self, secrets: &[PrintedSecret], text: &str) {
        for secret in secrets {
            if let PrintedSecret::Plain { value, name, .. } = secret {
                self.printed.entry(value.as_bytes().into()).or_insert_with(|| name.clone());
            }
        }
        self.changes += usize::from(self.masker.note_printed(secrets, text.as_bytes()));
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
