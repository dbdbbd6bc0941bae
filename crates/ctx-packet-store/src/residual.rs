//! The private record of what a packet masked and left out.
//!
//! A packet's folder gets passed around, so this is stored among the user's own files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ctx_core::{Digest, Format, Fragment, Origin, Reason, Ref, Snapshot, Source};
use ctx_egress::Masker;
use ctx_home::Home;
use ctx_packet::{Compiled, Entry, Manifest, Replacement, masked_line_for_line};
use ctx_proof::SourceMap;
use ctx_sources::{Recipe, Selection, Workspace};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::PacketStoreError;
use crate::file::{self, RESIDUALS};
use crate::gathered::Gathered;

/// What is needed to recall a packet's omissions and to lift an answer to it. It holds private
/// text.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Residual {
    /// The workspace's folder.
    pub root: PathBuf,
    /// The recipe's private terms.
    terms: Vec<String>,
    /// The real names of the fragments whose names are masked.
    pub names: BTreeMap<Ref, String>,
    /// The text of the omitted fragments that are not files, and could not be read again.
    texts: BTreeMap<Ref, String>,
    /// What was masked. Masking a fragment again could miss a value that only another source showed
    /// to be a secret.
    replaced: BTreeMap<Ref, Vec<Replacement>>,
    /// How the sources were gathered, and what that found.
    #[serde(default)]
    pub(crate) gathered: Option<Gathered>,
    /// The map that an answer to the packet is lifted with.
    #[serde(rename = "kept")]
    pub source_map: SourceMap,
}

impl Format for Residual {
    const NAME: &'static str = "residual";
    const VERSION: u64 = 2;
}

/// A fragment's source, as it is now.
pub(crate) enum SourceState {
    Same(Box<Fragment>),
    Changed,
    /// The fragment cannot be compared on this machine, for this reason.
    Unknown(Incomparable),
}

/// Why a fragment cannot be compared with its source on this machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum Incomparable {
    #[error("it is masked under its author's key")]
    OtherMaskKey,
    #[error("it is not a file, and its text was not kept here")]
    TextNotKept,
    #[error("it is not UTF-8, and the manifest has no digest of its bytes")]
    BytesNotKept,
    #[error("it is a command's output, and no command is run again")]
    Command,
}

impl Residual {
    /// The residual of `compiled`, which was made from `snapshot` by `recipe`.
    pub fn new(
        workspace: &Workspace,
        recipe: &Recipe,
        snapshot: &Snapshot,
        compiled: &Compiled,
        source_map: SourceMap,
    ) -> Self {
        let others = snapshot.sources.iter().filter(|source| source.origin != Origin::Files);
        let others = others
            .flat_map(|s| s.fragments.iter().map(|f| ((s.id.clone(), f.name.clone()), &f.text)));
        let others: BTreeMap<_, _> = others.collect();
        let text = |reference| {
            Some((reference, others.get(&compiled.names[&reference])?.as_ref().ok()?.clone()))
        };
        let names = compiled
            .manifest
            .entries()
            .map(|(r, entry, _)| (r, &entry.path, &compiled.names[&r].1));
        Self {
            root: workspace.root.to_string_lossy().as_ref().into(),
            source_map,
            gathered: Some(Gathered::new(workspace, recipe, snapshot)),
            terms: recipe.terms.clone(),
            replaced: compiled.replaced.clone(),
            names: names
                .filter(|(_, listed, real)| listed != real)
                .map(|(r, _, real)| (r, real.clone()))
                .collect(),
            texts: compiled
                .manifest
                .omissions
                .iter()
                .filter_map(|o| text(o.omission.reference))
                .collect(),
        }
    }

    /// Records the `selection` or the `recipe_file` that named the sources. Also records the
    /// `logic` sources, whose files are not in a snapshot.
    #[must_use]
    pub fn gathered_with(
        self,
        selection: Option<Selection>,
        recipe_file: Option<&Path>,
        logic: &[Source],
    ) -> Self {
        Self {
            gathered: self.gathered.map(|gathered| gathered.with(selection, recipe_file, logic)),
            ..self
        }
    }

    /// Stores the residual for the manifest with this `id`. Only the user can read the file.
    pub fn save(&self, home: &Home, id: Digest) -> Result<(), PacketStoreError> {
        let path = home.data_folder(RESIDUALS)?.join(format!("{id}.json"));
        Ok(ctx_home::write_private(&path, &serde_json::to_vec(&self.to_stored())?)?)
    }

    /// The residual of `manifest`. A packet that was compiled elsewhere has none in `home`, and
    /// gets an empty one whose root is `working_folder`.
    pub fn load(
        home: &Home,
        manifest: &Manifest,
        working_folder: &Path,
    ) -> Result<Self, PacketStoreError> {
        let path = home.data_path(RESIDUALS).join(format!("{}.json", manifest.id()));
        if !path.exists() {
            return Ok(Self { root: working_folder.into(), ..Self::default() });
        }
        Self::from_stored(serde_json::from_slice(&file::read(&path)?).unwrap_or_default())
            .map_err(|cause| PacketStoreError::Residual { path, cause })
    }

    /// The workspace that the packet was compiled in, or `working_folder` if that is gone.
    pub fn workspace(&self, working_folder: &Path) -> Result<Workspace, PacketStoreError> {
        Ok(Workspace::new(&self.root).or_else(|_| Workspace::new(working_folder))?)
    }

    /// The user's masker for `workspace`, with the recipe's private terms added.
    pub fn masker(&self, home: &Home, workspace: &Workspace) -> Result<Masker, PacketStoreError> {
        let mut rules = home.settings_in(&workspace.root)?.mask;
        rules.terms.extend_from_slice(&self.terms);
        Ok(home.masker(&rules)?)
    }

    /// A fragment's unchanged `text`, masked as the compile masked it.
    pub(crate) fn as_masked(&self, reference: Ref, entry: &Entry, text: String) -> Option<String> {
        let Some(replaced) = self.replaced.get(&reference) else {
            return (entry.masked == 0).then_some(text);
        };
        if entry.part.is_some() {
            return masked_line_for_line(&text, replaced).map(String::from);
        }
        let mut masked = Vec::new();
        let mut copied = 0;
        for Replacement { span, stand_in } in replaced {
            masked.extend([text.as_bytes().get(copied..span.start)?, stand_in.as_bytes()].concat());
            copied = span.end;
        }
        masked.extend(text.as_bytes().get(copied..)?);
        Some(String::from_utf8_lossy(&masked).into_owned())
    }

    /// Compares what the manifest lists with what is there now.
    pub(crate) fn current(
        &self,
        manifest: &Manifest,
        (reference, entry, digest): (Ref, &Entry, Digest),
        workspace: &Workspace,
        masker: &Masker,
    ) -> SourceState {
        let has_masked_name = !self.names.contains_key(&reference)
            && entry.path.contains(ctx_egress::STAND_IN_PREFIX);
        if has_masked_name || (entry.keyed && masker.key().id() != manifest.mask_key) {
            return SourceState::Unknown(Incomparable::OtherMaskKey);
        }
        let name = self.names.get(&reference).unwrap_or(&entry.path);
        let fragment = match (
            manifest.source_of(entry).map(|source| source.origin),
            self.texts.get(&reference),
        ) {
            (Some(Origin::Files), _) => workspace.read(name),
            (_, Some(text)) => Fragment::of_text(&workspace.name, name, text),
            _ => return SourceState::Unknown(Incomparable::TextNotKept),
        };
        let published = |digest| if entry.keyed { masker.key().conceal(digest) } else { digest };
        let is_same =
            published(fragment.digest) == entry.part.as_ref().map_or(digest, |part| part.whole);
        let is_gone = fragment.text == Err(Reason::Missing) && entry.tokens > 0;
        if is_same && !is_gone { SourceState::Same(fragment.into()) } else { SourceState::Changed }
    }
}
