//! Takes off what surrounds the JSON of a saved response.

use std::sync::LazyLock;

use regex::Regex;

use super::NoReply;

/// The start of a JSON object that has one of a response's own fields before any findings.
static RESPONSE_START: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)^\s*\[?\s*\{ (\s*"\w+"\s*:\s*("[^"]*"|\w+)\s*,)*
        \s*"( choices" | role"\s*:\s*"assistant" | type"\s*:\s*"(message|error|system"|result")
            | object"\s*:\s*"(chat\.|response) | duration_api_ms" | total_cost_usd" )"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// `saved` without a code fence around all of it, and without the headers that `curl -i` prints.
pub(super) fn body(saved: &str) -> Result<&str, NoReply> {
    let mut rest = unfenced(saved.trim()).trim_start();
    let mut status = None;
    // A redirect, a proxy or `100 Continue` each add a block, and only the last one counts.
    while let Some(line) = rest.lines().next().filter(|line| status_code(line).is_some()) {
        status = Some(line);
        let headers = rest.split_inclusive('\n').take_while(|line| !line.trim().is_empty());
        rest = rest[headers.map(str::len).sum()..].trim_start();
    }
    match status {
        Some(line) if status_code(line) >= Some(300) => {
            let said = ctx_core::text::clip(rest, 200);
            Err(NoReply::Failed(format!("{} {said}", line.trim())))
        }
        _ => Ok(rest),
    }
}

fn status_code(line: &str) -> Option<u16> {
    line.strip_prefix("HTTP/")?.split_whitespace().nth(1)?.parse().ok()
}

fn unfenced(text: &str) -> &str {
    let is_fenced = text.starts_with("```") || text.starts_with("~~~");
    match text.split_once('\n') {
        Some((_, inside)) if is_fenced => inside.trim_end_matches(['`', '~']),
        _ => text,
    }
}

/// The data of each event, on a line of its own, if `body` is a stream of server-sent events.
pub(super) fn event_data(body: &str) -> Option<String> {
    const FIELDS: [&str; 5] = ["data:", "event:", "id:", "retry:", ":"];
    if !FIELDS.iter().any(|field| body.starts_with(field)) {
        return None;
    }
    let mut data = Vec::new();
    for line in body.lines() {
        match line.strip_prefix("data:").map(str::trim) {
            Some("[DONE]") => {}
            Some(json) => data.push(json),
            // A gateway can end a stream with a bare error.
            None if line.starts_with('{') => data.push(line),
            None => {}
        }
    }
    Some(data.join("\n"))
}

/// Whether `json`, which cannot be parsed, was meant to be a response.
pub(super) fn starts_as_response(json: &str) -> bool {
    RESPONSE_START.is_match(json)
}
