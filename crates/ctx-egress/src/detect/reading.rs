//! A text that is ready to be searched, and all that the built-in rules find in it.

use std::ops::Range;

use super::judge::Place;
use super::{pem, search};
use crate::finding::{Finding, merge};
use crate::view::binary::Binary;
use crate::view::encoded::{self, Block};
use crate::view::parts::Parts;

/// How far into a run of base64 a secret may start and still make the whole run secret. The run
/// takes in what is joined to the secret's start, such as a flag or the path of a URL.
const LEAD: usize = 48;

/// A text that is ready to be searched.
pub(crate) struct Reading<'a> {
    parts: Parts<'a>,
    /// The blocks of base64 in the text, except those of pictures.
    pub(crate) blocks: Vec<Block>,
    /// The base64 that spells no text, in order.
    binaries: Vec<(Range<usize>, Binary)>,
}

impl<'a> Reading<'a> {
    pub(crate) fn of(text: &'a [u8]) -> Self {
        let parts = Parts::of(text);
        let mut blocks = Vec::new();
        let mut binaries = Vec::new();
        for block in encoded::blocks(&parts.text) {
            let binary = Binary::of(&parts.text, &block);
            binaries.extend(binary.map(|binary| (block.span(), binary)));
            if binary != Some(Binary::Picture) {
                blocks.push(block);
            }
        }
        Self { parts, blocks, binaries }
    }

    pub(crate) fn text(&self) -> &[u8] {
        &self.parts.text
    }

    /// What the built-in rules find. Each finding's span is a range of [`Self::text`].
    pub(crate) fn secrets(&self, place: Place) -> Vec<Finding> {
        let text = self.text();
        let mut found = search::parts(&self.parts, place, 0);
        for part in self.parts.spans() {
            found.extend(pem::without_markers(text, part, &self.blocks));
        }
        let mut found = merge(self.without_chance_matches(found));
        let is_new = |block: &&Block| {
            let span = block.span();
            let next = found.get(found.partition_point(|finding| finding.span.end <= span.start));
            span.len() >= 24 && next.is_none_or(|finding| finding.span.start >= span.end)
        };
        let new_blocks = self.blocks.iter().filter(is_new);
        let hidden: Vec<_> = new_blocks.flat_map(|block| in_base64(text, block)).collect();
        found.extend(hidden);
        found
    }

    /// `found`, sorted by position, with each span converted to a range of the original text.
    pub(crate) fn in_original(&self, found: Vec<Finding>) -> Vec<Finding> {
        let found = self.without_chance_matches(found).into_iter();
        let moved = found.map(|finding| finding.in_original(&self.parts));
        merge(moved.filter(|finding| !finding.span.is_empty()).collect())
    }

    /// `found`, without what only happens to be spelt by the digits of binary data. Data that is a
    /// secret from its first digit on, as a key or a long token is, keeps its findings.
    fn without_chance_matches(&self, mut found: Vec<Finding>) -> Vec<Finding> {
        let binary_at = |finding: &Finding| {
            let number = self.binaries.partition_point(|(span, _)| span.end < finding.span.end);
            let (span, _) = self.binaries.get(number)?;
            (span.start < finding.span.end).then_some(number)
        };
        let mut is_secret = vec![false; self.binaries.len()];
        for finding in &found {
            let Some(number) = binary_at(finding) else { continue };
            let (span, binary) = &self.binaries[number];
            is_secret[number] |=
                *binary == Binary::Other && finding.span.start <= span.start + LEAD;
        }
        found.retain(|finding| binary_at(finding).is_none_or(|number| is_secret[number]));
        found
    }
}

/// The whole of `block`, if what it spells holds a secret.
fn in_base64(text: &[u8], block: &Block) -> Vec<Finding> {
    let secret =
        |decoded: Vec<u8>| search::decoded(&decoded).into_iter().find(|found| !found.is_doubtful);
    let Some(Finding { kind, .. }) = block.readings(text).find_map(secret) else {
        return Vec::new();
    };
    encoded::joined(text, &block.lines).into_iter().map(|span| Finding::new(kind, span)).collect()
}
