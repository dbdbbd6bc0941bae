//! What ctx has stored of an agent's work, which outlasts an uninstall.

use std::path::PathBuf;

use ctx_home::{FileError, Home};
use ctx_store::{Listed, Store, StoreError};
use schemars::JsonSchema;
use serde::Serialize;
use walkdir::WalkDir;

use super::sweep::remove;
use crate::agent::Agent;
use crate::folders::{GATEWAY, RUNS};
use crate::locks::is_running_in;

/// One kind of private data.
#[derive(Debug, Serialize, JsonSchema)]
pub struct PrivateData {
    /// A description of the data, for the user.
    pub what: String,
    /// The folder that holds the data.
    pub folder: PathBuf,
    /// The size of the data, in bytes.
    pub bytes: u64,
    #[serde(skip)]
    content: Content,
}

#[derive(Debug)]
enum Content {
    /// All that is in the folder.
    Folder,
    /// All that is in the folder, and the figures that the store has copied from there.
    RequestLogs,
    /// The conversations with these names.
    Conversations(Vec<String>),
}

impl PrivateData {
    /// The conversations of `agent` with its present folder of settings, if it has any.
    pub fn conversations(home: &Home, agent: Agent) -> Option<Self> {
        Self::conversations_where(home, agent, true, "")
    }

    /// The conversations that `agent` had with another folder of settings, where ctx may still be
    /// installed.
    pub fn conversations_elsewhere(home: &Home, agent: Agent) -> Option<Self> {
        let variable = if agent == Agent::Codex { "CODEX_HOME" } else { "CLAUDE_CONFIG_DIR" };
        Self::conversations_where(home, agent, false, &format!(" under another {variable}"))
    }

    fn conversations_where(home: &Home, agent: Agent, is_here: bool, place: &str) -> Option<Self> {
        let own_folders = agent.host().log_folders();
        // A conversation whose log folders have all gone belongs to no other installation.
        let is_elsewhere = |folders: &[PathBuf]| {
            let real = |folder: &PathBuf| folder.canonicalize().ok();
            let existing: Vec<_> = folders.iter().filter_map(real).collect();
            !existing.is_empty()
                && !own_folders.iter().filter_map(real).any(|own| existing.contains(&own))
        };
        let is_wanted = |conversation: &Listed| {
            let header = conversation.header.as_ref();
            conversation.host_and_id().0 == agent.name()
                && is_here != header.is_some_and(|header| is_elsewhere(&header.log_folders))
        };
        let store = Store::at(home);
        let all = match store.check().and_then(|()| store.conversations()) {
            Ok(all) => all,
            // A damaged store belongs to no single agent, so `shared` lists it instead.
            Err(StoreError::Corrupt { .. }) => return None,
            Err(_) => {
                let what = "the store of conversations, which this ctx cannot read; delete its folder to be rid of it";
                return Self::folder(home, ctx_store::FOLDER, what).filter(|_| !is_here);
            }
        };
        let names: Vec<String> =
            all.into_iter().filter(is_wanted).map(|conversation| conversation.name).collect();
        let count = ctx_core::text::counted(names.len(), "conversation");
        (!names.is_empty()).then(|| Self {
            what: format!("{count} of {agent}{place}, with the secrets that were in them"),
            folder: home.data_path(ctx_store::FOLDER),
            bytes: store.size_of(&names).unwrap_or_default(),
            content: Content::Conversations(names),
        })
    }

    /// The data that the agents share.
    pub fn shared(home: &Home) -> Vec<Self> {
        let requests =
            Self::folder(home, "requests", "the request log, which has figures and no text");
        let is_damaged = matches!(Store::at(home).check(), Err(StoreError::Corrupt { .. }));
        let kinds = [
            Self::folder(home, ctx_store::FOLDER, "the damaged store of conversations")
                .filter(|_| is_damaged),
            requests.map(|folder| Self { content: Content::RequestLogs, ..folder }),
            Self::folder(home, "last-valid", "copies of your settings, with their private terms"),
            Self::folder(home, GATEWAY, "the gateways' working files"),
        ];
        kinds.into_iter().flatten().collect()
    }

    /// Whether any session has a gateway of its own running. Such a gateway needs the shared data.
    pub fn is_in_use(home: &Home) -> bool {
        let runs = home.data_path(RUNS).read_dir().into_iter().flatten().flatten();
        runs.map(|run| run.path()).any(|folder| is_running_in(&folder))
    }

    /// The user's masking and signing keys. Signed packets and `mask.allow` depend on them, so no
    /// command removes them.
    pub fn keys(home: &Home) -> Option<Self> {
        Self::folder(home, "keys", "the keys that make stand-ins and sign packets")
    }

    fn folder(home: &Home, name: &str, what: &str) -> Option<Self> {
        let folder = home.data_path(name);
        let entries = WalkDir::new(&folder).into_iter().flatten();
        let files =
            entries.filter_map(|entry| entry.metadata().ok()).filter(walkdir::Metadata::is_file);
        let bytes = files.map(|file| file.len()).reduce(|sum, size| sum + size)?;
        Some(Self { what: what.into(), folder, bytes, content: Content::Folder })
    }

    /// Deletes the data from `home`.
    pub fn remove(&self, home: &Home) -> Result<(), StoreError> {
        let store = Store::at(home);
        match &self.content {
            Content::Conversations(names) => return store.remove_conversations(names),
            Content::RequestLogs => store.remove_all_but_conversations()?,
            Content::Folder => {}
        }
        Ok(remove(&self.folder).map_err(FileError::to("remove", &self.folder))?)
    }
}
