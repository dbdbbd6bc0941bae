//! The forms of the tokens that services issue.

use self::Alphabet::{Alnum, Any, Base64, Digits, Dotted, Hex, Path, Serial, Upper, Word};

#[derive(Clone, Copy)]
pub(super) enum Alphabet {
    Digits,
    Hex,
    /// Capitals and digits.
    Upper,
    /// Capitals, digits and `-`.
    Serial,
    Alnum,
    /// Letters, digits, `_` and `-`.
    Word,
    /// As `Word`, with `.` and `~`.
    Dotted,
    /// Both kinds of base64, with padding.
    Base64,
    /// As `Base64`, with `.` and `%`.
    Any,
    /// As `Word`, with `/` and `@`. The prefix is a public address, and only the rest is the
    /// secret.
    Path,
}

impl Alphabet {
    pub(super) fn has(self, byte: u8) -> bool {
        let extra: &[u8] = match self {
            Digits => return byte.is_ascii_digit(),
            Hex => return byte.is_ascii_hexdigit(),
            Upper => return byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Serial => return Upper.has(byte) || byte == b'-',
            Alnum => b"",
            Word => b"_-",
            Dotted => b"_-.~",
            Base64 => b"_-+/=",
            Any => b"_-+/=.%",
            Path => b"_-/@",
        };
        byte.is_ascii_alphanumeric() || extra.contains(&byte)
    }
}

/// The service, the prefix, the alphabet of the rest, and its least length. Services lengthen their
/// tokens without notice, so there is no greatest length.
#[rustfmt::skip]
pub(super) const RULES: &[(&str, &str, Alphabet, usize)] = &[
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
    ("google", "AQ.Ab8RN6", Word, 40), ("cloudflare", "v1.0-", Word, 170), ("cloudflare", "cfk_", Alnum, 40),
    ("fly", "fm1a_", Base64, 80), ("fly", "fm1r_", Base64, 80), ("vercel", "vca_", Word, 40),
    ("vercel", "vcr_", Word, 40), ("vercel", "vci_", Word, 40), ("scalingo", "tk-us-", Word, 48),
    ("upcloud", "ucat_", Alnum, 24), ("deno", "ddp_", Alnum, 36), ("openshift", "sha256~", Word, 43),
    ("docker", "SWMTKN-", Word, 60), ("docker", "SWMKEY-1-", Base64, 40), ("runpod", "rpa_", Alnum, 30),
    ("defined-networking", "dnkey-", Base64, 70), ("val-town", "vtwn_", Word, 20),
    ("google", "4/0A", Word, 60), ("azure", "0.A", Dotted, 200), ("azure", "1.A", Dotted, 200),
    ("aws", "Atzr|", Word, 100),
    ("aws", "Atza|", Word, 100), ("aws", "amzn1.oa2-cs.v1.", Hex, 64), ("aws", "amzn.mws.", Word, 36),
    ("yandex", "y0_", Word, 50), ("deno", "ddw_", Alnum, 36), ("deno", "ddo_", Alnum, 36),
    ("netlify", "nfc_", Alnum, 36), ("netlify", "nfo_", Alnum, 36), ("netlify", "nfu_", Alnum, 36),
    ("netlify", "api.netlify.com/build_hooks/", Path, 24), ("vercel", "api.vercel.com/v1/integrations/deploy/", Path, 30),
    ("cloudflare", "eyJhIjoi", Base64, 120), ("aws", "da2-", Alnum, 26), ("e2b", "e2b_", Hex, 40), ("daytona", "dtn_", Hex, 64),
    ("infura", "infura.io/v3/", Path, 32), ("infura", "infura.io/ws/v3/", Path, 32),
    ("alchemy", "g.alchemy.com/v2/", Path, 20), ("quicknode", "quiknode.pro/", Path, 40),
    // Code, packages and CI
    ("github", "ghp_", Alnum, 36), ("github", "gho_", Alnum, 36), ("github", "ghu_", Alnum, 36),
    ("github", "ghs_", Dotted, 36), ("github", "ghr_", Alnum, 36), ("github", "github_pat_", Word, 50),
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
    ("gitlab", "glffct-", Dotted, 20), ("gitlab", "glimt-", Dotted, 20), ("gitlab", "_gitlab_session=", Alnum, 32),
    ("buildkite", "bkaa_", Word, 50), ("buildkite", "bkaj_", Word, 50), ("buildkite", "bkar_", Word, 50),
    ("buildkite", "bkct_", Word, 50), ("buildkite", "bkpt_", Word, 50), ("buildkite", "bkpat_", Word, 50),
    ("buildkite", "bkps_", Word, 50), ("cloudsmith", "csa_", Alnum, 36), ("octopus", "API-", Upper, 26),
    ("harness", "pat.", Dotted, 68), ("harness", "sat.", Dotted, 68), ("infracost", "ico-", Alnum, 32),
    ("mergify", "mergify_application_key_", Word, 40), ("aikido", "AIK_CI_", Alnum, 20),
    ("aikido", "AIK_SECRET_", Alnum, 64), ("ionic", "ion_", Alnum, 42), ("wakatime", "waka_", Word, 36),
    ("gitlab", "glrtr-", Dotted, 20), ("gitlab", "glwt-", Dotted, 20),
    ("circleci", "CCIPRJ_", Word, 40), ("sonar", "sqco_", Alnum, 59), ("sourcegraph", "slk_", Hex, 64),
    ("dependency-track", "odt_", Word, 32), ("stackhawk", "hawk.", Dotted, 41),
    ("snyk", "snyk_uat.", Dotted, 40), ("snyk", "snyk_sat.", Dotted, 40), ("postman", "PMAT-", Alnum, 26),
    // Models
    ("anthropic", "sk-ant-", Word, 32), ("openrouter", "sk-or-", Word, 32), ("openai", "sk-", Word, 32),
    ("huggingface", "hf_", Alnum, 30), ("groq", "gsk_", Alnum, 48), ("xai", "xai-", Alnum, 60),
    ("perplexity", "pplx-", Alnum, 40), ("replicate", "r8_", Alnum, 37),
    ("fireworks", "fw_", Alnum, 22), ("cerebras", "csk-", Alnum, 40), ("nvidia", "nvapi-", Word, 50),
    ("together", "tgp_v1_", Word, 40), ("pinecone", "pcsk_", Word, 50),
    ("langsmith", "lsv2_", Word, 40), ("tavily", "tvly-", Word, 30),
    ("huggingface", "api_org_", Alnum, 34), ("wandb", "wandb_v1_", Word, 70), ("devin", "apk_", Base64, 80),
    ("devin", "cog_", Alnum, 52), ("cursor", "key_", Hex, 64), ("apify", "apify_api_", Alnum, 34),
    ("brave", "BSA", Word, 28), ("firecrawl", "fc-", Hex, 32), ("jina", "jina_", Word, 60),
    ("llamaindex", "llx-", Word, 48), ("voyage", "pa-", Word, 43), ("anyscale", "esecret_", Alnum, 26),
    ("context7", "ctx7sk-", Word, 36), ("voiceflow", "VF.DM.", Dotted, 41), ("huggingface", "hf_oauth_", Dotted, 30),
    // Payments and shops
    ("stripe", "sk_live_", Alnum, 16), ("stripe", "sk_test_", Alnum, 16),
    ("stripe", "rk_live_", Alnum, 16), ("stripe", "rk_test_", Alnum, 16),
    ("stripe", "whsec_", Base64, 24), ("elevenlabs", "sk_", Hex, 48),
    ("square", "sq0atp-", Word, 22), ("square", "sq0csp-", Word, 43), ("square", "EAAA", Base64, 60),
    ("braintree", "access_token$production$", Word, 16), ("flutterwave", "FLWSECK", Word, 18),
    ("shopify", "shpat_", Hex, 32), ("shopify", "shpss_", Hex, 32), ("shopify", "shpca_", Hex, 32),
    ("shopify", "shppa_", Hex, 32), ("shippo", "shippo_live_", Hex, 40), ("easypost", "EZAK", Alnum, 54),
    ("stripe", "sk_prod_", Alnum, 16), ("stripe", "rk_prod_", Alnum, 16), ("shippo", "shippo_test_", Hex, 40),
    ("easypost", "EZTK", Alnum, 54), ("duffel", "duffel_live_", Base64, 43), ("duffel", "duffel_test_", Base64, 43),
    ("paddle", "pdl_live_apikey_", Word, 50), ("polar", "polar_at_", Word, 20), ("polar", "polar_oat_", Word, 20),
    ("polar", "polar_pat_", Word, 20), ("ramp", "ramp_sec_", Alnum, 48), ("asaas", "$aact_", Word, 25),
    ("mercury", "mercury_production_", Word, 50), ("plaid", "access-production-", Word, 36),
    ("persona", "persona_production_", Word, 20), ("onfido", "api_live.", Word, 20),
    ("onfido", "api_live_us.", Word, 20), ("onfido", "api_live_ca.", Word, 20),
    ("stripe", "sk_org_", Word, 24), ("mercadopago", "APP_USR-", Word, 60), ("pagarme", "ak_live_", Alnum, 30),
    ("woocommerce", "cs_", Hex, 40), ("flexport", "shltm_", Word, 40), ("paypal", "A21AA", Word, 80),
    ("paddle", "pdl_sdbx_apikey_", Word, 50), ("paddle", "pdl_ntfset_", Base64, 50), ("plaid", "access-sandbox-", Word, 36),
    ("robinhood", "rh-api-", Word, 36), ("shopify", "atkn_", Hex, 64), ("recharge", "sk_1x1_", Hex, 64),
    // Messages
    ("slack", "xoxb-", Word, 20), ("slack", "xoxp-", Word, 20), ("slack", "xoxa-", Word, 20),
    ("slack", "xoxr-", Word, 20), ("slack", "xoxs-", Word, 20), ("slack", "xoxc-", Word, 20),
    ("slack", "xoxe-", Word, 20), ("slack", "xapp-", Word, 20),
    ("slack", "xoxo-", Word, 20), ("slack", "xoxe.", Word, 100), ("slack", "xoxd-", Any, 100), ("slack", "hooks.slack.com/services/", Path, 30),
    ("slack", "hooks.slack.com/workflows/", Path, 30), ("slack", "hooks.slack.com/triggers/", Path, 30),
    ("discord", "discord.com/api/webhooks/", Path, 60), ("discord", "discordapp.com/api/webhooks/", Path, 60),
    ("discord", "discord.com/api/v10/webhooks/", Path, 60), ("zapier", "hooks.zapier.com/hooks/catch/", Path, 12),
    ("teams", "webhook.office.com/webhookb2/", Path, 40), ("teams", "outlook.office.com/webhook/", Path, 40),
    ("facebook", "EAAM", Alnum, 100), ("facebook", "EAAC", Alnum, 100), ("facebook", "EAAG", Alnum, 100),
    ("twitter", "AAAAAAAAAAAAAAAAAAAAA", Any, 80), ("pinterest", "pina_", Word, 20),
    ("mailersend", "mlsn.", Alnum, 30), ("onesignal", "os_v2_", Word, 100),
    ("sendgrid", "SG.", Any, 60), ("mailgun", "key-", Hex, 32), ("brevo", "xkeysib-", Word, 64),
    ("resend", "re_", Word, 33), ("twilio", "SK", Hex, 32),
    ("discord", "MTA", Dotted, 56), ("discord", "MTE", Dotted, 56), ("discord", "MTI", Dotted, 56),
    ("discord", "MTM", Dotted, 56), ("discord", "MTQ", Dotted, 56), ("discord", "MTU", Dotted, 56),
    ("slack", "hooks.slack-gov.com/services/", Path, 30), ("slack", "xwfp-", Word, 20), ("facebook", "EAAB", Alnum, 100),
    ("slack", "hooks.slack.com/actions/", Path, 30), ("cronitor", "cronitor.link/p/", Path, 32),
    ("ifttt", "with/key/", Path, 20),
    ("brevo", "xsmtpsib-", Word, 64), ("matrix", "syt_", Word, 30), ("instagram", "IGQV", Word, 100),
    ("instagram", "IGAA", Word, 100), ("feishu", "open-apis/bot/v2/hook/", Path, 36),
    ("pubnub", "sec-c-", Base64, 48), ("tines", "tines.com/webhook/", Path, 60),
    // Data, secrets and monitoring
    ("vault", "hvs.", Word, 24), ("vault", "hvb.", Word, 24), ("doppler", "dp.pt.", Alnum, 40),
    ("doppler", "dp.st.", Dotted, 40), ("onepassword", "ops_eyJ", Base64, 100),
    ("age", "AGE-SECRET-KEY-1", Upper, 58), ("ctx", "ctxkey_", Hex, 64),
    ("databricks", "dapi", Hex, 32), ("supabase", "sbp_", Hex, 40), ("supabase", "sb_secret_", Word, 22),
    ("planetscale", "pscale_tkn_", Any, 32), ("planetscale", "pscale_pw_", Any, 32),
    ("neon", "npg_", Alnum, 12), ("grafana", "glsa_", Word, 32), ("grafana", "glc_", Base64, 32),
    ("sentry", "sntrys_", Base64, 50), ("sentry", "sntryu_", Hex, 64), ("newrelic", "NRAK-", Upper, 27),
    ("dynatrace", "dt0c01.", Dotted, 80), ("posthog", "phx_", Word, 40), ("prefect", "pnu_", Alnum, 36),
    ("onepassword", "A3-", Serial, 34), ("vault", "hvr.", Word, 24), ("doppler", "dp.ct.", Alnum, 40),
    ("doppler", "dp.sa.", Alnum, 40), ("planetscale", "pscale_oauth_", Any, 32), ("neon", "napi_", Alnum, 64),
    ("clickhouse", "4b1d", Alnum, 38), ("cockroach", "CCDB1_", Word, 60), ("datastax", "AstraCS:", Alnum, 20),
    ("mongodb", "mdb_sa_sk_", Word, 40), ("elastic", "essu_", Base64, 60), ("grafana", "eyJrIjoi", Base64, 70),
    ("newrelic", "NRII-", Word, 32), ("rootly", "rootly_", Hex, 64), ("devcycle", "dvc_server_", Word, 16),
    ("unkey", "unkey_", Alnum, 20), ("zuplo", "zpka_", Word, 41), ("samsara", "samsara_api_", Alnum, 26),
    ("doppler", "dp.scim.", Alnum, 40), ("doppler", "dp.audit.", Alnum, 40), ("newrelic", "NRIQ-", Word, 25),
    ("newrelic", "NRAA-", Hex, 27), ("dynatrace", "dt0s", Dotted, 90), ("sentry", "sntrya_", Hex, 64),
    ("sentry", "sntryi_", Hex, 64), ("datadog", "ddapp_", Alnum, 30), ("datadog", "ddpat_", Word, 34),
    ("honeycomb", "hcaik_", Alnum, 58), ("honeycomb", "hcxik_", Alnum, 58), ("axiom", "xaat-", Word, 36),
    ("axiom", "xapt-", Word, 36), ("logfire", "pylf_v", Word, 40), ("xata", "xau_", Alnum, 32),
    ("aiven", "AVNS_", Word, 19), ("confluent", "cflt", Base64, 60), ("tinybird", "p.eyJ", Dotted, 80),
    ("supabase", "sbp_oauth_", Hex, 40), ("supabase", "sbp_v0_", Hex, 40), ("adafruit", "aio_", Alnum, 28),
    ("age", "AGE-SECRET-KEY-PQ-1", Upper, 58), ("healthchecks", "hc-ping.com/", Path, 22),
    ("ubidots", "BBFF-", Alnum, 30), ("nightfall", "NF-", Alnum, 32), ("ory", "ory_pat_", Alnum, 32),
    ("ory", "ory_at_", Dotted, 80), ("ory", "ory_rt_", Dotted, 80), ("trigger", "tr_prod_", Alnum, 20),
    ("launchdarkly", "sdk-", Word, 36), ("inngest", "signkey-prod-", Hex, 64), ("configcat", "configcat-sdk-1/", Path, 45),
    // Work
    ("linear", "lin_api_", Alnum, 40), ("notion", "ntn_", Alnum, 40), ("notion", "secret_", Alnum, 43),
    ("figma", "figd_", Word, 40), ("hubspot", "pat-na1-", Word, 36), ("hubspot", "pat-eu1-", Word, 36),
    ("contentful", "CFPAT-", Word, 43), ("typeform", "tfp_", Any, 40), ("mapbox", "sk.eyJ", Dotted, 60),
    ("adobe", "p8e-", Word, 32), ("frame-io", "fio-u-", Base64, 64), ("readme", "rdme_", Alnum, 70),
    ("canva", "cnvca", Word, 51), ("intra", "s-s4t2", Word, 66), ("lichess", "lip_", Alnum, 20),
    ("settlemint", "sm_pat_", Alnum, 16), ("settlemint", "sm_aat_", Alnum, 16), ("settlemint", "sm_sat_", Alnum, 16),
    ("dropbox", "sl.", Any, 130), ("thunderstore", "tss_", Alnum, 20),
    ("airtable", "pat", Dotted, 79), ("figma", "figp_", Word, 40), ("figma", "figu_", Word, 40),
    ("hubspot", "pat-na2-", Word, 36), ("linear", "lin_oauth_", Alnum, 40), ("zoho", "1000.", Dotted, 65),
    ("proof", "prf_", Word, 32), ("fleetbase", "flb_live_", Alnum, 20),
    ("jwt", "eyJ", Dotted, 30),
];

/// Tokens whose marker is in the middle: the service, the alphabet and least length of what is
/// before the marker, the marker, and the same for what is after it.
#[rustfmt::skip]
pub(super) const INFIXES: &[(&str, Alphabet, usize, &str, Alphabet, usize)] = &[
    ("telegram", Digits, 8, ":AA", Word, 33), ("terraform", Alnum, 14, ".atlasv1.", Base64, 60),
    ("azure", Dotted, 4, "Q~", Dotted, 31), ("azure", Base64, 52, "JQQJ99", Base64, 20),
    ("maxmind", Word, 36, "_mmk", Alnum, 0), ("authress", Dotted, 13, ".acc_", Any, 40),
    ("authress", Dotted, 13, ".acc-", Any, 40), ("mailchimp", Hex, 32, "-us", Digits, 1),
    ("salesforce", Alnum, 15, "!A", Dotted, 80),
    ("k3s", Alnum, 67, "::server:", Word, 16), ("k3s", Alnum, 67, "::node:", Word, 16),
    ("newrelic", Alnum, 36, "NRAL", Alnum, 0), ("azure", Base64, 76, "+ASt", Base64, 8),
    ("azure", Base64, 76, "ACDb", Base64, 8), ("azure", Word, 44, "AzFu", Base64, 8),
    ("azure", Alnum, 33, "AzCa", Base64, 7), ("azure", Base64, 42, "+ACR", Base64, 6),
];

/// Prefixes that ordinary words and encoded data begin with too. Their tokens have one length.
#[rustfmt::skip]
pub(super) const SHORT: &[&str] = &[
    "AKIA", "ASIA", "ABIA", "AKID", "cio", "oy2", "SK", "EAAA", "re_", "npg_", "4b1d", "lip_", "BSA",
    "fc-", "pa-", "sdk-", "da2-", "cs_", "NF-", "aio_", "cflt", "+ASt", "ACDb", "AzFu", "AzCa", "+ACR",
];
