//! Fragments on their way into a packet: masked, filtered, deduplicated and ranked.

use std::borrow::Cow;
use std::collections::BTreeMap;

use ctx_core::{
    Classification, Conversion, Digest, Fragment, Label, Origin, Priority, Quoted, Reason, Ref,
    Snapshot, Source,
};
use ctx_egress::{Finding, Kind, Masker, Scan, detect};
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
    /// How private the values that were masked in it are.
    pub(crate) taint: Classification,
    /// The digest of the original that may be published.
    pub(crate) digest: Digest,
    /// The size of that original.
    pub(crate) bytes: u64,
    /// Its masked text, ending in a newline.
    pub(crate) text: Cow<'a, str>,
    pub(crate) replaced: Vec<Replacement>,
    /// Its tokens in the Markdown packet, with its frame.
    pub(crate) in_markdown: u64,
    pub(crate) omitted: Option<Reason>,
    pub(crate) score: Option<Score>,
}

/// The file that the fragment called `name` is, or is the diff of.
pub(crate) fn subject(name: &str) -> &str {
    name.strip_suffix(".diff").unwrap_or(name)
}

/// A masker that knows every secret in the snapshot, so that their bare copies are masked too. It
/// comes with its scan of each fragment, in the snapshot's order.
pub(crate) fn taught<'a>(masker: &Masker, snapshot: &'a Snapshot) -> (Masker, Vec<Scan<'a>>) {
    let fragments = snapshot.sources.iter().flat_map(|source| &source.fragments);
    let files: Vec<_> = fragments.map(|it| (&it.name, it.text.as_deref().ok())).collect();
    let mut masker = masker.clone();
    for (name, text) in &files {
        text.iter().for_each(|text| masker.note_file(subject(name), text.as_bytes()));
    }
    let scan = |(_, text): &(_, Option<&'a str>)| masker.scan(text.unwrap_or_default().as_bytes());
    let scans: Vec<Scan> = files.par_iter().map(scan).collect();
    let mut values: Vec<_> = scans.par_iter().flat_map_iter(Scan::to_learn).collect();
    // A hunk can show a line of a secret with nothing around it that gives it away.
    for fragment in snapshot.sources.iter().flat_map(|source| &source.fragments) {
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
    let (mut fragments, mut scans) = (Vec::new(), scans.into_iter());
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
    require(&candidates)?;
    make_refs_unique(&mut candidates);
    deduplicate(&mut candidates);
    Ok(candidates)
}

/// Of two candidates with one ref, the first keeps it.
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
        let (taint, mut text) = (masked.taint(), masked.text);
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

    /// Whether it is a file or a file's diff, whose lines mean something by themselves.
    pub(crate) fn is_divisible(&self) -> bool {
        matches!(self.source.origin, Origin::Files | Origin::Git)
    }

    pub(crate) fn is_diff(&self) -> bool {
        subject(&self.fragment.name) != self.fragment.name
    }

    /// Its masked text, with the line numbers of its original.
    pub(crate) fn line_for_line(&self) -> Cow<'_, str> {
        masked_line_for_line(self.original(), &self.replaced).unwrap_or_default()
    }

    /// Puts its digests under the masking key, so that nobody can test a guess at its text.
    pub(crate) fn conceal(&mut self, masker: &Masker) {
        if !std::mem::replace(&mut self.entry.keyed, true) {
            self.digest = masker.key().conceal(self.digest);
            self.entry.converted.iter_mut().for_each(|it| it.from = masker.key().conceal(it.from));
        }
    }

    /// The lines that are `taken`, and the rest, unless nothing is left for the rest. Both have its ref.
    pub(crate) fn split(&self, mut taken: Vec<bool>, masker: &Masker) -> Option<[Self; 2]> {
        let text = self.line_for_line();
        close_small_gaps(&mut taken, &text);
        taken.contains(&false).then_some(())?;
        let mut whole = self.clone();
        if self.label.classification > Classification::Internal {
            whole.conceal(masker);
        }
        Some([true, false].map(|wanted| {
            let lines = self.original().split_inclusive('\n').zip(&taken);
            let original: String =
                lines.filter(|(_, is_taken)| **is_taken == wanted).map(|it| it.0).collect();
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

fn is_at(source: &Source, expected: &str) -> bool {
    let found = source.revision.as_deref().unwrap_or_default();
    // A commit may be named by its first digits.
    found == expected
        || (expected.len() >= 7 && found.len() >= 40 && found.starts_with(&expected.to_lowercase()))
}

fn is_stale(source: &Source, fragment: &Fragment, now: i64) -> bool {
    // What has no known age cannot be shown to be fresh.
    let is_young =
        |&most: &u64| fragment.observed_at.is_some_and(|at| at >= now || now.abs_diff(at) <= most);
    !(source.expected_revision.as_ref().is_none_or(|expected| is_at(source, expected))
        && source.max_age.as_ref().is_none_or(is_young))
}

/// Refuses if a required source has nothing usable, or a mandatory one has text that cannot go in.
fn require(candidates: &[Candidate]) -> Result<(), CompileError> {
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
                        (Reason::Stale, Some(expected), _) if !is_at(source, expected) => format!(
                            "{name} is at the revision {}, and not at {expected}",
                            source.revision.as_deref().unwrap_or("(none)")
                        ),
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
    // One text is as private as the strictest source that has it.
    let mut strictest = HashMap::<Digest, Classification>::default();
    for candidate in candidates.iter().filter(|candidate| candidate.fragment.bytes > 0) {
        let known = strictest.entry(candidate.fragment.digest).or_insert(Classification::Public);
        *known = candidate.label.classification.max(*known);
    }
    let (mut winners, mut named) = (HashMap::default(), HashMap::default());
    for candidate in candidates.iter_mut().filter(|candidate| candidate.omitted.is_none()) {
        let (digest, own) = (candidate.fragment.digest, candidate.reference);
        candidate.label = candidate
            .label
            .at_least(strictest.get(&digest).copied().unwrap_or(Classification::Public));
        // It must neither lose a file to a copy that is then cut, nor take one out with it.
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
