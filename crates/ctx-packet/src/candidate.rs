//! Candidates: the fragments that may go into a packet, once they are masked, filtered,
//! deduplicated and sorted.

use std::borrow::Cow;
use std::collections::BTreeMap;

use ctx_core::{
    Classification, Conversion, Digest, Fragment, Label, Origin, Priority, Quoted, Reason, Ref,
    Snapshot, Source,
};
use ctx_egress::{Finding, Kind, Masker, PrintRequest, Scan, detect};
use ctx_rank::Score;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::excerpt::{close_small_gaps, runs};
use crate::{
    Claim, CompileError, Converted, Entry, Part, Replacement, excerpt, masked_line_for_line,
};

#[derive(Clone)]
pub(crate) struct Candidate<'a> {
    pub(crate) source: &'a Source,
    pub(crate) fragment: Cow<'a, Fragment>,
    pub(crate) reference: Ref,
    pub(crate) entry: Entry,
    pub(crate) label: Label,
    /// The highest classification of the values that were masked in the text.
    pub(crate) taint: Classification,
    /// The digest of the original text, in the form that may be published: keyed if `entry.keyed`
    /// is set.
    pub(crate) digest: Digest,
    /// The size of the original text, in bytes.
    pub(crate) bytes: u64,
    /// The masked text, ending in a newline.
    pub(crate) text: Cow<'a, str>,
    pub(crate) replaced: Vec<Replacement>,
    /// The tokens that the fragment takes in the Markdown packet, with its frame.
    pub(crate) in_markdown: u64,
    pub(crate) omitted: Option<Reason>,
    pub(crate) score: Option<Score>,
}

/// The path of the file behind the fragment `name`. For a diff, this is the file that it changes.
pub(crate) fn subject(name: &str) -> &str {
    name.strip_suffix(".diff").unwrap_or(name)
}

/// Returns a copy of `masker` that knows every secret in `snapshot`, so that bare copies of those
/// secrets are masked too. Also returns the scan of each fragment, in the snapshot's order.
pub(crate) fn learn_secrets<'a>(
    masker: &Masker,
    snapshot: &'a Snapshot,
) -> (Masker, Vec<Scan<'a>>) {
    let fragments: Vec<_> = snapshot.sources.iter().flat_map(|source| &source.fragments).collect();
    let mut masker = masker.clone();
    for fragment in &fragments {
        let Ok(text) = fragment.text.as_deref().map(str::as_bytes) else { continue };
        masker.note_file(subject(&fragment.name), text);
        if !fragment.command.is_empty() {
            masker.note_output(&PrintRequest::of_words(&fragment.command), text);
        }
    }
    let scan = |fragment: &&'a Fragment| {
        masker.scan(fragment.text.as_deref().unwrap_or_default().as_bytes())
    };
    let scans: Vec<Scan> = fragments.par_iter().map(scan).collect();
    let mut values: Vec<_> = scans.par_iter().flat_map_iter(Scan::to_learn).collect();
    // A hunk can show a line of a secret without the context that identifies it, so secrets are
    // also learned from the whole versions of the file.
    for fragment in fragments {
        for text in fragment.versions.iter().map(String::as_bytes) {
            for finding in masker.find_in_file(subject(&fragment.name), text) {
                let lines = text[finding.span].split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
                let lines = lines.filter(|line| {
                    finding.kind != Kind::TERM && line.len() >= 8 && !line.starts_with(b"-----")
                });
                values.extend(lines.map(|line| (finding.kind, line.into())));
            }
        }
    }
    values.sort_unstable();
    values.iter().for_each(|(kind, value)| masker.learn(*kind, value));
    (masker, scans)
}

/// Every fragment, in rank order, with the stale ones and the duplicates marked.
pub(crate) fn ranked<'a>(
    snapshot: &'a Snapshot,
    scans: Vec<Scan>,
    masker: &Masker,
    now: i64,
) -> Result<Vec<Candidate<'a>>, CompileError> {
    let mut fragments = Vec::new();
    let mut scans = scans.into_iter();
    for source in &snapshot.sources {
        let own = source.fragments.iter().zip(scans.by_ref());
        fragments.extend(own.map(|(fragment, scan)| (source, Cow::Borrowed(fragment), scan)));
        if source.fragments.is_empty() {
            let workspace = &snapshot.provenance.workspace;
            let absent = Fragment::without_text(workspace, &source.id, b"", Reason::Missing);
            fragments.push((source, Cow::Owned(absent), masker.scan(b"")));
        }
    }
    let mut candidates: Vec<Candidate> = fragments
        .into_par_iter()
        .map(|(source, fragment, scan)| Candidate::new(source, fragment, scan, masker, now))
        .collect();
    candidates.sort_by(|a, b| a.rank().cmp(&b.rank()));
    check_required(&candidates)?;
    make_refs_unique(&mut candidates);
    deduplicate(&mut candidates);
    Ok(candidates)
}

/// Gives each candidate a ref of its own. When two have the same ref, the first keeps it.
pub(crate) fn make_refs_unique(candidates: &mut [Candidate]) {
    let mut refs = HashSet::default();
    for candidate in candidates {
        while !refs.insert(candidate.reference) {
            candidate.reference =
                Ref::derive(format!("{} {}", candidate.reference, refs.len()).as_bytes());
        }
    }
}

impl<'a> Candidate<'a> {
    fn new(
        source: &'a Source,
        fragment: Cow<'a, Fragment>,
        scan: Scan,
        masker: &Masker,
        now: i64,
    ) -> Self {
        let original = match fragment {
            Cow::Borrowed(Fragment { text: Ok(text), .. }) => text.as_str(),
            _ => "",
        };
        let masked = masker.mask_scanned(original, scan);
        // The bytes of a converted file may hold a secret that its text does not show.
        let keyed =
            !masked.findings.is_empty() || fragment.conversion == Some(Conversion::Notebook);
        let published = |digest| if keyed { masker.key().conceal(digest) } else { digest };
        let entry = Entry {
            path: masker.mask(&fragment.name).text.into(),
            source: masker.mask(&source.id).text.into(),
            priority: source.priority,
            tokens: 0,
            masked: masked.findings.len(),
            keyed,
            part: None,
            placing: None,
            converted: fragment
                .conversion
                .map(|how| Converted { how, from: published(fragment.read_from) }),
        };
        let replacement = |finding: &Finding| Replacement {
            span: finding.span.clone(),
            stand_in: masker.stand_in(finding, original.as_bytes()),
        };
        let replaced = masked.findings.iter().map(replacement).collect();
        let taint = masked.taint();
        let mut text = masked.text;
        if !text.ends_with('\n') {
            text.to_mut().push('\n');
        }
        let stale = is_stale(source, &fragment, now).then_some(Reason::Stale);
        Self {
            source,
            reference: Ref::derive(entry.quoted_name().as_bytes()),
            label: source.label,
            taint,
            digest: published(fragment.digest),
            bytes: fragment.bytes,
            entry,
            text,
            replaced,
            in_markdown: 0,
            score: None,
            omitted: fragment.text.as_ref().err().copied().or(stale),
            fragment,
        }
    }

    pub(crate) fn is_counted(&self) -> bool {
        self.entry.tokens > 0
    }

    fn original(&self) -> &str {
        self.fragment.text.as_deref().unwrap_or_default()
    }

    /// Whether the fragment may be included in part. A file or a diff may, since its lines mean
    /// something by themselves.
    pub(crate) fn is_divisible(&self) -> bool {
        matches!(self.source.origin, Origin::Files | Origin::Git)
    }

    pub(crate) fn is_diff(&self) -> bool {
        subject(&self.fragment.name) != self.fragment.name
    }

    /// The masked text, with each line at the same number as in the original.
    pub(crate) fn line_for_line(&self) -> Cow<'_, str> {
        masked_line_for_line(self.original(), &self.replaced).unwrap_or_default()
    }

    /// Keys the fragment's digests with the masking key, so that nobody can test a guess at its
    /// text.
    pub(crate) fn conceal(&mut self, masker: &Masker) {
        if !std::mem::replace(&mut self.entry.keyed, true) {
            self.digest = masker.key().conceal(self.digest);
            self.entry
                .converted
                .iter_mut()
                .for_each(|converted| converted.from = masker.key().conceal(converted.from));
        }
    }

    /// Splits the candidate into the lines that are `taken` and the remaining lines. Returns `None`
    /// if no lines remain. Both parts have this candidate's ref.
    pub(crate) fn split(&self, mut taken: Vec<bool>, masker: &Masker) -> Option<[Self; 2]> {
        let text = self.line_for_line();
        close_small_gaps(&mut taken, &text);
        if !taken.contains(&false) {
            return None;
        }
        let mut whole = self.clone();
        if self.label.classification > Classification::Internal {
            whole.conceal(masker);
        }
        Some([true, false].map(|wanted| {
            let lines = self.original().split_inclusive('\n').zip(&taken);
            let original: String =
                lines.filter(|(_, is_taken)| **is_taken == wanted).map(|(line, _)| line).collect();
            let digest = Fragment::digest_of(original.as_bytes());
            let part = Part { lines: runs(&taken, wanted), of: taken.len(), whole: whole.digest };
            Self {
                digest: if whole.entry.keyed { masker.key().conceal(digest) } else { digest },
                bytes: original.len() as u64,
                text: excerpt(&text, &part).into(),
                entry: Entry { part: Some(part), ..whole.entry.clone() },
                ..whole.clone()
            }
        }))
    }

    fn rank(&self) -> impl Ord + use<'_> {
        let source = self.source;
        (
            source.priority,
            source.label.trust,
            &source.id,
            &source.revision,
            &self.fragment.name,
            self.fragment.digest,
        )
    }
}

fn is_at_revision(source: &Source, expected: &str) -> bool {
    let found = source.revision.as_deref().unwrap_or_default();
    // A commit may be named by its first digits.
    found == expected
        || (expected.len() >= 7 && found.len() >= 40 && found.starts_with(&expected.to_lowercase()))
}

fn is_stale(source: &Source, fragment: &Fragment, now: i64) -> bool {
    // A fragment of unknown age cannot be shown to be fresh.
    let is_young =
        |&most: &u64| fragment.observed_at.is_some_and(|at| at >= now || now.abs_diff(at) <= most);
    !(source.expected_revision.as_ref().is_none_or(|expected| is_at_revision(source, expected))
        && source.max_age.as_ref().is_none_or(is_young))
}

/// Fails if a required source has nothing usable, or if a mandatory source has text that cannot be
/// included.
fn check_required(candidates: &[Candidate]) -> Result<(), CompileError> {
    for group in candidates.chunk_by(|a, b| a.source.id == b.source.id) {
        let source = group[0].source;
        let is_lost = |c: &&Candidate| {
            matches!(c.omitted, Some(Reason::Stale | Reason::TooLarge | Reason::Unreadable))
        };
        let lost = group.iter().find(is_lost).filter(|_| source.priority == Priority::Mandatory);
        let is_empty = source.required && group.iter().all(|candidate| candidate.omitted.is_some());
        if let Some(candidate) = lost.or(is_empty.then_some(&group[0])) {
            let described = || {
                candidate.omitted.map(|reason| {
                    let name = &candidate.fragment.name;
                    match (reason, &source.expected_revision, source.max_age) {
                        (Reason::Stale, Some(expected), _) if !is_at_revision(source, expected) => {
                            format!(
                                "{name} is at the revision {}, and not at {expected}",
                                source.revision.as_deref().unwrap_or("(none)")
                            )
                        }
                        (Reason::Stale, _, Some(most)) => {
                            format!("{name} is older than its max_age of {most} s")
                        }
                        _ => format!("{name} has no text to include ({reason})"),
                    }
                })
            };
            let cause = source.missing.clone().or_else(described).unwrap_or_default();
            return Err(CompileError::Missing { id: source.id.clone(), cause });
        }
    }
    Ok(())
}

fn deduplicate(candidates: &mut [Candidate]) {
    // A text that several sources share takes the strictest of their classifications.
    let mut strictest = HashMap::<Digest, Classification>::default();
    for candidate in candidates.iter().filter(|candidate| candidate.fragment.bytes > 0) {
        let known = strictest.entry(candidate.fragment.digest).or_insert(Classification::Public);
        *known = candidate.label.classification.max(*known);
    }
    let mut winners = HashMap::default();
    let mut named = HashMap::default();
    for candidate in candidates.iter_mut().filter(|candidate| candidate.omitted.is_none()) {
        let digest = candidate.fragment.digest;
        let own = candidate.reference;
        candidate.label = candidate
            .label
            .at_least(strictest.get(&digest).copied().unwrap_or(Classification::Public));
        // An indivisible source is not deduplicated. It must not lose a file to a copy that is then
        // omitted, and its own omission must not take another source's copy with it.
        if candidate.source.is_indivisible && candidate.source.priority != Priority::Mandatory {
            continue;
        }
        let mut winner = *winners.entry(digest).or_insert(own);
        if candidate.source.priority == Priority::Mandatory {
            // A mandatory file keeps its own name in the packet, whatever else has its text.
            winner = *named.entry((digest, candidate.entry.path.clone())).or_insert(own);
        }
        candidate.omitted = (winner != own).then_some(Reason::Duplicate { winner });
    }
}

/// The keys that sources disagree on. A stale or missing source still counts.
pub(crate) fn contradictions(snapshot: &Snapshot, masker: &Masker) -> BTreeMap<String, Vec<Claim>> {
    let mut by_key = BTreeMap::<&str, BTreeMap<&str, (&Source, &str)>>::new();
    for source in &snapshot.sources {
        for (key, value) in &source.claims {
            by_key.entry(key).or_default().insert(&source.id, (source, value));
        }
    }
    by_key
        .retain(|_, claims| claims.values().zip(claims.values().skip(1)).any(|(a, b)| a.1 != b.1));
    let mask = |text: &str| masker.mask(text).text.into_owned();
    let claims = |(key, claims): (&str, BTreeMap<&str, (&Source, &str)>)| {
        let claim = |&(source, value): &(&Source, &str)| {
            // The value is tested beside its key, since only the key may show it to be a secret.
            // Paths are withheld too, since they often hold a user's name.
            let is_plain = source.label.classification <= Classification::Internal
                && !(value.starts_with(['/', '~', '\\']) || value.get(1..3) == Some(":\\"))
                && detect(format!("{key}={}", Quoted(value)).as_bytes()).is_empty();
            Claim { source: mask(&source.id), value: is_plain.then(|| mask(value)) }
        };
        (mask(key), claims.values().map(claim).collect())
    };
    by_key.into_iter().map(claims).collect()
}
