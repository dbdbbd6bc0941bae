//! Token counters.

mod encoding;
mod vocabulary;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::encoding::{CL100K, Encoding, O200K};

/// Counts tokens. The counts of two texts must add up to the count of the joined text when the
/// first ends in a newline and the second starts with neither white space nor `/`. Budgeting relies
/// on this rule.
pub trait Counter: Sync {
    /// The name that a manifest records.
    fn name(&self) -> &str;

    /// The number of tokens in `text`, or why it cannot be counted.
    fn count(&self, text: &str) -> Result<u64, String>;
}

/// OpenAI's encodings. They are exact for its models, and undercount Claude's by 15% or more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Bpe {
    /// GPT-4o and later.
    #[default]
    #[serde(rename = "o200k_base", alias = "o200k")]
    O200k,
    /// GPT-4 and GPT-3.5.
    #[serde(rename = "cl100k_base", alias = "cl100k")]
    Cl100k,
}

/// A long text is counted in parallel, in parts of about this size.
const PART_BYTES: usize = 64 << 10;

impl Bpe {
    /// The encoding that a manifest names.
    pub fn named(name: &str) -> Option<Self> {
        [Self::O200k, Self::Cl100k].into_iter().find(|bpe| bpe.name() == name)
    }

    /// Loads the encoding's tables now. Otherwise they are loaded at the first count.
    pub fn load(self) {
        self.encoding();
    }

    fn encoding(self) -> &'static Encoding {
        match self {
            Self::O200k => &O200K,
            Self::Cl100k => &CL100K,
        }
    }
}

impl Counter for Bpe {
    fn name(&self) -> &str {
        match self {
            Self::O200k => "o200k_base",
            Self::Cl100k => "cl100k_base",
        }
    }

    fn count(&self, text: &str) -> Result<u64, String> {
        u32::try_from(text.len()).map_err(|_| "the text is over the limit of 4 GiB")?;
        let mut parts = Vec::new();
        let mut rest = text;
        while rest.len() > 2 * PART_BYTES {
            let (part, after) = rest.split_at(split_point(rest, PART_BYTES));
            parts.push(part);
            rest = after;
        }
        let encoding = self.encoding();
        let count = |part: &&str| encoding.count(part);
        Ok(count(&rest) + parts.par_iter().map(count).sum::<u64>())
    }
}

/// The first offset after `from` at which `text` can be split without changing its token count, or
/// the end of `text` if there is none.
pub(crate) fn split_point(text: &str, from: usize) -> usize {
    let mut pairs = text.as_bytes()[from..].windows(2);
    let found =
        pairs.position(|pair| pair[0] == b'\n' && pair[1].is_ascii_graphic() && pair[1] != b'/');
    found.map_or(text.len(), |at| from + at + 1)
}
