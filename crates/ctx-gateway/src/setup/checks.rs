//! Checks of the parts that an installation needs in either host. Each returns a problem with its
//! fix, or `None` if all is well.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use ctx_core::take_within;
use ctx_home::{Environment, FileError, Home, write_private};
use ctx_prune::RECALL_TOOL;

use crate::address::parse_upstream;
use crate::agent::Agent;
use crate::folders::RUNS;
use crate::network::NetworkSettings;

const MOST_PRINTED_BYTES: u64 = 1 << 20;
const DEADLINE: Duration = Duration::from_mins(1);

/// About as much as one request adds to a conversation.
const TRIAL_BYTES: usize = 64 << 10;

/// Checks that ctx has its key, and can write what a conversation needs.
pub(super) fn storage(home: &Home) -> Option<String> {
    let write_in = |name: &str| -> Result<(), FileError> {
        let path = home.data_folder(name)?.join(format!("trial-{}", std::process::id()));
        write_private(&path, &vec![b' '; TRIAL_BYTES])?;
        std::fs::remove_file(&path).map_err(FileError::to("remove", &path))
    };
    if let Err(error) = [ctx_store::FOLDER, RUNS].into_iter().try_for_each(write_in) {
        return Some(format!("{error}; make room on that disk, or let ctx write there"));
    }
    if let Err(error) = ctx_store::Store::at(home).check() {
        return Some(error.to_string());
    }
    home.key("mask").err().map(|error| error.to_string())
}

/// Checks that the installed `program` starts and offers the recall tool.
pub(super) fn recall_server(agent: Agent, program: &Path) -> Option<String> {
    let listed = printed_by(program, &["mcp"], "{\"id\": 1, \"method\": \"tools/list\"}\n");
    let problem = format!("its copy of ctx does not start; run `ctx install {}`", agent.name());
    (!listed.is_some_and(|listed| listed.contains(RECALL_TOOL))).then_some(problem)
}

/// What `program` prints when it is given `input`. `None` if it does not start, prints more than
/// the limit, or does not end in time, so that a broken program cannot make a check hang.
pub(super) fn printed_by(program: &Path, arguments: &[&str], input: &str) -> Option<String> {
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().ok()?;
    // A program that has closed its input is judged by what it prints, like any other.
    let _ = child.stdin.take()?.write_all(input.as_bytes());
    let output = child.stdout.take()?;
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(take_within(output, MOST_PRINTED_BYTES)));
    let printed = receiver.recv_timeout(DEADLINE);
    let _ = child.kill().and_then(|()| child.wait());
    Some(String::from_utf8_lossy(&printed.ok()?.ok()?).into())
}

/// Checks, without connecting, that the gateway can use the proxy and the certificates in
/// `environment`.
pub(super) fn network(
    agent: Agent,
    environment: &Environment,
    upstream: Option<&str>,
) -> Option<String> {
    let url = match parse_upstream(upstream.unwrap_or("https://provider.invalid")) {
        Ok(url) => url,
        Err(error) => return Some(error.to_string()),
    };
    let client =
        NetworkSettings::of(agent, environment, &url).and_then(|settings| settings.client());
    client.err().map(|error| error.to_string())
}
