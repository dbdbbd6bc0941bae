//! The time that the gateway adds to a request of 200,000 tokens, and its memory with 20 of those at once.
#![expect(clippy::print_stdout, reason = "it prints its figures")]

#[path = "../tests/cli/gateway/driver.rs"]
mod driver;

use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::serve::ListenerExt;
use ctx_gateway::Agent;
use futures_util::future::join_all;
use serde_json::json;

use crate::driver::{AGENTS, Gateway, Talk, secret};

const BYTES: usize = 800_000;
const REQUESTS: usize = 100;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let upstream = upstream().await;
    let (mut added, mut memory) = (0.0_f64, 0.0_f64);
    for agent in AGENTS {
        for prunes in [false, true] {
            let gateway = Gateway::start(agent, &upstream);
            gateway.sandbox.write("ctx/settings.toml", format!("prune.auto = {prunes}")).unwrap();
            let time = added_time(&gateway, &upstream, long_talk(agent, "timed")).await;
            join_all(
                (0..20)
                    .map(|number| keep_talking(&gateway, long_talk(agent, &format!("t{number}")))),
            )
            .await;
            let peak = megabytes("VmHWM", gateway.process.id());
            println!(
                "{agent}, pruning {prunes}: {time:.2} ms added, and {peak:.0} MB with 21 conversations"
            );
            (added, memory) = (added.max(time), memory.max(peak));
        }
    }
    println!("added {added:.3}\nmemory {memory:.0}\nhook {:.1}", hook_time(&upstream));
    long_run(&upstream).await;
}

/// 6,000 requests of one conversation, which its host compacts whenever it has about 200,000 tokens.
async fn long_run(upstream: &str) {
    let gateway = Gateway::start(Agent::Codex, upstream);
    let (mut talk, mut bytes) = (Talk::new(Agent::Codex, "long"), 0);
    let files: Vec<_> = sources().collect();
    for (number, (command, text)) in files.iter().cycle().take(6_000).enumerate() {
        if bytes > BYTES {
            talk.items =
                vec![json!({"type": "compaction", "encrypted_content": number.to_string()})];
            bytes = 0;
        }
        talk.run(command, &format!("// Version {number}\n{text}"));
        bytes += text.len();
        talk.send(&gateway).await;
    }
    let start = Instant::now();
    let found =
        gateway.recall_live(&json!({"threadId": "long"}), &json!({"search": "Version 1234"}));
    assert!(found.contains("Version 1234"), "{found}");
    println!("long-recall {:.1}", start.elapsed().as_secs_f64() * 1e3);
    println!("long-memory {:.0}", megabytes("VmHWM", gateway.process.id()));
    // These crowd it out, which closes it just as five minutes without a request would.
    for number in 0..40 {
        Talk::new(Agent::Codex, &format!("short{number}")).send(&gateway).await;
    }
    tokio::time::sleep(Duration::from_secs(20)).await;
    println!("idle-memory {:.0}", megabytes("VmRSS", gateway.process.id()));
}

/// The median time of the hook that comes before each request, from start to exit, in milliseconds.
fn hook_time(upstream: &str) -> f64 {
    let gateway = Gateway::start(Agent::Claude, upstream);
    let mut times = [(); 51].map(|()| {
        let start = Instant::now();
        gateway.announce("timed");
        start.elapsed()
    });
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e3
}

/// A provider that does next to nothing, so that a shorter request saves it no time.
async fn upstream() -> String {
    let answer = |body: Bytes| async move {
        let usage = json!({"input_tokens": body.len() / 4, "output_tokens": 20});
        let end = json!({"type": "response.completed", "response": {"usage": usage}});
        format!("data: {end}\n\n")
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let app = axum::Router::new().fallback(answer).layer(DefaultBodyLimit::disable());
    let listener = listener.tap_io(|stream| stream.set_nodelay(true).unwrap());
    tokio::spawn(async { axum::serve(listener, app).await });
    url
}

/// The files of this workspace, as real code to mask.
fn sources() -> impl Iterator<Item = (String, String)> {
    let files =
        walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).sort_by_file_name();
    let paths = files.into_iter().flatten().map(|file| file.path().display().to_string());
    paths
        .filter(|path| path.contains("/src/"))
        .filter_map(|path| Some((format!("cat {path}"), std::fs::read_to_string(path).ok()?)))
}

fn long_talk(agent: Agent, id: &str) -> Talk {
    let (mut talk, mut bytes) = (Talk::new(agent, id), 0);
    talk.say("user", &format!("The key is {}.", secret(0)));
    for (command, text) in sources() {
        bytes += json!(text).to_string().len();
        talk.run(&command, &text);
        if bytes > BYTES {
            return talk;
        }
    }
    panic!("there is too little code");
}

/// The median, in milliseconds. Each request brings a new result of 2 KB.
async fn added_time(gateway: &Gateway, upstream: &str, mut talk: Talk) -> f64 {
    let mut times = Vec::new();
    for (command, text) in sources().skip(200).take(REQUESTS) {
        talk.run(&command, &text[..text.floor_char_boundary(2_000)]);
        let body = Bytes::from(talk.body().to_string());
        let mut pair = Vec::new();
        for request in [gateway.client.post(upstream), talk.head(gateway)] {
            let start = Instant::now();
            request
                .body(body.clone())
                .send()
                .await
                .unwrap()
                .error_for_status()
                .unwrap()
                .bytes()
                .await
                .unwrap();
            pair.push(start.elapsed().as_secs_f64() * 1e3);
        }
        times.push(pair[1] - pair[0]);
        // A real provider takes seconds, in which the request log is written.
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    times.sort_by(f64::total_cmp);
    times[REQUESTS / 2]
}

async fn keep_talking(gateway: &Gateway, mut talk: Talk) {
    for (command, text) in sources().skip(200).take(10) {
        talk.run(&command, &text);
        talk.send(gateway).await;
    }
}

/// One of the figures in a process's status.
fn megabytes(figure: &str, process: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let line = status.lines().find(|line| line.starts_with(figure)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() * 1024.0 / 1e6
}
