//! The last check of a request. It compares the bytes that are about to leave with the host's
//! original bytes, and uses none of the code that edited them.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use ctx_egress::Vault;
use ctx_wire::text::each_text;
use ctx_wire::{Body, Fault, Fingerprint, Format, Outline, json};
use foldhash::{HashMap, HashSet};
use serde_json::Value;

/// The check's caches are emptied when they hold more fields and items than this.
const MOST_REMEMBERED: usize = 20_000;

/// A fault that ctx itself has put into a request, or has left in it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum Violation {
    #[error("its last check found that {0}")]
    Order(Fault),
    #[error("its last check found the value of {0} unmasked")]
    KnownSecret(String),
    #[error("its last check could not read it")]
    NotJson,
}

/// Checks requests: calls are paired, roles are in order, and no known secret is in their text.
///
/// Each distinct field and item is read only once. Use a new `RequestCheck` for another vault.
#[derive(Default)]
pub struct RequestCheck {
    outlines: HashMap<Fingerprint, Outline>,
    /// The fields and items that held no known secret while the vault's epoch was `epoch`.
    clean: HashSet<Fingerprint>,
    epoch: usize,
}

impl RequestCheck {
    /// Checks that `sent` may leave in place of `given`. A rule that the host's own request breaks
    /// is for the provider to judge. Without a `vault`, masking is off.
    pub fn check(
        &mut self,
        format: &dyn Format,
        given: &Body,
        sent: &Body,
        vault: Option<&Vault>,
    ) -> Result<(), Violation> {
        if self.outlines.len() + self.clean.len() > MOST_REMEMBERED {
            *self = Self::default();
        }
        if let Some(vault) = vault {
            self.check_secrets(sent, vault)?;
        }
        let faults = self.faults(format, sent)?;
        if faults.is_empty() {
            return Ok(());
        }
        let hosts_own = self.faults(format, given)?;
        let new = faults.into_iter().find(|fault| !hosts_own.contains(fault));
        new.map_or(Ok(()), |fault| Err(Violation::Order(fault)))
    }

    /// The provider's rules that `body` breaks.
    pub fn faults(
        &mut self,
        format: &dyn Format,
        body: &Body,
    ) -> Result<BTreeSet<Fault>, Violation> {
        for item in body.items() {
            if let Entry::Vacant(unknown) = self.outlines.entry(item.fingerprint) {
                unknown.insert(Outline::of(&parse(item.json)?));
            }
        }
        let outlines: Vec<&Outline> =
            body.items().iter().map(|item| &self.outlines[&item.fingerprint]).collect();
        Ok(format.faults(&outlines))
    }

    fn check_secrets(&mut self, body: &Body, vault: &Vault) -> Result<(), Violation> {
        if self.epoch != vault.epoch() {
            self.epoch = vault.epoch();
            self.clean.clear();
        }
        let fields = body.fields().map(|(name, json)| (name, json, Fingerprint::of(name, json)));
        let items = body.items().iter().map(|item| ("", item.json, item.fingerprint));
        for (name, json, fingerprint) in fields.chain(items) {
            if self.clean.contains(&fingerprint) {
                continue;
            }
            let mut found = None;
            each_text(name, &mut parse(json)?, |string| {
                found = found.take().or_else(|| vault.bare_secret_in(string.text));
            });
            if let Some(stand_in) = found {
                return Err(Violation::KnownSecret(stand_in));
            }
            self.clean.insert(fingerprint);
        }
        Ok(())
    }
}

fn parse(text: &str) -> Result<Value, Violation> {
    json::parse(text).map_err(|_| Violation::NotJson)
}
