//! Keeps a vault in step with Pi's branch.

use std::borrow::Cow;
use std::collections::HashMap;

use ctx_core::Format;
use ctx_egress::{Author, Mark, Masker, Private, Shown, Vault};
use ctx_home::Home;
use ctx_prune::{Call, Masking, files_shown};
use serde_json::Value;

use super::protocol::MarksEntry;
use crate::entry::{LEDGER_ENTRY, model_id};

const MARKS_ENTRY: &str = "ctx-marks";

/// A masker that has learned from the session `log` all that a live sidecar would have.
pub fn masker_for_log(home: &Home, rules: &Private, log: &[u8]) -> Result<Masker, String> {
    let mut masking = LogMasking::new(home.masker(rules).map_err(|error| error.to_string())?, log);
    let masker = masking.after(usize::MAX).clone();
    masking.secrets.broken.map_or(Ok(masker), Err)
}

/// What a live sidecar would have known at each line of a session log.
pub struct LogMasking<'a> {
    secrets: Secrets,
    cwd: String,
    text: Cow<'a, str>,
    /// How many lines have been read, and their bytes.
    read: (usize, usize),
}

impl<'a> LogMasking<'a> {
    /// It starts from what `masker` knows.
    pub fn new(masker: Masker, log: &'a [u8]) -> Self {
        let secrets = Secrets { vault: Vault::new(masker), broken: None, ..Secrets::unset() };
        Self { secrets, cwd: String::new(), text: encoding_rs::UTF_8.decode(log).0, read: (0, 0) }
    }
}

impl Masking for LogMasking<'_> {
    fn after(&mut self, origin: usize) -> &Masker {
        let (lines, bytes) = self.read;
        for line in self.text[bytes..].split_inclusive('\n').take(origin.saturating_sub(lines)) {
            let entry: Value = crate::json::parse(line).unwrap_or_default();
            if let (Some("session"), Some(cwd)) = (entry["type"].as_str(), entry["cwd"].as_str()) {
                self.cwd = cwd.into();
            }
            self.secrets.observe(&entry, &self.cwd);
            self.read = (self.read.0 + 1, self.read.1 + line.len());
        }
        self.secrets.vault.masker()
    }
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
    /// The files that each call of the latest reply may show, by its id.
    calls: HashMap<String, Shown>,
}

impl Secrets {
    fn new(home: &Home, rules: &Private, generation: u32) -> Self {
        let masker = home.masker(rules);
        Self {
            broken: masker.as_ref().err().map(ToString::to_string),
            vault: Vault::new(masker.unwrap_or_else(|_| Masker::blank())),
            rules: rules.clone(),
            generation,
            ..Self::unset()
        }
    }

    /// One that waits for its first branch.
    pub(super) fn unset() -> Self {
        let (rules, provider, answering, calls) = Default::default();
        let (vault, broken) = (Vault::new(Masker::blank()), Some("no branch has been sent".into()));
        Self { vault, broken, rules, generation: 0, provider, answering, told: 0, calls }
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
    pub(super) fn observe(&mut self, entry: &Value, cwd: &str) {
        let (message, data) = (&entry["message"], &entry["data"]);
        match (entry["type"].as_str(), message["role"].as_str()) {
            (Some("message"), Some("assistant")) => self.observe_reply(message, cwd),
            (Some("message"), Some("toolResult")) => self.observe_result(message, cwd),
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

    fn observe_reply(&mut self, reply: &Value, cwd: &str) {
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
        self.calls.clear();
        for block in reply["content"].as_array().into_iter().flatten() {
            for key in ["text", "thinking"] {
                self.observe_texts(&block[key], Author::Model);
            }
            if let Some(arguments) = block.get("arguments") {
                let shown = shown_by(block, cwd);
                // What it writes into a file is judged as that file will be when it is read.
                let (files, is_one_file) = (shown.files.clone(), arguments["path"].is_string());
                let written = Shown { files, is_one_file, ..Shown::default() };
                ctx_prune::each_string(arguments, &mut |text| {
                    self.vault.observe_files(text.into(), Author::Model, written.clone())
                });
                self.calls.insert(block["id"].as_str().unwrap_or_default().into(), shown);
                // Some formats send the arguments as one string of JSON.
                self.vault.observe(arguments.to_string(), Author::Model);
            }
        }
        self.vault.mark_sent();
    }

    fn observe_result(&mut self, result: &Value, cwd: &str) {
        let id = result["toolCallId"].as_str().unwrap_or_default();
        let mut shown = self.calls.remove(id).unwrap_or_default();
        let nested = result["nestedCalls"]["calls"].as_array().into_iter().flatten();
        shown.files.extend(nested.flat_map(|call| shown_by(call, cwd).files));
        for text in texts_of(&result["content"]) {
            self.vault.observe_files(text.into(), Author::Other, shown.clone());
        }
    }

    fn observe_texts(&mut self, value: &Value, author: Author) {
        texts_of(value).for_each(|text| self.vault.observe(text.into(), author));
    }
}

/// A string, the `text` of each block in a list, or the strings of a map.
fn texts_of(value: &Value) -> impl Iterator<Item = &str> {
    let texts: Vec<&Value> = match value {
        Value::Array(blocks) => blocks.iter().map(|block| &block["text"]).collect(),
        Value::Object(sections) => sections.values().collect(),
        text => vec![text],
    };
    texts.into_iter().filter_map(Value::as_str)
}

fn shown_by(call: &Value, cwd: &str) -> Shown {
    let tool = call["name"].as_str().unwrap_or_default().into();
    files_shown(&Call { id: String::new(), tool, arguments: call["arguments"].clone() }, cwd)
}
