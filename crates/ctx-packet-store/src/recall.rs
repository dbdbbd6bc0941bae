//! Gets back the text of a fragment that a packet lists.

use std::path::Path;

use ctx_core::{Digest, Reason, Ref};
use ctx_home::Home;
use ctx_packet::{Entry, Manifest, excerpt};

use crate::residual::SourceState;
use crate::{Incomparable, PacketStoreError, Residual};

/// Why a fragment's text cannot be given.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum NotRecalled {
    #[error("the packet has no fragment with the ref {0}")]
    UnknownRef(Ref),
    #[error("the packet has no fragment with the ref or the path {0:?}")]
    UnknownPath(String),
    #[error("{path} held private values, and the record of them is not here")]
    NoMaskingRecord { path: String },
    #[error("{path} has no text ({reason})")]
    NoText { path: String, reason: Reason },
    #[error("{path} has changed since the packet was compiled")]
    Changed { path: String },
    #[error("{path} cannot be recalled: {cause}")]
    Incomparable { path: String, cause: Incomparable },
}

/// The masked text of the fragment `reference`, as it was compiled, or why that cannot be given.
/// `working_folder` is used if the packet's own workspace is unknown or gone.
pub fn recall(
    home: &Home,
    manifest: &Manifest,
    reference: Ref,
    working_folder: &Path,
) -> Result<Result<String, NotRecalled>, PacketStoreError> {
    let Some(listed) = manifest.entries().find(|(found, ..)| *found == reference) else {
        return Ok(Err(NotRecalled::UnknownRef(reference)));
    };
    let whole = whole_text(home, manifest, listed, working_folder)?;
    Ok(whole.map(|text| listed.1.part.as_ref().map_or(text.clone(), |part| excerpt(&text, part))))
}

/// Like [`recall`], but returns the whole file at `path`, with its ref. `path` is spelled as the
/// packet spells it.
pub fn recall_file(
    home: &Home,
    manifest: &Manifest,
    path: &str,
    working_folder: &Path,
) -> Result<Result<(Ref, String), NotRecalled>, PacketStoreError> {
    // A fragment that is in two parts has its omitted entry last. That entry is used because, for a
    // source that is not a file, only the text of omitted entries is kept.
    let Some(listed) = manifest.entries().filter(|(_, entry, _)| entry.path == path).last() else {
        return Ok(Err(NotRecalled::UnknownPath(path.into())));
    };
    Ok(whole_text(home, manifest, listed, working_folder)?.map(|text| (listed.0, text)))
}

fn whole_text(
    home: &Home,
    manifest: &Manifest,
    listed @ (reference, entry, _): (Ref, &Entry, Digest),
    working_folder: &Path,
) -> Result<Result<String, NotRecalled>, PacketStoreError> {
    let residual = Residual::load(home, manifest, working_folder)?;
    let workspace = residual.workspace(working_folder)?;
    let masker = residual.masker(home, &workspace)?;
    let path = entry.path.clone();
    Ok(match residual.current(manifest, listed, &workspace, &masker) {
        SourceState::Same(fragment) => match fragment.text {
            Ok(text) => residual
                .as_masked(reference, entry, text)
                .map(|text| masker.mask(&text).text.into_owned())
                .ok_or(NotRecalled::NoMaskingRecord { path }),
            Err(reason) => Err(NotRecalled::NoText { path, reason }),
        },
        SourceState::Changed => Err(NotRecalled::Changed { path }),
        SourceState::Unknown(cause) => Err(NotRecalled::Incomparable { path, cause }),
    })
}
