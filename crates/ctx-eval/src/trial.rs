//! One wording of one task, compiled and checked by the same code as a user's task.

use ctx_core::{Classification, Digest, Fragment, Label, Provenance, SigningKey, Source};
use ctx_egress::{Key, Masker, ModelChain, Policy, Private};
use ctx_packet::{Brief, Compiler, Counter, Manifest};
use ctx_proof::{
    Answer, Fault, Job, Lifted, NotSent, Run, SentPacket, SourceMap, audit, lift, prepare,
};

use crate::corpus::Surface;
use crate::{EvalError, reasoner};

const MODEL: &str = "scripted/forward-chaining";
const WORKSPACE: &str = "corpus";
pub(crate) const NOTES: &str = "notes.txt";

/// A packet that was admitted, and all that goes with it.
#[derive(Clone)]
pub(crate) struct Trial {
    pub(crate) masker: Masker,
    pub(crate) logic: Fragment,
    pub(crate) manifest: Manifest,
    pub(crate) packet: String,
    pub(crate) source_map: SourceMap,
    pub(crate) chain: ModelChain,
    pub(crate) answer: Answer,
}

struct ByteCounter;

impl Counter for ByteCounter {
    fn name(&self) -> &'static str {
        "bytes"
    }

    fn count(&self, text: &str) -> Result<u64, String> {
        Ok(text.len() as u64)
    }
}

impl Trial {
    pub(crate) fn prepare(
        surface: &Surface,
        run: &Run,
    ) -> Result<Result<(Self, ctx_proof::Admission), NotSent>, EvalError> {
        let rules = Private { terms: surface.terms.clone(), ..Private::default() };
        let masker = Masker::new(Key::new([1; 32]), &rules).map_err(EvalError::of)?;
        let recipe_digest = Digest::of_bytes("recipe", surface.purpose.as_bytes());
        let provenance =
            Provenance { workspace: WORKSPACE.into(), recipe_id: "task".into(), recipe_digest };
        let mut brief = Brief::new(provenance, 0);
        brief.task.domain.clone_from(&surface.domain);
        brief.task.purpose.clone_from(&surface.purpose);
        brief.destination.model = MODEL.into();
        let source = |name: &str, text: &str| Source {
            id: name.into(),
            label: Label::default().at_least(Classification::Confidential),
            fragments: vec![Fragment::of_text(WORKSPACE, name, text)],
            ..Source::default()
        };
        let logic = [source("task.rules", &surface.logic)];
        let sources = vec![source(NOTES, &surface.notes)];
        let (gate, signer) = (&Policy::default(), &SigningKey::from_seed([2; 32]));
        let compiler = Compiler { masker: &masker, counter: &ByteCounter, gate, signer };
        let prepared = prepare(
            &compiler,
            Job { brief: &brief, sources, logic: &logic, wants_findings: true, run },
        );
        Ok(prepared.map(|prepared| {
            let trial = Self {
                masker,
                logic: logic[0].fragments[0].clone(),
                manifest: prepared.compiled.manifest,
                packet: prepared.compiled.packet,
                source_map: prepared.source_map,
                chain: ModelChain::direct(MODEL),
                answer: Answer::default(),
            };
            (trial, prepared.admission)
        }))
    }

    pub(crate) fn ask(&mut self) -> Result<(), EvalError> {
        let answer = Answer::find_in(&reasoner::reply(&self.packet)).map_err(EvalError::of)?;
        self.answer =
            answer.ok_or_else(|| EvalError::of("the reasoner's reply has no findings"))?;
        Ok(())
    }

    fn sent(&self) -> SentPacket<'_> {
        SentPacket { manifest: &self.manifest, packet: &self.packet, source_map: &self.source_map }
    }

    pub(crate) fn lift(&self) -> Lifted {
        lift(&self.sent(), &self.answer, &self.chain)
    }

    /// All that `ctx lift` would find wrong.
    pub(crate) fn faults(&self) -> Vec<Fault> {
        let mut faults = audit(&self.sent(), &[&self.logic], &self.masker);
        faults.extend(self.lift().findings.into_iter().flat_map(|verdict| verdict.faults));
        faults
    }
}
