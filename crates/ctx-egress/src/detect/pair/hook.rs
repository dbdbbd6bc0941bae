//! Addresses that are a credential by themselves, as those of webhooks and heartbeats are.
//!
//! Many such services run on their users' own hosts, so the words of the address have to tell.

use std::ops::Range;

use super::candidate::{Pair, Syntax};
use super::name::{Meaning, Name};
use super::value::Value;
use crate::detect::judge::looks_random;
use crate::scan::{Words, is_word_byte, run_end};

const LONGEST: usize = 512;
/// How many parts of a path may stand between a word of [`HOOKS`] and the secret.
const REACH: usize = 4;
const SHORTEST_PART: usize = 20;

/// The first label of a host, or a part of a path, after which a random part is a secret.
static HOOKS: Words = Words::new(
    "hook hooks webhook webhooks webhookb2 incomingwebhook incomingwebhooks incoming-webhook
    incoming_webhook deploy_hooks deploy-hooks heartbeat heartbeats ping push integration
    integrations trigger input inputs receiver",
);
/// Parts of a URL's path, such as `commit`, after which a random part names a version or a record.
static RECORDS: Words =
    Words::new("blob tree raw commit commits compare deliveries events executions runs logs");
/// Parts of a URL's path, such as `webhooks`, under which a REST API lists an account's hooks. An
/// id that follows one is not secret.
static COLLECTIONS: Words = Words::new("webhooks heartbeats integrations inputs");

/// Adds the secret parts of the URL whose `://` ends at `from`, if it is a hook's.
pub(super) fn read(text: &[u8], from: usize, found: &mut Vec<Pair>) {
    let label = from..run_end(text, from, 16, is_word_byte);
    let in_host = |byte: u8| is_word_byte(byte) || b".-:".contains(&byte);
    let host_end = run_end(text, from, 128, in_host);
    let is_hook_host = HOOKS.has(&text[label]);
    let mut reach = if is_hook_host { REACH } else { 0 };
    let mut is_listed = false;
    for part in path_parts(text, host_end) {
        let word = &text[part.clone()];
        if HOOKS.has(word) {
            reach = REACH;
            is_listed = COLLECTIONS.has(word) && !is_hook_host;
        } else if RECORDS.has(word) {
            return;
        } else if reach > 0 {
            reach -= 1;
            if is_secret(word) && !(is_listed && is_id(word)) {
                let name = Name::implied(Meaning::Secret);
                found.push(name.pair(Value::literal(part), Syntax::Sentence));
            }
        }
    }
}

/// Whether `part` is a UUID, a hash, or an id with the prefix of its type.
fn is_id(part: &[u8]) -> bool {
    let is_hex = part.iter().all(|&byte| byte.is_ascii_hexdigit() || byte == b'-');
    let prefix = run_end(part, 0, 8, |byte| byte.is_ascii_lowercase());
    part.len() <= 36 && (is_hex || part[prefix] == b'_')
}

fn is_secret(part: &[u8]) -> bool {
    let is_commit = part.len() == 40 && part.iter().all(u8::is_ascii_hexdigit);
    part.len() >= SHORTEST_PART && !is_commit && looks_random(part)
}

/// The parts of the path that starts at `start`.
fn path_parts(text: &[u8], start: usize) -> impl Iterator<Item = Range<usize>> {
    let mut at = start;
    std::iter::from_fn(move || {
        if at - start > LONGEST || !matches!(text.get(at), Some(b'/' | b'@')) {
            return None;
        }
        let part =
            at + 1..run_end(text, at + 1, LONGEST, |byte| is_word_byte(byte) || byte == b'-');
        at = part.end;
        Some(part)
    })
}
