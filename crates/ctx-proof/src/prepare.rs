//! Admission and projection: from sources to a packet and its private source map.

use std::collections::BTreeMap;

use ctx_core::ir::{Span, Statement};
use ctx_core::{Digest, Fragment, Label, Origin, Priority, Snapshot, Source};
use ctx_egress::{Kind, Masker, TERM_PREFIX};
use ctx_packet::{Brief, CompileError, Compiled, Compiler, fragments_of};

use crate::theory::Theory;
use crate::{
    Admission, Fault, LOGIC, Logic, Run, SentPacket, SourceMap, Unmapped, answer, audit, laundered,
};

/// A task to be prepared.
pub struct Job<'a> {
    /// What the model is asked, and within which limits.
    pub brief: &'a Brief,
    /// The sources that are sent as text.
    pub sources: Vec<Source>,
    /// The sources that hold facts and rules.
    pub logic: &'a [Source],
    /// Whether to ask for findings even without logic.
    pub wants_findings: bool,
    /// The history of earlier tasks, which says whether this one was refused before.
    pub run: &'a Run,
}

/// A task that may be sent.
pub struct Prepared {
    /// [`Admission::Direct`] or [`Admission::Compiled`].
    pub admission: Admission,
    /// What was compiled.
    pub snapshot: Snapshot,
    /// The packet.
    pub compiled: Compiled,
    /// The private map that an answer to the packet is lifted with.
    pub source_map: SourceMap,
    /// Warnings about the user's facts and rules.
    pub notes: Vec<String>,
}

/// Why a task is not sent.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum NotSent {
    #[error("ctx abstains, since the task may depend on {span}, which it cannot express: {cause}")]
    Abstain { span: Span, cause: String },
    #[error("the task is denied, since {0}")]
    Guarded(#[from] Fault),
    #[error(transparent)]
    Compile(#[from] CompileError),
}

impl NotSent {
    /// [`Admission::Abstain`] or [`Admission::Deny`].
    pub fn admission(&self) -> Admission {
        if matches!(self, Self::Abstain { .. }) { Admission::Abstain } else { Admission::Deny }
    }
}

/// Admits `job` and compiles its packet.
pub fn prepare(compiler: &Compiler, job: Job) -> Result<Prepared, NotSent> {
    let Job { brief, mut sources, logic, wants_findings, run } = job;
    laundered(sources.iter().chain(logic))?;
    let files = files_of(logic)?;
    let label = logic.iter().map(|source| source.label).reduce(Label::join);
    let mut brief = brief.clone();
    let theory = Theory::read(&files);
    let task = task_digest(&sources, &theory);
    let mut source_map = SourceMap { task: Some(task), label, ..SourceMap::default() };
    if let Some(label) = label {
        // The gate is asked before masking, so that the choice of private terms cannot change its
        // answer.
        compiler.authorize(&brief, &[(label, task)])?;
        if let Some(Unmapped { span, cause }) = theory.blocking_line().cloned() {
            return Err(NotSent::Abstain { span, cause: cause.unwrap_or_default() });
        }
        if theory.needed().is_empty() {
            let cause = "the logic has no goal; add a line such as `find exposed(?host)`";
            return Err(CompileError::Invalid(cause.into()).into());
        }
        sources.push(source_map.project(&theory, compiler.masker, &brief, label));
        brief.task.obligations.push(answer::DERIVING.into());
    }
    if wants_findings || label.is_some() {
        brief.task.obligations.push(answer::QUOTING.into());
    }

    let snapshot = Snapshot::new(brief.provenance.clone(), sources);
    let compiled = compiler.compile(&brief, &snapshot)?;
    source_map.note_masking(&snapshot, &compiled, compiler.masker, &brief);
    run.admits(task, source_map.projection())?;
    let sent = SentPacket {
        manifest: &compiled.manifest,
        packet: &compiled.packet,
        source_map: &source_map,
    };
    if label.is_some() {
        survives_masking(&theory, &sent)?;
    }
    if let Some(fault) = audit(&sent, &files, compiler.masker).into_iter().next() {
        return Err(fault.into());
    }
    let admission = if label.is_some() { Admission::Compiled } else { Admission::Direct };
    Ok(Prepared { admission, snapshot, compiled, source_map, notes: theory.notes() })
}

/// The files of `logic`, each listed once. Incomplete logic would give wrong answers, so a missing
/// file is an error.
fn files_of(logic: &[Source]) -> Result<Vec<&Fragment>, CompileError> {
    let mut files = BTreeMap::new();
    for source in logic {
        let lost = source.fragments.iter().find(|file| file.text.is_err());
        let cause =
            source.missing.clone().or(lost.map(|file| format!("{} has no text", file.name)));
        if let Some(cause) = cause {
            return Err(CompileError::Missing { id: source.id.clone(), cause });
        }
        files.extend(source.fragments.iter().map(|file| (&file.name, file)));
    }
    Ok(files.into_values().collect())
}

fn task_digest(sources: &[Source], theory: &Theory) -> Digest {
    let fragments =
        sources.iter().flat_map(|source| &source.fragments).map(|fragment| fragment.digest);
    let statements = theory
        .statements
        .iter()
        .map(|(s, _)| Digest::of_bytes("statement", s.to_string().as_bytes()));
    let mut digests: Vec<_> =
        fragments.chain(statements).map(|digest| *digest.as_bytes()).collect();
    digests.sort_unstable();
    digests.dedup();
    Digest::of_bytes("task", digests.as_flattened())
}

/// Abstains if masking has changed the form of a statement. That happens when a private term or a
/// secret is a number or a keyword.
fn survives_masking(theory: &Theory, sent: &SentPacket) -> Result<(), NotSent> {
    let shape = |statement: &Statement| statement.renamed(&mut |_| String::new());
    let texts = fragments_of(sent.packet);
    let changed = Logic::read(sent.logic(&texts)).map_or_else(Some, |logic| {
        let mut pairs = logic.statements().iter().zip(&theory.statements);
        pairs.position(|(sent, (read, _))| shape(sent) != shape(read))
    });
    match changed.and_then(|at| theory.statements.get(at)) {
        Some((_, span)) => {
            let cause =
                "masking would change its form; a private number needs quotes wherever it stands"
                    .into();
            Err(NotSent::Abstain { span: span.clone(), cause })
        }
        None => Ok(()),
    }
}

impl SourceMap {
    /// Masks `text`, and records the private term behind each of its stand-ins.
    fn bind(&mut self, masker: &Masker, text: &str) -> String {
        let masked = masker.mask(text);
        for found in masked.findings.iter().filter(|found| found.kind == Kind::TERM) {
            let value = String::from_utf8_lossy(&text.as_bytes()[found.span.clone()]);
            self.bindings.insert(masker.key().stand_in(Kind::TERM, value.as_bytes()), value.into());
        }
        masked.text.into()
    }

    fn project(&mut self, theory: &Theory, masker: &Masker, brief: &Brief, label: Label) -> Source {
        let mut lines = Vec::new();
        for ((statement, span), number) in theory.statements.iter().zip(1..) {
            lines.push(format!(
                "s{number}: {}\n",
                statement.renamed(&mut |word| self.bind(masker, word))
            ));
            self.spans.push(span.clone());
        }
        self.unmapped = theory.unmapped.iter().map(|(unmapped, _)| unmapped.clone()).collect();
        let fragments =
            vec![Fragment::of_text(&brief.provenance.workspace, LOGIC, &lines.concat())];
        let origin = Origin::Text;
        let priority = Priority::Mandatory;
        Source { id: LOGIC.into(), origin, priority, label, fragments, ..Source::default() }
    }

    /// Records the private terms and the line breaks that compiling has masked.
    fn note_masking(
        &mut self,
        snapshot: &Snapshot,
        compiled: &Compiled,
        masker: &Masker,
        brief: &Brief,
    ) {
        let texts = snapshot.sources.iter().flat_map(|source| {
            source
                .fragments
                .iter()
                .filter_map(move |f| Some(((&source.id, &f.name), f.text.as_ref().ok()?)))
        });
        let texts: BTreeMap<_, _> = texts.collect();
        for included in &compiled.manifest.included {
            let (source, name) = &compiled.names[&included.reference];
            self.bind(masker, name);
            let text = texts.get(&(source, name)).map_or(&[][..], |text| text.as_bytes());
            let (mut added, mut removed) = (0, 0);
            for replaced in compiled.replaced.get(&included.reference).into_iter().flatten() {
                let value = String::from_utf8_lossy(&text[replaced.span.clone()]);
                let breaks = value.matches('\n').count();
                // A part keeps the line breaks that a stand-in replaces.
                if breaks > 0 && included.entry.part.is_none() {
                    let folds = self.folds.entry(included.entry.path.clone()).or_default();
                    folds.push((replaced.span.start + added - removed, breaks));
                }
                added += replaced.stand_in.len();
                removed += replaced.span.len();
                if replaced.stand_in.starts_with(TERM_PREFIX) {
                    self.bindings.insert(replaced.stand_in.clone(), value.into());
                }
            }
        }
        // The map names files that were left out, and the model may ask for them.
        for omitted in compiled
            .manifest
            .omissions
            .iter()
            .filter(|omitted| omitted.entry.path.contains(TERM_PREFIX))
        {
            if compiled.manifest.map.iter().any(|line| line.contains(TERM_PREFIX)) {
                self.bind(masker, &compiled.names[&omitted.omission.reference].1);
            }
        }
        for text in brief
            .task
            .obligations
            .iter()
            .chain([&brief.task.domain, &brief.task.purpose])
            .chain(&brief.task.question)
        {
            self.bind(masker, text);
        }
    }
}
