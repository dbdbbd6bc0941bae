//! The result of compiling.

use std::collections::BTreeMap;

use ctx_core::{Digest, Envelope, Ref};

use crate::Manifest;

/// A packet, its signed manifest, and the private record of what was masked in it.
#[derive(Debug)]
pub struct Compiled {
    /// The packet, as Markdown.
    pub packet: String,
    /// The packet's manifest.
    pub manifest: Manifest,
    /// The id of `manifest`.
    pub id: Digest,
    /// The signed form of `manifest`.
    pub envelope: Envelope,
    /// For each ref, its source's id and its fragment's name, unmasked.
    pub names: BTreeMap<Ref, (String, String)>,
    /// What was masked in each fragment that held a private value.
    pub replaced: BTreeMap<Ref, Vec<Replacement>>,
}

/// One stand-in, and the bytes of a fragment's text that it stands for.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Replacement {
    /// The bytes.
    pub span: std::ops::Range<usize>,
    /// The stand-in.
    pub stand_in: String,
}
