//! OpenAI's encodings: text is split into pieces, and each piece is counted alone.
//!
//! The existing crates for this either carry 47 MB of tables, or make a compilation take half as
//! long again.

use std::cell::RefCell;
use std::sync::LazyLock;

use foldhash::HashMap;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::{Anchored, Input};

use super::vocabulary::Vocabulary;

const ENDING: &str = "(?i:'s|'t|'re|'ve|'m|'ll|'d)";
const LEAD: &str = r"[^\r\n\p{L}\p{N}]?";
const UPPER: &str = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]";
const LOWER: &str = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]";
const MOST_REMEMBERED: usize = 1 << 16;

pub(super) static O200K: LazyLock<Encoding> = LazyLock::new(|| {
    let words = format!("{LEAD}{UPPER}*{LOWER}+{ENDING}?|{LEAD}{UPPER}+{LOWER}*{ENDING}?");
    Encoding::new(0, &words, r"[\r\n/]", tiktoken_vocab_openai::O200K_BASE)
});

pub(super) static CL100K: LazyLock<Encoding> = LazyLock::new(|| {
    let words = format!(r"{ENDING}|{LEAD}\p{{L}}+");
    Encoding::new(1, &words, r"[\r\n]", tiktoken_vocab_openai::CL100K_BASE)
});

thread_local! {
    /// This thread's caches, one for each encoding.
    static CACHES: RefCell<[Option<ThreadCache>; 2]> = RefCell::default();
}

struct ThreadCache {
    splitter: Cache,
    /// The counts of short pieces. Code repeats its words endlessly.
    counts: HashMap<u128, u8>,
}

pub(super) struct Encoding {
    /// The index of this encoding's cache in `CACHES`.
    slot: usize,
    /// Finds the end of the next piece. Pattern 1 matches white space without a line end, and
    /// pattern 0 matches any other piece.
    splitter: DFA,
    vocabulary: Vocabulary,
}

impl Encoding {
    /// `words` is the pattern of a word. A piece of punctuation also takes any characters after it
    /// that match `after_signs`.
    fn new(slot: usize, words: &str, after_signs: &str, table: &[u8]) -> Self {
        let pieces =
            format!(r"{words}|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+{after_signs}*|\s*[\r\n]+");
        let splitter = DFA::new_many(&[&pieces, r"\s+"]).expect("the patterns are valid");
        Self { slot, splitter, vocabulary: Vocabulary::unpack(table) }
    }

    pub(super) fn count(&self, mut text: &str) -> u64 {
        CACHES.with_borrow_mut(|caches| {
            let new = || ThreadCache {
                splitter: self.splitter.create_cache(),
                counts: HashMap::default(),
            };
            let ThreadCache { splitter, counts } = caches[self.slot].get_or_insert_with(new);
            if counts.len() > MOST_REMEMBERED {
                counts.clear();
            }
            let mut total = 0;
            while !text.is_empty() {
                let (piece, rest) = text.split_at(self.end_of_piece(text, splitter));
                total += self.count_piece(piece.as_bytes(), counts);
                text = rest;
            }
            total
        })
    }

    fn end_of_piece(&self, text: &str, cache: &mut Cache) -> usize {
        let found = self.splitter.try_search_fwd(cache, &Input::new(text).anchored(Anchored::Yes));
        let found = found.ok().flatten().expect("every character starts a piece");
        let end = found.offset();
        // The last of several spaces goes with what follows them.
        let is_spaces = found.pattern().as_usize() == 1 && end < text.len();
        Some(text.floor_char_boundary(end - 1)).filter(|&last| is_spaces && last > 0).unwrap_or(end)
    }

    fn count_piece(&self, piece: &[u8], counts: &mut HashMap<u128, u8>) -> u64 {
        let mut key = [0; 16];
        let Some(start) = key[..15].get_mut(..piece.len()) else {
            return self.vocabulary.count(piece);
        };
        start.copy_from_slice(piece);
        key[15] = piece.len() as u8;
        let known = counts.entry(u128::from_le_bytes(key));
        u64::from(*known.or_insert_with(|| self.vocabulary.count(piece) as u8))
    }
}
