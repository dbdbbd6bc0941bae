//! The loop over the extension's lines.

use std::io::{self, BufRead, Write};

use ctx_home::Home;
use ctx_wire::json;
use serde_json::{Value, json};

use super::adapter::Adapter;
use super::protocol::{ExtensionCall, PROTOCOL, REVISION, SidecarReply};

/// The longest line that is read. The extension sends a long branch in parts.
const MAX_LINE_BYTES: u64 = 256 << 20;

/// Greets the extension, then answers each line of `input` until it ends, as it does with Pi.
pub fn serve(home: &Home, mut input: impl BufRead, mut output: impl Write) -> io::Result<()> {
    let mut say = |line: Value| writeln!(output, "{line}").and_then(|()| output.flush());
    let version = env!("CARGO_PKG_VERSION");
    say(json!({"id": 0, "protocol": PROTOCOL, "revision": REVISION, "version": version}))?;
    ctx_session::requests::sum_up_in_background(home);
    let mut adapter = None;
    loop {
        let mut line = Vec::new();
        match io::Read::take(&mut input, MAX_LINE_BYTES).read_until(b'\n', &mut line)? as u64 {
            0 => return Ok(()),
            MAX_LINE_BYTES => return Err(io::Error::other("a line is over the limit of 256 MiB")),
            _ => say(json!(answer(home, &mut adapter, &String::from_utf8_lossy(&line))))?,
        }
    }
}

fn answer(home: &Home, adapter: &mut Option<Adapter>, line: &str) -> SidecarReply {
    let failed = |id, error| SidecarReply { id, error: Some(error), ..SidecarReply::default() };
    match (json::parse::<ExtensionCall>(line), adapter) {
        (Ok(call), Some(adapter)) => adapter.answer(call),
        (Ok(call), first) if call.reset => {
            let adapter = first.insert(Adapter::new(home.clone(), &call.host));
            adapter.answer(ExtensionCall { reset: false, ..call })
        }
        // Without the branch's start, its secrets would not be known.
        (Ok(call), _) => failed(call.id, "the sidecar's first call must have `reset`".into()),
        (Err(error), _) => {
            let id = json::parse::<Value>(line).ok().and_then(|call| call["id"].as_u64());
            let cause = json::cause(&error);
            failed(id.unwrap_or(0), format!("the sidecar cannot read a call ({cause})"))
        }
    }
}
