//! How many tokens a provider counts for four bytes of a run's text.

use crate::conversation::{Bulk, Role};
use crate::step::Step;

/// A sample needs this many tokens of new text, or the overhead of its messages would distort it.
const LEAST_TEXT: u64 = 1_500;
/// A sample's new text must also be this many times the reply's output, which may include hidden
/// reasoning.
const TIMES_OUTPUT: u64 = 5;

/// How much a prompt has grown for each four bytes of a large result.
#[derive(Clone, Debug, Default)]
pub(crate) struct Density {
    /// The measured densities, in ascending order.
    samples: Vec<f64>,
    /// The latest reported prompt size in tokens, and its messages, while only a reply and its
    /// results have followed.
    grows_from: Option<(u64, Bulk)>,
    is_final: bool,
}

impl Density {
    /// The density of a whole recording, which later requests do not change.
    pub(crate) fn of_recording(steps: &[Step]) -> Self {
        let mut density = Self::default();
        let mut messages = Bulk::default();
        for step in steps {
            match step {
                Step::Message(message) => {
                    match &message.role {
                        Role::Reply(reply) if !reply.is_unbilled => {
                            density.observe(reply.usage.prompt, messages);
                        }
                        Role::Result(_) | Role::Reply(_) | Role::Host => {}
                        _ => density.interrupt(),
                    }
                    messages = messages + Bulk::of(message);
                }
                Step::Compaction { .. } | Step::HostEdit { .. } => density.interrupt(),
                _ => {}
            }
        }
        Self { is_final: true, ..density }
    }

    /// Learns from a request of this `reported` size, or 0 for none, that carried `messages`.
    pub(super) fn observe(&mut self, reported: u64, messages: Bulk) {
        let now = (reported > 0 && !self.is_final).then_some((reported, messages));
        if let Some((before, old)) =
            std::mem::replace(&mut self.grows_from, now).filter(|_| now.is_some())
        {
            let new = messages - old;
            if new.attachments == 0 && new.text() >= LEAST_TEXT.max(TIMES_OUTPUT * new.output) {
                let sample = (reported as f64 - before as f64) / new.text() as f64;
                self.samples.insert(self.samples.partition_point(|&other| other < sample), sample);
            }
        }
    }

    /// Skips the next sample, because the next prompt will not simply be the last one plus new
    /// text. Either history has changed, or the user has spoken, at which some providers drop
    /// earlier reasoning.
    pub(super) fn interrupt(&mut self) {
        self.grows_from = None;
    }

    /// The median so far, within what tokenizers can give.
    pub(super) fn get(&self) -> f64 {
        let samples = &self.samples;
        let count = self.samples.len();
        if count == 0 {
            return 1.0;
        }
        f64::midpoint(samples[(count - 1) / 2], samples[count / 2]).clamp(0.75, 2.0)
    }
}
