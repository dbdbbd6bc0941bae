//! Checks a stored report against this build.

use crate::report::{INCONCLUSIVE, Status};
use crate::{EvalError, Report, evaluate};

/// The report that this build was packaged with.
pub const PACKAGED_JSON: &str = include_str!("../packaged/report.json");
/// The packaged report, as Markdown.
pub const PACKAGED_MARKDOWN: &str = include_str!("../packaged/report.md");
/// The `results.v1` digest that this build commits to. No tool updates it, since different results
/// need a new corpus or protocol.
const COMMITMENT: &str = "a0fe9e9d8d447c18bd2f7f42f67d81738d7cbb8fb535a99905cea9d6c19ce850";

/// Each check of a stored report, with whether it holds.
pub fn verify(json: &[u8], markdown: &[u8]) -> Result<Vec<(String, bool)>, EvalError> {
    let schema = "report.json has the schema's fields and no others";
    let report: Report = match serde_json::from_slice(json) {
        Ok(report) => report,
        Err(error) => return Ok(vec![(format!("{schema}: {error}"), false)]),
    };
    let claims = [
        report.empirical,
        report.product_ready,
        report.host_lifecycle_validated,
        report.native_pi_session_validated,
    ];
    let gate = &report.selected_model_gate;
    let claims_nothing_live = claims == [false; 4]
        && report.overall_decision == INCONCLUSIVE
        && (gate.status, gate.live_calls, report.metrics.actual_live_calls)
            == (Status::NotRun, 0, 0);
    let results = report.results_digest().map(|digest| digest.to_string()).unwrap_or_default();
    let (fresh, again) = (evaluate()?, evaluate()?);
    Ok(vec![
        (schema.into(), report.schema_version == 1),
        ("it claims no live call, no validated host and no decision".into(), claims_nothing_live),
        ("reportDigest is its digest".into(), report.report_digest == report.digest()),
        (
            format!("its results, {results}, are those that this build commits to"),
            results == COMMITMENT,
        ),
        ("two fresh runs agree".into(), fresh == again),
        ("report.json is a fresh run, byte for byte".into(), fresh.to_json().as_bytes() == json),
        (
            "report.md is a fresh run, byte for byte".into(),
            fresh.to_markdown().as_bytes() == markdown,
        ),
    ])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failed(json: &str, markdown: &str) -> String {
        let checks = verify(json.as_bytes(), markdown.as_bytes()).unwrap().into_iter();
        checks.filter(|(_, holds)| !holds).map(|(what, _)| what).collect()
    }

    #[test]
    fn a_changed_byte_or_an_unknown_field_fails() {
        assert_eq!(failed(PACKAGED_JSON, PACKAGED_MARKDOWN), "");
        assert!(
            failed(PACKAGED_JSON, &PACKAGED_MARKDOWN.replacen('1', "2", 1)).contains("report.md")
        );
        assert!(
            failed(&PACKAGED_JSON.replacen(' ', "\t", 1), PACKAGED_MARKDOWN)
                .contains("byte for byte")
        );
        let extra = PACKAGED_JSON.replacen("\"tasks\"", "\"extra\": 1, \"tasks\"", 1);
        assert!(failed(&extra, PACKAGED_MARKDOWN).contains("unknown field"));
    }

    #[test]
    fn a_false_claim_fails_even_with_its_digest_recomputed() {
        type FalseClaim = (fn(&mut Report), &'static str);
        let false_claims: [FalseClaim; 8] = [
            (|r| r.empirical = true, "claims no"),
            (|r| r.product_ready = true, "claims no"),
            (|r| r.host_lifecycle_validated = true, "claims no"),
            (|r| r.native_pi_session_validated = true, "claims no"),
            (|r| r.overall_decision = "go".into(), "claims no"),
            (|r| r.selected_model_gate.live_calls = 1, "claims no"),
            (|r| r.metrics.actual_live_calls = 1, "claims no"),
            (|r| r.gates[10].status = Status::Passed, "commits to"),
        ];
        for (add_false_claim, check) in false_claims {
            let mut report: Report = serde_json::from_str(PACKAGED_JSON).unwrap();
            add_false_claim(&mut report);
            report.report_digest = report.digest();
            let failed = failed(&report.to_json(), &report.to_markdown());
            assert!(failed.contains(check) && !failed.contains("reportDigest"), "{failed}");
        }
    }
}
