//! A server on loopback that follows Ollama's System One protocol, or breaks it as it is told to.
#![allow(dead_code, reason = "each test binary uses its own part of this")]

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Map, Value, json};

/// The ways to fail, each with what ctx should say of it on either route.
pub(crate) const FAULTS: [(&str, &str); 9] = [
    ("redirect", "a redirect"),
    ("hold", "did not answer in time"),
    ("flood", "over the limit"),
    ("junk", "classifier"),
    ("silent", "answer"),
    ("range", "gave 1.5 as a probability"),
    ("impostor", "from the model \"other\""),
    ("missing", "404"),
    ("context", "400"),
];

#[derive(Default)]
struct Script {
    fault: &'static str,
    /// A result whose excerpt holds the text gets the probability. Any other gets 0.
    scores: Vec<(String, f64)>,
    /// The path, the `authorization` header and the body of each request.
    received: Vec<(String, String, String)>,
}

pub(crate) struct Ollama {
    /// Its base URL.
    pub(crate) url: String,
    script: Arc<Mutex<Script>>,
}

impl Ollama {
    pub(crate) fn start() -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let (url, script) =
            (format!("http://{}/v1", listener.local_addr().unwrap()), Arc::default());
        let app = axum::Router::new().fallback(serve).with_state(Arc::clone(&script));
        std::thread::spawn(|| {
            let runtime =
                tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
            runtime.block_on(async {
                axum::serve(tokio::net::TcpListener::from_std(listener)?, app).await
            })
        });
        Self { url, script }
    }

    /// One of [`FAULTS`], or `""`. Answers that are held go out when it changes.
    pub(crate) fn fail(&self, fault: &'static str) {
        self.script.lock().unwrap().fault = fault;
    }

    pub(crate) fn score(&self, text: &str, needed: f64) {
        self.script.lock().unwrap().scores.push((text.into(), needed));
    }

    /// The bodies that it has received. None may have come by way of a redirect.
    pub(crate) fn bodies(&self) -> Vec<String> {
        let received = &self.script.lock().unwrap().received;
        assert!(received.iter().all(|(path, ..)| path == "/v1/systemone"));
        received.iter().map(|(.., body)| body.clone()).collect()
    }

    pub(crate) fn authorization(&self) -> String {
        self.script.lock().unwrap().received[0].1.clone()
    }

    /// The id of every question that it has been asked.
    pub(crate) fn questions(&self) -> Vec<String> {
        let ids = |body: String| {
            let request: Value = serde_json::from_str(&body).unwrap();
            request["questions"].as_object().unwrap().keys().cloned().collect::<Vec<_>>()
        };
        self.bodies().into_iter().flat_map(ids).collect()
    }
}

async fn serve(
    State(script): State<Arc<Mutex<Script>>>,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response {
    let key = headers.get(header::AUTHORIZATION).map_or("", |key| key.to_str().unwrap());
    script.lock().unwrap().received.push((uri.path().into(), key.into(), body.clone()));
    while script.lock().unwrap().fault == "hold" {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    let script = script.lock().unwrap();
    let request: Value = serde_json::from_str(&body).unwrap();
    let questions = request["questions"].as_object().unwrap();
    let answer = |(id, question): (&String, &Value)| {
        assert!(question["type"] == "noul" && question["instructions"].is_string());
        let shown = request["state"]["results"][id].to_string();
        let needed =
            script.scores.iter().find(|(text, _)| shown.contains(text)).map_or(0.0, |s| s.1);
        (
            id.clone(),
            json!({"type": "noul", "noul": if script.fault == "range" { 1.5 } else { needed }}),
        )
    };
    let mut reply = json!({"model": request["model"], "answers": questions.iter().map(answer).collect::<Map<_, _>>(),
        "usage": {"input_tokens": 1000, "output_tokens": 0}});
    let refuse =
        |status: StatusCode| (status, json!({"error": "refused"}).to_string()).into_response();
    match script.fault {
        _ if body.len() > 64 << 10 || questions.len() > 64 => {
            return refuse(StatusCode::PAYLOAD_TOO_LARGE);
        }
        "missing" => return refuse(StatusCode::NOT_FOUND),
        "context" => return refuse(StatusCode::BAD_REQUEST),
        "redirect" => {
            return (StatusCode::TEMPORARY_REDIRECT, [(header::LOCATION, "/moved")])
                .into_response();
        }
        "junk" => return "<html>".into_response(),
        "flood" => reply["padding"] = "x".repeat(300_000).into(),
        "silent" => reply["answers"] = json!({}),
        "impostor" => reply["model"] = "other".into(),
        _ => {}
    }
    reply.to_string().into_response()
}
