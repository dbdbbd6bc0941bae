//! Output that code mode quotes as JSON is masked just as the plain output is.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use ctx_egress::Private;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::forms::{filled, views};
use crate::{ALNUM, forms, mask, masker, printed, random, values};

/// The ways in which a script reports one output.
const REPORTS: &[fn(&str) -> String] = &[
    |output| report(output).to_string(),
    |output| format!("Script completed\nWall time 0.1 seconds\nOutput:\n{}\n", report(output)),
    |output| format!("{:#}", report(output)),
    |output| format!("{}\n{}{}", report("ok\n"), report(output), report("assert done;\n")),
    |output| json!([report("a = 1;\n"), report(output)]).to_string(),
    |output| Value::from(report(output).to_string()).to_string(),
    |output| json!({ "result": report(output).to_string() }).to_string(),
    |output| report(&report(output).to_string()).to_string(),
    // Go escapes these for the sake of HTML.
    |output| report(output).to_string().replace('<', r"\u003c").replace('>', r"\u003e"),
];

fn report(output: &str) -> Value {
    json!({ "exit_code": 0, "output": output })
}

/// The reports of `output` that are masked otherwise than it is. Equal stand-ins show equal values.
fn differences(output: &str) -> Vec<String> {
    let masked = mask(output);
    let pairs = REPORTS.iter().map(|report| (mask(&report(output)), report(&masked)));
    pairs.filter(|(actual, expected)| actual != expected).map(|(actual, _)| actual).collect()
}

#[test]
fn every_form_is_masked_alike_in_a_report() {
    let mut rng = Rng::with_seed(1);
    let tables = [
        forms::SECRETS,
        forms::ORDINARY,
        printed::SECRETS,
        printed::ORDINARY,
        values::BARE,
        values::NAMED,
    ];
    let mut wrong = Vec::new();
    for form in tables.concat() {
        let text = filled(form, &mut rng);
        let shown: Vec<String> = views(&text).collect();
        wrong.extend(differences(&text));
        wrong.extend(differences(&shown[rng.usize(..shown.len())]));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn keys_encodings_and_escapes_are_masked_alike_in_a_report() {
    let mut rng = Rng::with_seed(2);
    let lines = [64; 4].map(|width| random(&mut rng, ALNUM, width)).join("\n");
    let [token, password] = [36, 12].map(|length| random(&mut rng, ALNUM, length));
    let encoded = BASE64_STANDARD.encode(format!("{:50}ghp_{token}", ""));
    for output in [
        format!("-----BEGIN {0}-----\n{lines}\n-----END {0}-----\n", "PRIVATE KEY"),
        lines,
        format!("{}\n{}\n", &encoded[..76], &encoded[76..]),
        format!("DB_PASSWORD='{password}\"\\x'\nagain: {password}\"\\x\n"),
        format!("A=1$\nAPI_KEY={token}$\n"),
        format!("API_KEY={password}\x1b[31m{token}\x1b[m\n"),
    ] {
        assert_ne!(mask(&output), output);
        assert_eq!(differences(&output), [""; 0]);
    }
}

#[test]
fn a_files_only_word_is_found_in_a_report() {
    for report in REPORTS {
        let text = report("marmalade\n");
        let found = masker(&Private::default()).find_in_file("secrets/db", text.as_bytes());
        assert!(found.iter().any(|finding| *finding.value(text.as_bytes()) == *b"marmalade"));
    }
}
