//! The signed account of a packet. It holds digests and masked names, and no content.

use std::collections::BTreeMap;

use ctx_core::{
    Conversion, Digest, Envelope, EnvelopeError, Format, FormatError, Label, Omission, Origin,
    Priority, Provenance, PublicKey, Quoted, Ref, canonical_json,
};
use ctx_egress::Destination;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Budgets, Task};

pub(crate) const PAYLOAD_TYPE: &str = "application/vnd.ctx.manifest+json";

/// What a packet holds, what it leaves out, and all that it was made from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Manifest {
    /// The version of the format that it was signed in.
    #[serde(skip)]
    pub(crate) version: u64,
    /// The workspace and recipe.
    pub provenance: Provenance,
    /// The run's name.
    pub run: String,
    /// The compile instant, in Unix seconds.
    pub compiled_at: i64,
    /// The digest of every source and fragment as it is listed here.
    pub snapshot: Digest,
    /// The sources, sorted by id.
    pub sources: Vec<SourceRecord>,
    /// What the model is asked.
    pub task: Task,
    /// Where the packet may go.
    pub destination: Destination,
    /// The digest of the egress policy and of all that it was shown.
    pub policy_evidence: Digest,
    /// The limits.
    pub budgets: Budgets,
    /// What counted the tokens.
    pub counter: String,
    /// The size of `packet.md`, in tokens.
    pub tokens: u64,
    /// The digest of `packet.md`.
    pub packet: Digest,
    /// The fragments in the packet, in its order.
    pub included: Vec<Included>,
    /// The fragments that are not in the packet, in rank order.
    pub omissions: Vec<Omitted>,
    /// The lines that tell the model which files were left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub map: Vec<String>,
    /// For each key that sources disagree on, what each says.
    pub contradictions: BTreeMap<String, Vec<Claim>>,
    /// The digest of what the packet tells a model, whenever and by whomever it was compiled.
    pub meaning: Digest,
    /// The id of the signing key.
    pub key: String,
    /// The id of the key behind stand-ins and keyed digests.
    pub mask_key: String,
}

impl Format for Manifest {
    const NAME: &'static str = "manifest";
    const VERSION: u64 = 2;
}

/// One source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SourceRecord {
    /// The source's name.
    pub id: String,
    /// Where the source comes from.
    pub origin: Origin,
    /// The revision that it was found at.
    pub revision: Option<String>,
    /// Whether any of the source was left out because it was too old, of unknown age, or at the
    /// wrong revision.
    pub stale: bool,
}

/// What is recorded of every fragment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    /// The fragment's path or name.
    pub path: String,
    /// The id of its source.
    pub source: String,
    /// The priority of the fragment's source.
    pub priority: Priority,
    /// The fragment's size in tokens with its framing, in the larger of the formats. Zero if it was
    /// never counted.
    pub tokens: u64,
    /// How many private values it held.
    pub masked: usize,
    /// The fragment's digest is under the author's masking key, so nobody else can check it or a
    /// guess at it.
    pub keyed: bool,
    /// Which lines it is, if it is not a whole file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<Part>,
    /// Where it ranked, if anything had to be ranked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub placing: Option<Placement>,
    /// What its text was made from, if that is more than its text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub converted: Option<Converted>,
}

/// Some lines of a file. A file that goes in in part is two fragments: those lines, and the rest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Part {
    /// The first and the last line of each run, from 1.
    pub lines: Vec<(usize, usize)>,
    /// How many lines the file has.
    pub of: usize,
    /// The digest of the whole file, keyed if the fragment's is.
    pub whole: Digest,
}

/// Where a file ranked in its priority, and why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Placement {
    /// The file's rank within its priority, from 1.
    pub rank: usize,
    /// Why the file has this rank.
    #[serde(flatten)]
    pub reasons: ctx_rank::Reasons,
}

/// How a text was got from a file's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Converted {
    /// What was done.
    pub how: Conversion,
    /// The digest of the bytes, keyed if the fragment's is.
    pub from: Digest,
}

/// A fragment in the packet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Included {
    /// The fragment's ref.
    #[serde(rename = "ref")]
    pub reference: Ref,
    /// What is recorded of every fragment.
    #[serde(flatten)]
    pub entry: Entry,
    /// The digest of the original.
    pub digest: Digest,
    /// The digest of its text in the packet.
    pub sent: Digest,
    /// The label of that text.
    pub label: Label,
}

/// A fragment that is not in the packet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Omitted {
    /// Which fragment was omitted, and why.
    #[serde(flatten)]
    pub omission: Omission,
    /// What is recorded of every fragment.
    #[serde(flatten)]
    pub entry: Entry,
    /// The packet lacks something because what there was is out of date.
    pub affects_freshness: bool,
    /// The packet lacks text above low priority, which could change an answer.
    pub affects_confidence: bool,
}

/// What one source says under a key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    /// The source's id.
    pub source: String,
    /// The value, unless the source is confidential or more private.
    pub value: Option<String>,
}

/// A manifest that cannot be relied on.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the wrapped errors say it")]
pub enum ManifestError {
    #[error(transparent)]
    Envelope(#[from] EnvelopeError),
    #[error(transparent)]
    Format(#[from] FormatError),
}

impl Entry {
    /// The entry's source and path, in the encoding that refs and the snapshot digest are made
    /// from.
    pub(crate) fn quoted_name(&self) -> String {
        format!("{} {}", Quoted(&self.source), Quoted(&self.path))
    }
}

impl Manifest {
    /// Reads `manifest.json`, and checks its signature if there is a `key` to check it with.
    pub fn open(json: &[u8], key: Option<PublicKey>) -> Result<Self, ManifestError> {
        let envelope = Envelope::parse(PAYLOAD_TYPE, json)?;
        let payload = key.map_or_else(|| envelope.unverified(), |key| envelope.open(key))?;
        let stored: serde_json::Value = serde_json::from_slice(&payload).unwrap_or_default();
        let version = stored["version"].as_u64().unwrap_or_default();
        Ok(Self { version, ..Self::from_stored(stored)? })
    }

    /// The bytes that are signed.
    pub(crate) fn payload(&self) -> Vec<u8> {
        let mut stored = self.to_stored();
        stored.version = self.version;
        // A manifest has only string keys and no floats, so it always has a canonical form.
        canonical_json(&stored).unwrap_or_default()
    }

    /// The digest of the whole manifest.
    pub fn id(&self) -> Digest {
        Digest::of_bytes("manifest", &self.payload())
    }

    /// Each fragment's ref, record and the digest of its original.
    pub fn entries(&self) -> impl Iterator<Item = (Ref, &Entry, Digest)> {
        let included = self.included.iter().map(|i| (i.reference, &i.entry, i.digest));
        included.chain(
            self.omissions.iter().map(|o| (o.omission.reference, &o.entry, o.omission.digest)),
        )
    }

    /// The record of the source that `entry` is from.
    pub fn source_of(&self, entry: &Entry) -> Option<&SourceRecord> {
        let found = self.sources.binary_search_by(|source| source.id.cmp(&entry.source));
        found.ok().map(|at| &self.sources[at])
    }

    /// Stored manifests are checked against this digest, so its encoding must never change.
    pub(crate) fn snapshot_digest(&self) -> Digest {
        let mut lines: Vec<String> = self
            .entries()
            .map(|(_, entry, digest)| format!("{} {digest}", entry.quoted_name()))
            .collect();
        lines.extend(self.sources.iter().map(|source| match &source.revision {
            Some(revision) => format!("{} Some({})", Quoted(&source.id), Quoted(revision)),
            None => format!("{} None", Quoted(&source.id)),
        }));
        lines.sort_unstable();
        Digest::of_bytes("listed-snapshot", lines.join("\n").as_bytes())
    }

    pub(crate) fn meaning_digest(&self) -> Digest {
        let included: Vec<_> =
            self.included.iter().map(|i| (&i.entry.path, i.sent, i.label)).collect();
        let meaning = (&self.task, included, &self.contradictions, self.omissions.len());
        Digest::of_bytes("meaning", &canonical_json(&meaning).unwrap_or_default())
    }
}
