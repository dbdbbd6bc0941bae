//! Keeps a vault in step with a conversation.

use std::collections::HashMap;
use std::sync::Arc;

use ctx_core::FormatError;
use ctx_egress::{
    Author, BackgroundTasks, InvalidRule, Masker, PrintedSecret, Private, ShownFiles, Vault,
};
use ctx_egress::{secrets_in_notebook, shows_notebook};
use ctx_home::{Home, KeyError};
use ctx_prune::{Block, Call, Config, Event, Masking, Message, Reply, Role, Step};
use ctx_prune::{asked_by, each_string, files_shown, printed};

use crate::commands::Commands;

/// Why the vault is unusable, so that nothing can be screened or sent.
#[derive(Clone, Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum NoVault {
    #[error(transparent)]
    Key(Arc<KeyError>),
    #[error(transparent)]
    Rule(Arc<InvalidRule>),
    #[error(transparent)]
    SecretSites(FormatError),
}

/// What the steps so far have shown to be private. A replay takes it as its [`Masking`].
pub struct Secrets {
    pub(crate) vault: Vault,
    fault: Option<NoVault>,
    config: Config,
    /// The provider that has received the history.
    provider: Option<String>,
    /// For each model, the model that its provider last named as answering.
    answering: HashMap<String, String>,
    /// Each call of the latest reply and the files that it may show, keyed by the call's id.
    calls: HashMap<String, (Call, ShownFiles)>,
    commands: Commands,
    tasks: BackgroundTasks,
}

impl Secrets {
    /// Creates a vault that starts from what `masker` knows.
    pub fn new(masker: Masker, config: Config) -> Self {
        Self {
            vault: Vault::new(masker),
            fault: None,
            config,
            provider: None,
            answering: HashMap::new(),
            calls: HashMap::new(),
            commands: Commands::default(),
            tasks: BackgroundTasks::default(),
        }
    }

    /// Creates a vault that starts from the user's key, their environment and these `rules`.
    pub fn of_user(home: &Home, rules: &Private, config: Config) -> Self {
        match home.masker(rules) {
            Ok(masker) => Self::new(masker, config),
            Err(error) => {
                let fault = Some(NoVault::Key(error.into()));
                Self { fault, ..Self::new(Masker::blank(), config) }
            }
        }
    }

    /// Why the vault is unusable, if it is.
    pub fn fault(&self) -> Option<&NoVault> {
        self.fault.as_ref()
    }

    pub(crate) fn change_rules(&mut self, rules: &Private) {
        if self.fault.is_none() {
            match Masker::new(self.vault.masker().key().clone(), rules) {
                Ok(masker) => self.vault.take_rules(masker),
                Err(error) => self.fault = Some(NoVault::Rule(error.into())),
            }
        }
    }

    pub(crate) fn has_received_history(&self, provider: &str) -> bool {
        self.provider.as_deref() == Some(provider)
    }

    pub(crate) fn answering(&self, model: &str) -> Option<&str> {
        self.answering.get(model).map(String::as_str)
    }

    fn observe_reply(&mut self, message: &Message, reply: &Reply) {
        if !self.has_received_history(&reply.model.provider) {
            self.provider = Some(reply.model.provider.clone());
            self.vault.history_changed();
        }
        match reply.answered_by.clone() {
            Some(named) => drop(self.answering.insert(reply.model.id.clone(), named)),
            None => drop(self.answering.remove(&reply.model.id)),
        }
        self.observe_blocks(message, Author::Model, &ShownFiles::default());
        self.calls.clear();
        self.commands.start(&reply.calls);
        reply.calls.iter().for_each(|call| self.observe_call(call));
        self.vault.note_sent();
    }

    fn observe_call(&mut self, call: &Call) {
        let shown = self.shown_by(call);
        // Text that the call writes into a file is judged as it will be when that file is read.
        let is_one_file = ["path", "file_path"].iter().any(|key| call.arguments[key].is_string());
        let written =
            ShownFiles { files: shown.files.clone(), is_one_file, ..ShownFiles::default() };
        each_string(&call.arguments, &mut |text| {
            self.vault.observe_files(text.into(), Author::Model, written.clone())
        });
        self.calls.insert(call.id.clone(), (call.clone(), shown));
        // Some formats send the arguments as one string of JSON.
        self.vault.observe(call.arguments.to_string(), Author::Model);
    }

    fn observe_result(&mut self, message: &Message, call_id: &str) {
        let (call, shown) = self.calls.remove(call_id).unzip();
        let mut shown = shown.unwrap_or_default();
        shown.files.extend(message.nested_calls.iter().flat_map(|call| self.shown_by(call).files));
        let mut secrets = self.commands.secrets_in_result(call_id, message);
        if let Some(call) = call {
            let result = message.content.text();
            secrets.extend(self.secrets_of_tasks(&call, result));
            self.tasks.note(result, || asked_by(&call));
        }
        self.observe_output(message, secrets, &shown);
    }

    /// The secrets in the `result` of a call that fetches what an earlier command printed.
    fn secrets_of_tasks(&self, call: &Call, result: &str) -> Vec<PrintedSecret> {
        let Some(mut asked) = self.tasks.fetched_by(|| call.arguments.to_string()) else {
            return Vec::new();
        };
        // One part of the call prints the task's output, and any others print lines of their own.
        let mut own = asked_by(call);
        own.printers.pop();
        asked.add(own);
        asked.secrets_in(&printed(result))
    }

    fn observe_output(
        &mut self,
        message: &Message,
        mut secrets: Vec<PrintedSecret>,
        shown: &ShownFiles,
    ) {
        let whole = message.content.text();
        if shows_notebook(whole) {
            secrets.extend(secrets_in_notebook(&printed(whole)));
        }
        for block in message.content.blocks() {
            if let Block::Text(text) = block {
                self.vault.note_printed(&secrets, text);
            }
        }
        // Stubs, recaps, recalls and some formats have the blocks as one text.
        self.vault.note_printed(&secrets, whole);
        self.observe_blocks(message, Author::Other, shown);
    }

    /// Gives the vault each block separately, since a request carries each block as a string of its
    /// own.
    fn observe_blocks(&mut self, message: &Message, author: Author, shown: &ShownFiles) {
        for block in message.content.blocks() {
            if let Block::Text(text) | Block::Reasoning(text) = block {
                self.vault.observe_files(text.into(), author, shown.clone());
            }
        }
    }

    fn shown_by(&self, call: &Call) -> ShownFiles {
        files_shown(call, &self.config.cwd, &self.config.profile)
    }
}

impl Masking for Secrets {
    fn observe(&mut self, step: &Step) {
        match step {
            Step::Message(message) => match &message.role {
                Role::Reply(reply) => self.observe_reply(message, reply),
                Role::Result(result) => self.observe_result(message, &result.call_id),
                Role::Host | Role::User => {
                    let secrets = self.commands.secrets_in_message(message);
                    self.observe_output(message, secrets, &ShownFiles::default());
                }
                _ => self.observe_blocks(message, Author::Other, &ShownFiles::default()),
            },
            Step::Aside { text, is_sent: true } => self.vault.observe(text.clone(), Author::Other),
            Step::Aside { text, is_sent: false } => self.vault.learn_from(text, Author::Other),
            Step::Compaction { summary, .. } => {
                self.vault.history_changed();
                self.vault.observe(summary.clone(), Author::Other);
            }
            Step::Ledger(Event::Cut(cut)) => {
                self.vault.history_changed();
                let stubs = cut.stubs.iter().map(|stub| &stub.text);
                let recaps = cut.folds.iter().map(|fold| &fold.text);
                for text in stubs.chain(recaps) {
                    self.vault.observe(text.clone(), Author::Other);
                }
            }
            Step::Rewind | Step::Ledger(Event::Release { .. }) => self.vault.history_changed(),
            Step::SecretSites(Ok(sites)) => {
                sites.iter().for_each(|site| self.vault.observe_site(site))
            }
            Step::SecretSites(Err(error)) => self.fault = Some(NoVault::SecretSites(error.clone())),
            // A request that failed may be one that ctx refused, so it is no proof of sending.
            Step::Touch { .. } | Step::HostEdit { .. } | Step::Ledger(_) => {}
        }
    }

    fn masker(&self) -> &Masker {
        self.vault.masker()
    }
}
