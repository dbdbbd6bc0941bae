//! A simulated prompt cache.

use std::collections::HashSet;

use super::request::{Api, Prompt, sign};

/// The prefixes that are cached, by a running digest.
#[derive(Default)]
pub(super) struct Cache(HashSet<String>);

impl Cache {
    /// Returns how many tokens of `prompt` were cached, and caches it.
    ///
    /// Anthropic caches at breakpoints, which Pi puts after the system prompt and at the end, so an
    /// edit anywhere in the messages loses all of them. The others cache every prefix.
    pub(super) fn read_and_write(&mut self, provider: &str, api: Api, prompt: &Prompt) -> u64 {
        let (mut prefix, mut tokens, mut cached) = (provider.to_owned(), 0, 0);
        for (text, count) in prompt.texts.iter().zip(1..) {
            prefix = sign(&prefix, text);
            tokens += text.len() as u64 / 4;
            if self.0.contains(&prefix) {
                cached = tokens;
            } else if api != Api::Anthropic || count == Prompt::HEAD || count == prompt.texts.len()
            {
                self.0.insert(prefix.clone());
            }
        }
        cached
    }
}
