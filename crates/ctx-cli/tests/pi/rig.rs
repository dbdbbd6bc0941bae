//! A sandbox with ctx installed, a scripted provider, and work for the agent to do.
#![allow(dead_code, reason = "the benchmark uses a part of this")]

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

pub(crate) use ctx_preflight::{Answer, Api, Pi, Provider, Received, Rules, Sandbox};
pub(crate) use serde_json::{Value, json};

pub(crate) const CTX: &str = env!("CARGO_BIN_EXE_ctx");
pub(crate) const OLD: &str = "0.83.0";
pub(crate) const NEWEST: &str = "1.11.0";
/// The newest Pi on Bun, as its release binaries are.
pub(crate) const BUN: &str = "1.11.0 on Bun";
pub(crate) const STUB: &str = "[ctx omitted ";

pub(crate) type Requests = Vec<Arc<Received>>;

/// The pinned hosts to test on, which `cargo xtask pi` names.
pub(crate) fn hosts() -> impl Iterator<Item = &'static str> {
    let with_older = std::env::var_os("CTX_TEST_OLDER_HOSTS").is_some();
    ctx_pi::capabilities::AUDITED.into_iter().filter(move |&host| with_older || host == NEWEST)
}

/// Runs each test on each host that ctx prunes in, and on the one that it names after them.
macro_rules! on_each_host {
    ($(async fn $name:ident($host:ident $(, and $more:ident)?) $body:block)*) => {$(
        #[tokio::test]
        async fn $name() {
            for $host in crate::rig::hosts().filter(|&host| host != crate::rig::OLD)$(.chain([$more]))? {
                println!("on Pi {}", $host);
                $body
            }
        }
    )*};
}
pub(crate) use on_each_host;

pub(crate) fn modules() -> PathBuf {
    std::env::var_os("CTX_TEST_HOSTS").expect("run this with `cargo xtask pi`").into()
}

/// The pinned Bun or, where there is none for the platform, the one on `PATH`.
fn bun() -> PathBuf {
    let packages = modules().join("@oven").read_dir().into_iter().flatten().flatten();
    packages.map(|package| package.path().join("bin/bun")).next().unwrap_or("bun".into())
}

pub(crate) fn program(host: &str) -> PathBuf {
    let bin = if host == OLD { "dist/cli.js" } else { "dist/bundle/cli.js" };
    modules().join(format!("pi-{host}")).join(bin)
}

/// The extension's folder in this checkout.
pub(crate) fn extension() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../ctx-pi/extension")
}

/// One of the extensions that play the other party.
pub(crate) fn other(name: &str) -> String {
    format!("{}/tests/pi/extensions/{name}.ts", env!("CARGO_MANIFEST_DIR"))
}

pub(crate) struct Setup {
    pub(crate) api: Api,
    pub(crate) window: u64,
    pub(crate) binds_reasoning: bool,
    pub(crate) model: Value,
    pub(crate) with_ctx: bool,
    pub(crate) folds: bool,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            api: Api::Anthropic,
            window: 200_000,
            binds_reasoning: false,
            model: json!({}),
            with_ctx: true,
            folds: true,
        }
    }
}

pub(crate) struct Rig {
    pub(crate) host: &'static str,
    pub(crate) sandbox: Sandbox,
    pub(crate) provider: Provider,
    with_ctx: bool,
    folds: bool,
    files: std::cell::Cell<usize>,
}

impl Rig {
    pub(crate) async fn new(host: &'static str) -> Self {
        Self::with(host, Setup::default()).await
    }

    pub(crate) async fn stubs_only(host: &'static str) -> Self {
        Self::with(host, Setup { folds: false, ..Setup::default() }).await
    }

    /// Pi has the providers `one`, which is selected, and `two`.
    pub(crate) async fn with(host: &'static str, setup: Setup) -> Self {
        let rules = Rules { window: setup.window, binds_reasoning: setup.binds_reasoning };
        let (sandbox, provider) =
            (Sandbox::new().unwrap(), Provider::start_with(rules).await.unwrap());
        sandbox
            .configure(&provider, &[("one", setup.api), ("two", setup.api)], &setup.model)
            .unwrap();
        Self {
            host,
            sandbox,
            provider,
            with_ctx: setup.with_ctx,
            folds: setup.folds,
            files: 0.into(),
        }
    }

    pub(crate) fn set(&self, key: &str, value: Value) {
        self.sandbox.set(key, value).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.sandbox.path(name)).unwrap()
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        self.sandbox.write(name, bytes).unwrap();
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command =
            self.sandbox.command(&if self.host == BUN { bun() } else { program(self.host) });
        if self.host == BUN {
            command.arg("--no-install").arg(modules().join("pi-1.11.0/dist/bun/cli.js"));
        }
        if self.with_ctx {
            command.env("CTX_BINARY", CTX).arg("-e").arg(extension());
        }
        command.envs((!self.folds).then_some(("CTX_FOLD", "off"))).args(arguments);
        command
    }

    pub(crate) fn start(&self, arguments: &[&str]) -> Pi {
        Pi::start(self.command(arguments)).unwrap()
    }

    /// What the `ctx` binary prints in this sandbox.
    pub(crate) fn ctx(&self, arguments: &[impl AsRef<OsStr>]) -> String {
        let output = self.sandbox.command(CTX.as_ref()).args(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Makes the working folder a repository, with all that it does not ignore committed.
    pub(crate) fn commit(&self) {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
        for arguments in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "Start"]] {
            assert!(
                self.sandbox
                    .command("git".as_ref())
                    .args(identity)
                    .args(arguments)
                    .status()
                    .unwrap()
                    .success()
            );
        }
    }

    /// Answers that each read a new file of about `tokens`. Every fourth also takes a note, since
    /// reading is kept until some use is made of it.
    pub(crate) fn reads(&self, count: usize, tokens: usize) -> Vec<Answer> {
        let read = |index: usize| {
            let number = self.files.replace(self.files.get() + 1);
            self.write(&format!("work/f{number}.txt"), file(number, tokens));
            let noted = || Answer::bash(&format!("cat f{number}.txt; echo {number} >> notes.txt"));
            if index % 4 == 3 { noted() } else { Answer::read(&format!("f{number}.txt")) }
        };
        (0..count).map(read).collect()
    }

    /// Runs one turn with these answers, and returns the requests since they were last taken.
    pub(crate) async fn turn(
        &self,
        pi: &mut Pi,
        answers: impl IntoIterator<Item = Answer>,
    ) -> Requests {
        self.provider.queue(answers);
        pi.prompt("Go on.").await.unwrap();
        let failed = pi.records.iter().find(|record| record["type"] == "extension_error");
        assert_eq!(failed, None);
        self.provider.take_requests()
    }

    /// Runs a turn of one request, and returns it.
    pub(crate) async fn ask(&self, pi: &mut Pi) -> Arc<Received> {
        self.turn(pi, []).await.pop().unwrap()
    }

    /// Works for long enough that there is a cut, and returns the last request.
    pub(crate) async fn work_until_cut(&self, pi: &mut Pi) -> Arc<Received> {
        let last = self.turn(pi, self.reads(27, 3_000)).await.pop().unwrap();
        assert!(!last.omissions().is_empty(), "{}", status(pi).await);
        last
    }
}

pub(crate) fn file(number: usize, tokens: usize) -> String {
    let line = |line| {
        format!("File {number} says on line {line:04} that the quick brown fox is at rest.\n")
    };
    (0..tokens * 4 / line(0).len()).map(line).collect()
}

pub(crate) fn recaps(request: &Received) -> Vec<String> {
    request.prompts().into_iter().filter(|text| text.starts_with(STUB)).collect()
}

pub(crate) fn reference(omission: &str) -> String {
    let rest = omission.split_once(" ref=").unwrap().1;
    rest.chars().take_while(char::is_ascii_alphanumeric).collect()
}

/// How many requests do not extend the one before.
pub(crate) fn edits(requests: &Requests) -> usize {
    requests.windows(2).filter(|pair| !pair[1].extends(&pair[0])).count()
}

/// The numbers of the requests whose omissions are not those of the one before.
pub(crate) fn cuts(requests: &Requests) -> Vec<usize> {
    (1..requests.len())
        .filter(|&at| requests[at].omissions() != requests[at - 1].omissions())
        .collect()
}

pub(crate) fn all_accepted(requests: &Requests) -> bool {
    requests.iter().all(|request| request.status == 200)
}

pub(crate) async fn status(pi: &mut Pi) -> String {
    pi.command("/ctx-status").await.unwrap()
}

pub(crate) async fn session_file(pi: &mut Pi) -> String {
    pi.call(json!({"type": "get_state"})).await.unwrap()["sessionFile"].as_str().unwrap().into()
}

/// The process ids of the sidecars that `pi` has running.
pub(crate) fn sidecars(pi: u32) -> Vec<String> {
    let found = Command::new("pgrep").args(["-P", &pi.to_string(), "-f", "ctx sidecar"]).output();
    String::from_utf8(found.unwrap().stdout).unwrap().lines().map(String::from).collect()
}

/// Sends a signal to the one sidecar that `pi` has.
pub(crate) fn signal(pi: u32, name: &str) {
    let [sidecar] = &sidecars(pi)[..] else { panic!("Pi should have one sidecar") };
    assert!(Command::new("kill").args([name, sidecar]).status().unwrap().success());
}

#[track_caller]
pub(crate) fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "no {part:?} in:\n{}", text.as_ref());
}

/// A made-up secret, different for each `seed`.
pub(crate) fn secret(seed: u64) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..36).map(|_| rng.alphanumeric()).collect()
}

/// Asserts that no request holds any of `secrets`, or eight characters in a row of one.
#[track_caller]
pub(crate) fn assert_home(requests: &Requests, secrets: &[String]) {
    assert!(!requests.is_empty());
    for (index, secret) in secrets.iter().enumerate() {
        let leaks = |request: &&Arc<Received>| {
            (0..=secret.len() - 8).any(|at| request.body.contains(&secret[at..at + 8]))
        };
        assert!(!requests.iter().any(|request| leaks(&request)), "secret {index} was sent");
    }
}

/// The first stand-in in `text`.
pub(crate) fn stand_in(text: &str) -> String {
    text[ctx_egress::stand_ins(text.as_bytes()).next().expect("a stand-in")].into()
}

/// Runs Pi to its end with no UI, and returns what it wrote to standard error.
pub(crate) async fn unattended(command: Command) -> String {
    let mut command = tokio::process::Command::from(command);
    let output = command.stdin(std::process::Stdio::null()).kill_on_drop(true).output().await;
    String::from_utf8(output.unwrap().stderr).unwrap()
}

/// The dialogs that Pi has shown.
pub(crate) fn dialogs(pi: &Pi) -> Vec<&Value> {
    pi.records.iter().filter(|record| record["method"] == "select").collect()
}

/// The error that the last reply ended in.
pub(crate) fn last_error(pi: &Pi) -> &str {
    let last = pi.records.iter().rfind(|record| record["type"] == "turn_end").unwrap();
    last["message"]["errorMessage"].as_str().unwrap_or_default()
}
