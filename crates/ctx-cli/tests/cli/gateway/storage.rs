//! What the gateway keeps on disk.

use std::fs;
use std::path::Path;

use ctx_gateway::Agent;
use serde_json::json;

use super::driver::{Talk, output, secret};
use super::history::{Run, has_job};

const STORE: &str = "ctx/conversations/store.sqlite";

impl Run {
    /// Stops the gateway, runs `sql` on its store, and starts it again.
    fn alter_store(&mut self, sql: &str) {
        self.gateway.kill();
        let store = rusqlite::Connection::open(self.gateway.sandbox.path(STORE)).unwrap();
        store.execute_batch(sql).unwrap();
        drop(store);
        self.gateway.restart();
    }

    /// What the host is told of a request that must not leave.
    async fn refusal(&self) -> String {
        let request = self.talk.head(&self.gateway).body(self.talk.body().to_string());
        let told = request.send().await.unwrap().text().await.unwrap();
        assert!(self.provider.requests().is_empty(), "{told}");
        told
    }

    fn compact(&mut self) {
        self.talk.items = vec![json!({"type": "compaction", "encrypted_content": "opaque"})];
    }

    fn search(&self, thread: &str, text: &str) -> String {
        self.gateway.recall(&json!({"threadId": thread}), &json!({"search": text}))
    }
}

#[tokio::test]
async fn cuts_and_originals_outlast_a_kill_and_a_compaction() {
    let mut run = Run::new(Agent::Codex).await;
    let cut = run.until_cut().await;
    run.gateway.restart();
    assert_eq!(run.send().await.body, cut.body);
    run.compact();
    run.talk.run("true", "");
    run.send().await;
    assert!(run.search("first", "job 1 has finished part 100 ").contains("part 100 of its work"));
    assert!(run.search("other", "job 1").contains("has no record"));
    #[cfg(unix)]
    for file in run.gateway.sandbox.path("ctx/conversations").read_dir().unwrap() {
        let mode = std::os::unix::fs::MetadataExt::mode(&file.unwrap().metadata().unwrap());
        assert_eq!(mode & 0o777, 0o600);
    }
}

#[tokio::test]
async fn altered_text_is_never_recalled_and_the_next_request_mends_it() {
    let mut run = Run::new(Agent::Codex).await;
    let cut = run.until_cut().await;
    run.alter_store("UPDATE messages SET pieces = replace(pieces, 'job 1 has', 'job 1 had')");
    assert!(run.search("first", "job 1 ha").contains("cannot read all of its record"));
    assert_eq!(run.send().await.body, cut.body);
    assert!(run.search("first", "job 1 ha").contains("job 1 has finished"));
}

#[tokio::test]
async fn damage_that_no_request_can_mend_stops_its_conversation_until_a_reset() {
    let password = &secret(1)[4..];
    for damage in [
        "UPDATE messages SET pieces = replace(pieces, 'DB_PASSWORD', 'DB_PASSWORT')",
        "UPDATE entries SET json = '' WHERE json = '\"compacted\"'",
    ] {
        let mut run = Run::new(Agent::Codex).await;
        run.talk.run("cat .env", &format!("DB_PASSWORD={password}"));
        run.send().await;
        run.compact();
        run.talk.run("cat log", &format!("Logged in with {password}."));
        assert!(!run.send().await.body.contains(password));
        run.alter_store(damage);

        let refusal = run.refusal().await;
        assert!(
            refusal.contains(STORE) && refusal.contains("`ctx reset --session first`"),
            "{refusal}"
        );
        let mut fork = run.talk.clone();
        fork.id = "fork".into();
        let answer = fork.head(&run.gateway).body(fork.body().to_string()).send().await.unwrap();
        assert!(answer.text().await.unwrap().contains("is damaged"));
        Talk::new(Agent::Codex, "other").send(&run.gateway).await;

        assert!(
            run.gateway.ctx(&["reset", "--session", "first"]).contains("Dropped the damaged part")
        );
        run.send().await;
    }
}

#[tokio::test]
async fn with_a_store_that_cannot_be_read_only_a_new_conversation_goes_on() {
    for (sql, cause) in
        [("PRAGMA user_version = 99", "upgrade ctx"), ("DROP TABLE entries", "is damaged")]
    {
        let mut run = Run::new(Agent::Codex).await;
        run.talk.run("true", "");
        run.send().await;
        run.alter_store(sql);
        let refusal = run.refusal().await;
        assert!(refusal.contains(STORE) && refusal.contains(cause), "{refusal}");

        run.talk = Talk::new(Agent::Codex, "new");
        run.send().await;
        run.talk.run("env", &format!("{}\n{}", secret(1), output(1)));
        let sent = run.send().await;
        assert!(has_job(&sent, 1) && !sent.body.contains(&secret(1)));
    }
}

#[tokio::test]
async fn an_empty_store_is_written_anew() {
    let mut run = Run::new(Agent::Codex).await;
    run.talk.run("./job 1", &output(1));
    run.send().await;
    run.gateway.kill();
    fs::write(run.gateway.sandbox.path(STORE), "").unwrap();
    run.gateway.restart();
    run.send().await;
    assert!(run.search("first", "job 1 has").contains("finished"));
}

#[tokio::test]
async fn a_store_that_is_emptied_under_a_running_gateway_is_written_anew() {
    let mut run = Run::new(Agent::Codex).await;
    run.talk.run("./job 1", &output(1));
    run.send().await;
    fs::write(run.gateway.sandbox.path(STORE), "").unwrap();
    run.talk.id = "second".into();
    run.send().await;
    assert!(run.search("second", "job 1 has").contains("finished"));
}

#[tokio::test]
async fn a_damaged_branch_stops_only_its_own_terminal_until_a_reset() {
    let mut run = Run::new(Agent::Codex).await;
    run.talk.run("true", "");
    let mut other = run.talk.clone();
    other.say("user", "Do something else.");
    for job in 1..3 {
        run.talk.run("./job", &output(job));
    }
    run.send().await;
    other.send(&run.gateway).await;
    run.provider.take_requests();
    run.alter_store(
        "UPDATE entries SET json = '' WHERE id = (SELECT tip FROM branches ORDER BY rank LIMIT 1)",
    );

    assert!(run.refusal().await.contains("is damaged"));
    other.send(&run.gateway).await;
    assert_eq!(run.provider.take_requests().len(), 1);
    assert!(run.gateway.ctx(&["reset", "--session", "first"]).contains("Dropped the damaged part"));
    assert!(has_job(&*run.send().await, 2));
}

#[tokio::test]
async fn a_terminal_keeps_its_cuts_while_another_compacts_and_rewinds() {
    let mut run = Run::new(Agent::Codex).await;
    let cut = run.until_cut().await;
    let mut other = run.talk.clone();
    other.items = vec![json!({"type": "compaction", "encrypted_content": "opaque"})];
    other.run("true", "");
    for rewinds in [1, 1, 10] {
        for attempt in 0..rewinds {
            let mut rewound = other.clone();
            rewound.say("user", &format!("Try way {attempt}."));
            rewound.send(&run.gateway).await;
        }
        run.provider.take_requests();
        assert_eq!(run.send().await.body, cut.body, "after {rewinds}");
    }
}

#[tokio::test]
async fn a_later_file_of_an_earlier_ctx_does_not_hide_what_is_stored() {
    let password = &secret(1)[4..];
    let mut run = Run::new(Agent::Codex).await;
    run.talk.run("cat .env", &format!("DB_PASSWORD={password}"));
    run.send().await;
    run.gateway.kill();
    let header = json!({"version": 1, "agent": "codex", "cwd": "/work", "logFolders": []});
    run.gateway
        .sandbox
        .write("ctx/conversations/codex.first.jsonl", format!("{header}\n"))
        .unwrap();
    run.gateway.restart();
    run.compact();
    run.talk.run("cat log", &format!("Logged in with {password}."));
    assert!(!run.send().await.body.contains(password));
}

#[tokio::test]
async fn a_damaged_store_goes_with_a_purge() {
    let mut run = Run::new(Agent::Codex).await;
    run.send().await;
    run.gateway.kill();
    let store = run.gateway.sandbox.path(STORE);
    fs::remove_dir_all(store.parent().unwrap()).unwrap();
    run.gateway.sandbox.write(STORE, "not a database, and long enough to be read as one").unwrap();
    let said = run.gateway.ctx(&["uninstall", "codex", "--purge"]);
    assert!(!store.exists(), "{said}");
}

#[tokio::test]
async fn a_damaged_file_of_an_earlier_ctx_stops_its_conversation_too() {
    let run = Run::new(Agent::Codex).await;
    let file = "ctx/conversations/codex.first.jsonl";
    let header = json!({"version": 1, "agent": "codex", "cwd": "/work", "logFolders": []});
    run.gateway.sandbox.write(file, format!("{header}\n?\n")).unwrap();
    assert!(run.refusal().await.contains(file));
    run.gateway.ctx(&["reset", "--session", "first"]);
    run.send().await;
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
        // The second gateway reads it from the store, where the first has put it.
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
