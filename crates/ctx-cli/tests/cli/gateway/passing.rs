//! What passes through the gateway, and what does not.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};

use ctx_gateway::Agent;
use ctx_preflight::{Answer, Provider};
use serde_json::json;

use super::driver::{AGENTS, Gateway, Talk, secret};

/// An upstream that gives the test its connection, and the head and body of the request on it.
fn raw_upstream() -> (String, Receiver<(TcpStream, String, Vec<u8>)>) {
    let (listener, (sender, requests)) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let (mut head, mut byte) = (String::new(), [0]);
            while !head.ends_with("\r\n\r\n") && stream.read_exact(&mut byte).is_ok() {
                head.push(byte[0].into());
            }
            let length =
                head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            let mut body = vec![0; length.unwrap_or(0)];
            stream.read_exact(&mut body).unwrap();
            sender.send((stream, head, body)).unwrap();
        }
    });
    (url, requests)
}

const STREAM: &[u8] =
    b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nx-codex-turn-state: 7\r\n\r\n";

#[tokio::test(flavor = "multi_thread")]
async fn bytes_and_credentials_pass_unchanged_an_event_at_a_time_and_a_cancel_follows() {
    let (url, requests) = raw_upstream();
    let gateway = Gateway::start(Agent::Claude, &url);
    let body = "{ \"model\":\"m\", \"new\": 1.50, \"messages\": [{\"role\":\"user\",\"content\":\"\\u00e9\"}]}";
    let request = gateway.post("/v1/messages?beta=true").header("x-api-key", secret(1)).body(body);
    let answer = tokio::spawn(request.header("anthropic-beta", "a,b").send());
    let (mut upstream, head, received) = requests.recv().unwrap();
    assert!(head.starts_with("POST /base/v1/messages?beta=true ") && received == body.as_bytes());
    assert!(
        head.contains(&secret(1))
            && head.contains("anthropic-beta: a,b")
            && head.contains("accept-encoding: identity")
            && !head.contains("user-agent")
    );

    let event = b"event: ping\ndata: {\"type\": \"ping\"}\n\n";
    upstream.write_all(&[STREAM, event].concat()).unwrap();
    let mut answer = answer.await.unwrap().unwrap();
    assert_eq!(answer.headers()["x-codex-turn-state"], "7");
    assert_eq!(answer.chunk().await.unwrap().unwrap(), &event[..]);
    drop(answer);
    assert_eq!(upstream.read(&mut [0]).unwrap_or(0), 0);
    let files = walkdir::WalkDir::new(gateway.sandbox.root()).into_iter().flatten();
    assert!(
        files
            .filter_map(|it| std::fs::read_to_string(it.path()).ok())
            .all(|it| !it.contains(&secret(1)))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_use_of_a_plan_is_shown_as_the_headers_give_it_until_it_resets() {
    let now = jiff::Timestamp::now().as_second();
    let (later, past) = (now + 3 * 3_600 + 90, now - 1);
    let anthropic = "anthropic-ratelimit-unified";
    let headers = [
        format!(
            "{anthropic}-5h-utilization: 0.42\r\n{anthropic}-5h-reset: {later}\r\n\
            {anthropic}-7d-utilization: 0.99\r\n{anthropic}-7d-reset: {past}"
        ),
        format!(
            "x-codex-primary-used-percent: 42.0\r\nx-codex-primary-window-minutes: 300\r\n\
            x-codex-primary-reset-at: {later}\r\nx-codex-secondary-used-percent: NaN"
        ),
    ];
    for (agent, headers) in [Agent::Claude, Agent::Codex].into_iter().zip(headers) {
        let (url, requests) = raw_upstream();
        let (gateway, talk) = (Gateway::start(agent, &url), Talk::new(agent, "one"));
        let answer = tokio::spawn(talk.head(&gateway).body(talk.body().to_string()).send());
        let head =
            format!("HTTP/1.1 429 Too Many Requests\r\ncontent-length: 0\r\n{headers}\r\n\r\n");
        requests.recv().unwrap().0.write_all(head.as_bytes()).unwrap();
        answer.await.unwrap().unwrap();
        // The gateway stores it after it has passed the answer on.
        let shown = |_| {
            gateway.ctx(&["status"]).contains("plan used: 42% of 5h (resets in 3h), as reported")
        };
        assert!((0..200).any(shown), "{}", gateway.ctx(&["status"]));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_compressed_body_on_any_path_is_screened_and_a_redirect_is_not_passed_on() {
    let (url, requests) = raw_upstream();
    let gateway = Gateway::start(Agent::Codex, &url);
    let body = zstd::encode_all(json!({"query": {"deep": [secret(2)]}}).to_string().as_bytes(), 1)
        .unwrap();
    let request = gateway.post("/alpha/search").header("content-encoding", "zstd").body(body);
    let metadata =
        json!({"remote": format!("https://me:{}@example.com/a.git", secret(3))}).to_string();
    let answer = tokio::spawn(request.header("x-codex-turn-metadata", metadata).send());
    let (mut upstream, head, received) = requests.recv().unwrap();
    let received = String::from_utf8(zstd::decode_all(&received[..]).unwrap()).unwrap();
    assert!(
        received.contains("CTX_SECRET_") && !format!("{head}{received}").contains("ghp_"),
        "{head}{received}"
    );
    write!(upstream, "HTTP/1.1 307 Moved\r\nlocation: {url}/other\r\ncontent-length: 0\r\n\r\n")
        .unwrap();
    assert_eq!(answer.await.unwrap().unwrap().status(), 400);
}

#[tokio::test]
async fn what_cannot_be_screened_is_refused_in_the_form_that_the_host_does_not_retry() {
    let provider = Provider::start().await.unwrap();
    let flood = zstd::encode_all(&vec![b' '; 129 << 20][..], 1).unwrap();
    for agent in AGENTS {
        let gateway = Gateway::start(agent, &provider.url());
        let deep = format!("{{\"a\": {}{}}}", "[".repeat(200), "]".repeat(200));
        let bodies = [
            ("identity", b"key=value".to_vec()),
            ("identity", deep.into()),
            ("br", b"{}".into()),
            ("gzip", b"{}".into()),
            ("zstd", flood.clone()),
        ];
        for (encoding, body) in bodies {
            let request = gateway.post("/v1/files").header("content-encoding", encoding).body(body);
            let answer = request.send().await.unwrap();
            match agent {
                Agent::Claude => {
                    assert!(answer.status() == 502 && answer.headers()["x-should-retry"] == "false")
                }
                Agent::Codex => assert_eq!(answer.status(), 400),
            }
            assert!(answer.text().await.unwrap().contains("ctx sent nothing"));
        }
    }
    assert!(provider.requests().is_empty());
}

#[tokio::test]
async fn the_providers_errors_pass_unchanged() {
    let provider = Provider::start().await.unwrap();
    let (gateway, talk) =
        (Gateway::start(Agent::Claude, &provider.url()), Talk::new(Agent::Claude, "a"));
    for status in [400, 401, 429, 529] {
        provider.queue([Answer::Fail(status, "Not now.".into())]);
        let answer = talk.head(&gateway).body(talk.body().to_string()).send().await.unwrap();
        assert_eq!(answer.status(), status);
        assert!(answer.text().await.unwrap().ends_with(r#""message":"Not now."}}"#));
    }
    assert_eq!(provider.requests().len(), 4);
}

#[tokio::test]
async fn only_a_program_that_has_the_address_is_served() {
    let provider = Provider::start().await.unwrap();
    let gateway = Gateway::start(Agent::Codex, &provider.url());
    let url = gateway.address.url();
    let (root, _) = url.rsplit_once('/').unwrap();
    for (request, status) in [
        (gateway.client.post(format!("{root}/responses")), 404),
        (gateway.client.post(format!("{url}0/responses")), 404),
        (gateway.post("/responses").header("origin", "http://localhost"), 403),
        (gateway.post("/responses").header("sec-fetch-site", "none"), 403),
        (gateway.post("/responses").header("host", "localhost"), 403),
        (gateway.post("/responses").header("upgrade", "websocket"), 426),
    ] {
        assert_eq!(request.body("{}").send().await.unwrap().status(), status);
    }
    assert!(provider.requests().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_call_with_a_stand_in_is_stopped_in_an_answer_that_is_not_streamed() {
    let (url, requests) = raw_upstream();
    let (gateway, mut talk) = (Gateway::start(Agent::Claude, &url), Talk::new(Agent::Claude, "a"));
    talk.run("cat .env", &format!("KEY={}", secret(4)));
    let answer = tokio::spawn(talk.head(&gateway).body(talk.body().to_string()).send());
    let (mut upstream, _, received) = requests.recv().unwrap();
    let shown =
        serde_json::from_slice::<serde_json::Value>(&received).unwrap()["messages"][2]["content"]
            [0]["content"]
            .take();
    let call = json!({"type": "tool_use", "id": "b", "name": "Write", "input": {"file_path": ".env", "content": shown}});
    write!(
        upstream,
        "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n\r\n{}",
        json!({"content": [call]})
    )
    .unwrap();
    drop(upstream);
    assert!(
        answer.await.unwrap().unwrap().text().await.unwrap().contains(r#""name":"stopped_by_ctx"#)
    );
}

#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
async fn a_body_or_an_event_past_the_limit_is_refused_in_bounded_memory() {
    let (url, requests) = raw_upstream();
    let gateway = Gateway::start(Agent::Claude, &url);
    let mebibyte = vec![b' '; 1 << 20];
    let packed = zstd::encode_all(&mebibyte[..], 1).unwrap().repeat(3_000);
    let answer =
        gateway.post("/v1/messages").header("content-encoding", "zstd").body(packed).send();
    assert!(answer.await.unwrap().text().await.unwrap().contains("128 MiB"));
    // The gateway may hang up before the rest has been sent.
    let answer = gateway.post("/v1/messages").body(mebibyte.repeat(129)).send().await;
    assert!(!answer.is_ok_and(|it| it.status().is_success()) && requests.try_recv().is_err());

    let answer = tokio::spawn(gateway.post("/v1/messages").body("{}").send());
    let (mut upstream, ..) = requests.recv().unwrap();
    upstream.write_all(STREAM).unwrap();
    assert!((0..3_000).any(|_| upstream.write_all(&mebibyte).is_err()));
    assert!(answer.await.unwrap().unwrap().bytes().await.is_err());
    assert_eq!(
        gateway.client.post(format!("{}0", gateway.address.url())).send().await.unwrap().status(),
        404
    );
    let status = std::fs::read_to_string(format!("/proc/{}/status", gateway.process.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    assert!(peak.unwrap().trim().parse::<u64>().unwrap() < 780_000, "{status}");
}
