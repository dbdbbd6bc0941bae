//! Masks the changed files whole, since a hunk can hold a part of a key.

use ctx_egress::{Finding, Masker};
use rayon::prelude::*;

/// Each of `texts` with its secrets masked and its lines at their numbers. `masker` learns them.
pub(super) fn mask_all(texts: &[(&str, &str)], masker: &mut Masker) -> Vec<String> {
    for (path, text) in texts {
        masker.note_file(path, text.as_bytes());
    }
    let find_all = |masker: &Masker| -> Vec<Vec<Finding>> {
        texts.par_iter().map(|(_, text)| masker.find(text.as_bytes())).collect()
    };
    let mut findings = find_all(masker);
    // A value that one file names as a secret is masked in the others too. Most diffs have none,
    // and are searched only once.
    let known = masker.learned();
    let with_secrets = texts.par_iter().zip(&findings).filter(|(_, found)| !found.is_empty());
    let secrets: Vec<_> =
        with_secrets.flat_map_iter(|((_, text), _)| masker.to_learn(text.as_bytes())).collect();
    for (kind, value) in secrets {
        masker.learn(kind, &value);
    }
    if masker.learned() > known {
        findings = find_all(masker);
    }
    texts.iter().zip(findings).map(|((_, text), found)| in_place(text, &found, masker)).collect()
}

fn in_place(text: &str, findings: &[Finding], masker: &Masker) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for finding in findings {
        let value = &text.as_bytes()[finding.span.clone()];
        masked += &text[copied..text.floor_char_boundary(finding.span.start).max(copied)];
        masked += &masker.stand_in(finding, text.as_bytes());
        masked.extend(value.iter().filter(|&&byte| byte == b'\n').map(|_| '\n'));
        copied = text.ceil_char_boundary(finding.span.end);
    }
    masked + &text[copied..]
}
