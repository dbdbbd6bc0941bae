//! Changes to a recording, so that it can be replayed under other conditions.

use crate::conversation::{Message, Role};
use crate::cost::RECALL_TOOL_TOKENS;
use crate::edits::Event;
use crate::engine::Engine;
use crate::step::Step;

/// Whether ctx made decisions in the run that `steps` record.
pub(super) fn has_decisions(steps: &[Step]) -> bool {
    let is_decision = |step: &Step| {
        matches!(
            step,
            Step::Ledger(Event::Cut(_) | Event::Mark(_) | Event::DropReasoning | Event::Scored(_))
        )
    };
    steps.iter().any(is_decision)
}

/// `steps` as if ctx had edited nothing, so that other cuts can be tried on a run with ctx on.
pub fn without_cuts(cwd: &str, steps: Vec<Step>) -> Vec<Step> {
    if !has_decisions(&steps) {
        return steps;
    }
    let mut engine = Engine::new(cwd);
    let restore = |mut step: Step| {
        let omitted = engine.omitted_tokens();
        engine.push(step.clone());
        if let Step::Message(Message { role: Role::Reply(reply), .. }) = &mut step {
            let counts = [&mut reply.usage.prompt, &mut reply.usage.cached];
            for count in counts.into_iter().filter(|count| **count > 0) {
                *count = (*count + omitted).saturating_sub(RECALL_TOOL_TOKENS);
            }
        }
        let is_edit = matches!(
            step,
            Step::Ledger(
                Event::Cut(_)
                    | Event::Mark(_)
                    | Event::Release { .. }
                    | Event::Reject { .. }
                    | Event::DropReasoning
            )
        );
        (!is_edit).then_some(step)
    };
    steps.into_iter().filter_map(restore).collect()
}
