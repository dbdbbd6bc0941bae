//! The secrets of attached files, which are in no text of the history.

use super::Vault;
use crate::stand_in::digits_of;
use crate::{Kind, stand_ins};

impl Vault {
    /// Notes that `masked` is sent in place of a file.
    pub fn note_attached(&mut self, masked: &str) {
        let digits = stand_ins(masked.as_bytes()).map(|span| digits_of(&masked[span]).to_owned());
        self.attached.extend(digits);
    }

    /// The secrets of attached files that [`Self::learn_value`] has not been given. A vault that
    /// is rebuilt from the history needs them to restore their stand-ins.
    pub fn attached_values(&self) -> impl Iterator<Item = (Kind, &[u8])> {
        let new = self.attached.iter().filter(|digits| !self.external.contains_key(*digits));
        let issued = new.filter_map(|digits| self.issued.get(digits));
        let values = issued.map(|issued| (issued.kind, issued.value.as_slice()));
        values.filter(|(_, value)| self.masker.knows(value))
    }
}
