//! Secrets that only a command or a PDF gives away, and patches that come through the shell.

use ctx_gateway::Agent;
use ctx_preflight::{Answer, Client, Received, Turn};
use serde_json::json;

use crate::rig::{Rig, in_both, last, through_ctx};

in_both!(a_value_that_is_printed_without_its_name_is_masked_and_restored);

fn key() -> String {
    ["R8mQ2xVb7LkT4nWc9Z", "sD1fHj6YpA3eGu5NoK"].concat()
}

/// A repository that ignores `.env` files.
async fn in_repository(agent: Agent) -> Client {
    let client = through_ctx(agent).await;
    client.sandbox.write("work/.gitignore", ".env*\n").unwrap();
    let mut git = client.command("git".as_ref());
    assert!(git.args(["init", "--quiet"]).status().unwrap().success());
    client
}

fn assert_never_sent(turn: &Turn, value: &str) {
    assert!(turn.requests.iter().all(|request| !request.body.contains(value)), "{value}");
}

fn first_stand_in(request: &Received) -> String {
    let span = ctx_egress::stand_ins(request.body.as_bytes()).next();
    request.body[span.expect("something is masked")].into()
}

fn in_shell(command: &str, folder: &str) -> Answer {
    let arguments = json!({"cmd": command, "workdir": folder});
    Answer::call("exec", format!("text(await tools.exec_command({arguments}))").into())
}

/// The answer that writes the first masked value into `.env.test`.
fn write_value(client: &Client) -> Answer {
    let (agent, path) = (client.agent, client.sandbox.path("work/.env.test"));
    Answer::with(move |request| {
        let line = format!("API_KEY={}", first_stand_in(request));
        let patch = format!("*** Begin Patch\n*** Add File: .env.test\n+{line}\n*** End Patch");
        match agent {
            Agent::Claude => {
                Answer::call("Write", json!({"file_path": path, "content": line + "\n"}))
            }
            Agent::Codex => in_shell(&format!("apply_patch <<'EOF'\n{patch}\nEOF"), "."),
        }
    })
}

async fn a_value_that_is_printed_without_its_name_is_masked_and_restored(agent: Agent) {
    let client = in_repository(agent).await;
    client
        .sandbox
        .write("work/.env", format!("API_KEY={}\nDB_PASSWORD=sunflower\n", key()))
        .unwrap();
    let password = "grep PASSWORD .env | cut -d= -f2";
    let answers = [
        client.shell("grep API_KEY .env | cut -d= -f2"),
        if agent == Agent::Codex { in_shell(password, ".") } else { client.shell(password) },
        write_value(&client),
    ];
    let turn = client.turn(None, "Copy the key.", answers).await.unwrap();
    assert_eq!(client.read("work/.env.test"), format!("API_KEY={}\n", key()));
    assert_never_sent(&turn, &key());
    assert_never_sent(&turn, "sunflower");
}

/// One page with this line. Its table of objects is left for the reader to rebuild.
fn pdf(line: &str) -> String {
    let content = format!("BT ({line}) Tj ET");
    format!(
        "%PDF-1.4\n1 0 obj\n<</Type/Catalog/Pages 2 0 R>>\nendobj\n\
        2 0 obj\n<</Type/Pages/Kids[3 0 R]/Count 1>>\nendobj\n\
        3 0 obj\n<</Type/Page/Parent 2 0 R/Contents 4 0 R>>\nendobj\n\
        4 0 obj\n<</Length {}>>\nstream\n{content}\nendstream\nendobj\n\
        trailer\n<</Size 5/Root 1 0 R>>\n%%EOF\n",
        content.len()
    )
}

#[tokio::test]
async fn a_pdf_with_a_secret_goes_as_text_and_a_clean_one_as_it_is() {
    let client = in_repository(Agent::Claude).await;
    client.sandbox.write("work/clean.pdf", pdf("Nothing to hide")).unwrap();
    client.sandbox.write("work/runbook.pdf", pdf(&format!("API_KEY={}", key()))).unwrap();
    let read = |name| Answer::call("Read", json!({"file_path": client.sandbox.path(name)}));
    let answers = [read("work/clean.pdf"), read("work/runbook.pdf"), write_value(&client)];
    let turn = client.turn(None, "Follow the runbook.", answers).await.unwrap();
    assert_eq!(client.read("work/.env.test"), format!("API_KEY={}\n", key()));
    assert_eq!(last(&turn).body.matches(r#""data":"JVBER"#).count(), 1);
    assert_never_sent(&turn, &key());
    let resumed = client.turn(Some(&turn.id), "Thanks.", []).await.unwrap();
    assert!(last(&resumed).extends(last(&turn)));
}

#[tokio::test]
async fn a_patch_through_the_shell_is_an_edit_and_its_value_stays_text() {
    let client = in_repository(Agent::Codex).await;
    let line = "API_KEY='R8mQ2x$HOME`id`Vb7LkT4#nWc9Z'";
    client.sandbox.write("work/.env", format!("{line}\n")).unwrap();
    client.sandbox.write("work/api/main.js", "").unwrap();
    let patching = |command: &'static str, folder: &'static str, file: &'static str| {
        Answer::with(move |request| {
            let line = format!("API_KEY='{}'", first_stand_in(request));
            let patch = format!("*** Begin Patch\n*** Add File: {file}\n+{line}\n*** End Patch");
            in_shell(&command.replace("PATCH", &patch), folder)
        })
    };
    let answers = [
        client.shell("cat .env"),
        patching("applypatch <<EOF\nPATCH\nEOF", ".", ".env.one"),
        patching("cd api && apply_patch \"PATCH\"", ".", ".env.two"),
        patching("bash -lc \"apply_patch <<EOF\nPATCH\nEOF\"", "api", ".env.three"),
        patching("apply_patch <<'EOF'\nPATCH\nEOF", ".", "shared.yml"),
        patching("apply_patch <<'EOF'\nPATCH\nEOF\nls", ".", ".env.four"),
    ];
    let turn = client.turn(None, "Copy the key.", answers).await.unwrap();
    for file in ["work/.env.one", "work/api/.env.two", "work/api/.env.three"] {
        assert_eq!(client.read(file), format!("{line}\n"), "{file}");
    }
    for file in ["work/shared.yml", "work/.env.four"] {
        assert!(!client.sandbox.path(file).exists(), "{file}");
    }
    assert_never_sent(&turn, "Vb7LkT4");
}
