//! Where the money goes in a run without ctx.

use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::Serialize;

use super::scale::Scale;
use crate::conversation::Bulk;

/// A bill in its parts, which add up to it. Each is in uncached input tokens' worth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Spending {
    /// What the model writes, reasoning included.
    pub output: f64,
    /// Each message, the first time that it is sent.
    pub new_input: f64,
    /// The system prompt and the tools.
    pub system: f64,
    /// Earlier tool results, read from the cache.
    pub results: f64,
    /// Earlier tool calls, read from the cache.
    pub calls: f64,
    /// Earlier reasoning, read from the cache.
    pub reasoning: f64,
    /// The rest of history, read from the cache: prompts, answers, images and the host's notes.
    pub other_history: f64,
    /// What had been sent before, and was written again after the cache had gone.
    pub rewrites: f64,
}

impl Spending {
    /// Combines each part with the same part of `other` by `join`.
    pub(crate) fn zip(self, other: Self, join: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            output: join(self.output, other.output),
            new_input: join(self.new_input, other.new_input),
            system: join(self.system, other.system),
            results: join(self.results, other.results),
            calls: join(self.calls, other.calls),
            reasoning: join(self.reasoning, other.reasoning),
            other_history: join(self.other_history, other.other_history),
            rewrites: join(self.rewrites, other.rewrites),
        }
    }
}

impl AddAssign for Spending {
    fn add_assign(&mut self, other: Self) {
        *self = self.zip(other, |own, other| own + other);
    }
}

/// The shares that each kind of text has of a prompt. The remainder is other history.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Makeup {
    system: f64,
    results: f64,
    calls: f64,
    reasoning: f64,
}

impl Makeup {
    pub(super) fn of(messages: Bulk, scale: Scale, fixed: u64, prompt: u64) -> Self {
        let system = fixed as f64 + scale.text(messages.system);
        let results = scale.text(messages.results);
        let calls = scale.text(messages.calls);
        let reasoning = scale.text(messages.reasoning) + scale.hidden(messages);
        let all = (prompt.max(1) as f64).max(system + results + calls + reasoning);
        let [system, results, calls, reasoning] =
            [system, results, calls, reasoning].map(|part| part / all);
        Self { system, results, calls, reasoning }
    }

    /// Shares out what it `cost` to read such a prompt from the cache.
    pub(super) fn share_out(self, cost: f64) -> Spending {
        let Self { system, results, calls, reasoning } = self;
        Spending {
            system: cost * system,
            results: cost * results,
            calls: cost * calls,
            reasoning: cost * reasoning,
            other_history: cost * (1.0 - system - results - calls - reasoning).max(0.0),
            ..Spending::default()
        }
    }
}
