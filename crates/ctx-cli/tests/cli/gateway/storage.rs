//! What the gateway keeps on disk.

use std::fs;
use std::path::Path;

use ctx_gateway::Agent;
use serde_json::json;

use super::driver::{output, secret};
use super::history::{Run, has_job};

const JOURNAL: &str = "ctx/conversations/codex.first.jsonl";

#[tokio::test]
async fn cuts_and_originals_outlast_a_kill_in_mid_write_and_a_compaction() {
    let mut run = Run::new(Agent::Codex).await;
    let cut = run.until_cut().await;
    run.gateway.kill();
    let path = run.gateway.sandbox.path(JOURNAL);
    fs::write(&path, fs::read_to_string(&path).unwrap() + r#"{"said": {"ke"#).unwrap();
    run.gateway.restart();
    assert_eq!(run.send().await.body, cut.body);
    run.talk.items = vec![json!({"type": "compaction", "encrypted_content": "opaque"})];
    run.talk.run("true", "");
    run.send().await;
    let search = json!({"search": "job 1 has finished part 100 "});
    assert!(
        run.gateway.recall(&json!({"threadId": "first"}), &search).contains("part 100 of its work")
    );
    assert!(run.gateway.recall(&json!({"threadId": "other"}), &search).contains("has no record"));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
}

#[tokio::test]
async fn a_file_from_a_newer_ctx_is_left_alone_and_requests_are_still_masked() {
    let mut run = Run::new(Agent::Codex).await;
    let newer = "{\"version\": 99}\n";
    run.gateway.sandbox.write(JOURNAL, newer).unwrap();
    run.talk.run("env", &format!("{}\n{}", secret(1), output(1)));
    let sent = run.send().await;
    assert!(has_job(&sent, 1) && !sent.body.contains(&secret(1)));
    assert_eq!(fs::read_to_string(run.gateway.sandbox.path(JOURNAL)).unwrap(), newer);
}

#[tokio::test]
async fn a_damaged_file_stops_its_conversation_and_an_empty_one_is_written_anew() {
    let mut run = Run::new(Agent::Codex).await;
    run.talk.run("true", "");
    run.send().await;
    run.gateway.kill();
    let path = run.gateway.sandbox.path(JOURNAL);
    let whole = fs::read_to_string(&path).unwrap();
    for (damaged, line) in [(whole.replacen("\n{", "\n?", 1), 2), (format!("?{whole}"), 1)] {
        fs::write(&path, &damaged).unwrap();
        run.gateway.restart();
        let request = run.talk.head(&run.gateway).body(run.talk.body().to_string());
        let refusal = request.send().await.unwrap().text().await.unwrap();
        assert!(refusal.contains(&format!("line {line} of {}", path.display())), "{refusal}");
        assert!(
            run.provider.requests().is_empty() && fs::read_to_string(&path).unwrap() == damaged
        );
    }
    fs::write(&path, "").unwrap();
    run.send().await;
    assert!(fs::read_to_string(&path).unwrap().contains("Begin first."));
}

/// `tests/stored/v2` has what ctx 0.2.0 stored of these conversations, and the request that it sent last.
#[tokio::test]
async fn a_conversation_that_an_earlier_ctx_has_cut_goes_on_with_the_same_bytes() {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored");
    let sample = |name: String| {
        zstd::decode_all(&fs::read(samples.join("v2").join(name)).unwrap()[..]).unwrap()
    };
    for (agent, jobs) in [(Agent::Claude, 24), (Agent::Codex, 21)] {
        let mut run = Run::new(agent).await;
        let (name, sandbox) = (agent.name(), &run.gateway.sandbox);
        sandbox
            .write("ctx/keys/mask.json", fs::read(samples.join("v1/home/keys/mask.json")).unwrap())
            .unwrap();
        sandbox
            .write(
                &format!("ctx/conversations/{name}.first.jsonl"),
                sample(format!("{name}.first.jsonl.zst")),
            )
            .unwrap();
        run.talk.say("user", &format!("Use {}.", secret(1)));
        for job in 0..jobs {
            run.talk.run(&format!("./job {job}"), &output(job));
        }
        // The second gateway reads the file as the first has written it anew.
        for _ in 0..2 {
            let sent = run.send().await;
            assert!(
                !has_job(&sent, 1)
                    && sent.body.as_bytes() == sample(format!("{name}.sent.json.zst"))
            );
            run.gateway.restart();
        }
    }
}

#[tokio::test]
async fn the_diagnostic_log_has_each_request_and_none_of_its_content() {
    let mut run = Run::new(Agent::Codex).await;
    run.talk.run("./job 1", &output(1));
    run.send().await;
    let logs = run.gateway.sandbox.path("ctx/gateway/logs").read_dir().unwrap();
    let text: String = logs.map(|log| fs::read_to_string(log.unwrap().path()).unwrap()).collect();
    assert!(text.contains("codex.first") && text.contains("status=200"), "{text}");
    assert!(!text.contains("job") && !text.contains("ctx-"), "{text}");
}
