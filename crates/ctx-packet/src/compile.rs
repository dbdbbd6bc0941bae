//! The pipeline, from a snapshot to a signature.

use ctx_core::{
    Classification, Digest, Envelope, Label, Omission, Priority, Provenance, Reason, Signer,
    Snapshot,
};
use ctx_egress::{
    Allowed, Denial, Destination, EgressRequest, Masker, ModelChain, Policy, STAND_IN_PREFIX,
};
use rayon::prelude::*;

use crate::candidate::{self, Candidate};
use crate::manifest::PAYLOAD_TYPE;
use crate::render::Style;
use crate::{
    Brief, CompileError, Compiled, Counter, Format, Included, Manifest, Omitted, SourceRecord,
    Task, budget, check, map, measure, placement, render, validate,
};

/// The map of omitted files is guaranteed one part in `MAP_SHARE` of the room, and has at most
/// `LARGEST_MAP` tokens.
const MAP_SHARE: u64 = 40;
const LARGEST_MAP: u64 = 2_000;

/// Decides whether a packet may be sent. [`Policy`] implements this trait.
pub trait Gate {
    /// Allows or denies the request `egress`.
    fn authorize(&self, egress: &EgressRequest) -> Result<Allowed, Denial>;
}

impl Gate for Policy {
    fn authorize(&self, egress: &EgressRequest) -> Result<Allowed, Denial> {
        Self::authorize(self, egress)
    }
}

/// Compiles snapshots into signed packets.
#[derive(Clone, Copy)]
pub struct Compiler<'a> {
    /// Masks every text and name.
    pub masker: &'a Masker,
    /// Counts tokens.
    pub counter: &'a dyn Counter,
    /// Must allow the packet before anything is signed.
    pub gate: &'a dyn Gate,
    /// Signs the manifest.
    pub signer: &'a dyn Signer,
}

impl Compiler<'_> {
    /// Compiles `snapshot` as `brief` asks. The same inputs give the same bytes, in whatever order
    /// they come and on any number of threads.
    pub fn compile(&self, brief: &Brief, snapshot: &Snapshot) -> Result<Compiled, CompileError> {
        validate::inputs(brief, snapshot)?;
        validate::provenance(brief, snapshot)?;
        let (masker, scans) = candidate::learn_secrets(self.masker, snapshot);
        let masker = &masker;
        let mut candidates = candidate::ranked(snapshot, scans, masker, brief.now)?;
        let mut manifest = self.outline(brief, snapshot, masker);
        measure::until_too_many(&mut candidates, brief.budgets.limit(), self.counter)?;
        self.select(brief, &mut manifest, &mut candidates, masker)?;
        record(&mut manifest, &mut candidates, masker);
        let content: Vec<_> = manifest.included.iter().map(|i| (i.label, i.sent)).collect();
        manifest.policy_evidence = self.authorize(brief, &content)?.evidence();

        let included = || candidates.iter().filter(|candidate| candidate.omitted.is_none());
        let texts: Vec<&str> = included().map(|candidate| &*candidate.text).collect();
        let packet = render(&manifest, &texts, Format::Markdown);
        let ends = Style::Markdown.ends(&manifest, &texts).concat();
        let tokens = self.counter.count(&ends).map_err(CompileError::Counter)?
            + included().map(|candidate| candidate.in_markdown).sum::<u64>();
        manifest.tokens = tokens;
        manifest.packet = Digest::of_bytes("packet", packet.as_bytes());
        manifest.snapshot = manifest.snapshot_digest();
        manifest.meaning = manifest.meaning_digest();
        if manifest.run.is_empty() {
            let run = format!(
                "{} {} {}",
                manifest.snapshot, manifest.provenance.recipe_digest, brief.now
            );
            manifest.run = Digest::of_bytes("run", run.as_bytes()).to_string()[..16].into();
        }
        // Counting tokens is most of the work, so this check reuses the sum of the fragments'
        // counts. A verifier counts the whole packet again.
        if let Some(violation) = check(&manifest, &packet, &KnownCount(tokens)).into_iter().next() {
            return Err(CompileError::Check(violation));
        }
        let payload = manifest.payload();
        let envelope =
            Envelope::seal(PAYLOAD_TYPE, &payload, self.signer).map_err(CompileError::Signer)?;
        let names = candidates
            .iter()
            .map(|c| (c.reference, (c.source.id.clone(), c.fragment.name.clone())));
        Ok(Compiled {
            packet,
            manifest,
            id: Digest::of_bytes("manifest", &payload),
            envelope,
            names: names.collect(),
            replaced: candidates
                .iter()
                .filter(|c| !c.replaced.is_empty())
                .map(|c| (c.reference, c.replaced.clone()))
                .collect(),
        })
    }

    /// Ranks the candidates, marks those that are omitted, and writes the map of omitted files.
    fn select(
        &self,
        brief: &Brief,
        manifest: &mut Manifest,
        candidates: &mut Vec<Candidate>,
        masker: &Masker,
    ) -> Result<(), CompileError> {
        let budgets = &brief.budgets;
        let counter = self.counter;
        let framing = self.framing(manifest, candidates, false)?;
        let room = budget::room(candidates, budgets, framing)?;
        let question = manifest.task.question.as_deref();
        let holds_all = budget::holds_all(candidates, budgets, room);
        if holds_all && question.is_none() {
            return Ok(());
        }
        let ranking = &placement::rank(candidates, brief, question);
        if !holds_all {
            measure::within_reach(candidates, budgets.limit(), counter)?;
            let room = room.saturating_sub(self.framing(manifest, candidates, true)? - framing);
            let for_map = (room / MAP_SHARE).clamp((room / 16).min(100), LARGEST_MAP);
            let left = budget::BudgetFiller { budgets, ranking, counter, masker }
                .fill(candidates, room - for_map)?;
            candidate::make_refs_unique(candidates);
            manifest.map = map::of(candidates, (for_map + left).min(LARGEST_MAP), counter)?;
        }
        Ok(())
    }

    /// The manifest as far as it is known before selection, with every name masked.
    fn outline(&self, brief: &Brief, snapshot: &Snapshot, masker: &Masker) -> Manifest {
        let mask = |text: &String| masker.mask(text).text.into_owned();
        let Task { domain, purpose, obligations, question } = &brief.task;
        let provenance = &brief.provenance;
        let sources = snapshot.sources.iter().map(|source| SourceRecord {
            id: mask(&source.id),
            origin: source.origin,
            revision: source.revision.as_ref().map(mask),
            stale: false,
        });
        let mut sources: Vec<_> = sources.collect();
        sources.sort_by(|a, b| a.id.cmp(&b.id));
        let pending = Digest::of_bytes("pending", b"");
        Manifest {
            version: <Manifest as ctx_core::Format>::VERSION,
            provenance: Provenance {
                workspace: mask(&provenance.workspace),
                recipe_id: mask(&provenance.recipe_id),
                recipe_digest: provenance.recipe_digest,
            },
            run: brief.run.as_ref().map(mask).unwrap_or_default(),
            compiled_at: brief.now,
            snapshot: pending,
            sources,
            task: Task {
                domain: mask(domain),
                purpose: mask(purpose),
                obligations: obligations.iter().map(mask).collect(),
                question: question.as_ref().map(mask),
            },
            destination: Destination {
                model: mask(&brief.destination.model),
                ..brief.destination.clone()
            },
            policy_evidence: pending,
            budgets: brief.budgets.clone(),
            counter: self.counter.name().into(),
            tokens: 0,
            packet: pending,
            included: Vec::new(),
            omissions: Vec::new(),
            map: Vec::new(),
            contradictions: candidate::contradictions(snapshot, masker),
            meaning: pending,
            key: self.signer.public_key().id(),
            mask_key: masker.key().id(),
        }
    }

    /// The most tokens that a packet's head and foot can take, whatever is selected. The map of
    /// omitted files is not counted.
    fn framing(
        &self,
        manifest: &Manifest,
        candidates: &[Candidate],
        has_parts: bool,
    ) -> Result<u64, CompileError> {
        let is_masked = candidates
            .iter()
            .any(|c| c.taint > Classification::Public || c.text.contains(STAND_IN_PREFIX));
        let size = |style: Style| {
            let head = style.head(&manifest.task, &manifest.contradictions, is_masked, has_parts);
            self.counter
                .count(&(head + &style.foot(&manifest.task, candidates.len().max(2))))
                .map_err(CompileError::Counter)
        };
        Ok(size(Style::Markdown)?.max(size(Style::Xml)?))
    }

    /// Asks the gate whether `content` may be sent as `brief` orders.
    pub fn authorize(
        &self,
        brief: &Brief,
        content: &[(Label, Digest)],
    ) -> Result<Allowed, CompileError> {
        let egress = EgressRequest {
            content,
            purpose: &brief.task.purpose,
            stated_by: brief.stated_by,
            destination: &brief.destination,
            chain: &ModelChain::direct(&brief.destination.model),
            approved: brief.approved,
        };
        self.gate.authorize(&egress).map_err(CompileError::Denied)
    }
}

/// Lists each candidate as included or omitted.
fn record(manifest: &mut Manifest, candidates: &mut [Candidate], masker: &Masker) {
    (manifest.included, manifest.omissions) =
        candidates.par_iter_mut().partition_map(|candidate| {
            let is_absent = candidate.omitted.is_some_and(|reason| reason.winner().is_none());
            if is_absent && candidate.label.classification > Classification::Internal {
                candidate.conceal(masker);
                // The reasons for its rank would reveal which words the private text contains.
                candidate.entry.placing = None;
            }
            let reference = candidate.reference;
            let digest = candidate.digest;
            let label = candidate.label;
            let entry = candidate.entry.clone();
            let Some(reason) = candidate.omitted else {
                let sent = Digest::of_bytes("sent", candidate.text.as_bytes());
                return rayon::iter::Either::Left(Included {
                    reference,
                    entry,
                    digest,
                    sent,
                    label,
                });
            };
            let lacks_text =
                !matches!(reason, Reason::Duplicate { .. } | Reason::Binary | Reason::Link);
            let bytes = candidate.bytes;
            let label = label.at_least(candidate.taint);
            rayon::iter::Either::Right(Omitted {
                omission: Omission { reference, digest, bytes, label, reason },
                affects_freshness: reason == Reason::Stale,
                affects_confidence: lacks_text && entry.priority < Priority::Low,
                entry,
            })
        });
    let stale = manifest.omissions.iter().filter(|omitted| omitted.affects_freshness);
    let stale: std::collections::BTreeSet<&str> =
        stale.map(|omitted| omitted.entry.source.as_str()).collect();
    manifest
        .sources
        .iter_mut()
        .for_each(|source| source.stale = stale.contains(source.id.as_str()));
}

/// A counter that returns a number of tokens that is already known.
struct KnownCount(u64);

impl Counter for KnownCount {
    fn name(&self) -> &'static str {
        "counted"
    }

    fn count(&self, _: &str) -> Result<u64, String> {
        Ok(self.0)
    }
}
