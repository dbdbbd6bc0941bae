//! A value that is known to be secret stays masked, whatever becomes of the history that showed it.

use ctx_gateway::Agent;
use ctx_preflight::{Answer, Received};
use serde_json::json;

use super::driver::{AGENTS, Talk};
use super::history::Run;

/// Nothing in its form gives it away.
fn value() -> String {
    ["Hq7vR2mXc9", "LbT4wZs8Kd"].concat()
}

#[tokio::test]
async fn one_that_another_thread_found_is_masked_after_a_restart() {
    for agent in AGENTS {
        let mut run = Run::new(agent).await;
        let mut other = Talk::new(agent, "other");
        other.run("cat .env", &format!("API_KEY={}", value()));
        other.send(&run.gateway).await;
        run.talk.run("cut -d= -f2 .env", &value());
        let before = run.send().await;
        run.gateway.restart();
        assert!(!before.body.contains(&value()) && run.send().await.body == before.body);
    }
}

#[tokio::test]
async fn one_from_before_a_summary_is_masked_after_it() {
    for (has_calls, kept) in [(false, 0), (true, 3)] {
        let mut run = Run::new(Agent::Claude).await;
        if has_calls {
            run.talk.run("true", "");
        }
        run.talk.say("user", &format!("Use API_KEY={}", value()));
        run.send().await;
        run.talk.items.truncate(kept);
        run.talk.say("user", "This session is being continued from an earlier one.");
        run.send().await;
        run.gateway.restart();
        run.talk.run("cat note", &value());
        assert!(!run.send().await.body.contains(&value()));
    }
}

#[tokio::test]
async fn a_file_of_one_secret_is_masked_as_each_host_shows_it_also_in_a_compaction() {
    let (value, path) = (value(), "secrets/db_password");
    for (agent, tool, input, shown) in [
        (Agent::Claude, "Read", json!({"file_path": path}), format!("1\t{value}\n2\t")),
        (Agent::Claude, "Bash", json!({"command": format!("cat {path}")}), value.clone()),
        (
            Agent::Codex,
            "exec_command",
            json!({"cmd": format!("cat {path}")}),
            format!("Chunk ID: 1\nProcess exited with code 0\nOutput:\n{value}\n"),
        ),
        (
            Agent::Codex,
            "exec_command",
            json!({"cmd": format!("cat {path}")}),
            json!({"exit_code": 0, "output": value.clone() + "\n"}).to_string(),
        ),
    ] {
        let mut run = Run::new(agent).await;
        run.send().await;
        run.talk.call(tool, &input, &shown);
        let request =
            run.talk.head(&run.gateway).header("x-claude-code-request-class", "compaction");
        let request = request.header("x-codex-turn-metadata", r#"{"request_kind": "compaction"}"#);
        request.body(run.talk.body().to_string()).send().await.unwrap().text().await.unwrap();
        assert!(!run.provider.take_requests()[0].body.contains(&value), "{shown}");
    }
}

#[tokio::test]
async fn a_title_request_goes_by_the_settings_of_its_own_project() {
    let run = Run::new(Agent::Codex).await;
    run.gateway.sandbox.write("other/.ctx.toml", "mask.terms = ['Bluebird']").unwrap();
    run.send().await;
    let mut title = Talk::new(Agent::Codex, "title");
    title.say("user", "Name the work on Bluebird.");
    let folder = run.gateway.sandbox.path("other").display().to_string();
    let about = json!({"thread_source": "thread_title", "workspaces": {folder: {}}});
    let request = title.head(&run.gateway).header("x-codex-turn-metadata", about.to_string());
    request.body(title.body().to_string()).send().await.unwrap().text().await.unwrap();
    assert!(!run.provider.take_requests()[0].body.contains("Bluebird"));
}

#[tokio::test]
async fn a_list_of_allowed_models_lets_a_request_with_no_body_pass() {
    let run = Run::new(Agent::Codex).await;
    run.gateway.sandbox.write("ctx/settings.toml", "egress.models = ['openai/gpt-*']").unwrap();
    run.gateway.client.get(run.gateway.address.url() + "/models").send().await.unwrap();
    assert_eq!(run.provider.requests()[0].path, "/base/models");
}

#[tokio::test]
async fn only_a_request_that_claude_codes_mod_has_announced_gets_a_call_with_a_stand_in() {
    let mut run = Run::new(Agent::Claude).await;
    run.talk.run("cat .env", &format!("API_KEY={}", value()));
    for is_announced in [true, false, true] {
        if is_announced {
            run.gateway.announce("first");
        }
        let echo = |sent: &Received| Answer::call("Bash", json!({"command": sent.results().pop()}));
        run.provider.queue([Answer::with(echo)]);
        assert_eq!(run.talk.send(&run.gateway).await.contains("stopped_by_ctx"), !is_announced);
    }
}

#[tokio::test]
async fn a_private_term_is_masked_as_a_key_of_a_calls_arguments() {
    for agent in AGENTS {
        let mut run = Run::new(agent).await;
        run.gateway.sandbox.write("ctx/settings.toml", "mask.terms = ['Kestrel']").unwrap();
        run.talk.call("save", &json!({"owners": {"Kestrel": 1}}), "Saved.");
        let sent = run.send().await;
        assert!(sent.body.contains("CTX_SECRET_") && !sent.body.contains("Kestrel"));
    }
}

#[tokio::test]
async fn codexs_reasoning_goes_if_its_summary_is_masked_and_its_call_is_untied_from_it() {
    let mut run = Run::new(Agent::Codex).await;
    run.talk.say("user", &format!("Use API_KEY={}", value()));
    for (name, thought) in [("masked", value()), ("plain", "nothing".into())] {
        let summary = json!([{"type": "summary_text", "text": format!("I need {thought}.")}]);
        let reasoning = json!({"type": "reasoning", "summary": summary, "encrypted_content": name});
        run.talk.items.push(reasoning);
        run.talk.run("true", "");
        let call = run.talk.items.len() - 2;
        run.talk.items[call]["id"] = format!("fc_{name}").into();
    }
    let sent = run.send().await;
    assert!(!sent.body.contains("masked") && sent.body.matches("plain").count() == 2);
}

#[tokio::test]
async fn the_policy_sees_who_serves_a_model_and_every_kind_of_fallback() {
    for (allowed, change, denied) in [
        ("anthropic/*", json!({"fallbacks": "default"}), None),
        ("anthropic/*", json!({"model": "qwen3"}), Some("localhost/qwen3")),
        ("localhost/qwen3", json!({"model": "qwen3"}), None),
        ("*/claude-sonnet-4-5", json!({"fallbacks": "default"}), Some("anthropic/default")),
        ("*/claude-sonnet-4-5", json!({"models": ["other"]}), Some("anthropic/other")),
    ] {
        let run = Run::new(Agent::Claude).await;
        let policy = format!("egress.models = ['{allowed}']");
        run.gateway.sandbox.write("ctx/settings.toml", policy).unwrap();
        let mut body = run.talk.body();
        body.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        let answer = run.talk.head(&run.gateway).body(body.to_string()).send().await.unwrap();
        let text = answer.text().await.unwrap();
        assert_eq!(run.provider.requests().is_empty(), denied.is_some(), "{text}");
        assert!(denied.is_none_or(|model| text.contains(model)), "{text}");
    }
}

#[tokio::test]
async fn a_search_finds_a_stand_in_by_any_of_its_parts_and_never_by_its_value() {
    let mut run = Run::new(Agent::Codex).await;
    run.talk.run("cat .env", &format!("API_KEY={}", value()));
    let shown = run.send().await.results().pop().unwrap();
    let line = shown.lines().next().unwrap();
    let search =
        |text: &str| run.gateway.recall(&json!({"threadId": "first"}), &json!({"search": text}));
    for part in ["KEY=CTX", "secret", &line[line.len() - 12..]] {
        assert!(search(part).contains(line), "{part}");
    }
    assert!(!search(&value()).contains(line));
}
