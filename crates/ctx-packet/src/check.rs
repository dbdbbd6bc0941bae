//! Judges a packet by its manifest. It reads the packet as a Markdown reader would, and shares no
//! logic with selection or rendering.

use std::collections::{BTreeMap, BTreeSet};

use ctx_core::{Digest, Priority, Reason};

use crate::{Counter, Entry, Manifest, Part};

/// A way in which a packet and its manifest disagree, or break their own rules.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum Violation {
    #[error("the packet is not the one that was signed")]
    Packet,
    #[error("the packet has {found} fragments, and the manifest lists {listed}")]
    Count { found: usize, listed: usize },
    #[error("{0:?} in the packet is not the text that the manifest lists")]
    Fragment(String),
    #[error("the packet has {found} tokens, and the manifest says {listed}")]
    Tokens { found: u64, listed: u64 },
    #[error("the tokens cannot be counted: {0}")]
    Counter(String),
    #[error("the {0} is exceeded")]
    Budget(String),
    #[error("{0:?} is mandatory, and was cut")]
    MandatoryCut(String),
    #[error("{0:?} is omitted as a duplicate of something that is not in the packet")]
    WinnerMissing(String),
    #[error("{0:?} is listed twice, or has no source")]
    Accounting(String),
    #[error("{0:?} is in the packet in part, and not each of its lines is accounted for")]
    Lines(String),
    #[error("the manifest's {0} digest does not match what it lists")]
    Digest(&'static str),
}

/// The text of each fenced block of a Markdown packet.
pub fn fragments_of(packet: &str) -> Vec<&str> {
    let mut blocks = Vec::new();
    let mut at = 0;
    let mut open: Option<(usize, usize)> = None;
    for line in packet.split_inclusive('\n') {
        let trimmed = line.trim_start_matches(' ');
        let ticks = trimmed.bytes().take_while(|&byte| byte == b'`').count();
        match open {
            None if ticks >= 3 => open = Some((ticks, at + line.len())),
            Some((fence, start)) if ticks >= fence && trimmed[ticks..].trim().is_empty() => {
                blocks.push(&packet[start..at]);
                open = None;
            }
            _ => {}
        }
        at += line.len();
    }
    blocks
}

/// Checks `packet` against `manifest`, and returns every violation.
pub fn check(manifest: &Manifest, packet: &str, counter: &dyn Counter) -> Vec<Violation> {
    let (mut violations, tokens) =
        rayon::join(|| content(manifest, packet), || counter.count(packet));
    match tokens {
        Ok(found) if found == manifest.tokens => {}
        Ok(found) => violations.push(Violation::Tokens { found, listed: manifest.tokens }),
        Err(cause) => violations.push(Violation::Counter(cause)),
    }
    violations.extend(budgets(manifest));
    violations.extend(accounting(manifest));
    violations
}

fn content(manifest: &Manifest, packet: &str) -> Vec<Violation> {
    let mut violations = Vec::new();
    if Digest::of_bytes("packet", packet.as_bytes()) != manifest.packet {
        violations.push(Violation::Packet);
    }
    let blocks = fragments_of(packet);
    if blocks.len() != manifest.included.len() {
        violations.push(Violation::Count { found: blocks.len(), listed: manifest.included.len() });
        return violations;
    }
    let pairs = manifest.included.iter().zip(blocks);
    violations
        .extend(parts(manifest, pairs.clone().map(|(included, text)| (&included.entry, text))));
    let changed =
        pairs.filter(|(included, text)| Digest::of_bytes("sent", text.as_bytes()) != included.sent);
    violations
        .extend(changed.map(|(included, _)| Violation::Fragment(included.entry.path.clone())));
    violations
}

/// Checks the files that are sent in part. Each sent part must have an omitted part, the two must
/// hold each line of the file once, and each gap must be marked.
fn parts<'a>(
    manifest: &'a Manifest,
    sent: impl Iterator<Item = (&'a Entry, &'a str)>,
) -> Vec<Violation> {
    let with_part = |entry: &'a Entry| Some(((&entry.source, &entry.path), entry.part.as_ref()?));
    let mut rests: Vec<_> =
        manifest.omissions.iter().filter_map(|omitted| with_part(&omitted.entry)).collect();
    let mut wrong = Vec::new();
    for ((name, part), text) in sent.filter_map(|(entry, text)| Some((with_part(entry)?, text))) {
        let position = rests.iter().position(|(rest_name, _)| *rest_name == name);
        let rest = position.map(|at| rests.swap_remove(at).1);
        if !rest.is_some_and(|rest| is_excerpt(text, part, rest)) {
            wrong.push(name);
        }
    }
    wrong
        .into_iter()
        .chain(rests.into_iter().map(|(name, _)| name))
        .map(|(_, path)| Violation::Lines(path.clone()))
        .collect()
}

fn is_excerpt(text: &str, part: &Part, rest: &Part) -> bool {
    let mut runs: Vec<_> = part
        .lines
        .iter()
        .map(|&run| (run, true))
        .chain(rest.lines.iter().map(|&run| (run, false)))
        .collect();
    runs.sort_unstable();
    let mut lines = text.lines();
    let mut done = 0;
    let holds = |((first, last), is_sent): ((usize, usize), bool)| {
        let follows = first.checked_sub(1) == Some(done) && first <= last;
        done = last;
        follows
            && if is_sent {
                lines.nth(last - first).is_some()
            } else {
                lines.next() == Some(&format!("⋮ {first}-{last}"))
            }
    };
    runs.into_iter().all(holds)
        && lines.next().is_none()
        && (done, done, part.whole) == (part.of, rest.of, rest.whole)
}

fn budgets(manifest: &Manifest) -> Vec<Violation> {
    let budgets = &manifest.budgets;
    let tokens = manifest.tokens;
    let mut used = BTreeMap::<Priority, u64>::new();
    for included in &manifest.included {
        let used = used.entry(included.entry.priority).or_default();
        *used = used.saturating_add(included.entry.tokens);
    }
    let over = used
        .iter()
        .filter(|&(priority, used)| budgets.priority.get(priority).is_some_and(|most| used > most));
    let mut exceeded: Vec<String> =
        over.map(|(priority, _)| format!("{priority} budget")).collect();
    if tokens > budgets.total {
        exceeded.push("budget".into());
    }
    let is_over_capacity =
        budgets.capacity.is_some_and(|most| tokens.saturating_add(budgets.reserve) > most);
    if is_over_capacity {
        exceeded.push("model's capacity".into());
    }
    exceeded.into_iter().map(Violation::Budget).collect()
}

fn accounting(manifest: &Manifest) -> Vec<Violation> {
    let mut violations = Vec::new();
    let mut refs = BTreeSet::new();
    for (reference, entry, _) in manifest.entries() {
        if !refs.insert(reference) || manifest.source_of(entry).is_none() {
            violations.push(Violation::Accounting(entry.path.clone()));
        }
    }
    let included: BTreeMap<_, _> =
        manifest.included.iter().map(|i| (i.reference, i.digest)).collect();
    for omitted in &manifest.omissions {
        let reason = omitted.omission.reason;
        let path = || omitted.entry.path.clone();
        let has_no_text = matches!(reason, Reason::Binary | Reason::Link | Reason::Missing);
        match reason.winner() {
            Some(winner) if included.get(&winner) != Some(&omitted.omission.digest) => {
                violations.push(Violation::WinnerMissing(path()));
            }
            None if omitted.entry.priority == Priority::Mandatory && !has_no_text => {
                violations.push(Violation::MandatoryCut(path()));
            }
            _ => {}
        }
    }
    let digests = [
        ("snapshot", manifest.snapshot == manifest.snapshot_digest()),
        ("meaning", manifest.meaning == manifest.meaning_digest()),
    ];
    violations.extend(
        digests
            .into_iter()
            .filter(|(_, matches)| !matches)
            .map(|(name, _)| Violation::Digest(name)),
    );
    violations
}
