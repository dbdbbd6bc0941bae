//! What ctx has stored of an agent's work, which outlasts an uninstall.

use std::path::PathBuf;

use ctx_home::{FileError, Home};
use schemars::JsonSchema;
use serde::Serialize;
use walkdir::WalkDir;

use super::journal::{Listed, threads};
use super::locks::is_running_in;
use super::sweep::remove;
use super::{GATEWAY, RUNS};
use crate::agent::Agent;

/// One kind of private data.
#[derive(Debug, Serialize, JsonSchema)]
pub struct PrivateData {
    /// What it is.
    pub what: String,
    /// The folder that it is in.
    pub folder: PathBuf,
    /// Its size.
    pub bytes: u64,
    #[serde(skip)]
    paths: Vec<PathBuf>,
}

impl PrivateData {
    /// The conversations of `agent` with its present folder of settings, if it has any.
    pub fn conversations(home: &Home, agent: Agent) -> Option<Self> {
        Self::conversations_where(home, agent, true, "")
    }

    /// Those that it had with another folder of settings, where ctx may still be installed.
    pub fn conversations_elsewhere(home: &Home, agent: Agent) -> Option<Self> {
        let variable = if agent == Agent::Codex { "CODEX_HOME" } else { "CLAUDE_CONFIG_DIR" };
        Self::conversations_where(home, agent, false, &format!(" under another {variable}"))
    }

    fn conversations_where(home: &Home, agent: Agent, is_here: bool, place: &str) -> Option<Self> {
        let own_folders = agent.host().log_folders();
        // One whose folder has gone belongs to no other installation.
        let is_elsewhere = |folders: &[PathBuf]| {
            let real = |folder: &PathBuf| folder.canonicalize().ok();
            let existing: Vec<_> = folders.iter().filter_map(real).collect();
            !existing.is_empty()
                && !own_folders.iter().filter_map(real).any(|own| existing.contains(&own))
        };
        let is_wanted = |thread: &Listed| {
            thread.name.split('.').next() == Some(agent.name())
                && is_here
                    != thread.header().is_some_and(|header| is_elsewhere(&header.log_folders))
        };
        let paths: Vec<PathBuf> =
            threads(home).into_iter().filter(is_wanted).map(|thread| thread.path).collect();
        let count = ctx_core::text::counted(paths.len(), "conversation");
        let what = format!("{count} of {agent}{place}, with the secrets that were in them");
        Self::at(what, paths.first()?.parent()?.into(), paths)
    }

    /// What the agents share.
    pub fn shared(home: &Home) -> Vec<Self> {
        let kinds = [
            ("requests", "the request log, which has figures and no text"),
            ("last-valid", "copies of your settings, with their private terms"),
            (GATEWAY, "the gateways' working files"),
        ];
        kinds.into_iter().filter_map(|(name, what)| Self::folder(home, name, what)).collect()
    }

    /// Whether a session has a gateway of its own running, which needs what is shared.
    pub fn is_in_use(home: &Home) -> bool {
        let runs = home.data_path(RUNS).read_dir().into_iter().flatten().flatten();
        runs.map(|run| run.path()).any(|folder| is_running_in(&folder))
    }

    /// The user's keys. Signed packets and `mask.allow` depend on them, so no command removes them.
    pub fn keys(home: &Home) -> Option<Self> {
        Self::folder(home, "keys", "the keys that make stand-ins and sign packets")
    }

    fn folder(home: &Home, name: &str, what: &str) -> Option<Self> {
        let folder = home.data_path(name);
        Self::at(what.into(), folder.clone(), vec![folder])
    }

    fn at(what: String, folder: PathBuf, paths: Vec<PathBuf>) -> Option<Self> {
        let files = paths.iter().flat_map(WalkDir::new).flatten();
        let sizes =
            files.filter_map(|file| file.metadata().ok()).filter(walkdir::Metadata::is_file);
        let bytes = sizes.map(|metadata| metadata.len()).reduce(|sum, size| sum + size)?;
        Some(Self { what, folder, bytes, paths })
    }

    /// Deletes it.
    pub fn remove(&self) -> Result<(), FileError> {
        self.paths.iter().try_for_each(|path| remove(path).map_err(FileError::to("remove", path)))
    }
}
