//! Judges each finding by what was sent, and puts it back into the user's terms.

use std::collections::{BTreeMap, BTreeSet};

use ctx_core::ir::{Statement, Term};
use ctx_core::text::{clip, line_at};
use ctx_core::{Digest, Label, Trust};
use ctx_egress::{Destination, ModelChain, STAND_IN_PREFIX, stand_ins};
use ctx_packet::{Part, fragments_of};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    Answer, Fault, Finding, Guard, LOGIC, Lineage, Logic, Quote, SentPacket, SourceMap, syntax,
};

const MAX_QUOTES: usize = 32;
/// The fewest characters in a quote. A shorter quote would be found in almost any text.
const LEAST_QUOTED: usize = 8;

/// What a finding rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    /// The claim follows from statements.
    Derivation,
    /// The quotes are real. Whether they bear the claim out is not checked.
    Quotes,
}

/// A line of a source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Place {
    /// The file.
    pub path: String,
    /// The line, from 1.
    pub line: usize,
}

/// A quote, and where it starts.
#[derive(Debug, Serialize, JsonSchema)]
pub struct PlacedQuote {
    /// The line where the quote starts.
    #[serde(flatten)]
    pub place: Place,
    /// The quote's words, in the user's terms.
    pub text: String,
}

/// One finding, judged, in the user's terms.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Verdict {
    /// What it claims.
    pub claim: String,
    /// Whether the finding has no fault.
    pub accepted: bool,
    /// What it offers as support.
    pub basis: Basis,
    /// The lines that it rests on, if it is accepted.
    pub places: Vec<Place>,
    /// Each of its quotes that was found.
    pub quotes: Vec<PlacedQuote>,
    /// Why it is rejected.
    pub faults: Vec<Fault>,
}

/// Which findings were accepted, of which answer to which packet.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Certificate {
    /// The manifest's id.
    pub manifest: Digest,
    /// The digest of the packet.
    pub packet: Digest,
    /// What the result may be reused for.
    pub lineage: Lineage,
    /// The models that the request passed, as they were stated.
    pub chain: ModelChain,
    /// The digest of each accepted finding as it was answered, with its support.
    pub findings: Vec<Digest>,
    /// As private as the packet, and never trusted more than a model's output.
    pub label: Label,
}

/// A judged answer.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Lifted {
    /// The verdict on each finding, in the answer's order.
    pub findings: Vec<Verdict>,
    /// The record of the accepted findings.
    pub certificate: Certificate,
}

impl Certificate {
    /// The digest of the whole certificate.
    pub fn digest(&self) -> Digest {
        Digest::of_bytes("certificate", &ctx_core::canonical_json(self).unwrap_or_default())
    }
}

impl SentPacket<'_> {
    /// `text` with its private terms restored, and a fault for each stand-in that was not sent.
    pub fn restore(&self, text: &str) -> (String, Vec<Fault>) {
        Judge::of(*self).restore(text)
    }
}

/// Judges `answer` against the packet that was `sent`. `chain` names the models that the request
/// passed through.
pub fn lift(sent: &SentPacket, answer: &Answer, chain: &ModelChain) -> Lifted {
    let judge = Judge::of(*sent);
    let manifest = sent.manifest;
    let model = &manifest.destination.model;
    let other = [&chain.routed]
        .into_iter()
        .chain(&chain.answering)
        .find(|name| !name.eq_ignore_ascii_case(model));
    let wrong_model = other.filter(|_| *model != Destination::default().model).map(|other| {
        Guard::Model.fault(format!("it is from {other}, and the packet was for {model}"))
    });
    let findings: Vec<_> =
        answer.findings.iter().map(|f| judge.verdict(f, wrong_model.clone())).collect();
    let accepted = answer.findings.iter().zip(&findings).filter(|(_, verdict)| verdict.accepted);
    let generated =
        Label { classification: ctx_core::Classification::Public, trust: Trust::GeneratedContent };
    let label =
        manifest.included.iter().map(|included| included.label).fold(generated, Label::join);
    let certificate = Certificate {
        manifest: manifest.id(),
        packet: manifest.packet,
        lineage: Lineage::of(manifest, chain),
        chain: chain.clone(),
        findings: accepted
            .filter_map(|(finding, _)| Digest::of_json("finding", finding).ok())
            .collect(),
        // The lifted answer holds the restored private terms, so it takes their classification.
        label: if sent.source_map.bindings.is_empty() {
            label
        } else {
            label.at_least(ctx_egress::Kind::TERM.classification())
        },
    };
    Lifted { findings, certificate }
}

struct Judge<'a> {
    source_map: &'a SourceMap,
    logic: Logic,
    /// The names of the logic's relations, in lower case.
    relations: BTreeSet<String>,
    /// The texts that were sent, keyed by path. A path can have two texts, such as the current file
    /// and an earlier revision.
    texts: BTreeMap<&'a str, Vec<(&'a str, Option<&'a Part>)>>,
    stand_ins: BTreeSet<&'a str>,
}

impl<'a> Judge<'a> {
    fn of(sent: SentPacket<'a>) -> Self {
        let blocks = fragments_of(sent.packet);
        let mut texts = BTreeMap::<_, Vec<_>>::new();
        for (included, &text) in
            sent.manifest.included.iter().zip(&blocks).filter(|(i, _)| i.entry.source != LOGIC)
        {
            texts
                .entry(included.entry.path.as_str())
                .or_default()
                .push((text, included.entry.part.as_ref()));
        }
        let stand_ins = stand_ins(sent.packet.as_bytes()).map(|span| &sent.packet[span]).collect();
        let logic = Logic::read(sent.logic(&blocks)).unwrap_or_default();
        let atoms = logic.statements().iter().flat_map(Statement::atoms);
        Self {
            source_map: sent.source_map,
            relations: atoms.map(|atom| atom.relation.to_lowercase()).collect(),
            logic,
            texts,
            stand_ins,
        }
    }

    fn verdict(&self, finding: &Finding, wrong_model: Option<Fault>) -> Verdict {
        // A claim that uses one of the logic's relations needs a derivation. Quotes are not enough.
        let mut before_brackets =
            finding.claim.split_inclusive('(').filter_map(|part| part.strip_suffix('('));
        let is_logical = before_brackets.any(|part| {
            let word = part.rsplit(|c| !Term::is_word_character(c)).next().unwrap_or_default();
            self.relations.contains(&word.to_lowercase())
        }) || (syntax::fact(&finding.claim).is_some()
            && !self.relations.is_empty());
        let basis =
            if is_logical || !finding.steps.is_empty() { Basis::Derivation } else { Basis::Quotes };
        let (claim, mut faults) = self.restore(&finding.claim);
        let mut places = BTreeSet::new();
        let mut quotes = Vec::new();
        if basis == Basis::Derivation {
            let checked = self.logic.check(finding);
            let spans = checked.used.iter().filter_map(|&at| self.source_map.spans.get(at));
            places.extend(spans.map(|span| Place { path: span.path.clone(), line: span.line }));
            faults.extend(checked.faults);
        } else if finding.quotes.is_empty() {
            faults.push(Guard::Support.fault("it has neither a proof nor a quote"));
        }
        if finding.quotes.len() > MAX_QUOTES {
            faults.push(Guard::Limit.fault("it has more than 32 quotes"));
        }
        // A derivation already covers the statements, so quotes of the logic are ignored beside
        // one.
        let counts = |quote: &&Quote| basis == Basis::Quotes || quote.path != LOGIC;
        for quote in finding.quotes.iter().take(MAX_QUOTES).filter(counts) {
            match self.place_of(quote) {
                Ok(place) => {
                    places.insert(place.clone());
                    quotes.push(PlacedQuote { place, text: self.restore(quote.text.trim()).0 });
                }
                Err(cause) => faults.push(Guard::Quote.fault(cause)),
            }
        }
        faults.extend(wrong_model);
        faults.iter_mut().for_each(|fault| fault.cause = self.restore(&fault.cause).0);
        let accepted = faults.is_empty();
        Verdict {
            claim,
            accepted,
            basis,
            places: places.into_iter().filter(|_| accepted).collect(),
            quotes,
            faults,
        }
    }

    fn place_of(&self, Quote { path, text }: &Quote) -> Result<Place, String> {
        let quoted = text.trim().replace("\r\n", "\n");
        let texts =
            self.texts.get(path.as_str()).ok_or_else(|| format!("{path} was not sent as text"))?;
        if quoted.chars().count() < LEAST_QUOTED {
            return Err(format!("the quote {quoted:?} has fewer than 8 characters"));
        }
        let found = texts.iter().find_map(|&(text, part)| Some((text, part, find(text, &quoted)?)));
        let sent = if texts.iter().all(|(_, part)| part.is_some()) {
            "the part that was sent of "
        } else {
            ""
        };
        let (text, part, at) =
            found.ok_or_else(|| format!("{sent}{path} does not say {:?}", clip(&quoted, 200)))?;
        let folds =
            self.source_map.folds.get(path).into_iter().flatten().filter(|(start, _)| *start < at);
        let line = line_at(text, at) + folds.map(|(_, breaks)| breaks).sum::<usize>();
        Ok(Place {
            path: self.restore(path).0,
            line: part.map_or(line, |part| part.line_in_file(line)),
        })
    }

    fn restore(&self, text: &str) -> (String, Vec<Fault>) {
        let mut parts = text.split(STAND_IN_PREFIX);
        let mut restored = parts.next().unwrap_or_default().to_owned();
        let mut unknown = BTreeSet::new();
        for part in parts.map(|part| format!("{STAND_IN_PREFIX}{part}")) {
            let name = stand_ins(part.as_bytes())
                .next()
                .map(|span| &part[span])
                .filter(|name| self.stand_ins.contains(name));
            if let Some(name) = name {
                restored.extend([
                    self.source_map.bindings.get(name).map_or(name, String::as_str),
                    &part[name.len()..],
                ])
            } else {
                let word = part.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next();
                unknown.extend(word.filter(|&word| word != STAND_IN_PREFIX).map(String::from));
                restored += &part;
            }
        }
        let fault = |word| Guard::Symbol.fault(format!("{word} is not a stand-in of this packet"));
        (restored, unknown.into_iter().map(fault).collect())
    }
}

/// Where `quote` starts in `text`, however its lines are indented.
fn find(text: &str, quote: &str) -> Option<usize> {
    let unindent = |text: &str| text.split('\n').map(str::trim).collect::<Vec<_>>().join("\n");
    text.find(quote).or_else(|| {
        let unindented = unindent(text);
        let line = line_at(&unindented, unindented.find(&unindent(quote))?);
        Some(text.split_inclusive('\n').take(line - 1).map(str::len).sum())
    })
}
