//! Records how a packet's sources were gathered, so that they can be gathered again and compared.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ctx_core::{Digest, Origin, Snapshot, Source, read_text_within};
use ctx_sources::{MAX_RECIPE_BYTES, Recipe, Selection, SourceError, Workspace};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The digest of each fragment's bytes, keyed by the fragment's name. The name of a fragment from
/// git starts with its source's id.
type Digests = BTreeMap<String, Digest>;

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Gathered {
    /// The recipe's TOML, which is empty if there is a selection.
    recipe: String,
    recipe_file: Option<String>,
    selection: Option<Selection>,
    /// The paths in the workspace that were passed over.
    excluded: Vec<String>,
    found: Digests,
}

/// How a fragment has changed since the packet was compiled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Change {
    None,
    Changed,
    New,
}

impl Gathered {
    pub(crate) fn new(workspace: &Workspace, recipe: &Recipe, snapshot: &Snapshot) -> Self {
        let inside =
            |path: &PathBuf| Some(path.strip_prefix(&workspace.root).ok()?.to_str()?.into());
        let excluded = workspace.excluded.iter().filter_map(inside).collect();
        Self {
            recipe: recipe.text().into(),
            recipe_file: None,
            selection: None,
            excluded,
            found: digests(&snapshot.sources),
        }
    }

    pub(crate) fn with(
        mut self,
        selection: Option<Selection>,
        recipe_file: Option<&Path>,
        logic: &[Source],
    ) -> Self {
        self.found.extend(digests(logic));
        Self {
            selection,
            recipe_file: recipe_file.and_then(Path::to_str).map(String::from),
            ..self
        }
    }

    /// Gathers again in `workspace`, without running any command. There is no result if the sources
    /// came neither from a recipe's text nor from a selection.
    pub(crate) fn compare(
        &self,
        workspace: &mut Workspace,
    ) -> Result<Option<BTreeMap<String, Change>>, SourceError> {
        workspace.excluded.extend(self.excluded.iter().map(|name| workspace.root.join(name)));
        let sources = match (&self.selection, Recipe::parse(&self.recipe)) {
            (Some(selection), _) => selection.sources(workspace, 0)?,
            (None, Ok(recipe)) => recipe.sources(workspace, 0)?,
            (None, Err(_)) => return Ok(None),
        };
        let now = digests(&sources);
        let change = |name: &String| match self.found.get(name) {
            None => (name.clone(), Change::New),
            before => {
                (name.clone(), if before == now.get(name) { Change::None } else { Change::Changed })
            }
        };
        let is_edited = |file: &String| match read_text_within(file.as_ref(), MAX_RECIPE_BYTES) {
            Ok(text) => text.trim_start_matches('\u{feff}').lines().ne(self.recipe.lines()),
            // A recipe file that was deleted counts as unchanged. One that is now too large counts
            // as changed.
            Err(error) => error.kind() == std::io::ErrorKind::FileTooLarge,
        };
        let edited = self.recipe_file.clone().filter(is_edited);
        let changes = self.found.keys().chain(now.keys()).map(change);
        let recipe_change = edited.map(|file| (file, Change::Changed));
        Ok(Some(changes.chain(recipe_change).collect()))
    }
}

fn digests(sources: &[Source]) -> Digests {
    let mut digests = Digests::new();
    for source in sources {
        let prefix = match source.origin {
            Origin::Files => String::new(),
            Origin::Git => format!("{}: ", source.id),
            Origin::Text | Origin::Command => continue,
        };
        digests.extend(
            source
                .fragments
                .iter()
                .map(|fragment| (prefix.clone() + &fragment.name, fragment.read_from)),
        );
    }
    digests
}
