//! A call in a few words.

use std::borrow::Cow;

use ctx_core::text::clip;
use ctx_egress::Masker;

use super::action;
use super::message::Call;

const SUBJECT_BYTES: usize = 48;

/// A call in a few words on one line: its tool, and its path or command.
pub fn describe(call: &Call, masker: Option<&Masker>) -> String {
    let tool = clip(&call.tool, SUBJECT_BYTES);
    let call = &call.with_strings(&|text| masked(text, masker).into());
    let Some(subject) = action::subject(call) else { return tool.into() };
    // `cd somewhere &&` is the least telling part of a command.
    let subject = masked(&subject, masker);
    let subject = subject.as_ref();
    let after_cd = subject.strip_prefix("cd ").and_then(|rest| rest.split_once("&&"));
    let subject = after_cd.map_or(subject, |(_, rest)| rest);
    let words: Vec<&str> = subject.split_whitespace().take(SUBJECT_BYTES).collect();
    match words[..] {
        // The end of a path says most, so a long path loses its start.
        [path] if path.len() > SUBJECT_BYTES => {
            format!("{tool} `…{}`", &path[path.ceil_char_boundary(path.len() - SUBJECT_BYTES)..])
        }
        _ => format!("{tool} `{}`", clip(&words.join(" "), SUBJECT_BYTES)),
    }
}

pub(super) fn masked<'a>(text: &'a str, masker: Option<&Masker>) -> Cow<'a, str> {
    masker.map_or(text.into(), |masker| masker.mask(text).text)
}
