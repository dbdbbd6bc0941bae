//! Replaces private values with stand-ins.

use std::borrow::Cow;
use std::collections::BTreeSet;

use ctx_core::Classification;

use crate::detect::{is_secret_variable, merge};
use crate::known::Known;
use crate::private::Rules;
use crate::{
    Finding, InvalidRule, Key, Kind, Private, TERM_PREFIX, detect, is_distinctive, stand_ins,
};

/// The built-in rules, the user's own, and the values that have been learned so far.
#[derive(Clone)]
pub struct Masker {
    key: Key,
    rules: Rules,
    allowed: BTreeSet<Vec<u8>>,
    pub(crate) known: Known,
}

/// A text with its private values replaced.
#[derive(Debug)]
pub struct Masked<'a> {
    /// The text, borrowed if nothing was replaced.
    pub text: Cow<'a, str>,
    /// What was replaced, by its place in the original.
    pub findings: Vec<Finding>,
}

impl Masked<'_> {
    /// How private the original was, by the values and the stand-ins that it held.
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
        let allowed = private.allow.iter().map(|value| value.trim().as_bytes().to_vec()).collect();
        Ok(Self { key, rules: private.compile()?, allowed, known: Known::default() })
    }

    /// The built-in rules alone, under [`Key::blank`].
    pub fn blank() -> Self {
        Self {
            key: Key::blank(),
            rules: Rules::default(),
            allowed: BTreeSet::new(),
            known: Known::default(),
        }
    }

    /// The key that its stand-ins are made under.
    pub fn key(&self) -> &Key {
        &self.key
    }

    /// Takes the user's rules from `other`, and keeps what it has learned.
    pub fn take_rules(&mut self, other: Self) {
        (self.rules, self.allowed) = (other.rules, other.allowed);
    }

    /// Has `value` masked wherever it appears from now on, if it [`is_distinctive`].
    pub fn learn(&mut self, kind: Kind, value: &[u8]) {
        if kind != Kind::TERM && is_distinctive(value) {
            self.known.insert(kind, value);
        }
    }

    /// Learns the secrets that the built-in rules find in `text`.
    pub fn learn_from(&mut self, text: &[u8]) {
        for Finding { kind, span } in detect(text) {
            self.learn(kind, &text[span]);
        }
    }

    /// Learns the value of an environment variable that has a secret name, and any secret inside
    /// the value of another, such as the password in a database's URL.
    pub fn learn_variable(&mut self, name: &[u8], value: &[u8]) {
        if is_secret_variable(name, value.trim_ascii()) {
            self.learn(Kind::ENVIRONMENT, value.trim_ascii());
        }
        self.learn_from(value);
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
        self.find_except(text, &|_| false)
    }

    /// As [`Self::find`], without the secrets that `skip` excuses.
    pub(crate) fn find_except(&self, text: &[u8], skip: &dyn Fn(&[u8]) -> bool) -> Vec<Finding> {
        let skip = |value: &[u8]| skip(value) || self.is_allowed(value);
        let mut found = detect(text);
        found.retain(|finding| !skip(&text[finding.span.clone()]));
        self.known.find(text, &skip, &mut found);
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
        merge(found)
    }

    pub(crate) fn is_allowed(&self, value: &[u8]) -> bool {
        let by_stand_in = |kind| self.allowed.contains(self.key.stand_in(kind, value).as_bytes());
        !self.allowed.is_empty()
            && (self.allowed.contains(value)
                || [Kind::NAMED, Kind::TERM, Kind::PRIVATE_KEY].into_iter().any(by_stand_in))
    }

    /// `text` with `findings` replaced, and every other byte as it was.
    pub fn replace(&self, text: &[u8], findings: &[Finding]) -> Vec<u8> {
        let (mut masked, mut copied) = (Vec::with_capacity(text.len()), 0);
        for Finding { kind, span } in findings {
            masked.extend(&text[copied..span.start]);
            masked.extend(self.key.stand_in(*kind, &text[span.clone()]).as_bytes());
            copied = span.end;
        }
        masked.extend(&text[copied..]);
        masked
    }

    /// `text` with its private values replaced.
    pub fn mask<'a>(&self, text: &'a str) -> Masked<'a> {
        self.mask_except(text, &|_| false)
    }

    /// As [`Self::mask`], leaving the secrets that `skip` excuses.
    pub(crate) fn mask_except<'a>(
        &self,
        text: &'a str,
        skip: &dyn Fn(&[u8]) -> bool,
    ) -> Masked<'a> {
        let findings = self.find_except(text.as_bytes(), skip);
        if findings.is_empty() {
            return Masked { text: text.into(), findings };
        }
        let masked = self.replace(text.as_bytes(), &findings);
        Masked { text: String::from_utf8_lossy(&masked).into_owned().into(), findings }
    }
}
