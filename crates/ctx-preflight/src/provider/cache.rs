//! A simulated prompt cache that follows the rules that Anthropic and OpenAI document.

use std::collections::HashMap;
use std::time::Duration;

use super::request::{Api, Prompt, sign};

const FIVE_MINUTES: Duration = Duration::from_mins(5);
const HALF_HOUR: Duration = Duration::from_mins(30);
const HOUR: Duration = Duration::from_hours(1);
/// A mark finds an entry at its own part of the prompt, or at one of the 19 before it.
const LOOK_BACK: usize = 20;

/// What a provider does with cache marks that come before the end of the messages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MarkHandling {
    /// The provider caches up to the marks.
    #[default]
    Honoured,
    /// The provider passes over the marks.
    Ignored,
    /// The provider refuses the request, and does not say why.
    Refused,
}

#[derive(Default)]
pub(super) struct Cache {
    /// The entries, keyed by the running digest of a prefix.
    entries: HashMap<String, Entry>,
    /// The cache's clock, which advances only when a test says so.
    pub(super) now: Duration,
    pub(super) marks: MarkHandling,
}

#[derive(Clone, Copy)]
struct Entry {
    lifetime: Duration,
    used_at: Duration,
}

/// A part of a prompt at which an entry is looked for, and written.
#[derive(Clone, Copy)]
struct Breakpoint {
    part: usize,
    lifetime: Duration,
}

/// What the cache did with one prompt, in tokens.
pub(super) struct Cached {
    pub(super) read: u64,
    pub(super) written_for_an_hour: u64,
}

impl Cache {
    /// Reads as much of `prompt` as it can, and caches the rest.
    pub(super) fn read_and_write(&mut self, provider: &str, api: Api, prompt: &Prompt) -> Cached {
        let mut prefixes: Vec<(String, u64)> = Vec::new();
        for text in &prompt.texts {
            let (key, tokens) =
                prefixes.last().map_or((provider, 0), |(key, tokens)| (key, *tokens));
            prefixes.push((sign(key, text), tokens + text.len() as u64 / 4));
        }
        self.entries.retain(|_, entry| self.now <= entry.used_at + entry.lifetime);

        let breakpoints = self.breakpoints(api, prompt);
        let found_from = |from: &Breakpoint| {
            let mut near = (from.part.saturating_sub(LOOK_BACK - 1)..=from.part).rev();
            near.find(|&part| {
                self.entries
                    .get(&prefixes[part].0)
                    .is_some_and(|entry| entry.lifetime >= from.lifetime)
            })
        };
        let hit = breakpoints.iter().filter_map(found_from).max();
        for (key, _) in &prefixes[..hit.map_or(0, |part| part + 1)] {
            self.entries.entry(key.clone()).and_modify(|entry| entry.used_at = self.now);
        }
        let read = hit.map_or(0, |part| prefixes[part].1);
        let mut written_for_an_hour = 0;
        for &Breakpoint { part, lifetime } in breakpoints.iter().filter(|new| Some(new.part) > hit)
        {
            let (key, tokens) = &prefixes[part];
            self.entries.insert(key.clone(), Entry { lifetime, used_at: self.now });
            if lifetime == HOUR {
                written_for_an_hour = tokens - read;
            }
        }
        Cached { read, written_for_an_hour }
    }

    /// Where `prompt` is cached. Anthropic caches only at marks. OpenAI's newer models cache at
    /// marks, after the opening instructions and at the end. All others cache every prefix.
    fn breakpoints(&self, api: Api, prompt: &Prompt) -> Vec<Breakpoint> {
        let last = prompt.texts.len() - 1;
        let is_heeded = |part| self.marks == MarkHandling::Honoured || !prompt.is_in_middle(part);
        let marks = prompt.marks.iter().filter(|mark| is_heeded(mark.part));
        if api == Api::Anthropic {
            let lifetime = |is_for_an_hour| if is_for_an_hour { HOUR } else { FIVE_MINUTES };
            return marks
                .map(|mark| Breakpoint { part: mark.part, lifetime: lifetime(mark.is_for_an_hour) })
                .collect();
        }
        let parts: Vec<usize> = match prompt.end_of_instructions {
            Some(end) => {
                [end].into_iter().chain(marks.map(|mark| mark.part)).chain([last]).collect()
            }
            None => (0..=last).collect(),
        };
        parts.into_iter().map(|part| Breakpoint { part, lifetime: HALF_HOUR }).collect()
    }
}
