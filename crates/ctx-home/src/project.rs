//! A project's `.ctx.toml`. The file comes with the code and is not trusted, so it can only tighten
//! privacy and have ctx cut less.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ctx_core::Classification;
use ctx_egress::{Network, Private};
use serde::{Deserialize, Serialize};

use crate::settings::{check_rules, parse, read};
use crate::{Home, Prune, Settings, SettingsError};

const FILE_NAME: &str = ".ctx.toml";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ProjectFile {
    #[serde(rename = "version")]
    _version: Option<i64>,
    mask: Mask,
    egress: Egress,
    prune: Prune,
}

/// One `.ctx.toml`.
#[derive(Default)]
pub(crate) struct Project {
    pub(crate) rules: ProjectRules,
    prune: Prune,
}

impl Project {
    pub(crate) fn parse(path: &Path, text: &str) -> Result<Self, SettingsError> {
        let ProjectFile { mask, egress, prune, .. } = parse(path, text)?;
        let Mask { terms, patterns } = mask.clone();
        check_rules(path, text, &Private { terms, patterns, allow: Vec::new() })?;
        Ok(Self { rules: ProjectRules { mask, egress }, prune })
    }

    /// Applies the project's limits on pruning. Unlike its privacy rules, these hold only while the
    /// file at `path` has them.
    pub(crate) fn restrain_pruning(&self, path: &Path, settings: &mut Settings) {
        settings.prune.restrain(&self.prune, path.parent().unwrap_or(path));
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Mask {
    terms: Vec<String>,
    patterns: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Egress {
    network: Option<Network>,
    clearance: Option<Classification>,
}

/// What one or more `.ctx.toml` files keep private.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProjectRules {
    mask: Mask,
    egress: Egress,
}

/// The `.ctx.toml` files that apply in `folder`: those in it and above it, under the name that it
/// is given and under its real one. A git worktree also gets those of its main checkout, since
/// it has no copy of a file that git does not track.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let spellings = [Some(folder.into()), folder.canonicalize().ok(), in_main_checkout(folder)];
    let mut files: Vec<PathBuf> = Vec::new();
    for above in spellings.iter().flatten().flat_map(|spelling| spelling.ancestors()) {
        let file = above.join(FILE_NAME);
        if !files.contains(&file) && file.is_file() {
            files.push(file);
        }
    }
    files
}

/// The folder that corresponds to `folder` in the main checkout, if it is in a linked worktree.
pub fn in_main_checkout(folder: &Path) -> Option<PathBuf> {
    let root = folder.ancestors().find(|above| above.join(".git").exists())?;
    let link = read(&root.join(".git")).ok()?;
    // The link leads to `CHECKOUT/.git/worktrees/NAME`.
    let own_data = root.join(link.strip_prefix("gitdir:")?.trim());
    let worktrees = own_data.parent().filter(|parent| parent.ends_with(".git/worktrees"))?;
    Some(worktrees.parent()?.parent()?.join(folder.strip_prefix(root).ok()?))
}

impl ProjectRules {
    /// Takes in the terms and patterns of `other`, and the stricter of each limit.
    pub fn merge(&mut self, other: &Self) {
        add_missing(&mut self.mask.terms, &other.mask.terms);
        add_missing(&mut self.mask.patterns, &other.mask.patterns);
        let own = &mut self.egress;
        let other = &other.egress;
        own.network = own.network.max(other.network);
        own.clearance = own.clearance.into_iter().chain(other.clearance).min();
    }

    pub(crate) fn tighten(&self, settings: &mut Settings) {
        settings.mask.terms.extend_from_slice(&self.mask.terms);
        settings.mask.patterns.extend_from_slice(&self.mask.patterns);
        let policy = &mut settings.egress;
        policy.network = policy.network.max(self.egress.network.unwrap_or(policy.network));
        policy.clearance = policy.clearance.min(self.egress.clearance.unwrap_or(policy.clearance));
    }
}

fn add_missing(list: &mut Vec<String>, more: &[String]) {
    let mut known: HashSet<String> = list.iter().cloned().collect();
    list.extend(more.iter().filter(|&entry| known.insert(entry.clone())).cloned());
}

impl Home {
    /// The user's settings, tightened by the projects that `folder` is in.
    pub fn settings_in(&self, folder: &Path) -> Result<Settings, SettingsError> {
        self.settings_in_each(&[folder])
    }

    /// As [`Self::settings_in`], for the projects of several folders at once.
    pub fn settings_in_each(&self, folders: &[&Path]) -> Result<Settings, SettingsError> {
        let mut settings = self.settings()?;
        for path in folders.iter().flat_map(|folder| files(folder)) {
            let project = Project::parse(&path, &read(&path)?)?;
            project.rules.tighten(&mut settings);
            project.restrain_pruning(&path, &mut settings);
        }
        Ok(settings)
    }
}
