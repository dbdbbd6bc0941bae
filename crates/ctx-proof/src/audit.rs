//! Checks a packet and its residual against the sources. It shares no logic with projection.

use std::collections::BTreeMap;

use ctx_core::{Fragment, Source, Trust};
use ctx_egress::{Kind, Masker, stand_ins};
use ctx_packet::fragments_of;

use crate::{Fault, Guard, LOGIC, SentPacket};

/// The start of every lifted answer, by which the answer is recognised if it comes back as a
/// source.
pub const GENERATED_MARK: &str = "[generated-content:";

/// Refuses a lifted answer that is offered as authority or as verified evidence.
pub fn laundered<'a>(sources: impl IntoIterator<Item = &'a Source>) -> Result<(), Fault> {
    let is_lifted = |text: &str| {
        text.trim_start().starts_with(GENERATED_MARK)
            || (text.starts_with('{')
                && text.contains("\"certificate\": {")
                && text.contains("\"generated-content\""))
    };
    for source in sources.into_iter().filter(|source| source.label.trust < Trust::UntrustedData) {
        if let Some(file) = source.fragments.iter().find(|f| f.text.as_deref().is_ok_and(is_lifted))
        {
            let name = &file.name;
            let trust = source.label.trust;
            return Err(Guard::Generated
                .fault(format!("{name} is a model's answer, and cannot be {trust}")));
        }
    }
    Ok(())
}

/// Returns every fault of the packet that was `sent`. `files` are the current contents of the files
/// that its logic was read from.
pub fn audit(sent: &SentPacket, files: &[&Fragment], masker: &Masker) -> Vec<Fault> {
    let mut faults = coverage(sent, files);
    let task = &sent.manifest.task;
    for (name, text) in [("domain", &task.domain), ("purpose", &task.purpose)] {
        let start = format!("- {name}:");
        let line =
            sent.packet.lines().find_map(|line| line.strip_prefix(&start)).unwrap_or_default();
        let masked: usize = stand_ins(text.as_bytes()).map(|span| span.len()).sum();
        let is_stated = text.chars().filter(|&c| c.is_alphanumeric() || c == '_').count() > masked;
        if !is_stated || !line.split_whitespace().eq(text.split_whitespace()) {
            faults.push(
                Guard::Task.fault(format!("the packet does not state its {name} in the clear")),
            );
        }
    }
    for (stand_in, value) in &sent.source_map.bindings {
        if masker.key().stand_in(Kind::TERM, value.as_bytes()) != *stand_in {
            faults.push(
                Guard::Binding.fault(format!("{stand_in} is bound to another value than its own")),
            );
        }
    }
    if let Some(own) = sent.source_map.label {
        let logic = sent.manifest.included.iter().find(|included| included.entry.source == LOGIC);
        if logic.is_none_or(|logic| logic.label.join(own) != logic.label) {
            faults.push(Guard::Label.fault("the logic has a lower label than its sources"));
        }
        let shows_term =
            |text: &&str| masker.find(text.as_bytes()).iter().any(|f| f.kind == Kind::TERM);
        if fragments_of(sent.packet).iter().any(shows_term) {
            faults.push(Guard::Privacy.fault("the packet holds a private term"));
        }
    }
    faults
}

fn coverage(sent: &SentPacket, files: &[&Fragment]) -> Vec<Fault> {
    let spans = sent
        .source_map
        .spans
        .iter()
        .chain(sent.source_map.unmapped.iter().map(|unmapped| &unmapped.span));
    let mut by_path = BTreeMap::<&str, Vec<_>>::new();
    for file in files {
        by_path.entry(&file.name).or_default();
    }
    spans.for_each(|span| by_path.entry(&span.path).or_default().push(span));
    let files: BTreeMap<&str, _> = files.iter().map(|file| (file.name.as_str(), file)).collect();
    let fault = |(path, mut spans): (&str, Vec<&ctx_core::ir::Span>)| {
        let file =
            files.get(path).filter(|file| spans.iter().all(|span| span.digest == file.digest));
        let Some(text) = file.and_then(|file| file.text.as_ref().ok()) else {
            return Some(
                Guard::Source.fault(format!("{path} has changed since the packet was compiled")),
            );
        };
        spans.sort_by_key(|span| span.line);
        let is_covered = spans.iter().map(|span| span.line).eq(1..=text.lines().count());
        (!is_covered).then(|| {
            Guard::Coverage.fault(format!("a line of {path} is accounted for twice, or not at all"))
        })
    };
    by_path.into_iter().filter_map(fault).collect()
}
