//! Masking over a whole conversation.
//!
//! What is masked depends on what came before, and a provider's cache depends on old text staying
//! as it was sent. So a vault is told the history in order, and the same history gives the same
//! bytes.

use std::collections::{BTreeMap, BTreeSet};

use ctx_core::Digest;
use serde::{Deserialize, Serialize};

use crate::known::Known;
use crate::{Finding, Kind, Masker, detect, is_distinctive};

/// Who wrote a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    /// The model.
    Model,
    /// The user, a tool or the host.
    Other,
}

/// Where a conversation holds a secret that only the environment shows to be one. The next process
/// may have another environment, so this is kept with the conversation. It holds no value.
#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Mark {
    /// The digest of the text.
    text: Digest,
    start: usize,
    end: usize,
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
    /// What the masker knew before the conversation.
    ambient: Known,
    /// For each such value that the conversation holds, its mark until that has been kept.
    marks: BTreeMap<Vec<u8>, Option<Mark>>,
}

impl Vault {
    /// A vault with no history.
    pub fn new(masker: Masker) -> Self {
        let (texts, authored, said, late, late_texts, exposures, issued) = Default::default();
        Self {
            ambient: masker.known.clone(),
            marks: BTreeMap::new(),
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
        self.learn_from(&text, author);
        let mut found = Vec::new();
        self.ambient.find(text.as_bytes(), &|_| false, &mut found);
        let digest = std::cell::LazyCell::new(|| digest_of(&text));
        for Finding { span, .. } in found {
            let mark = || Some(Mark { text: *digest, start: span.start, end: span.end });
            self.marks.entry(text.as_bytes()[span.clone()].into()).or_insert_with(mark);
        }
        self.texts.push((text, author));
    }

    /// The marks that have yet to be kept with the conversation.
    pub fn new_marks(&self) -> Vec<Mark> {
        self.marks.values().flatten().cloned().collect()
    }

    /// Takes in a mark that was kept.
    pub fn observe_mark(&mut self, mark: &Mark) {
        let mut texts = self.texts.iter().rev().map(|(text, _)| text);
        let text = texts.find(|text| text.len() >= mark.end && digest_of(text) == mark.text);
        if let Some(value) = text.and_then(|text| text.as_bytes().get(mark.start..mark.end)) {
            self.masker.known.insert(Kind::ENVIRONMENT, value);
            self.marks.insert(value.into(), None);
        }
    }

    /// Learns from a text, which need not be one that is sent.
    pub fn learn_from(&mut self, text: &str, author: Author) {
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
        for (&value, &kind) in &new {
            let first = earlier.get(value).map(|copies| &self.texts[copies[0].0]);
            let is_made_up = first.map_or(author == Author::Model, |(text, author)| {
                *author == Author::Model && memchr::memmem::find(text.as_bytes(), value).is_some()
            });
            if is_made_up && !self.masker.knows(value) {
                self.authored.insert(value.into());
            } else {
                self.note_exposure(kind, value, earlier.get(value).map_or(&[], Vec::as_slice));
                self.masker.learn(kind, value);
                self.issue(kind, value);
            }
        }
    }

    /// For each distinctive value, the texts that hold it in any form, oldest first, and whether
    /// each was sent with the value showing.
    fn earlier_copies(&self, new: &BTreeMap<&[u8], Kind>) -> BTreeMap<Vec<u8>, Vec<(usize, bool)>> {
        let mut wanted = Known::default();
        for (value, &kind) in new.iter().filter(|(value, _)| is_distinctive(value)) {
            wanted.insert(kind, value);
        }
        let mut copies = BTreeMap::<_, Vec<_>>::new();
        for (at, (text, _)) in self.texts.iter().enumerate().take_while(|_| wanted.len() > 0) {
            let held: BTreeSet<_> = wanted.held_by(text).collect();
            let sent = (at < self.sent && !held.is_empty()).then(|| self.masker.mask(text).text);
            let shown: BTreeSet<_> = sent.iter().flat_map(|sent| wanted.held_by(sent)).collect();
            for value in held {
                copies.entry(value.to_vec()).or_default().push((at, shown.contains(value)));
            }
        }
        copies
    }

    fn note_exposure(&mut self, kind: Kind, value: &[u8], copies: &[(usize, bool)]) {
        let mut shown = copies.iter().filter(|(_, is_shown)| *is_shown).peekable();
        if shown.peek().is_some() && !self.masker.is_allowed(value) {
            self.late_texts.extend(shown.map(|&(at, _)| self.texts[at].0.clone()));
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

fn digest_of(text: &str) -> Digest {
    Digest::of_bytes("text", text.as_bytes())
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
    fn an_encoded_copy_counts_as_sent_and_so_does_one_that_an_unsent_text_reveals() {
        use base64::Engine as _;
        let encoded = format!("blob {}", base64::prelude::BASE64_STANDARD.encode(value()));
        let mut vault = after(&[(&encoded, Other), ("ok", Model)]);
        vault.learn_from(&format!("API_KEY={}", value()), Other);
        assert_eq!(vault.exposures(), [Kind::NAMED]);
        assert_eq!(changed(&mut vault, &[(&encoded, Other)], true), [false]);
        assert_eq!(changed(&mut vault, &[(&encoded, Other)], false), [true]);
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
