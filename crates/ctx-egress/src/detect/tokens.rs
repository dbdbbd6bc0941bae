//! Tokens that announce themselves: a prefix, then so many characters of one alphabet.

use self::Alphabet::{Alnum, Base64, Dotted, Hex, Path, Upper, Word};
use super::value::{is_placeholder, looks_random};
use super::{Finding, Kind, run_end, run_start, starts_word};

#[derive(Clone, Copy)]
enum Alphabet {
    Hex,
    /// Capitals and digits.
    Upper,
    Alnum,
    /// Letters, digits, `_` and `-`.
    Word,
    /// Those, with `.` and `~`.
    Dotted,
    /// Both kinds of base64, with padding.
    Base64,
    /// As `Word`, with `/`. The prefix is a public address, and only the rest is the secret.
    Path,
}

impl Alphabet {
    fn has(self, byte: u8) -> bool {
        let extra: &[u8] = match self {
            Hex => return byte.is_ascii_hexdigit(),
            Upper => return byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Alnum => b"",
            Word => b"_-",
            Dotted => b"_-.~",
            Base64 => b"_-+/=",
            Path => b"_-/",
        };
        byte.is_ascii_alphanumeric() || extra.contains(&byte)
    }
}

/// The service, the prefix, the alphabet of the rest, and its least length. Services lengthen
/// their tokens without notice, so there is no most.
#[rustfmt::skip]
const RULES: &[(&str, &str, Alphabet, usize)] = &[
    // Clouds and hosting
    ("aws", "AKIA", Upper, 16), ("aws", "ASIA", Upper, 16), ("aws", "ABIA", Upper, 16),
    ("aws", "ABSK", Base64, 100), ("aws", "bedrock-api-key-", Base64, 60),
    ("aws", "IQoJb3JpZ2lu", Base64, 100), ("aws", "FwoGZXIvYXdz", Base64, 100),
    ("google", "AIza", Word, 35), ("google", "GOCSPX-", Word, 28), ("google", "ya29.", Dotted, 30),
    ("google", "1//0", Word, 40),
    ("alibaba", "LTAI", Alnum, 12), ("tencent", "AKID", Alnum, 32), ("yandex", "AQVN", Word, 35),
    ("digitalocean", "dop_v1_", Hex, 64), ("digitalocean", "doo_v1_", Hex, 64),
    ("digitalocean", "dor_v1_", Hex, 64),
    ("cloudflare", "cfut_", Alnum, 40), ("cloudflare", "cfat_", Alnum, 40),
    ("heroku", "HRKU-", Word, 36), ("fly", "fo1_", Word, 40), ("fly", "fm2_", Base64, 80),
    ("netlify", "nfp_", Alnum, 36), ("vercel", "vcp_", Alnum, 24), ("vercel", "vck_", Alnum, 24),
    ("vercel", "vercel_blob_rw_", Word, 30), ("render", "rnd_", Alnum, 28),
    ("tailscale", "tskey-", Word, 24), ("pulumi", "pul-", Hex, 40),
    // Code, packages and CI
    ("github", "ghp_", Alnum, 36), ("github", "gho_", Alnum, 36), ("github", "ghu_", Alnum, 36),
    ("github", "ghs_", Alnum, 36), ("github", "ghr_", Alnum, 36), ("github", "github_pat_", Word, 50),
    ("gitlab", "glpat-", Dotted, 20), ("gitlab", "gldt-", Dotted, 20), ("gitlab", "glrt-", Dotted, 20),
    ("gitlab", "glptt-", Dotted, 20), ("gitlab", "glcbt-", Dotted, 20), ("gitlab", "glft-", Dotted, 20),
    ("gitlab", "gloas-", Dotted, 20), ("gitlab", "glagent-", Dotted, 20),
    ("gitlab", "glsoat-", Dotted, 20), ("gitlab", "GR1348941", Word, 20),
    ("bitbucket", "ATBB", Alnum, 28), ("atlassian", "ATATT3", Base64, 60),
    ("atlassian", "ATCTT3", Base64, 60),
    ("npm", "npm_", Alnum, 36), ("pypi", "pypi-", Word, 50), ("rubygems", "rubygems_", Hex, 48),
    ("crates-io", "cio", Alnum, 32), ("nuget", "oy2", Alnum, 43), ("clojars", "CLOJARS_", Alnum, 60),
    ("docker", "dckr_pat_", Word, 27), ("docker", "dckr_oat_", Word, 27),
    ("artifactory", "AKCp", Alnum, 60), ("artifactory", "cmVmdGtu", Alnum, 50),
    ("circleci", "CCIPAT_", Word, 40), ("buildkite", "bkua_", Alnum, 40),
    ("sonar", "squ_", Hex, 40), ("sonar", "sqp_", Hex, 40), ("sonar", "sqa_", Hex, 40),
    ("sourcegraph", "sgp_", Word, 40), ("postman", "PMAK-", Word, 50),
    // Models
    ("anthropic", "sk-ant-", Word, 32), ("openrouter", "sk-or-", Word, 32), ("openai", "sk-", Word, 32),
    ("huggingface", "hf_", Alnum, 30), ("groq", "gsk_", Alnum, 48), ("xai", "xai-", Alnum, 60),
    ("perplexity", "pplx-", Alnum, 40), ("replicate", "r8_", Alnum, 37),
    ("fireworks", "fw_", Alnum, 22), ("cerebras", "csk-", Alnum, 40), ("nvidia", "nvapi-", Word, 50),
    ("together", "tgp_v1_", Word, 40), ("pinecone", "pcsk_", Word, 50),
    ("langsmith", "lsv2_", Word, 40), ("tavily", "tvly-", Word, 30),
    // Payments and shops
    ("stripe", "sk_live_", Alnum, 16), ("stripe", "sk_test_", Alnum, 16),
    ("stripe", "rk_live_", Alnum, 16), ("stripe", "rk_test_", Alnum, 16),
    ("stripe", "whsec_", Base64, 24), ("elevenlabs", "sk_", Hex, 48),
    ("square", "sq0atp-", Word, 22), ("square", "sq0csp-", Word, 43), ("square", "EAAA", Base64, 60),
    ("braintree", "access_token$production$", Word, 16), ("flutterwave", "FLWSECK", Word, 32),
    ("shopify", "shpat_", Hex, 32), ("shopify", "shpss_", Hex, 32), ("shopify", "shpca_", Hex, 32),
    ("shopify", "shppa_", Hex, 32), ("shippo", "shippo_live_", Hex, 40), ("easypost", "EZAK", Alnum, 54),
    // Messages
    ("slack", "xoxb-", Word, 20), ("slack", "xoxp-", Word, 20), ("slack", "xoxa-", Word, 20),
    ("slack", "xoxr-", Word, 20), ("slack", "xoxs-", Word, 20), ("slack", "xoxc-", Word, 20),
    ("slack", "xoxe-", Word, 20), ("slack", "xapp-", Word, 20),
    ("slack", "hooks.slack.com/services/", Path, 30), ("discord", "discord.com/api/webhooks/", Path, 60),
    ("sendgrid", "SG.", Dotted, 60), ("mailgun", "key-", Hex, 32), ("brevo", "xkeysib-", Word, 64),
    ("resend", "re_", Word, 33), ("twilio", "SK", Hex, 32),
    // Data, secrets and monitoring
    ("vault", "hvs.", Word, 24), ("vault", "hvb.", Word, 24), ("doppler", "dp.pt.", Alnum, 40),
    ("doppler", "dp.st.", Dotted, 40), ("onepassword", "ops_eyJ", Base64, 100),
    ("age", "AGE-SECRET-KEY-1", Upper, 58), ("ctx", "ctxkey_", Hex, 64),
    ("databricks", "dapi", Hex, 32), ("supabase", "sbp_", Hex, 40), ("supabase", "sb_secret_", Word, 22),
    ("planetscale", "pscale_tkn_", Word, 32), ("planetscale", "pscale_pw_", Word, 32),
    ("neon", "npg_", Alnum, 12), ("grafana", "glsa_", Word, 32), ("grafana", "glc_", Base64, 32),
    ("sentry", "sntrys_", Base64, 50), ("sentry", "sntryu_", Hex, 64), ("newrelic", "NRAK-", Upper, 27),
    ("dynatrace", "dt0c01.", Dotted, 80), ("posthog", "phx_", Alnum, 40), ("prefect", "pnu_", Alnum, 36),
    // Work
    ("linear", "lin_api_", Alnum, 40), ("notion", "ntn_", Alnum, 40), ("notion", "secret_", Alnum, 43),
    ("figma", "figd_", Word, 40), ("hubspot", "pat-na1-", Word, 36), ("hubspot", "pat-eu1-", Word, 36),
    ("contentful", "CFPAT-", Word, 43), ("typeform", "tfp_", Word, 40), ("mapbox", "sk.eyJ", Dotted, 60),
    ("jwt", "eyJ", Dotted, 30),
];

/// Tokens whose mark is in the middle: the service, the least length before the mark, the mark, the
/// alphabet of both sides, and the least length after it.
const INFIXES: &[(&str, usize, &str, Alphabet, usize)] = &[
    ("telegram", 8, ":AA", Word, 33),
    ("terraform", 14, ".atlasv1.", Word, 60),
    ("azure", 3, "8Q~", Dotted, 31),
    ("azure", 52, "JQQJ99", Alnum, 20),
];

/// Prefixes that ordinary words and encoded data begin with too. Their tokens have one length.
const SHORT: &[&str] = &["AKIA", "ASIA", "ABIA", "AKID", "cio", "oy2", "SK", "EAAA", "re_", "npg_"];
const LONGEST: usize = 16_384;

pub(super) fn prefixes() -> impl Iterator<Item = &'static str> {
    RULES.iter().map(|rule| rule.1).chain(INFIXES.iter().map(|rule| rule.2))
}

/// The token at `at`, where the prefix of `rule` is in some letter case.
pub(super) fn at(text: &[u8], at: usize, rule: usize, done: &mut usize) -> Option<Finding> {
    let (service, before, prefix, alphabet, least) = match RULES.get(rule) {
        Some(&(service, prefix, alphabet, least)) => (service, 0, prefix, alphabet, least),
        None => INFIXES[rule - RULES.len()],
    };
    if !text[at..].starts_with(prefix.as_bytes()) {
        return None;
    }
    let is_head = |b: u8| b.is_ascii_digit() || (service != "telegram" && b.is_ascii_alphabetic());
    let from = if before > 0 { run_start(text, at, before + 4, is_head) } else { at };
    if at - from < before || !starts_word(text, from) {
        return None;
    }
    let body_from = at + prefix.len();
    let run = run_end(text, body_from, LONGEST, |byte| alphabet.has(byte));
    // A full stop after a token ends the sentence.
    let end = run_start(text, run, run - body_from, |byte| byte == b'.');
    let body = &text[body_from..end];
    let is_token = body.len() >= least
        && run - body_from < LONGEST
        && !text.get(run).is_some_and(u8::is_ascii_alphanumeric)
        && (!SHORT.contains(&prefix)
            || (body.len() == least && !is_inside_base64(text, from..end)))
        && (service != "jwt" || is_jwt(body))
        && (looks_random(body) || is_one_unbroken_code(body) || prefix == "AKIA")
        && !is_placeholder(body);
    if !is_token {
        // Without this, a long run of prefixes would be read once for each of them.
        *done = (*done).max(run.saturating_sub(512));
        return None;
    }
    let from = if matches!(alphabet, Path) { body_from } else { from };
    // `sk-` is seen before the longer prefixes that start with it.
    let longest =
        RULES.iter().find(|rule| prefix == "sk-" && text[at..].starts_with(rule.1.as_bytes()));
    Some(Finding { kind: Kind(longest.map_or(service, |rule| rule.0)), span: from..end })
}

fn is_one_unbroken_code(body: &[u8]) -> bool {
    body.iter().all(u8::is_ascii_alphanumeric)
        && body.iter().filter(|b| b.is_ascii_digit()).count() > 3
}

fn is_inside_base64(text: &[u8], span: std::ops::Range<usize>) -> bool {
    let joins = |byte: Option<&u8>| matches!(byte, Some(b'+' | b'/'));
    joins(text[..span.start].last()) && joins(text.get(span.end))
        || text[..span.start].ends_with(b"+")
            && text[..span.start - 1].last().is_some_and(u8::is_ascii_alphanumeric)
}

/// A header, a payload and a signature, or the five parts of an encrypted token.
fn is_jwt(body: &[u8]) -> bool {
    let parts: Vec<&[u8]> = body.split(|&byte| byte == b'.').take(6).collect();
    matches!(parts[..], [head, _, signature] | [head, _, _, _, signature] if head.len() >= 10 && signature.len() >= 16)
}

/// The service whose token `value` is, whole.
pub(crate) fn service_of(value: &[u8]) -> Option<Kind> {
    let [only] = &super::detect(value)[..] else { return None };
    (only.span == (0..value.len()) && !only.kind.is_contextual()).then_some(only.kind)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn each_rule_finds_its_own_tokens_and_there_are_over_sixty_services() {
        let mut rng = fastrand::Rng::with_seed(1);
        for &(service, prefix, alphabet, least) in RULES.iter().filter(|rule| rule.0 != "jwt") {
            let letters: Vec<u8> =
                (b'0'..=b'z').filter(|&byte| alphabet.has(byte) && byte != b'=').collect();
            let body: Vec<u8> = (0..least).map(|_| letters[rng.usize(..letters.len())]).collect();
            let text = [b"see ", prefix.as_bytes(), &body, b". Next"].concat();
            let found = super::super::detect(&text);
            let ends: Vec<_> = found.iter().map(|found| (found.kind.0, found.span.end)).collect();
            assert_eq!(ends, [(service, text.len() - 6)], "{}", String::from_utf8_lossy(&text));
        }
        assert!(RULES.iter().map(|rule| rule.0).collect::<BTreeSet<_>>().len() > 60);
    }
}
