//! Replaces private values with stand-ins.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use ctx_core::{Classification, Digest};
use foldhash::HashMap;

use crate::detect::{Place, Reading, is_secret_variable};
use crate::known::Known;
use crate::private::Rules;
use crate::stand_in::digits_of;
use crate::{
    Finding, InvalidRule, Key, Kind, Private, STAND_IN_PREFIX, TERM_PREFIX, is_distinctive,
    stand_ins,
};

/// The built-in rules, the user's own, and the values that have been learned so far.
#[derive(Clone)]
pub struct Masker {
    key: Key,
    rules: Rules,
    /// The digits of the stand-in of each value that the user has allowed.
    allowed: BTreeSet<String>,
    pub(crate) known: Known,
    /// The environment variable that each value was learned from.
    pub(crate) variables: BTreeMap<Vec<u8>, String>,
    /// The kind of file that each text is from, keyed by a hash of the text. So a file is masked
    /// alike wherever its text turns up.
    places: HashMap<u64, Place>,
    /// The secrets that a text is known to show, though nothing in it says so. Both the key's hash
    /// and the findings' spans refer to the [`trimmed`] text.
    noted: HashMap<u64, Vec<Finding>>,
}

/// A text with its private values replaced.
#[derive(Debug)]
pub struct Masked<'a> {
    /// The text, borrowed if nothing was replaced.
    pub text: Cow<'a, str>,
    /// What was replaced. Each finding's span is a range of the original text.
    pub findings: Vec<Finding>,
}

impl Masked<'_> {
    /// How private the original was, judged by the stand-ins in the masked text: both the new ones
    /// and those that the original already held.
    pub fn taint(&self) -> Classification {
        let text = self.text.as_bytes();
        let is_term = |span: std::ops::Range<usize>| text[span].starts_with(TERM_PREFIX.as_bytes());
        let kinds =
            stand_ins(text).map(|span| if is_term(span) { Kind::TERM } else { Kind::NAMED });
        kinds.map(Kind::classification).max().unwrap_or(Classification::Public)
    }
}

impl Masker {
    /// A masker that knows no values yet.
    pub fn new(key: Key, private: &Private) -> Result<Self, InvalidRule> {
        let digits = |allowed: &String| match allowed.trim() {
            stand_in if stand_in.starts_with(STAND_IN_PREFIX) => digits_of(stand_in).into(),
            value => key.digits_for(value.as_bytes()),
        };
        let allowed = private.allow.iter().map(digits).collect();
        Ok(Self { key, rules: private.compile()?, allowed, ..Self::blank() })
    }

    /// The built-in rules alone, under [`Key::blank`].
    pub fn blank() -> Self {
        Self {
            key: Key::blank(),
            rules: Rules::default(),
            allowed: BTreeSet::new(),
            known: Known::default(),
            variables: BTreeMap::new(),
            places: HashMap::default(),
            noted: HashMap::default(),
        }
    }

    /// The key that this masker's stand-ins are made under.
    pub fn key(&self) -> &Key {
        &self.key
    }

    /// Takes the user's rules from `other`, and keeps what this masker has learned.
    pub fn take_rules(&mut self, other: Self) {
        self.rules = other.rules;
        self.allowed = other.allowed;
    }

    /// Has `value` masked wherever it appears from now on, if it [`is_distinctive`].
    pub fn learn(&mut self, kind: Kind, value: &[u8]) {
        if kind != Kind::TERM && is_distinctive(value) {
            self.known.insert(kind, value);
        }
    }

    /// Notes that `text` is from the file at `path`, whose name helps to judge it: a plain word is
    /// a password in `database.yml`, and a label in `locales/en.yml`.
    pub fn note_file(&mut self, path: &str, text: &[u8]) {
        self.note_place(Place::of_file(path.as_bytes()), text);
    }

    /// As [`Self::note_file`], but only if the name has more masked than no name would.
    pub fn note_file_if_stricter(&mut self, path: &str, text: &[u8]) {
        self.note_place(Place::of_file(path.as_bytes()).min(Place::Unknown), text);
    }

    /// Records the kind of file that `text` is from. If the text already has a place, the stricter
    /// of the two holds. Returns whether an earlier place was replaced.
    pub(crate) fn note_place(&mut self, place: Place, text: &[u8]) -> bool {
        let noted = self.places.entry(fingerprint(text)).or_insert(place);
        std::mem::replace(noted, place.min(*noted)) > place
    }

    /// Records that `found` must be masked in `text`. Their spans refer to the text's [`Reading`].
    /// Returns whether any of them is new.
    pub(crate) fn note_findings(&mut self, text: &[u8], mut found: Vec<Finding>) -> bool {
        if found.is_empty() {
            return false;
        }
        let reading = Reading::of(text);
        let (start, body) = trimmed(reading.text(), 0);
        let in_body = |at: usize| at.saturating_sub(start).min(body.len());
        for finding in &mut found {
            finding.span = in_body(finding.span.start)..in_body(finding.span.end);
        }
        let noted = self.noted.entry(fingerprint(body)).or_default();
        let present: BTreeSet<_> = noted.iter().map(|old| (old.span.start, old.span.end)).collect();
        found.retain(|new| !present.contains(&(new.span.start, new.span.end)));
        let is_new = !found.is_empty();
        noted.extend(found);
        is_new
    }

    /// `text`, ready to be searched, with what the built-in rules find in it.
    pub(crate) fn read<'a>(&self, text: &'a [u8]) -> (Reading<'a>, Vec<Finding>) {
        let hash = (!self.places.is_empty()).then(|| fingerprint(text));
        let place = hash.and_then(|hash| self.places.get(&hash));
        let reading = Reading::of(text);
        let mut secrets = reading.secrets(place.copied().unwrap_or(Place::Unknown));
        if !self.noted.is_empty() {
            secrets.extend(self.noted_in(reading.text()));
        }
        (reading, secrets)
    }

    /// What has been noted of `text`, or of the output that it quotes between fences.
    fn noted_in(&self, text: &[u8]) -> Vec<Finding> {
        let mut found = Vec::new();
        for (start, body) in [trimmed(text, 0)].into_iter().chain(fenced_output(text)) {
            let moved = |noted: &Finding| Finding {
                span: start + noted.span.start..start + noted.span.end,
                ..noted.clone()
            };
            found.extend(self.noted.get(&fingerprint(body)).into_iter().flatten().map(moved));
        }
        found
    }

    /// The secrets in `text` that are worth [learning](Self::learn): those beyond doubt.
    pub fn to_learn(&self, text: &[u8]) -> Vec<(Kind, Vec<u8>)> {
        self.scan(text).to_learn()
    }

    /// What the built-in rules find in `text`. To learn from many texts and then mask them, scan
    /// each once.
    pub fn scan<'a>(&self, text: &'a [u8]) -> Scan<'a> {
        let (reading, secrets) = self.read(text);
        Scan { reading, secrets }
    }

    /// As [`Self::mask`], for a `text` of which this is the `scan`.
    pub fn mask_scanned<'a>(&self, text: &'a str, Scan { reading, secrets }: Scan) -> Masked<'a> {
        self.masked(text, self.find_in(&reading, secrets, &|_| false))
    }

    /// Learns the secrets that the built-in rules find in `text`.
    pub fn learn_from(&mut self, text: &[u8]) {
        self.to_learn(text).iter().for_each(|(kind, value)| self.learn(*kind, value));
    }

    /// As [`Self::learn_from`] and then [`Self::find`], in half the time.
    pub fn learn_and_find(&mut self, text: &[u8]) -> Vec<Finding> {
        let (reading, secrets) = self.read(text);
        for secret in secrets.iter().filter(|secret| secret.spreads(reading.text())) {
            self.learn(secret.kind, &secret.value(reading.text()));
        }
        self.find_in(&reading, secrets, &|_| false)
    }

    /// Learns the value of an environment variable that has a secret name, and any secret inside
    /// the value of another, such as the password in a database's URL.
    pub fn learn_variable(&mut self, name: &[u8], value: &[u8]) {
        let whole = value.trim_ascii();
        let whole = is_secret_variable(name, whole).then(|| (Kind::ENVIRONMENT, whole.into()));
        for (kind, secret) in whole.into_iter().chain(self.to_learn(value)) {
            self.learn(kind, &secret);
            self.variables.insert(secret, String::from_utf8_lossy(name).into());
        }
    }

    /// Whether `value` has been learned.
    pub fn knows(&self, value: &[u8]) -> bool {
        self.known.contains(value)
    }

    /// How many values have been learned. The count only grows.
    pub fn learned(&self) -> usize {
        self.known.len()
    }

    /// The private values in `text`, in order. None overlaps another, or a stand-in.
    pub fn find(&self, text: &[u8]) -> Vec<Finding> {
        let (reading, secrets) = self.read(text);
        self.find_in(&reading, secrets, &|_| false)
    }

    /// As [`Self::find`], for the text of the file at `path`.
    pub fn find_in_file(&self, path: &str, text: &[u8]) -> Vec<Finding> {
        let reading = Reading::of(text);
        self.find_in(&reading, reading.secrets(Place::of_file(path.as_bytes())), &|_| false)
    }

    /// As [`Self::find`], for a text that has been [read](Self::read), and without the secrets that
    /// `skip` excuses.
    pub(crate) fn find_in(
        &self,
        reading: &Reading,
        mut found: Vec<Finding>,
        skip: &dyn Fn(&[u8]) -> bool,
    ) -> Vec<Finding> {
        let text = reading.text();
        let skip = |value: &[u8]| skip(value) || self.is_allowed(value);
        found.retain(|finding| !skip(&finding.value(text)));
        self.known.find(reading, &mut |value, copy| {
            if !skip(value) {
                found.push(copy);
            }
        });
        self.rules.find(text, &mut found);
        if found.is_empty() {
            return found;
        }
        let present: Vec<_> = stand_ins(text).collect();
        found.retain(|Finding { span, .. }| {
            let next = present.get(present.partition_point(|stand_in| stand_in.end <= span.start));
            next.is_none_or(|stand_in| stand_in.start >= span.end)
                && !self.is_allowed(&text[span.clone()])
        });
        reading.in_original(found)
    }

    pub(crate) fn is_allowed(&self, value: &[u8]) -> bool {
        !self.allowed.is_empty() && self.allowed.contains(&self.key.digits_for(value))
    }

    /// Whether the user has said that what `stand_in` stands for is not a secret.
    pub fn allows(&self, stand_in: &str) -> bool {
        self.allowed.contains(digits_of(stand_in))
    }

    /// A digest that changes when the allowed values do, or `None` if there are none. It is of their
    /// stand-ins, and so reveals no value.
    pub fn digest_of_allowed(&self) -> Option<Digest> {
        let digits: String = self.allowed.iter().map(String::as_str).collect();
        (!digits.is_empty()).then(|| Digest::of_bytes("allowed", digits.as_bytes()))
    }

    /// The stand-in for what was found in `text`.
    pub fn stand_in(&self, finding: &Finding, text: &[u8]) -> String {
        self.key.stand_in(finding.kind, &finding.value(text))
    }

    /// `text` with `findings` replaced, and every other byte as it was.
    pub fn replace(&self, text: &[u8], findings: &[Finding]) -> Vec<u8> {
        let mut masked = Vec::with_capacity(text.len());
        let mut copied = 0;
        for finding in findings {
            masked.extend(&text[copied..finding.span.start]);
            masked.extend(self.stand_in(finding, text).as_bytes());
            copied = finding.span.end;
        }
        masked.extend(&text[copied..]);
        masked
    }

    /// `text` with its private values replaced.
    pub fn mask<'a>(&self, text: &'a str) -> Masked<'a> {
        self.masked(text, self.find(text.as_bytes()))
    }

    pub(crate) fn masked<'a>(&self, text: &'a str, findings: Vec<Finding>) -> Masked<'a> {
        if findings.is_empty() {
            return Masked { text: text.into(), findings };
        }
        let masked = self.replace(text.as_bytes(), &findings);
        Masked { text: String::from_utf8_lossy(&masked).into_owned().into(), findings }
    }
}

/// One text, with what the built-in rules have found in it.
pub struct Scan<'a> {
    reading: Reading<'a>,
    secrets: Vec<Finding>,
}

impl Scan<'_> {
    /// The secrets that are worth [learning](Masker::learn): those beyond doubt.
    pub fn to_learn(&self) -> Vec<(Kind, Vec<u8>)> {
        let text = self.reading.text();
        let sure = self.secrets.iter().filter(|secret| secret.spreads(text));
        sure.map(|secret| (secret.kind, secret.value(text).into())).collect()
    }
}

/// `text` without the white space around it, which some providers' formats take off, and where that
/// starts if `text` itself starts at `offset`.
fn trimmed(text: &[u8], offset: usize) -> (usize, &[u8]) {
    (offset + text.len() - text.trim_ascii_start().len(), text.trim_ascii())
}

/// The [`trimmed`] text between code fences, which is how Pi sends the output of the user's own
/// command.
fn fenced_output(text: &[u8]) -> Option<(usize, &[u8])> {
    const OPENING: &[u8] = b"`\n```\n";
    let start = memchr::memmem::find(text, OPENING)? + OPENING.len();
    let length = memchr::memmem::rfind(&text[start..], b"\n```")?;
    Some(trimmed(&text[start..start + length], start))
}

fn fingerprint(text: &[u8]) -> u64 {
    foldhash::quality::FixedState::default().hash_one(text)
}
