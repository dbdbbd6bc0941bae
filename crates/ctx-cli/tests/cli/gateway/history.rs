//! Histories that do not simply grow.

use std::sync::Arc;

use ctx_gateway::Agent;
use ctx_preflight::{Provider, Received};
use serde_json::json;

use super::driver::{AGENTS, Gateway, Talk, output};

pub(super) struct Run {
    pub(super) provider: Provider,
    pub(super) gateway: Gateway,
    pub(super) talk: Talk,
}

impl Run {
    pub(super) async fn new(agent: Agent) -> Self {
        let provider = Provider::start().await.unwrap();
        Self {
            gateway: Gateway::start(agent, &provider.url()),
            provider,
            talk: Talk::new(agent, "first"),
        }
    }

    pub(super) async fn send(&self) -> Arc<Received> {
        self.talk.send(&self.gateway).await;
        self.provider.take_requests().pop().unwrap()
    }

    /// Runs jobs until job 1 has been cut, and returns that request.
    pub(super) async fn until_cut(&mut self) -> Arc<Received> {
        for job in 0..70 {
            self.talk.run(&format!("./job {job}"), &output(job));
            let sent = self.send().await;
            if job > 1 && !has_job(&sent, 1) {
                return sent;
            }
        }
        panic!("nothing was cut");
    }
}

pub(super) fn has_job(request: &Received, job: usize) -> bool {
    request.body.contains(&format!("job {job} has finished part 100 "))
}

#[tokio::test]
async fn a_rewind_takes_back_only_the_cuts_that_came_after_its_point() {
    for agent in AGENTS {
        let mut run = Run::new(agent).await;
        let cut = run.until_cut().await;
        run.talk.run("true", "");
        run.send().await;
        run.talk.items.truncate(run.talk.items.len() - 2);
        run.talk.run("false", "");
        assert!(run.send().await.extends(&cut));
        run.talk.items.truncate(7);
        assert!(run.send().await.omissions().is_empty());
    }
}

#[tokio::test]
async fn two_branches_that_are_live_at_once_each_keep_their_cuts_and_refs() {
    let mut run = Run::new(Agent::Codex).await;
    run.talk.run("true", "");
    run.send().await;
    let mut other = run.talk.clone();
    other.say("user", "Do something else.");
    let cut = run.until_cut().await;
    let omission = cut.omissions().swap_remove(0);
    let reference = omission.split("ref=").nth(1).unwrap().split([']', ' ', '\n']).next().unwrap();
    for restarts in [false, true] {
        other.send(&run.gateway).await;
        assert!(run.provider.take_requests()[0].omissions().is_empty());
        if restarts {
            run.gateway.restart();
        }
        let recalled =
            run.gateway.recall_live(&json!({"threadId": "first"}), &json!({"ref": reference}));
        assert!(recalled.contains("job 0 has finished"), "{recalled}");
        assert_eq!(run.send().await.body, cut.body);
    }
}

#[tokio::test]
async fn a_request_on_the_side_gets_the_cuts_in_force_and_changes_nothing() {
    let mut run = Run::new(Agent::Claude).await;
    let cut = run.until_cut().await;
    let mut aside = run.talk.clone();
    aside.say("user", "Sum it up.");
    for (history, is_cut) in [(aside, true), (Talk::new(Agent::Claude, "other"), false)] {
        let request =
            run.talk.head(&run.gateway).header("x-claude-code-request-class", "compaction");
        request.body(history.body().to_string()).send().await.unwrap().text().await.unwrap();
        assert_eq!(run.provider.take_requests()[0].extends(&cut), is_cut);
    }
    assert_eq!(run.send().await.body, cut.body);
}

#[tokio::test]
async fn a_note_that_a_file_is_unchanged_says_where_a_read_that_was_cut_is() {
    let mut run = Run::new(Agent::Claude).await;
    let file = json!({"file_path": "/work/notes.txt"});
    run.talk.call("Read", &file, &output(500));
    for turn in 0..4 {
        run.talk.say("assistant", "I have read it.");
        run.talk.say("user", &format!("Go on with part {turn}."));
        run.send().await;
    }
    assert!(!has_job(&*run.until_cut().await, 500));
    run.talk.call("Read", &file, "File unchanged since last read. Refer to the earlier result.");
    let note = run.send().await.results().pop().unwrap();
    assert!(
        note.contains("[ctx omitted that earlier read.") && note.contains("ctx_recall ref="),
        "{note}"
    );
}

#[tokio::test]
async fn a_late_output_for_a_folded_call_is_sent_as_a_message() {
    let mut run = Run::new(Agent::Codex).await;
    assert!(!run.until_cut().await.body.contains("call_first_2\""));
    let late =
        json!({"type": "function_call_output", "call_id": "call_first_2", "output": "At last."});
    run.talk.items.push(late);
    let sent = run.send().await;
    assert_eq!(sent.prompts().pop().unwrap(), "At last.");
    run.talk.run("true", "");
    assert!(run.send().await.extends(&sent));
}
