//! An encoding's tokens, and how many of them a piece of text comes to.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

/// The rank of each token. Of two merges, the one that gives the lower rank is made first.
pub(super) struct Vocabulary(HashMap<&'static [u8], u32>);

impl Vocabulary {
    /// Reads a packed `TKV1` table: a header of 12 bytes, each token's length in order of rank, and
    /// then the tokens, sorted by length and within that by rank. The tables are built in, so none
    /// is damaged.
    pub(super) fn unpack(packed: &[u8]) -> Self {
        let table: &[u8] = zstd::decode_all(packed).expect("the table is intact").leak();
        let (header, rest) = table.split_at(12);
        assert_eq!(&header[..4], b"TKV1");
        let count = u32::from_le_bytes([header[4], header[5], header[6], header[7]]);
        let mut bytes = rest.iter();
        let mut tokens: Vec<(usize, u32)> =
            (0..count).map(|rank| (varint(&mut bytes), rank)).collect();
        tokens.sort_by_key(|&(length, _)| length);
        let mut rest = bytes.as_slice();
        let entry = |(length, rank)| (rest.split_off(..length).expect("the table is whole"), rank);
        Self(tokens.into_iter().map(entry).collect())
    }

    /// Starts from single bytes, and merges the best pair of neighbours until no pair is a token.
    pub(super) fn count(&self, piece: &[u8]) -> u64 {
        if self.0.contains_key(piece) {
            return 1;
        }
        // For the part that starts at each byte: its end, and the start of the one before it.
        let length = piece.len() as u32;
        let mut ends: Vec<u32> = (1..=length).collect();
        let mut previous: Vec<u32> = (0..length).map(|at| at.saturating_sub(1)).collect();
        let pair_at = |start: u32, ends: &[u32]| {
            let end = *ends.get(ends[start as usize] as usize)?;
            Some(Reverse((*self.0.get(&piece[start as usize..end as usize])?, start)))
        };
        let mut pairs: BinaryHeap<_> = (0..length).filter_map(|at| pair_at(at, &ends)).collect();
        let mut parts = u64::from(length);
        while let Some(pair @ Reverse((_, start))) = pairs.pop() {
            if pair_at(start, &ends) != Some(pair) {
                continue;
            }
            // A part that has been merged away ends past the piece, so no pair starts with it.
            let second = ends[start as usize] as usize;
            let end = std::mem::replace(&mut ends[second], length);
            ends[start as usize] = end;
            if let Some(before_next) = previous.get_mut(end as usize) {
                *before_next = start;
            }
            pairs.extend(pair_at(start, &ends));
            pairs.extend(pair_at(previous[start as usize], &ends).filter(|_| start > 0));
            parts -= 1;
        }
        parts
    }
}

/// A number in groups of seven bits, the lowest first.
fn varint(bytes: &mut std::slice::Iter<u8>) -> usize {
    match bytes.next().map_or(0, |&byte| usize::from(byte)) {
        last @ ..128 => last,
        low => low - 128 + (varint(bytes) << 7),
    }
}
