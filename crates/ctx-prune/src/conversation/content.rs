//! What a message says, block by block.

use std::ops::Range;

use ctx_core::Digest;

/// Text is first sized at this many bytes a token. Reported usage then shows how dense it really
/// is.
pub(crate) const BYTES_PER_TOKEN: u64 = 4;

/// What an image counts as, however long its encoding is.
const IMAGE_TOKENS: u64 = 1_200;

/// The estimated size of `bytes` of text.
pub fn tokens(bytes: usize) -> u64 {
    bytes as u64 / BYTES_PER_TOKEN
}

/// The digest that ties an omission to a result's text.
pub(crate) fn digest(text: &str) -> Digest {
    Digest::of_bytes("tool-result", text.as_bytes())
}

/// One part of a message. A reply's tool calls are in [`Reply::calls`](crate::Reply::calls).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Block<T = String> {
    /// Text.
    Text(T),
    /// The readable part of a model's reasoning, which may be empty.
    Reasoning(T),
    /// An image.
    Image,
    /// A file such as a PDF.
    Document,
    /// Anything else. It could not be recalled, so it is never cut.
    Opaque,
}

/// The blocks of one message. Make it from a string, or collect it from [`Block`]s.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Content {
    // Nearly every reader wants the joined text, so that is stored and the blocks point into it.
    text: Option<String>,
    reasoning: Option<String>,
    blocks: Vec<Block<Range<usize>>>,
}

impl Content {
    /// The text blocks, joined by newlines.
    pub fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    /// The reasoning blocks joined by newlines, if there are any.
    pub fn reasoning(&self) -> Option<&str> {
        self.reasoning.as_deref()
    }

    /// The blocks, in order.
    pub fn blocks(&self) -> impl Iterator<Item = Block<&str>> {
        let reasoning = self.reasoning().unwrap_or_default();
        self.blocks.iter().map(move |block| match block.clone() {
            Block::Text(span) => Block::Text(&self.text()[span]),
            Block::Reasoning(span) => Block::Reasoning(&reasoning[span]),
            Block::Image => Block::Image,
            Block::Document => Block::Document,
            Block::Opaque => Block::Opaque,
        })
    }

    /// The number of blocks that are neither text nor reasoning.
    pub(crate) fn attachments(&self) -> u64 {
        self.blocks
            .iter()
            .filter(|block| !matches!(block, Block::Text(_) | Block::Reasoning(_)))
            .count() as u64
    }

    /// Whether the content has a picture or a document, which a recall must return beside its text.
    pub fn has_media(&self) -> bool {
        self.blocks.iter().any(|block| matches!(block, Block::Image | Block::Document))
    }

    pub(crate) fn attachment_tokens(&self) -> u64 {
        self.attachments() * IMAGE_TOKENS
    }
}

impl<T: Into<String>> From<T> for Content {
    fn from(text: T) -> Self {
        Self::from_iter([Block::Text(text.into())])
    }
}

impl Extend<Block> for Content {
    fn extend<I: IntoIterator<Item = Block>>(&mut self, given: I) {
        self.blocks.extend(given.into_iter().map(|block| match block {
            Block::Text(part) => Block::Text(append(&mut self.text, part)),
            Block::Reasoning(part) => Block::Reasoning(append(&mut self.reasoning, part)),
            Block::Image => Block::Image,
            Block::Document => Block::Document,
            Block::Opaque => Block::Opaque,
        }));
    }
}

impl FromIterator<Block> for Content {
    fn from_iter<I: IntoIterator<Item = Block>>(given: I) -> Self {
        let mut content = Self::default();
        content.extend(given);
        content
    }
}

/// Adds `part` to `joined`, and returns its place there. The first part is moved and not copied.
fn append(joined: &mut Option<String>, part: String) -> Range<usize> {
    let start = joined.as_ref().map_or(0, |joined| joined.len() + 1);
    let span = start..start + part.len();
    match joined {
        Some(joined) => joined.extend(["\n", &part]),
        None => *joined = Some(part),
    }
    span
}

#[cfg(test)]
mod tests {
    use super::Block::{Image, Reasoning, Text};
    use super::*;

    #[test]
    fn blocks_come_back_as_they_were_given() {
        let given = [Text(String::new()), Reasoning("hm".into()), Image, Text("é\n".into())];
        let content = Content::from_iter(given);
        assert_eq!((content.text(), content.reasoning()), ("\né\n", Some("hm")));
        assert!(content.blocks().eq([Text(""), Reasoning("hm"), Image, Text("é\n")]));
    }
}
