//! Requests leave the gateway as they would have left the host.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Stdio};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ctx_gateway::Agent;
use ctx_preflight::Client;
use serde_json::{Value, json};

use crate::installed::{CONFIG, Installed, installed, with_key};
use crate::rig::{CTX, Rig};

const CERTIFICATES: &str = "
    new='-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
    openssl req -x509 $new -keyout ca.key -out ca.pem -subj /CN=ca -days 2
    for name in server client; do
        openssl req $new -keyout $name.key -subj /CN=$name |
            openssl x509 -req -CA ca.pem -CAkey ca.key -days 2 -out $name.pem -extfile <(echo subjectAltName=IP:127.0.0.2)
    done
    openssl pkcs8 -topk8 -in client.key -out locked.key -passout pass:open-sesame";

/// The servers of `front.ts`.
struct Front {
    process: Child,
    lines: Lines<BufReader<ChildStdout>>,
    ports: Value,
}

impl Front {
    fn start(client: &Client) -> Self {
        assert!(
            client
                .command("bash".as_ref())
                .args(["-ec", CERTIFICATES])
                .output()
                .unwrap()
                .status
                .success()
        );
        let mut node = client.command("node".as_ref());
        node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/hosts/front.ts"))
            .arg(client.provider.url());
        let mut process = node.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let ports = lines.next().unwrap().unwrap().parse().unwrap();
        Self { process, lines, ports }
    }

    fn url(&self, server: &str) -> String {
        let scheme = if server == "proxy" { "http" } else { "https" };
        format!("{scheme}://127.0.0.2:{}", self.ports[server])
    }

    /// Ends it, and gives the servers that were reached, each with the routing header that it got.
    fn reached(mut self) -> Vec<String> {
        self.process.kill().unwrap();
        self.lines.by_ref().map(Result::unwrap).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

impl Drop for Front {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn set(client: &mut Client, variables: &[(&str, &str)]) {
    client.variables.extend(variables.iter().map(|&(name, value)| (name.into(), value.into())));
}

#[tokio::test]
async fn claude_codes_client_certificate_is_shown_also_from_a_locked_key_in_its_settings() {
    let mut client = installed(Agent::Claude).await;
    let front = Front::start(&client);
    let variables = json!({
        "ANTHROPIC_BASE_URL": front.url("mutual"),
        "CLAUDE_CODE_CLIENT_CERT": client.sandbox.path("work/client.pem"),
        "CLAUDE_CODE_CLIENT_KEY": client.sandbox.path("work/locked.key"),
        "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE": "open-sesame",
    });
    set(&mut client, &[("NODE_EXTRA_CA_CERTS", "ca.pem")]);
    client
        .sandbox
        .write("home/.claude/settings.json", json!({"env": variables}).to_string())
        .unwrap();
    client.assert_works().await;
    client.edit("home/.claude/settings.json", |text| text.replace("open-sesame", "wrong"));
    client.assert_status_says(&["does not open with CLAUDE_CODE_CLIENT_KEY_PASSPHRASE"]);
    assert_eq!(front.reached(), ["mutual -"]);
}

#[tokio::test]
async fn claude_codes_requests_take_the_proxy_that_its_own_would() {
    for (exceptions, expected) in
        [("other.test", &["global -", "tunnel -"][..]), ("other.test 127.0.0.2", &["global -"])]
    {
        let mut client = installed(Agent::Claude).await;
        let front = Front::start(&client);
        let (url, proxy) = (front.url("global"), front.url("proxy"));
        // It takes this variable for HTTPS too, where most programs would not.
        set(&mut client, &[("HTTP_PROXY", &proxy), ("NO_PROXY", exceptions)]);
        set(&mut client, &[("ANTHROPIC_BASE_URL", &url), ("NODE_EXTRA_CA_CERTS", "ca.pem")]);
        client.assert_works().await;
        assert_eq!(front.reached(), expected);
    }
}

#[tokio::test]
async fn codex_behind_a_proxy_is_refused_until_an_install_there_and_each_codex_keeps_its_own() {
    let mut client = with_key(Agent::Codex).await;
    let front = Front::start(&client);
    // Only the proxy knows this host.
    client.edit(CONFIG, |text| text.replace(&client.provider.url(), "http://provider.test"));
    client.sandbox.write("home/.codex/.env", "OWN=1").unwrap();
    client.ctx(&["install", "codex"]);
    set(&mut client, &[("HTTP_PROXY", &front.url("proxy"))]);
    let turn = client.edit_session(&[], vec![]).await;
    client.assert_refused(&turn, &["HTTP_PROXY would take requests", "ctx install codex"]);
    assert!(!turn.succeeded);
    client.assert_status_says(&["a proxy would get its requests"]);
    client.ctx(&["install", "codex"]);
    client.assert_works().await;
    client.ctx(&["uninstall", "codex"]);
    assert_eq!(client.read("home/.codex/.env"), "OWN=1");
    client.through = Some(CTX.into());
    client.assert_worked(&client.edit_session(&[], vec![]).await);
    assert_eq!(front.reached(), ["proxy -"]);
}

#[tokio::test]
async fn a_chatgpt_workspaces_requests_go_to_its_region() {
    let mut client = with_key(Agent::Codex).await;
    let front = Front::start(&client);
    let account = json!({"chatgpt_account_id": "team", "chatgpt_user_id": "me", "chatgpt_plan_type": "business"});
    let claims = json!({"exp": 4_000_000_000_u64, "https://api.openai.com/auth": account});
    let token = format!("e30.{}.made-up", URL_SAFE_NO_PAD.encode(claims.to_string()));
    let tokens = json!({"id_token": token, "access_token": token, "refresh_token": "none", "account_id": "team"});
    let sign_in = json!({"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": jiff::Timestamp::now().to_string()});
    client.sandbox.write("home/.codex/auth.json", sign_in.to_string()).unwrap();
    let backend = format!("{}/backend-api", front.url("global"));
    let own = format!("{}/openai", client.provider.url());
    client.edit(CONFIG, |text| {
        format!(
            "chatgpt_base_url = '{backend}/'\n{}",
            text.replace(&own, &format!("{backend}/codex"))
        )
    });
    let authority = client.sandbox.path("work/ca.pem").display().to_string();
    set(&mut client, &[("CODEX_API_KEY", ""), ("CODEX_CA_CERTIFICATE", &authority)]);
    client.turn(None, "Without ctx.", []).await.unwrap();
    client.ctx(&["install", "codex"]);
    client.assert_works().await;
    client.through = Some(CTX.into());
    client.assert_worked(&client.edit_session(&[], vec![]).await);
    assert_eq!(front.reached(), ["regional us"]);
}
