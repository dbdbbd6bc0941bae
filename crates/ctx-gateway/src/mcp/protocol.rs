//! The messages of MCP.
//!
//! One tool needs only four methods of the protocol. The MCP SDK would add a tenth to the time of a
//! build.

use std::io::{self, BufRead, Read, Write};

use ctx_prune::RECALL_TOOL;
use ctx_session::thread::Recalled;
use ctx_wire::text::Media;
use serde_json::{Value, json};

use super::recaller::Recaller;
use crate::recall_tool;

/// The revisions of the protocol in which these methods are the same, the newest first.
const REVISIONS: [&str; 3] = ["2025-11-25", "2025-06-18", "2024-11-05"];
const MAX_MESSAGE_BYTES: u64 = 1 << 20;

/// An error of JSON-RPC: its code and message.
type Refusal<'a> = (i32, &'a str);

/// Serves until the host hangs up. With an `obstacle`, every request gets an error that gives that
/// reason.
pub fn serve(
    recaller: &Recaller,
    obstacle: Option<&str>,
    mut input: impl BufRead,
    mut output: impl Write,
) -> io::Result<()> {
    let mut line = Vec::new();
    while (&mut input).take(MAX_MESSAGE_BYTES).read_until(b'\n', &mut line)? > 0 {
        let reply = if line.len() as u64 == MAX_MESSAGE_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
            Some(reply(&Value::Null, Err((-32600, "the message is over the limit of 1 MiB"))))
        } else {
            reply_to(recaller, obstacle, &line)
        };
        if let Some(reply) = reply {
            send(&mut output, &reply)?;
        }
        line.clear();
    }
    Ok(())
}

/// Has the host log `notice`. `codex exec` prints a server's errors, and nothing that a hook says.
pub(super) fn send_notice(output: &mut impl Write, notice: &str) -> io::Result<()> {
    let params = json!({"level": "error", "logger": "ctx", "data": format!("ctx: {notice}")});
    send(output, &json!({"jsonrpc": "2.0", "method": "notifications/message", "params": params}))
}

/// Sends `message` in one write, so that the messages of two threads do not mix.
fn send(output: &mut impl Write, message: &Value) -> io::Result<()> {
    output.write_all(format!("{message}\n").as_bytes())?;
    output.flush()
}

/// The reply to one `line`. A notification, a response or a blank line gets no reply.
fn reply_to(recaller: &Recaller, obstacle: Option<&str>, line: &[u8]) -> Option<Value> {
    let Ok(message) = ctx_wire::json::parse::<Value>(&String::from_utf8_lossy(line)) else {
        let refusal = Err((-32700, "the message is not JSON"));
        return (!line.trim_ascii().is_empty()).then(|| reply(&Value::Null, refusal));
    };
    let is_response = message.get("result").or(message.get("error")).is_some();
    match (message.get("id"), message["method"].as_str()) {
        (None, Some(_)) => None,
        (_, None) if is_response => None,
        (Some(id @ (Value::String(_) | Value::Number(_))), Some(method)) => {
            let served = || result(recaller, method, &message["params"]);
            // Under any other code, Codex drops the message.
            Some(reply(id, obstacle.map_or_else(served, |why| Err((-32601, why)))))
        }
        _ => Some(reply(&message["id"], Err((-32600, "the message is not one request")))),
    }
}

fn reply(id: &Value, result: Result<Value, Refusal>) -> Value {
    match result {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err((code, message)) => {
            json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
        }
    }
}

fn result(recaller: &Recaller, method: &str, params: &Value) -> Result<Value, Refusal<'static>> {
    match method {
        "initialize" => {
            let asked =
                REVISIONS.into_iter().find(|&revision| params["protocolVersion"] == revision);
            Ok(json!({
                "protocolVersion": asked.unwrap_or(REVISIONS[0]),
                "capabilities": {"tools": {}, "logging": {}},
                "serverInfo": {"name": "ctx", "version": env!("CARGO_PKG_VERSION")},
            }))
        }
        "ping" | "logging/setLevel" => Ok(json!({})),
        "tools/list" => Ok(json!({"tools": [tool()]})),
        "tools/call" if params["name"] == RECALL_TOOL => {
            let arguments = params.get("arguments").cloned().unwrap_or_else(|| json!({}));
            let answer = recaller.answer(&params["_meta"], arguments);
            let is_error = answer.is_err();
            let Recalled { text, media } =
                answer.unwrap_or_else(|text| Recalled { text, media: Vec::new() });
            let text = json!({"type": "text", "text": text});
            let content: Value = [text].into_iter().chain(media.iter().map(as_content)).collect();
            Ok(json!({"content": content, "isError": is_error}))
        }
        "tools/call" => Err((-32602, "there is no such tool")),
        _ => Err((-32601, "there is no such method")),
    }
}

fn as_content(Media { media_type, base64 }: &Media) -> Value {
    if media_type.starts_with("image/") {
        return json!({"type": "image", "mimeType": media_type, "data": base64});
    }
    let resource = json!({"uri": "ctx:document", "mimeType": media_type, "blob": base64});
    json!({"type": "resource", "resource": resource})
}

fn tool() -> Value {
    json!({
        "name": RECALL_TOOL,
        "description": recall_tool::DESCRIPTION,
        "inputSchema": recall_tool::schema(),
        "annotations": {"readOnlyHint": true},
        "_meta": {"anthropic/alwaysLoad": true},
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replies(input: &str) -> Vec<Value> {
        let folder = tempfile::tempdir().unwrap();
        let mut output = Vec::new();
        let recaller = Recaller { home: &ctx_home::Home::at(folder.path()), gateway: None };
        serve(&recaller, None, input.as_bytes(), &mut output).unwrap();
        output.lines().map(|line| line.unwrap().parse().unwrap()).collect()
    }

    #[test]
    fn each_request_gets_its_result_or_its_error_and_nothing_else_gets_a_reply() {
        let call =
            |method, params| json!({"id": 1, "method": method, "params": params}).to_string();
        let hello = |revision| call("initialize", json!({"protocolVersion": revision}));
        for (message, pointer, expected) in [
            (hello("2025-06-18"), "/result/protocolVersion", json!("2025-06-18")),
            (hello("2099-01-01"), "/result/protocolVersion", json!(REVISIONS[0])),
            (call("tools/list", json!({})), "/result/tools/0/name", json!(RECALL_TOOL)),
            (call("tools/call", json!({"name": RECALL_TOOL})), "/result/isError", json!(true)),
            (call("tools/call", json!({"name": "other"})), "/error/code", json!(-32602)),
            (call("prompts/list", json!(7)), "/error/code", json!(-32601)),
            (r#"{"id": 2}"#.into(), "/error/code", json!(-32600)),
            (r#"{"id": null, "method": "ping"}"#.into(), "/error/code", json!(-32600)),
            ("[]".into(), "/error/code", json!(-32600)),
            ("{".into(), "/error/code", json!(-32700)),
        ] {
            assert_eq!(replies(&message)[0].pointer(pointer), Some(&expected), "{message}");
        }
        assert!(replies("\r\n{\"method\": \"hello\"}\n{\"id\": 1, \"result\": {}}\n").is_empty());
    }
}
