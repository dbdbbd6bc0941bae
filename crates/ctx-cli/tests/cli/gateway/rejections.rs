//! A cut is taken back only when it was the cause of an error.

use std::sync::Arc;

use ctx_gateway::Agent;
use ctx_preflight::{Answer, Received};

use super::driver::{AGENTS, output};
use super::history::{Run, has_job};

/// Runs jobs until one is cut, and has the provider answer that request and the next with `errors`.
/// It gives whether each of those requests had the cut.
async fn fail_first_cut(run: &mut Run, errors: &[(u16, &str)]) -> Vec<bool> {
    let fail = |&(status, message): &(u16, &str)| Answer::Fail(status, message.into());
    for job in 0..70 {
        let first = fail(&errors[0]);
        let if_cut =
            |sent: &Received| if sent.omissions().is_empty() { Answer::text(".") } else { first };
        run.provider.reset([Answer::with(if_cut)].into_iter().chain(errors[1..].iter().map(fail)));
        run.talk.run(&format!("./job {job}"), &output(job));
        let request = run.talk.head(&run.gateway).body(run.talk.body().to_string());
        request.send().await.unwrap().text().await.unwrap();
        let requests = run.provider.take_requests();
        if requests[0].status != 200 {
            return requests.iter().map(|sent| !has_job(sent, 1)).collect();
        }
    }
    panic!("nothing was cut");
}

async fn after_more_jobs(run: &mut Run) -> Arc<Received> {
    for job in 100..140 {
        run.talk.run(&format!("./job {job}"), &output(job));
        run.send().await;
    }
    run.send().await
}

#[tokio::test]
async fn cuts_end_only_if_the_request_fails_twice_with_the_cut_and_succeeds_without() {
    const FILTERED: (u16, &str) = (400, "Output blocked by a filter");
    const MISPLACED: (u16, &str) = (400, "messages.3: unexpected block");
    const BUSY: (u16, &str) = (529, "Overloaded");
    for agent in AGENTS {
        for (errors, tries, cuts_go_on) in [
            (&[BUSY][..], &[true][..], true),
            (&[FILTERED], &[true, true], true),
            (&[FILTERED, FILTERED, FILTERED], &[true, true, false], true),
            (&[MISPLACED, BUSY], &[true, false], true),
            (&[FILTERED, FILTERED], &[true, true, false], false),
        ] {
            let mut run = Run::new(agent).await;
            assert_eq!(fail_first_cut(&mut run, errors).await, tries, "{errors:?}");
            assert_eq!(!has_job(&*after_more_jobs(&mut run).await, 1), cuts_go_on, "{errors:?}");
        }
    }
}

#[tokio::test]
async fn a_request_that_cannot_have_reasoning_dropped_is_cut_only_between_tasks() {
    let mut run = Run::new(Agent::Claude).await;
    let send = async |run: &Run| {
        let mut body = run.talk.body();
        body["model"] = "claude-opus-5-5".into();
        run.talk
            .head(&run.gateway)
            .body(body.to_string())
            .send()
            .await
            .unwrap()
            .text()
            .await
            .unwrap();
        run.provider.take_requests().pop().unwrap()
    };
    for job in 0..70 {
        send(&run).await;
        run.talk.run(&format!("./job {job}"), &output(job));
        let reply = run.talk.items.len() - 2;
        let thought =
            serde_json::json!({"type": "thinking", "thinking": "Next.", "signature": "bound"});
        run.talk.items[reply]["content"].as_array_mut().unwrap().insert(0, thought);
    }
    assert!(send(&run).await.omissions().is_empty());
    run.talk.say("assistant", "All done.");
    run.talk.say("user", "Go on.");
    let sent = send(&run).await;
    assert!(!sent.omissions().is_empty() && !sent.body.contains("signature"));
    assert_eq!(sent.header("anthropic-beta"), "");
}

#[tokio::test]
async fn cuts_go_on_if_the_reasoning_was_the_cause() {
    const UNSIGNED: (u16, &str) = (400, "Invalid signature");
    let mut run = Run::new(Agent::Claude).await;
    run.send().await;
    let thought = serde_json::json!({"type": "thinking", "thinking": "Next.", "signature": "old"});
    run.talk.say("assistant", "I begin.");
    run.talk.items[1]["content"].as_array_mut().unwrap().insert(0, thought);
    run.talk.say("user", "Go on.");
    assert_eq!(fail_first_cut(&mut run, &[UNSIGNED, UNSIGNED]).await, [true, false, false]);
    assert!(!has_job(&*after_more_jobs(&mut run).await, 1));
}
