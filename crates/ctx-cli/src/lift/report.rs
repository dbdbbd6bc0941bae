//! What `ctx lift` makes of a reply, as JSON and as text.

use std::fmt::Write as _;

use anyhow::Result;
use ctx_core::Digest;
use ctx_egress::ModelChain;
use ctx_proof::{Answer, Basis, Certificate, Fault, GENERATED_MARK, Place, SentPacket, Verdict};
use schemars::JsonSchema;
use serde::Serialize;

use crate::output::{BAD, DIM, GOOD, plain};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Report {
    pub(super) findings: Vec<Verdict>,
    /// The reply with its names restored, if it has no findings. Nothing in it is checked.
    unchecked: Option<String>,
    /// What a reply with findings says around them, with its names restored. It is not checked.
    prose: Option<String>,
    /// Why the model declined, if it did.
    pub(super) refusal: Option<String>,
    /// What is wrong outside the findings.
    pub(super) faults: Vec<Fault>,
    pub(super) certificate: Certificate,
    certificate_digest: Digest,
}

impl Report {
    pub(super) fn of(
        sent: &SentPacket,
        reply: &str,
        answer: Option<Answer>,
        chain: &ModelChain,
    ) -> Self {
        let is_prose = answer.is_none();
        let answer = answer.unwrap_or_default();
        let (words, faults) = sent.restore(if is_prose { reply } else { &answer.prose });
        let lifted = ctx_proof::lift(sent, &answer, chain);
        Self {
            findings: lifted.findings,
            unchecked: is_prose.then(|| words.clone()),
            prose: (!answer.prose.is_empty()).then_some(words),
            refusal: answer.refusal.map(|why| sent.restore(&why).0),
            faults,
            certificate_digest: lifted.certificate.digest(),
            certificate: lifted.certificate,
        }
    }

    /// Whether nothing in the reply was found to be wrong. It may still have had nothing to check.
    pub(super) fn is_sound(&self) -> bool {
        let is_accepted = self.findings.iter().all(|verdict| verdict.accepted);
        is_accepted && self.faults.is_empty() && self.refusal.is_none()
    }

    pub(super) fn to_text(&self) -> Result<String> {
        if let Some(prose) = &self.unchecked {
            return Ok(format!(
                "{GENERATED_MARK} unchecked, since it has no findings]\n{}\n",
                shown(prose)
            ));
        }
        let mut text = format!("{GENERATED_MARK} {}]\n", self.tally());
        for verdict in &self.findings {
            let (style, word) = match verdict.basis {
                _ if !verdict.accepted => (BAD, "rejected"),
                Basis::Derivation => (GOOD, "proved"),
                Basis::Quotes => (GOOD, "quote found"),
            };
            writeln!(text, "{style}{word:13}{style:#}{}", plain(&verdict.claim))?;
            for line in details(verdict).iter().flat_map(|detail| detail.lines()) {
                writeln!(text, "{:13}{DIM}{}{DIM:#}", "", shown(line))?;
            }
        }
        if let Some(why) = &self.refusal {
            writeln!(text, "{BAD}{:13}{BAD:#}{}", "refused", plain(why))?;
        }
        if let Some(prose) = &self.prose {
            writeln!(text, "\n{DIM}The answer's own words, unchecked:{DIM:#}\n{}", shown(prose))?;
        }
        Ok(text)
    }

    /// A quote shows only that the words are there, so a finding that has no proof is not
    /// "accepted".
    fn tally(&self) -> String {
        let sound = |basis| {
            self.findings
                .iter()
                .filter(|verdict| verdict.accepted && verdict.basis == basis)
                .count()
        };
        match (sound(Basis::Derivation), sound(Basis::Quotes), self.findings.len()) {
            (proved, 0, all) => format!("{proved} of {all} findings accepted"),
            (0, quoted, all) => format!("quote found for {quoted} of {all} findings"),
            (proved, quoted, all) => {
                format!("of {all} findings, {proved} proved, and quote found for {quoted}")
            }
        }
    }
}

fn shown(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(plain).collect::<Vec<_>>().join("\t");
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

fn details(verdict: &Verdict) -> Vec<String> {
    let at = |place: &Place| format!("{}:{}", plain(&place.path), place.line);
    let is_quoted = |place: &&Place| verdict.quotes.iter().any(|quote| quote.place == **place);
    let used: Vec<String> =
        verdict.places.iter().filter(|place| !is_quoted(place)).map(at).collect();
    let quotes = verdict.quotes.iter().map(|quote| format!("{}: {}", at(&quote.place), quote.text));
    let faults = verdict.faults.iter().take(5).map(plain);
    [used.join(", ")].into_iter().chain(quotes).chain(faults).collect()
}
