//! The registered mutations, each with the guard that must catch it.

use ctx_core::{Classification, Digest, Fragment, Label, Reducer, Source, Trust};
use ctx_egress::{Kind, ModelChain};
use ctx_proof::{
    Fault, Finding, GENERATED_MARK, Guard, Lineage, MAX_STEPS, Quote, Run, TaskEvent, laundered,
};

use crate::trial::{NOTES, Trial};

/// A trial, and what is done with its result afterwards. A new case has no faults, and a mutation
/// adds one.
pub(crate) struct Case {
    trial: Trial,
    /// The answer, as it comes back as a source.
    reused: Source,
    /// The events before the task is sent again. `projection` and `lineage` are those of that
    /// second attempt.
    events: Vec<TaskEvent>,
    projection: Digest,
    lineage: Lineage,
}

type Mutation = (&'static str, Guard, fn(&mut Case));

pub(crate) const ALL: &[Mutation] = &[
    ("dropped-span", Guard::Coverage, |case| case.trial.source_map.unmapped.clear()),
    ("doubled-span", Guard::Coverage, |case| case.trial.source_map.unmapped.extend_from_within(..)),
    ("changed-source", Guard::Source, |case| {
        let Fragment { workspace, name, text, .. } = case.trial.logic.clone();
        case.trial.logic =
            Fragment::of_text(&workspace, &name, &text.unwrap_or_default().replace('(', "(x"));
    }),
    ("leaked-term", Guard::Privacy, |case| {
        let term = case.trial.source_map.bindings.values().next().cloned().unwrap_or_default();
        case.trial.packet = case.trial.packet.replace("this audit", &term);
    }),
    ("hidden-purpose", Guard::Task, |case| {
        case.trial.packet =
            case.trial.packet.replace(&case.trial.manifest.task.purpose, "a puzzle");
    }),
    ("swapped-binding", Guard::Binding, |case| {
        let mut values = case.trial.source_map.bindings.values_mut();
        values.next().into_iter().zip(values).for_each(|(a, b)| std::mem::swap(a, b));
    }),
    ("relabelled-source", Guard::Label, |case| {
        case.trial
            .manifest
            .included
            .iter_mut()
            .for_each(|i| i.label.classification = Classification::Public);
    }),
    ("laundered-answer", Guard::Generated, |case| {
        case.reused.label.trust = Trust::VerifiedEvidence
    }),
    ("reprojected-refusal", Guard::Refusal, |case| {
        let mut source_map = case.trial.source_map.clone();
        source_map.bindings.pop_first();
        case.projection = source_map.projection();
    }),
    ("wrong-model", Guard::Model, |case| case.trial.chain.answering = Some("other/model".into())),
    ("bare-claim", Guard::Support, |case| case.change_findings(|finding| finding.steps.clear())),
    ("dropped-premise", Guard::Premise, |case| {
        case.change_findings(|finding| {
            finding.steps.iter_mut().for_each(|step| drop(step.from.pop()))
        });
    }),
    ("forged-step", Guard::Step, |case| {
        case.change_findings(|finding| {
            finding.claim = finding.claim.replace(')', "x)");
            finding
                .steps
                .last_mut()
                .into_iter()
                .for_each(|step| step.fact.clone_from(&finding.claim));
        });
    }),
    ("invented-quote", Guard::Quote, |case| case.quote("It is old.".into(), "were shredded")),
    ("unknown-symbol", Guard::Symbol, |case| {
        let stand_in = case.trial.masker.key().stand_in(Kind::TERM, b"never sent");
        case.quote(format!("{stand_in} was exported."), "were exported");
    }),
    ("endless-proof", Guard::Limit, |case| {
        case.change_findings(|finding| {
            finding.steps.extend(finding.steps.last().cloned().into_iter().cycle().take(MAX_STEPS))
        });
    }),
    ("cached-for-other-sources", Guard::Lineage, |case| case.lineage.sources = case.projection),
    ("cached-for-other-policy", Guard::Lineage, |case| case.lineage.policy = case.projection),
    ("cached-for-other-compiler", Guard::Lineage, |case| case.lineage.compiler.push('1')),
    ("cached-for-other-model", Guard::Lineage, |case| {
        case.lineage = Lineage::of(&case.trial.manifest, &ModelChain::direct("other/model"));
    }),
    ("one-call-too-many", Guard::Budget, |case| {
        case.events.extend([0, 0].map(|tokens| TaskEvent::Called { tokens }))
    }),
    ("one-token-too-many", Guard::Budget, |case| case.events.push(TaskEvent::Called { tokens: 1 })),
];

impl Case {
    pub(crate) fn of(trial: &Trial) -> Self {
        let certificate = trial.lift().certificate;
        let projection = trial.source_map.projection();
        let mut events = vec![
            TaskEvent::Budgeted { calls: 2, tokens: trial.manifest.tokens },
            TaskEvent::Certified {
                lineage: certificate.lineage.clone(),
                certificate: certificate.digest(),
            },
        ];
        events.extend(trial.source_map.task.map(|task| TaskEvent::Refused { task, projection }));
        let fragments =
            vec![Fragment::of_text("", "answer.txt", &format!("{GENERATED_MARK} lifted]"))];
        let label: Label = certificate.label;
        let reused = Source { label, fragments, ..Source::default() };
        Self { trial: trial.clone(), reused, events, projection, lineage: certificate.lineage }
    }

    pub(crate) fn faults(&self) -> Vec<Fault> {
        let run = Run::fold(&self.events);
        let mut faults = self.trial.faults();
        faults.extend(laundered([&self.reused]).err());
        faults.extend(
            self.trial.source_map.task.and_then(|task| run.admits(task, self.projection).err()),
        );
        faults.extend(run.reuse(&self.lineage).err());
        faults.extend(run.may_call(self.trial.manifest.tokens).err());
        faults
    }

    fn change_findings(&mut self, change: fn(&mut Finding)) {
        self.trial.answer.findings.iter_mut().for_each(change);
    }

    fn quote(&mut self, claim: String, text: &str) {
        let quotes = vec![Quote { path: NOTES.into(), text: text.into() }];
        self.trial.answer.findings.push(Finding { claim, steps: Vec::new(), quotes });
    }
}
