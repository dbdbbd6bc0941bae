//! Finds tokens by their form: a fixed marker such as `ghp_`, and enough characters of one
//! alphabet.

use std::ops::Range;

use super::judge::{is_placeholder, randomness};
use super::token_formats::{Alphabet, INFIXES, RULES, SHORT};
use crate::scan::{count_digits, rest, run_end, run_start, starts_word};
use crate::{Finding, Kind};

const LONGEST: usize = 16_384;

/// The marker of each rule, in the order of the rules' indices.
pub(super) fn markers() -> impl Iterator<Item = &'static str> {
    RULES.iter().map(|rule| rule.1).chain(INFIXES.iter().map(|rule| rule.3))
}

/// The token at `at`, where the marker of `rule` is. `read_to` becomes the end of the text in which
/// no other token need be looked for.
pub(super) fn at(text: &[u8], at: usize, rule: usize, read_to: &mut usize) -> Option<Finding> {
    let (service, head, before, marker, alphabet, least) = match RULES.get(rule) {
        Some(&(service, marker, alphabet, least)) => {
            (service, alphabet, 0, marker, alphabet, least)
        }
        None => INFIXES[rule - RULES.len()],
    };
    let from = run_start(text, at, before + before / 2, |byte| head.has(byte));
    // Telegram's addresses have `bot` right before the token.
    if at - from < before || !(starts_word(text, from) || text[..from].ends_with(b"bot")) {
        return None;
    }
    let body_from = at + marker.len();
    let run = run_end(text, body_from, LONGEST, |byte| alphabet.has(byte));
    // A full stop after a token ends the sentence.
    let end = run_start(text, run, run - body_from, |byte| byte == b'.');
    let body = &text[body_from..end];
    let own = if before > 0 { &text[from..end] } else { body };
    let is_token = body.len() >= least
        && run - body_from < LONGEST
        && !text.get(run).is_some_and(u8::is_ascii_alphanumeric)
        && (!SHORT.contains(&marker)
            || (body.len() == least && !is_inside_base64(text, from..end)))
        && has_its_form(marker, text, from..end)
        && (is_random_enough(own) || marker == "AKIA")
        && !is_placeholder(own);
    // Without this, a long run of markers would be read once for each of them.
    *read_to = (*read_to).max(if is_token { end } else { run.saturating_sub(512) });
    if !is_token {
        return None;
    }
    let from = if matches!(alphabet, Alphabet::Path) { body_from } else { from };
    Some(Finding::new(Kind(service), from..end))
}

/// Whether the token passes the extra checks for its marker. Some markers occur in other text too.
fn has_its_form(marker: &str, text: &[u8], span: Range<usize>) -> bool {
    let token = &text[span.clone()];
    let lengths = || token.split(|&byte| byte == b'.').map(<[u8]>::len);
    match marker {
        "eyJ" => is_jwt(token),
        "Q~" => token[3].is_ascii_digit() && token.len() <= 40,
        // A commit's hash can start so, and much encoded data starts with zeros.
        "4b1d" => !token.iter().all(u8::is_ascii_hexdigit),
        "AAAAAAAAAAAAAAAAAAAAA" => token.len() <= 130 && token.contains(&b'%'),
        "EAAB" | "EAAM" | "EAAC" | "EAAG" => {
            !matches!(text.get(span.end), Some(b'+' | b'/' | b'='))
        }
        "pat." | "sat." => lengths().eq([3, 22, 24, 20]),
        "sdk-" => token.split(|&byte| byte == b'-').map(<[u8]>::len).eq([3, 8, 4, 4, 4, 12]),
        "0.A" | "1.A" => lengths().count() >= 3,
        "pat" => lengths().eq([17, 64]),
        "1000." => lengths().eq([4, 32, 32]),
        "MTA" | "MTE" | "MTI" | "MTM" | "MTQ" | "MTU" => {
            matches!(lengths().take(4).collect::<Vec<_>>()[..], [24..=28, 6, 27..=40])
        }
        // A host or a bucket can be named for a hash and a region.
        "-us" => {
            token.len() <= 37 && !matches!(rest(text, span.end), [b'-' | b'.', b'a'..=b'z', ..])
        }
        _ => true,
    }
}

/// Whether `body` is too random to be a name that merely starts as a token does. A short token can
/// read like words by chance, so a body without separators needs less randomness if it has many
/// capitals, and none if it has several digits.
fn is_random_enough(body: &[u8]) -> bool {
    if !body.iter().all(u8::is_ascii_alphanumeric) {
        return randomness(body) >= 0.0;
    }
    let capitals = body.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    let least = if 4 * capitals >= body.len() { -12.0 } else { 0.0 };
    count_digits(body) > 3 || randomness(body) >= least
}

fn is_inside_base64(text: &[u8], span: Range<usize>) -> bool {
    let joins = |byte: Option<&u8>| matches!(byte, Some(b'+' | b'/'));
    joins(text[..span.start].last()) && joins(text.get(span.end))
        || text[..span.start].ends_with(b"+")
            && text[..span.start - 1].last().is_some_and(u8::is_ascii_alphanumeric)
}

/// A header, a payload and a signature, or the five parts of an encrypted token.
fn is_jwt(token: &[u8]) -> bool {
    let parts: Vec<&[u8]> = token.split(|&byte| byte == b'.').take(6).collect();
    matches!(parts[..], [head, _, signature] | [head, _, _, _, signature] if head.len() >= 13 && signature.len() >= 16)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn each_rule_finds_its_own_tokens_and_there_are_over_a_hundred_services() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut unreliable = Vec::new();
        // The tokens of some services have parts of their own, which a random body lacks.
        let has_parts = |service: &str, prefix: &str| {
            ["azure", "jwt", "harness", "twitter", "airtable", "zoho", "launchdarkly"]
                .contains(&service)
                || prefix.starts_with("MT")
        };
        for &(service, prefix, alphabet, least) in
            RULES.iter().filter(|rule| !has_parts(rule.0, rule.1))
        {
            let letters: Vec<u8> = (b'0'..=b'z')
                .filter(|&byte| alphabet.has(byte) && !b"=.".contains(&byte))
                .collect();
            let mut is_missed = || {
                let body: Vec<u8> =
                    (0..least).map(|_| letters[rng.usize(..letters.len())]).collect();
                let text = [b"see ", prefix.as_bytes(), &body, b". Next"].concat();
                let found = super::super::detect(&text);
                let ends = found.iter().map(|found| (found.kind.0, found.span.end));
                !ends.eq([(service, text.len() - 6)])
            };
            // A short body can spell words by chance, so one lucky draw would prove nothing.
            let misses = (0..100).filter(|_| is_missed()).count();
            if misses > 2 {
                unreliable.push((prefix, misses));
            }
        }
        assert_eq!(unreliable, []);
        assert!(RULES.iter().map(|rule| rule.0).collect::<BTreeSet<_>>().len() > 100);
    }
}
