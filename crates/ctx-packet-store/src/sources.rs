//! Compares the files that a packet was compiled from with the files as they are now.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ctx_core::{Conversion, Digest, Fragment, Origin, Reason, Ref};
use ctx_egress::Masker;
use ctx_home::Home;
use ctx_packet::{Entry, Manifest};
use ctx_sources::{SourceError, Workspace};

use crate::gathered::Change;
use crate::residual::SourceState;
use crate::{Incomparable, PacketStoreError, Residual};

/// How a packet's files compare with a workspace. Paths are as the manifest lists them.
#[derive(Debug, Default)]
pub struct SourceCheck {
    /// The folder that the files were looked for in.
    pub root: PathBuf,
    /// How many files are as they were.
    pub unchanged: usize,
    /// The files that have changed, or are gone.
    pub changed: Vec<String>,
    /// The files that a compilation would find now, but that the packet's did not find.
    pub new: Vec<String>,
    /// Whether the sources were gathered again. Without the packet's residual, only the files that
    /// the manifest lists can be compared.
    pub is_complete: bool,
    /// The files that cannot be compared, each with the reason.
    pub not_compared: Vec<(String, Incomparable)>,
    /// The sources that are not files, and cannot be gathered again here, each with the reason.
    pub not_gathered: Vec<(String, Incomparable)>,
}

/// Gathers the packet's sources again, and compares their bytes. If `working_folder` is another
/// checkout of the packet's files, that checkout is compared. Otherwise the workspace that the
/// packet was compiled in is compared.
pub fn check_sources(
    home: &Home,
    manifest: &Manifest,
    working_folder: &Path,
) -> Result<SourceCheck, PacketStoreError> {
    let residual = Residual::load(home, manifest, working_folder)?;
    let here = Workspace::new(working_folder)?;
    let is_checkout = manifest.included.iter().any(|i| here.root.join(&i.entry.path).is_file())
        && !here.root.starts_with(&residual.root);
    let mut workspace = if is_checkout { here } else { residual.workspace(working_folder)? };
    let masker = residual.masker(home, &workspace)?;
    let mut check = SourceCheck { root: workspace.root.clone(), ..SourceCheck::default() };
    workspace.private = home.own_paths();
    let changes = match residual.gathered.as_ref().map(|gathered| gathered.compare(&mut workspace))
    {
        Some(Err(SourceError::NoMatch(name))) => Some([(name, Change::Changed)].into()),
        other => other.transpose()?.flatten(),
    };
    if let Some(changes) = changes {
        let names = |wanted| {
            changes
                .iter()
                .filter(move |(_, change)| **change == wanted)
                .map(|(name, _)| masker.mask(name).text.into_owned())
        };
        check.changed = names(Change::Changed).collect();
        check.new = names(Change::New).collect();
        check.unchanged = names(Change::None).count();
        check.is_complete = true;
        let commands = manifest.sources.iter().filter(|source| source.origin == Origin::Command);
        check
            .not_gathered
            .extend(commands.map(|source| (source.id.clone(), Incomparable::Command)));
        return Ok(check);
    }
    for listed @ (_, entry, _) in files(manifest) {
        let current = match residual.current(manifest, listed, &workspace, &masker) {
            SourceState::Same(fragment) => compare_bytes(*fragment, entry, &masker),
            other => other,
        };
        match current {
            SourceState::Same(_) => check.unchanged += 1,
            SourceState::Changed => check.changed.push(entry.path.clone()),
            SourceState::Unknown(why) => check.not_compared.push((entry.path.clone(), why)),
        }
    }
    let logic: BTreeMap<_, _> =
        residual.source_map.spans.iter().map(|span| (&span.path, span.digest)).collect();
    for (path, digest) in logic {
        if workspace.read(path).digest == digest {
            check.unchanged += 1;
        } else {
            check.changed.push(masker.mask(path).text.into_owned());
        }
    }
    let others = manifest
        .sources
        .iter()
        .filter(|source| matches!(source.origin, Origin::Git | Origin::Command));
    check.not_gathered.extend(others.map(|source| (source.id.clone(), Incomparable::TextNotKept)));
    Ok(check)
}

/// Compares the bytes of a `fragment` whose text is unchanged, since different bytes can convert to
/// the same text.
fn compare_bytes(fragment: Fragment, entry: &Entry, masker: &Masker) -> SourceState {
    let found =
        if entry.keyed { masker.key().conceal(fragment.read_from) } else { fragment.read_from };
    match entry.converted {
        Some(converted) if converted.from != found => SourceState::Changed,
        None if fragment.conversion == Some(Conversion::NotUtf8) => {
            SourceState::Unknown(Incomparable::BytesNotKept)
        }
        _ => SourceState::Same(fragment.into()),
    }
}

/// The entries of `manifest` that were read from the working tree.
fn files(manifest: &Manifest) -> impl Iterator<Item = (Ref, &Entry, Digest)> {
    // A file that is in two parts is compared once.
    let absent = manifest
        .omissions
        .iter()
        .filter(|o| o.omission.reason == Reason::Missing || o.entry.part.is_some());
    let absent: Vec<_> = absent.map(|omitted| omitted.omission.reference).collect();
    manifest.entries().filter(move |(reference, entry, _)| {
        manifest.source_of(entry).is_some_and(|source| source.origin == Origin::Files)
            && !absent.contains(reference)
    })
}
