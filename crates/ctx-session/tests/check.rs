//! The last check of a request finds each kind of fault, and a thread sends nothing that it has refused.

use std::collections::BTreeSet;

use ctx_egress::{Author, Masker, Vault};
use ctx_home::Home;
use ctx_prune::Profile;
use ctx_session::thread::{HostRules, Incoming, SharedValues, Thread, ThreadNotice};
use ctx_session::{RequestCheck, Violation};
use ctx_store::Header;
use ctx_wire::{Body, Dialect, Edit, Fault, Format, Outline, Part, Provider, Responses};
use serde_json::{Value, json};

fn secret() -> String {
    ["k3Qz", "9vXw", "7bLp", "2mRd"].concat()
}

fn step(id: &str, output: &str) -> [Value; 2] {
    let arguments = json!({"cmd": format!("./job {id}")}).to_string();
    [
        json!({"type": "function_call", "call_id": id, "name": "exec_command", "arguments": arguments}),
        json!({"type": "function_call_output", "call_id": id, "output": output}),
    ]
}

fn checked(
    check: &mut RequestCheck,
    given: &Value,
    sent: &Value,
    vault: &Vault,
) -> Result<(), Violation> {
    let texts = [given.to_string(), sent.to_string()];
    let [given, sent] = texts.each_ref().map(|text| Body::parse(&Responses, text).unwrap());
    check.check(&Responses, &given, &sent, Some(vault))
}

#[test]
fn a_known_secret_is_found_wherever_it_is_and_however_late_it_became_known() {
    let bare = format!("it is {}", secret());
    for body in [
        json!({"input": step("a", &bare)}),
        json!({"instructions": bare}),
        json!({"input": [{"type": "mcp_call", "arguments": {&bare: 1}}]}),
    ] {
        let (mut check, mut vault) = (RequestCheck::default(), Vault::new(Masker::blank()));
        assert_eq!(checked(&mut check, &body, &body, &vault), Ok(()));
        vault.observe(format!("API_KEY={}", secret()), Author::Other);
        let stand_in = vault.masked().next().unwrap().0.to_owned();
        assert_eq!(
            checked(&mut check, &body, &body, &vault),
            Err(Violation::KnownSecret(stand_in.clone()))
        );
        let masked = body.to_string().replace(&secret(), &stand_in).parse().unwrap();
        assert_eq!(checked(&mut check, &body, &masked, &vault), Ok(()));
    }
}

#[test]
fn a_broken_rule_counts_only_if_the_host_did_not_break_it() {
    let [call, output] = step("a", "Done.");
    let (whole, broken) = (json!({"input": [call, output]}), json!({"input": [output]}));
    let (mut check, vault) = (RequestCheck::default(), Vault::new(Masker::blank()));
    let fault = Fault::ResultWithoutCall("a".into());
    assert_eq!(checked(&mut check, &whole, &broken, &vault), Err(Violation::Order(fault)));
    assert_eq!(checked(&mut check, &broken, &broken, &vault), Ok(()));
}

/// The Responses format, with a fault: a fold leaves its results behind.
struct Faulty;

impl Format for Faulty {
    fn history_fields(&self) -> &'static [&'static str] {
        Responses.history_fields()
    }

    fn splits_replies(&self) -> bool {
        Responses.splits_replies()
    }

    fn pieces(&self, item: Value) -> Vec<Value> {
        Responses.pieces(item)
    }

    fn part(&self, piece: Value, host_texts: &[&str]) -> Part {
        Responses.part(piece, host_texts)
    }

    fn edited(&self, items: Vec<Value>, edits: &[Edit]) -> Vec<Value> {
        let keep_results = |(item, edit): (&Value, &Edit)| {
            if item["output"].is_null() { edit.clone() } else { Edit::Keep }
        };
        let edits: Vec<Edit> = items.iter().zip(edits).map(keep_results).collect();
        Responses.edited(items, &edits)
    }

    fn faults(&self, history: &[&Outline]) -> BTreeSet<Fault> {
        Responses.faults(history)
    }
}

#[test]
fn a_cut_that_would_break_a_rule_is_taken_back_and_the_request_still_goes_masked() {
    let folder = tempfile::tempdir().unwrap();
    let host = HostRules {
        name: "test",
        profile: Profile::default(),
        dialect: Dialect::plain(&Faulty),
        provider: Provider::OpenAi,
        least_window: 1_000_000,
    };
    let mut thread =
        Thread::open_or_new(&Home::at(folder.path()), host, "test.1", Header::default());
    let mut items = vec![json!({"role": "user", "content": format!("API_KEY={}", secret())})];
    for job in 0..50 {
        items.extend(step(&job.to_string(), &format!("job {job} is at work\n").repeat(600)));
        let given = json!({"model": "gpt-5.5", "tools": [{"name": "ctx_recall"}], "input": items})
            .to_string();
        let body = Body::parse(&Faulty, &given).unwrap();
        let outgoing =
            thread.prepare(&body, &Incoming::to("localhost"), &SharedValues::default()).unwrap();
        let sent = outgoing.json.as_deref().unwrap();
        assert!(!sent.contains(&secret()) && !sent.contains("[ctx omitted"));

        let mut answer = ctx_wire::answer::Report::default();
        answer.note(&json!({"usage": {"input_tokens": sent.len() / 4, "output_tokens": 20}}));
        thread.note_answer(&outgoing, &answer);
    }
    let notices = thread.take_notices();
    assert_eq!(
        notices.iter().filter(|notice| matches!(notice, ThreadNotice::CutLeftOut(_))).count(),
        1
    );
}
