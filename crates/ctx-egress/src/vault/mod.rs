//! Masking over a whole conversation.
//!
//! What is masked depends on what came before, and a provider's cache depends on old text staying
//! as it was sent. So a vault is told the history in order, and the same history gives the same
//! bytes.

mod attached;
mod bare;
mod nameless;
mod origin;

use std::collections::{BTreeMap, BTreeSet};

use ctx_core::Digest;
use serde::{Deserialize, Serialize};

pub use self::origin::Origin;
use crate::detect::{Place, Reading};
use crate::known::Known;
use crate::scan::is_in_capitals;
use crate::stand_in::digits_of;
use crate::view::{wide, without_colours};
use crate::{Finding, Kind, Masker};

/// The most weak secrets that are remembered. Without a limit, a whole table of weak passwords
/// would be looked through for every result.
const MOST_WEAK: usize = 512;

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
pub struct SecretSite {
    /// The digest of the text.
    text: Digest,
    start: usize,
    end: usize,
}

/// The files that a text may show.
#[derive(Clone, Debug, Default)]
pub struct ShownFiles {
    /// The paths of the files.
    pub files: Vec<String>,
    /// The text is from the one file and nothing else, so the file's name helps to judge it.
    pub is_one_file: bool,
    /// The command or arguments that led to the text. If they name a weak secret, the text may show
    /// that bare.
    pub call: String,
}

/// One text of the conversation.
struct Observed {
    text: String,
    author: Author,
    /// The files that the text shows.
    files: Vec<String>,
}

/// A value that has a stand-in.
struct Issued {
    stand_in: String,
    kind: Kind,
    value: Vec<u8>,
}

/// A [`Masker`] that knows a conversation.
pub struct Vault {
    masker: Masker,
    texts: Vec<Observed>,
    /// How many of the texts a provider has received.
    sent: usize,
    /// Values that look like secrets and are not, since the model made them up.
    authored: BTreeSet<Vec<u8>>,
    /// Values that the model has written under a secret name, made up or not.
    named_by_model: BTreeSet<Vec<u8>>,
    /// Values that were sent before they were known to be secret.
    exposed: BTreeSet<Vec<u8>>,
    /// The texts that those values were sent in. These texts stay as they are until history changes
    /// anyway.
    exposed_texts: BTreeSet<String>,
    exposures: Vec<Kind>,
    /// The values that have stand-ins, keyed by the digits of their stand-ins.
    issued: BTreeMap<String, Issued>,
    /// The values that were found outside the history, keyed by the digits of their stand-ins.
    external: BTreeMap<String, Vec<u8>>,
    /// The digits of the stand-ins that have been put into attached files.
    attached: BTreeSet<String>,
    /// Counts the changes, other than learned values, that can alter what [`Self::screen`] returns.
    /// See [`Self::epoch`].
    changes: usize,
    /// The secrets that are also ordinary words, each with its variable and with its stand-in.
    weak: BTreeSet<(Vec<u8>, Vec<u8>)>,
    /// The values that a command printed bare, each with the name that it asked for, if that is
    /// clear.
    printed: BTreeMap<Vec<u8>, Option<String>>,
    /// What the masker knew before the conversation.
    ambient: Known,
    /// For each `ambient` value that the conversation holds, its site. The site becomes `None` once
    /// it has been stored with the conversation.
    sites: BTreeMap<Vec<u8>, Option<SecretSite>>,
}

impl Vault {
    /// A vault with no history.
    pub fn new(masker: Masker) -> Self {
        Self {
            ambient: masker.known.clone(),
            sites: BTreeMap::new(),
            masker,
            texts: Vec::new(),
            sent: 0,
            authored: BTreeSet::new(),
            named_by_model: BTreeSet::new(),
            exposed: BTreeSet::new(),
            exposed_texts: BTreeSet::new(),
            exposures: Vec::new(),
            issued: BTreeMap::new(),
            external: BTreeMap::new(),
            attached: BTreeSet::new(),
            changes: 0,
            weak: BTreeSet::new(),
            printed: BTreeMap::new(),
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
        self.observe_files(text, author, ShownFiles::default());
    }

    /// As [`Self::observe`], for a text that shows files.
    pub fn observe_files(&mut self, text: String, author: Author, shown: ShownFiles) {
        let ShownFiles { files, is_one_file, call } = shown;
        let only = files.first().filter(|_| is_one_file);
        let place = only.map_or(Place::Unknown, |path| Place::of_file(path.as_bytes()));
        self.changes += usize::from(self.masker.note_place(place, text.as_bytes()));
        self.note_weak_values(&call, &text);
        let (reading, secrets) = self.masker.read(text.as_bytes());
        self.learn(reading.text(), &secrets, author);
        let mut found = Vec::new();
        self.ambient.find(&reading, &mut |_, copy| found.push(copy));
        let digest = std::cell::LazyCell::new(|| digest_of(&text));
        for Finding { span, .. } in reading.in_original(found) {
            let site = || Some(SecretSite { text: *digest, start: span.start, end: span.end });
            self.sites.entry(text.as_bytes()[span.clone()].into()).or_insert_with(site);
        }
        self.texts.push(Observed { text, author, files });
    }

    /// The sites that have yet to be kept with the conversation.
    pub fn new_sites(&self) -> Vec<SecretSite> {
        self.sites.values().flatten().cloned().collect()
    }

    /// Takes in a site that was kept.
    pub fn observe_site(&mut self, site: &SecretSite) {
        let mut texts = self.texts.iter().rev().map(|text| &text.text);
        let text = texts.find(|text| text.len() >= site.end && digest_of(text) == site.text);
        if let Some(value) = text.and_then(|text| text.as_bytes().get(site.start..site.end)) {
            self.masker.known.insert(Kind::ENVIRONMENT, &without_colours(value));
            if let Some(letters) = wide::narrowed(value) {
                self.masker.known.insert(Kind::ENVIRONMENT, &letters);
            }
            self.sites.insert(value.into(), None);
        }
    }

    /// Learns from a text, which need not be one that is sent.
    pub fn learn_from(&mut self, text: &str, author: Author) {
        let (reading, secrets) = self.masker.read(text.as_bytes());
        self.learn(reading.text(), &secrets, author);
    }

    /// Learns a secret that was found outside this conversation.
    pub fn learn_value(&mut self, kind: Kind, value: &[u8]) {
        self.masker.learn(kind, value);
        self.external.insert(self.masker.key().digits_for(value), value.into());
    }

    /// The values that are masked wherever they appear, and that this conversation holds.
    pub fn learned_values(&self) -> impl Iterator<Item = (Kind, &[u8])> {
        let values = self.issued.values().map(|issued| (issued.kind, issued.value.as_slice()));
        values.filter(|(_, value)| self.masker.knows(value))
    }

    fn learn(&mut self, text: &[u8], secrets: &[Finding], author: Author) {
        let mut new = BTreeMap::new();
        let mut spreading = Known::default();
        let values: Vec<_> = secrets.iter().map(|secret| secret.value(text)).collect();
        for (secret, value) in secrets.iter().zip(&values) {
            let value = &**value;
            if author == Author::Model {
                self.named_by_model.insert(value.into());
            }
            if self.authored.contains(value) {
                continue;
            }
            // A value that was doubtful where it was first seen may be beyond doubt here.
            let spreads = secret.spreads(text) && !self.masker.knows(value);
            if spreads {
                spreading.insert(secret.kind, value);
            }
            if author == Author::Other && !secret.is_doubtful && !crate::is_distinctive(value) {
                self.note_weak(secret.kind, &text[secret.name.clone()], value);
            }
            if spreads || !self.is_issued(value) {
                new.insert(value, secret.kind);
            }
        }
        let earlier = self.earlier_copies(&spreading);
        let mut shown_in = BTreeSet::new();
        for (value, kind) in new {
            let copies = earlier.get(value).map_or(&[][..], Vec::as_slice);
            let is_made_up = copies.first().map_or(author == Author::Model, |&(at, _)| {
                let Observed { text, author, .. } = &self.texts[at];
                *author == Author::Model && memchr::memmem::find(text.as_bytes(), value).is_some()
            });
            if is_made_up && !self.masker.knows(value) && !self.is_issued(value) {
                self.authored.insert(value.into());
                continue;
            }
            let mut shown = copies.iter().filter(|(_, is_shown)| *is_shown).peekable();
            if shown.peek().is_some() && !self.masker.is_allowed(value) {
                shown_in.extend(shown.map(|&(at, _)| at));
                self.exposed.insert(value.into());
                self.exposures.push(kind);
            }
            if spreading.contains(value) {
                self.masker.learn(kind, value);
            }
            self.issue(kind, value);
        }
        self.exposed_texts.extend(shown_in.into_iter().map(|at| self.texts[at].text.clone()));
    }

    fn note_weak(&mut self, kind: Kind, name: &[u8], value: &[u8]) {
        if self.weak.len() < MOST_WEAK {
            // Only a variable's name is particular enough to say that a command prints the value.
            let variable = is_in_capitals(name).then(|| name.into());
            let names =
                variable.into_iter().chain([self.masker.key().stand_in(kind, value).into_bytes()]);
            self.weak.extend(names.map(|name| (name, value.into())));
        }
    }

    /// For each `wanted` value, the texts that hold it in any form, oldest first, and whether each
    /// was sent with the value showing.
    fn earlier_copies<'a>(&self, wanted: &'a Known) -> BTreeMap<&'a [u8], Vec<(usize, bool)>> {
        let held_by = |text: &str| {
            let mut held = BTreeSet::new();
            wanted.find(&Reading::of(text.as_bytes()), &mut |value, _| held.extend([value]));
            held
        };
        let mut copies = BTreeMap::<_, Vec<_>>::new();
        for (at, Observed { text, .. }) in
            self.texts.iter().enumerate().take_while(|_| wanted.len() > 0)
        {
            let held = held_by(text);
            let was_sent = at < self.sent && !held.is_empty();
            let shown =
                if was_sent { held_by(&self.masker.mask(text).text) } else { BTreeSet::new() };
            for value in held {
                copies.entry(value).or_default().push((at, shown.contains(value)));
            }
        }
        copies
    }

    /// Notes that a provider has received every text so far.
    pub fn note_sent(&mut self) {
        self.sent = self.texts.len();
    }

    /// Notes that the cache is lost anyway, so that copies which were sent bare can be masked.
    pub fn history_changed(&mut self) {
        self.changes += usize::from(!self.exposed.is_empty());
        self.exposed.clear();
        self.exposed_texts.clear();
    }

    /// Whether copies of a secret are still being sent bare, for the sake of the cache.
    pub fn is_deferring(&self) -> bool {
        !self.exposed.is_empty()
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
        let read: Vec<_> =
            strings.iter().map(|(text, _)| self.masker.read(text.as_bytes())).collect();
        // A request can hold what the history does not, such as another extension's additions.
        for ((reading, secrets), &(_, author)) in read.iter().zip(strings) {
            for secret in secrets.iter().filter(|secret| secret.spreads(reading.text())) {
                let value = &*secret.value(reading.text());
                if !self.is_no_secret(value, author) {
                    self.masker.learn(secret.kind, value);
                }
            }
        }
        let screen = |((reading, secrets), &(text, author)): (_, &(&str, Author))| {
            let was_sent = same_provider && self.exposed_texts.contains(text);
            let skip = |value: &[u8]| {
                self.is_no_secret(value, author) || (was_sent && self.exposed.contains(value))
            };
            let masked = self.masker.masked(text, self.masker.find_in(&reading, secrets, &skip));
            for finding in &masked.findings {
                self.issue(finding.kind, &finding.value(text.as_bytes()));
            }
            (!masked.findings.is_empty()).then(|| masked.text.into_owned())
        };
        read.into_iter().zip(strings).map(screen).collect()
    }

    fn is_no_secret(&self, value: &[u8], author: Author) -> bool {
        self.authored.contains(value)
            || (author == Author::Model
                && self.named_by_model.contains(value)
                && !self.masker.knows(value))
    }

    fn is_issued(&self, value: &[u8]) -> bool {
        self.issued.contains_key(&self.masker.key().digits_for(value))
    }

    /// Gives a stand-in to each known secret and private term in the history. Call this after
    /// loading a stored conversation: [`Self::screen`] issues stand-ins only for the request that
    /// it masks, so the rest would be missing.
    pub fn issue_for_history(&mut self) {
        let mut found = BTreeSet::new();
        for Observed { text, author, .. } in &self.texts {
            let text = text.as_bytes();
            let skip = |value: &[u8]| self.is_no_secret(value, *author);
            let findings = self.masker.find_in(&Reading::of(text), Vec::new(), &skip);
            found.extend(findings.iter().map(|copy| (copy.kind, copy.value(text).into_owned())));
        }
        found.into_iter().for_each(|(kind, value)| self.issue(kind, &value));
    }

    fn issue(&mut self, kind: Kind, value: &[u8]) {
        let key = self.masker.key();
        let issued = || Issued { stand_in: key.stand_in(kind, value), kind, value: value.into() };
        self.issued.entry(key.digits_for(value)).or_insert_with(issued);
    }

    /// The value behind a stand-in of this conversation.
    pub fn value(&self, stand_in: &str) -> Option<&[u8]> {
        let digits = digits_of(stand_in);
        let issued = self.issued.get(digits).map(|issued| &issued.value);
        issued.or_else(|| self.external.get(digits)).map(Vec::as_slice)
    }

    /// The stand-in and kind of each value that is masked in this conversation.
    pub fn masked(&self) -> impl Iterator<Item = (&str, Kind)> {
        let masked = self.issued.values().filter(|issued| !self.masker.allows(&issued.stand_in));
        masked.map(|issued| (issued.stand_in.as_str(), issued.kind))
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
            vault.note_sent();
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
        let weak = [("DB_PASSWORD=sunshine", Other), ("DB_PASSWORD=sunshine ", Model)];
        assert_eq!(changed(&mut after(&weak), &weak, true), [true, false]);
        let repeated = [(named.as_str(), Other), (&named, Model)];
        assert_eq!(changed(&mut after(&repeated), &repeated, true), [true; 2]);
    }
}
