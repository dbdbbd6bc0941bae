//! Looks through text that has been masked, for a secret that is still there.

use super::Vault;
use crate::detect::Reading;
use crate::stand_ins;

impl Vault {
    /// The stand-in of a known secret that `text` holds letter for letter, if it holds one that
    /// should not be sent. This goes by the known values alone, and by none of the rules that found
    /// them.
    pub fn bare_secret_in(&self, text: &str) -> Option<String> {
        if self.masker.learned() == 0 {
            return None;
        }
        let reading = Reading::of(text.as_bytes());
        let text = reading.text();
        let mut found = None;
        self.masker.known.find(&reading, &mut |value, copy| {
            let is_in_stand_in = || {
                stand_ins(text).any(|span| span.start < copy.span.end && copy.span.start < span.end)
            };
            let may_be_sent = || {
                self.masker.is_allowed(value)
                    || self.authored.contains(value)
                    || self.exposed.contains(value)
            };
            if found.is_none()
                && text[copy.span.clone()] == *value
                && !may_be_sent()
                && !is_in_stand_in()
            {
                found = Some(self.masker.key().stand_in(copy.kind, value));
            }
        });
        found
    }
}
