//! Keys that are often random and only find something: an object in a bucket, an entry in a cache.

use super::fields;
use super::name::Name;
use crate::scan::{holds, rest, run_start};

/// Fields that only a stored file has.
#[rustfmt::skip]
const FACTS: &[&str] = &[
    "etag", "lastmodified", "last_modified", "storageclass", "filename", "byte_size", "mimetype",
    "uploaded", "uploadid", "sequencer",
];
/// A cipher's key has a size too, and a store's settings have a bucket. So these fields count only
/// beside `Key` as S3 spells it.
const S3_FACTS: &[&str] = &["size", "bucket", "versionid"];
/// The elements of XML that stand around an object's key.
const ELEMENTS: &[&str] = &["<contents>", "<lastmodified>", "<etag>", "<bucket>", "<versionid>"];

/// Words by which a message shows that its key is no credential.
const TOPICS: &[&str] =
    &["cache", "gpg:", "duplicate", "same key", "evict", "deleted", "nosuchkey"];

/// Whether `name` is the plain word `key`, in a stored file's record or in a message about an
/// entry.
pub(super) fn is_key(text: &[u8], name: &Name) -> bool {
    if !text[name.span.clone()].eq_ignore_ascii_case(b"key") {
        return false;
    }
    let line_start = run_start(text, name.span.start, 64, |byte| byte != b'\n');
    let before = &text[line_start..name.span.end];
    let follows_words = before.len() > "key".len() && text[name.span.start - 1] == b' ';
    if follows_words && !before.contains(&b'"') && holds(before, TOPICS) {
        return true;
    }
    match rest(text, name.span.end) {
        [b'>', ..] => holds(&text[name.span.start.saturating_sub(96)..], ELEMENTS),
        [b':' | b'=', ..] | [b'"' | b'\'', b':', ..] => {
            let has = |facts| !fields::beside(text, name.span.start, facts).is_empty();
            has(FACTS) || (text[name.span.start] == b'K' && has(S3_FACTS))
        }
        _ => false,
    }
}
