//! The record of a packet that was sent. Preparing writes it, and auditing and lifting read it.

use std::collections::{BTreeMap, BTreeSet};

use ctx_core::ir::Span;
use ctx_core::{Digest, Label, Quoted};
use ctx_packet::Manifest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Unmapped;

/// The id and the path of the fragment that holds the statements.
pub const LOGIC: &str = "ctx:logic";

/// A packet as the model received it, with the private map that its answer is read by.
#[derive(Clone, Copy)]
pub struct SentPacket<'a> {
    /// The packet's manifest.
    pub manifest: &'a Manifest,
    /// The packet, as Markdown.
    pub packet: &'a str,
    /// The map from the packet back to its sources.
    pub source_map: &'a SourceMap,
}

impl SentPacket<'_> {
    /// The text of the [`LOGIC`] fragment, given the text of each included fragment in order.
    pub(crate) fn logic<'t>(&self, texts: &[&'t str]) -> &'t str {
        let mut pairs = self.manifest.included.iter().zip(texts);
        pairs.find(|(included, _)| included.entry.source == LOGIC).map_or("", |(_, text)| text)
    }
}

/// Maps a packet's statements and stand-ins back to the user's lines and names. It is never sent.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
// The published schema of a residual refers to it by this name.
#[schemars(rename = "Kept")]
pub struct SourceMap {
    /// The digest of the task's content, whatever its projection, purpose or destination.
    pub task: Option<Digest>,
    /// The span of each statement, in the packet's order.
    pub spans: Vec<Span>,
    /// Every other span of the logic.
    pub unmapped: Vec<Unmapped>,
    /// The label of the logic's sources.
    pub label: Option<Label>,
    /// The private term behind each stand-in. No secret is here.
    pub bindings: BTreeMap<String, String>,
    /// For each path, the offset of each stand-in that replaced line breaks, and how many it
    /// replaced.
    pub folds: BTreeMap<String, Vec<(usize, usize)>>,
}

impl SourceMap {
    /// The digest of the set of private terms that stand-ins replaced.
    pub fn projection(&self) -> Digest {
        let terms: BTreeSet<_> = self.bindings.values().collect();
        let quoted: Vec<_> = terms.iter().map(|term| Quoted(term).to_string()).collect();
        // Stored refusals are matched by this digest, so its encoding must never change.
        Digest::of_bytes("projection", format!("{{{}}}", quoted.join(", ")).as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stored refusals are matched by this digest, so the literals must never change.
    #[test]
    fn the_projection_is_pinned_for_awkward_terms() {
        let projection = |terms: &[&str]| {
            let bindings = terms.iter().zip(0..).map(|(&term, n)| (n.to_string(), term.into()));
            SourceMap { bindings: bindings.collect(), ..SourceMap::default() }.projection()
        };
        let terms = ["Zoe\u{308}", "O'Brien \"Ltd\"\n", "Zoe\u{308}", "\u{200b}日本"];
        assert_eq!(
            [projection(&[]), projection(&terms)].map(|digest| digest.to_string()),
            [
                "4625e12c356ef8ffa7bed36dcd776c555f052dad2b9513d1f883ade067656c28",
                "77b22ae40c9ccd737b844878ad06a8f9dc7fb984a4ae1aa54f1e0cef2cc25574"
            ]
        );
    }
}
