//! Keeps a vault in step with Pi's branch.

use std::collections::HashMap;

use ctx_core::Format;
use ctx_egress::{Author, Mark, Masker, Private, Vault};
use ctx_home::Home;
use serde_json::Value;

use super::protocol::MarksEntry;
use crate::entry::{LEDGER_ENTRY, model_id};

const MARKS_ENTRY: &str = "ctx-marks";

/// A masker that has learned from the session `log` all that a live sidecar would have.
pub fn masker_for_log(home: &Home, rules: &Private, log: &[u8]) -> Result<Masker, String> {
    let mut secrets = Secrets::new(home, rules, 0);
    for line in encoding_rs::UTF_8.decode(log).0.lines() {
        secrets.observe(&crate::json::parse(line).unwrap_or_default());
    }
    secrets.broken.map_or_else(|| Ok(secrets.vault.masker().clone()), Err)
}

pub(super) struct Secrets {
    pub(super) vault: Vault,
    /// Why the vault has no key, and so may screen nothing.
    pub(super) broken: Option<String>,
    rules: Private,
    /// How many vaults there have been, so that no two share an epoch.
    pub(super) generation: u32,
    /// The provider that has received the history.
    pub(super) provider: Option<String>,
    /// For each model, the one that its provider last named as answering.
    pub(super) answering: HashMap<String, String>,
    /// How many of the vault's exposures the user has been told of.
    pub(super) told: usize,
}

impl Secrets {
    fn new(home: &Home, rules: &Private, generation: u32) -> Self {
        let masker = home.masker(rules);
        Self {
            broken: masker.as_ref().err().map(ToString::to_string),
            vault: Vault::new(masker.unwrap_or_else(|_| Masker::blank())),
            rules: rules.clone(),
            generation,
            provider: None,
            answering: HashMap::new(),
            told: 0,
        }
    }

    /// One that waits for its first branch.
    pub(super) fn unset() -> Self {
        let (rules, provider, answering) = Default::default();
        let (vault, broken) = (Vault::new(Masker::blank()), Some("no branch has been sent".into()));
        Self { vault, broken, rules, generation: 0, provider, answering, told: 0 }
    }

    pub(super) fn configure(&mut self, home: &Home, rules: &Private, reset: bool) {
        if reset {
            *self = Self::new(home, rules, self.generation + 1);
        } else if self.broken.is_none() && *rules != self.rules {
            match Masker::new(self.vault.masker().key().clone(), rules) {
                Ok(masker) => self.vault.take_rules(masker),
                Err(error) => self.broken = Some(error.to_string()),
            }
            self.rules = rules.clone();
        }
    }

    /// Takes in the next entry of the branch.
    pub(super) fn observe(&mut self, entry: &Value) {
        let (message, data) = (&entry["message"], &entry["data"]);
        match (entry["type"].as_str(), message["role"].as_str()) {
            (Some("message"), Some("assistant")) => self.observe_reply(message),
            (Some("message"), _) if message["excludeFromContext"] == true => {
                self.vault
                    .learn_from(message["output"].as_str().unwrap_or_default(), Author::Other);
            }
            (Some("message"), _) => {
                for key in ["content", "sections", "command", "output"] {
                    self.observe_texts(&message[key], Author::Other);
                }
            }
            (Some("custom_message"), _) => self.observe_texts(&entry["content"], Author::Other),
            (Some("compaction" | "branch_summary"), _) => {
                self.vault.history_changed();
                self.observe_texts(&entry["summary"], Author::Other);
            }
            (Some("custom"), _) if entry["customType"] == LEDGER_ENTRY => {
                if matches!(data["event"].as_str(), Some("cut" | "release")) {
                    self.vault.history_changed();
                }
                self.observe_texts(&data["stubs"], Author::Other);
            }
            (Some("custom"), _) if entry["customType"] == MARKS_ENTRY => {
                match MarksEntry::from_stored(data.clone()) {
                    Ok(kept) => kept.marks.iter().for_each(|mark| self.vault.observe_mark(mark)),
                    Err(error) => self.broken = Some(error.to_string()),
                }
            }
            _ => {}
        }
    }

    /// The data of the entry that the branch lacks, if it is to be masked the same after a resume.
    pub(super) fn marks_to_keep(&self) -> Option<Value> {
        let marks: Vec<Mark> = self.vault.new_marks();
        (!marks.is_empty()).then(|| serde_json::json!(MarksEntry { marks }.to_stored()))
    }

    fn observe_reply(&mut self, reply: &Value) {
        // A request that failed may be one that ctx refused, so it is no proof of sending.
        if matches!(reply["stopReason"].as_str(), Some("error" | "aborted")) {
            return;
        }
        let provider = reply["provider"].as_str().map(String::from);
        if provider != std::mem::replace(&mut self.provider, provider.clone()) {
            self.vault.history_changed();
        }
        let asked = model_id(&reply["provider"], &reply["model"]);
        if reply["responseModel"].is_string() {
            self.answering.insert(asked, model_id(&reply["provider"], &reply["responseModel"]));
        } else {
            self.answering.remove(&asked);
        }
        for block in reply["content"].as_array().into_iter().flatten() {
            for key in ["text", "thinking"] {
                self.observe_texts(&block[key], Author::Model);
            }
            if let Some(arguments) = block.get("arguments") {
                ctx_prune::each_string(arguments, &mut |text| {
                    self.vault.observe(text.into(), Author::Model)
                });
                // Some formats send the arguments as one string of JSON.
                self.vault.observe(arguments.to_string(), Author::Model);
            }
        }
        self.vault.mark_sent();
    }

    /// Takes in a string, the `text` of each block in a list, or the strings of a map.
    fn observe_texts(&mut self, value: &Value, author: Author) {
        let texts: Vec<&Value> = match value {
            Value::Array(blocks) => blocks.iter().map(|block| &block["text"]).collect(),
            Value::Object(sections) => sections.values().collect(),
            text => vec![text],
        };
        for text in texts.into_iter().filter_map(Value::as_str) {
            self.vault.observe(text.into(), author);
        }
    }
}
