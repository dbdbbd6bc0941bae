//! Masking over a whole conversation.
//!
//! What is masked depends on what came before, and a provider's cache depends on old text staying
//! as it was sent. So a vault is told the history in order, and the same history gives the same
//! bytes.

use std::collections::{BTreeMap, BTreeSet};

use aho_corasick::AhoCorasick;

use crate::{Finding, Kind, Masker, detect, is_distinctive};

/// Who wrote a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    /// The model.
    Model,
    /// The user, a tool or the host.
    Other,
}

/// A [`Masker`] that knows a conversation.
pub struct Vault {
    masker: Masker,
    texts: Vec<(String, Author)>,
    /// How many of the texts a provider has received.
    sent: usize,
    /// Values that look like secrets and are not, since the model made them up.
    authored: BTreeSet<Vec<u8>>,
    /// Values that the model has written under a secret name, made up or not.
    said: BTreeSet<Vec<u8>>,
    /// Values that were sent before they were known to be secret.
    late: BTreeSet<Vec<u8>>,
    /// The texts that they were sent in, which stay as they are until history changes anyway.
    late_texts: BTreeSet<String>,
    exposures: Vec<Kind>,
    issued: BTreeMap<String, (Kind, Vec<u8>)>,
    changes: usize,
}

impl Vault {
    /// A vault with no history.
    pub fn new(masker: Masker) -> Self {
        let (texts, authored, said, late, late_texts, exposures, issued) = Default::default();
        Self {
            masker,
            texts,
            sent: 0,
            authored,
            said,
            late,
            late_texts,
            exposures,
            issued,
            changes: 0,
        }
    }

    /// The masker, with all that it has learned.
    pub fn masker(&self) -> &Masker {
        &self.masker
    }

    /// Takes the user's rules from `other`.
    pub fn take_rules(&mut self, other: Masker) {
        self.masker.take_rules(other);
        self.changes += 1;
    }

    /// A number that stays the same for as long as [`Self::screen`] gives the same results.
    pub fn epoch(&self) -> usize {
        self.masker.learned() + self.changes
    }

    /// Takes in the next text of the conversation.
    pub fn observe(&mut self, text: String, author: Author) {
        let mut new = BTreeMap::new();
        for Finding { kind, span } in detect(text.as_bytes()) {
            let value = &text.as_bytes()[span];
            if author == Author::Model {
                self.said.insert(value.into());
            }
            if !self.authored.contains(value) && !self.is_issued(kind, value) {
                new.insert(value, kind);
            }
        }
        let earlier = self.earlier_copies(&new);
        for (value, kind) in new {
            let copies = earlier.get(value).map_or(&[][..], Vec::as_slice);
            let first_author = copies.first().map_or(author, |&at| self.texts[at].1);
            if first_author == Author::Model && !self.masker.knows(value) {
                self.authored.insert(value.into());
            } else {
                self.note_exposure(kind, value, copies);
                self.masker.learn(kind, value);
                self.issue(kind, value);
            }
        }
        self.texts.push((text, author));
    }

    /// Learns from a text that is never sent.
    pub fn learn_from(&mut self, text: &str) {
        self.masker.learn_from(text.as_bytes());
    }

    /// For each distinctive value, the texts that hold it, oldest first.
    fn earlier_copies<'a>(&self, new: &BTreeMap<&'a [u8], Kind>) -> BTreeMap<&'a [u8], Vec<usize>> {
        let values: Vec<&[u8]> =
            new.keys().copied().filter(|value| is_distinctive(value)).collect();
        let mut copies = BTreeMap::<_, Vec<usize>>::new();
        if let Some(searcher) =
            (!values.is_empty()).then(|| AhoCorasick::new(&values).ok()).flatten()
        {
            for (at, (text, _)) in self.texts.iter().enumerate() {
                for hit in searcher.find_iter(text) {
                    copies.entry(values[hit.pattern()]).or_default().push(at);
                }
            }
        }
        copies.values_mut().for_each(Vec::dedup);
        copies
    }

    fn note_exposure(&mut self, kind: Kind, value: &[u8], copies: &[usize]) {
        let went_bare = |text: &&String| {
            memchr::memmem::find(self.masker.mask(text).text.as_bytes(), value).is_some()
        };
        let sent = copies.iter().filter(|&&at| at < self.sent).map(|&at| &self.texts[at].0);
        let exposed: Vec<String> = sent.filter(went_bare).cloned().collect();
        if !exposed.is_empty() && !self.masker.is_allowed(value) {
            self.late_texts.extend(exposed);
            self.late.insert(value.into());
            self.exposures.push(kind);
        }
    }

    /// Notes that a provider has received every text so far.
    pub fn mark_sent(&mut self) {
        self.sent = self.texts.len();
    }

    /// Notes that the cache is lost anyway, so that copies which were sent bare can be masked.
    pub fn history_changed(&mut self) {
        self.changes += usize::from(!self.late.is_empty());
        self.late.clear();
        self.late_texts.clear();
    }

    /// Whether copies of a secret are still being sent bare, for the sake of the cache.
    pub fn is_deferring(&self) -> bool {
        !self.late.is_empty()
    }

    /// The kind of each value that was sent before it was known to be secret, in order.
    pub fn exposures(&self) -> &[Kind] {
        &self.exposures
    }

    /// Masks the strings of one request. `None` leaves a string as it is. `same_provider` says that
    /// it goes to the provider which has the history so far.
    pub fn screen(
        &mut self,
        strings: &[(&str, Author)],
        same_provider: bool,
    ) -> Vec<Option<String>> {
        // A request can hold what the history does not, such as another extension's additions.
        for &(text, author) in strings {
            for Finding { kind, span } in detect(text.as_bytes()) {
                if !self.is_no_secret(&text.as_bytes()[span.clone()], author) {
                    self.masker.learn(kind, &text.as_bytes()[span]);
                }
            }
        }
        let mut screen = |&(text, author): &(&str, Author)| {
            let was_sent = same_provider && self.late_texts.contains(text);
            let skip = |value: &[u8]| {
                self.is_no_secret(value, author) || (was_sent && self.late.contains(value))
            };
            let masked = self.masker.mask_except(text, &skip);
            for Finding { kind, span } in &masked.findings {
                self.issue(*kind, &text.as_bytes()[span.clone()]);
            }
            (!masked.findings.is_empty()).then(|| masked.text.into_owned())
        };
        strings.iter().map(&mut screen).collect()
    }

    fn is_no_secret(&self, value: &[u8], author: Author) -> bool {
        self.authored.contains(value)
            || (author == Author::Model && self.said.contains(value) && !self.masker.knows(value))
    }

    fn is_issued(&self, kind: Kind, value: &[u8]) -> bool {
        self.issued.contains_key(&self.masker.key().stand_in(kind, value))
    }

    fn issue(&mut self, kind: Kind, value: &[u8]) {
        let stand_in = self.masker.key().stand_in(kind, value);
        self.issued.entry(stand_in).or_insert_with(|| (kind, value.into()));
    }

    /// The value behind a stand-in of this conversation.
    pub fn value(&self, stand_in: &str) -> Option<&[u8]> {
        self.issued.get(stand_in).map(|(_, value)| value.as_slice())
    }

    /// The stand-in and kind of each value that is masked in this conversation.
    pub fn masked(&self) -> impl Iterator<Item = (&str, Kind)> {
        let masked = self.issued.iter().filter(|(_, (_, value))| !self.masker.is_allowed(value));
        masked.map(|(stand_in, (kind, _))| (stand_in.as_str(), *kind))
    }
}

#[cfg(test)]
mod tests {
    use super::Author::{Model, Other};
    use super::*;
    use crate::{Key, Private};

    fn value() -> String {
        ["k3Qz", "9vXw", "7bLp", "2mRd"].concat()
    }

    /// A vault after `history`, each text of which was sent before the next.
    fn after(history: &[(&str, Author)]) -> Vault {
        let mut vault = Vault::new(Masker::new(Key::new([1; 32]), &Private::default()).unwrap());
        for &(text, author) in history {
            vault.mark_sent();
            vault.observe(text.into(), author);
        }
        vault
    }

    fn changed(vault: &mut Vault, strings: &[(&str, Author)], same_provider: bool) -> Vec<bool> {
        vault.screen(strings, same_provider).iter().map(Option::is_some).collect()
    }

    #[test]
    fn a_copy_that_was_sent_stays_until_history_or_the_provider_changes() {
        let [bare, named, again] =
            ["try ", "API_KEY=", "it is "].map(|start| format!("{start}{}", value()));
        let history = [(bare.as_str(), Other), (&named, Other), (&again, Other)];
        let mut vault = after(&history);
        assert_eq!(vault.exposures(), [Kind::NAMED]);
        assert_eq!(changed(&mut vault, &history, true), [false, true, true]);
        assert_eq!(changed(&mut vault, &history, false), [true; 3]);
        let epoch = vault.epoch();
        vault.history_changed();
        assert!(vault.epoch() != epoch && changed(&mut vault, &history, true) == [true; 3]);
    }

    #[test]
    fn what_the_model_made_up_is_no_secret() {
        let named = format!("API_KEY={}", value());
        for first in [named.clone(), value()] {
            let history = [(first.as_str(), Model), (&named, Other)];
            assert_eq!(changed(&mut after(&history), &history, true), [false; 2]);
        }
        let weak = [("DB_PASSWORD=postgres", Other), ("DB_PASSWORD=postgres ", Model)];
        assert_eq!(changed(&mut after(&weak), &weak, true), [true, false]);
        let repeated = [(named.as_str(), Other), (&named, Model)];
        assert_eq!(changed(&mut after(&repeated), &repeated, true), [true; 2]);
    }
}
