//! Sources without a recipe, with the priorities that a developer would give them.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::PathBuf;

use ctx_core::{Fragment, Origin, Priority, Source};
use ctx_git::Git;
use ctx_rank::Role;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::patterns::Patterns;
use crate::{SourceError, Workspace, revisions};

/// What a command line asks for. Its paths start from the workspace.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Selection {
    /// Files, folders and globs.
    pub paths: Vec<OsString>,
    /// Files from another program's list. `.ctxignore` applies to them, and they may be gone.
    pub listed: Vec<OsString>,
    /// Files and folders that must go in whole.
    pub required: Vec<OsString>,
    /// Paths, folders and globs to leave out.
    pub exclude: Vec<String>,
    /// A git diff to put first, as a recipe names one.
    pub diff: Option<String>,
    /// The README and the project's files go first if they have no more bytes than this.
    pub most_leading_bytes: u64,
}

impl Selection {
    /// Reads every source. `now` is the time of a diff of the working tree.
    pub fn sources(&self, workspace: &Workspace, now: i64) -> Result<Vec<Source>, SourceError> {
        let revision = Git::at(&workspace.root).commit("HEAD").ok();
        let source = |id: &str, priority| Source {
            id: id.into(),
            priority,
            revision: revision.clone(),
            ..Source::default()
        };
        let mut sources = Vec::new();
        let mut taken = BTreeSet::new();
        for path in located(&self.required, workspace) {
            let name = workspace.name_of(&path);
            let files = workspace.walk(&path)?;
            let files =
                if files.is_empty() { workspace.find(&name).unwrap_or_default() } else { files };
            taken.extend(files.clone());
            sources.push(Source {
                required: true,
                missing: files.is_empty().then(|| format!("{name} does not exist, or is empty")),
                fragments: workspace.read_all(files)?,
                ..source(&format!("required {name}"), Priority::Mandatory)
            });
        }
        let named: BTreeSet<String> =
            located(&self.paths, workspace).iter().map(|path| workspace.name_of(path)).collect();
        let mut groups = BTreeMap::new();
        for fragment in workspace
            .read_all(self.files(workspace)?.into_iter().filter(|path| !taken.contains(path)))?
        {
            let (id, priority) = self.group(&fragment, &named);
            groups.entry(id).or_insert_with(|| source(id, priority)).fragments.push(fragment);
        }
        sources.extend(groups.into_values());
        if let Some(range) = &self.diff {
            let (revision, fragments) = revisions::diff(
                workspace,
                range,
                now,
                &named.into_iter().filter(|_| self.listed.is_empty()).collect::<Vec<_>>(),
                &self.exclude,
            )?;
            let missing = fragments.is_empty().then(|| format!("nothing has changed in {range}"));
            sources.push(Source {
                origin: Origin::Git,
                required: true,
                revision: Some(revision),
                fragments,
                missing,
                ..source("diff", Priority::High)
            });
        }
        Ok(sources)
    }

    fn files(&self, workspace: &Workspace) -> Result<Vec<PathBuf>, SourceError> {
        let mut files = Vec::new();
        for path in located(&self.paths, workspace) {
            if path.symlink_metadata().is_ok() {
                files.extend(workspace.walk(&path)?);
            } else {
                let found = workspace.find(&workspace.name_of(&path))?;
                if found.is_empty() {
                    return Err(SourceError::NoMatch(workspace.name_of(&path)));
                }
                files.extend(found);
            }
        }
        for path in located(&self.listed, workspace) {
            if !workspace.hides(&workspace.name_of(&path))? {
                files.extend(workspace.walk(&path)?);
            }
        }
        let names: Vec<String> = files.iter().map(|path| workspace.name_of(path)).collect();
        let excluded = Patterns::excluding(&workspace.root, &self.exclude, &names)?;
        Ok(files
            .into_iter()
            .zip(&names)
            .filter(|(_, name)| !excluded.matches(name))
            .map(|(path, _)| path)
            .collect())
    }

    /// The id and the priority of the source that `fragment` belongs to. When nothing is ranked,
    /// the sources of one priority are included in the order of their ids, so the ids are chosen to
    /// sort in the right order.
    fn group(&self, fragment: &Fragment, named: &BTreeSet<String>) -> (&'static str, Priority) {
        let (folder, _) = fragment.name.rsplit_once('/').unwrap_or_default();
        let leads = fragment.bytes < self.most_leading_bytes
            && (folder.is_empty() || named.contains(folder));
        match Role::of(&fragment.name, fragment.text.as_deref().unwrap_or_default()) {
            _ if named.contains(&fragment.name) => ("named", Priority::High),
            Role::Overview if leads => ("overview", Priority::High),
            Role::Project if leads => ("project", Priority::High),
            Role::Code => ("code", Priority::Medium),
            Role::Overview | Role::Project | Role::Docs | Role::Data => {
                ("docs and data", Priority::Medium)
            }
            Role::Tests => ("tests", Priority::Medium),
            Role::Boilerplate => ("boilerplate", Priority::Low),
            Role::Generated => ("generated", Priority::Low),
        }
    }
}

fn located(paths: &[OsString], workspace: &Workspace) -> BTreeSet<PathBuf> {
    paths.iter().map(|path| workspace.root.join(path).components().collect()).collect()
}
