//! A host with ctx installed and a key in `.env`, and the outcomes that a session may have.

use std::fs;
use std::process::Command;

use ctx_gateway::Agent;
use ctx_preflight::{Answer, Client, Turn};
use serde_json::Value;

use crate::rig::{Rig, bare};

pub(crate) const CONFIG: &str = "home/.codex/config.toml";

pub(crate) fn key() -> String {
    ["T5nWq8ZcR2mXv7LbK4", "yHd9FsJ3pGe6AuN1oV"].concat()
}

pub(crate) async fn with_key(agent: Agent) -> Client {
    let client = bare(agent).await;
    client.sandbox.write("work/.env", format!("KEY={}\n", key())).unwrap();
    client
}

pub(crate) async fn installed(agent: Agent) -> Client {
    let client = with_key(agent).await;
    client.ctx(&["install", agent.name()]);
    client
}

/// Whether any request of `turn` has `text` in it.
pub(crate) fn sent(turn: &Turn, text: &str) -> bool {
    turn.requests
        .iter()
        .any(|request| format!("{:?}{}", request.headers, request.body).contains(text))
}

/// Kills the processes of ctx that have this word among their arguments, and belong to the sandbox at `root`.
pub(crate) fn kill(root: &str, word: &str) {
    let is_wanted = |id: &String| {
        let read = |file| fs::read_to_string(format!("/proc/{id}/{file}")).unwrap_or_default();
        read("cmdline").split('\0').nth(1) == Some(word) && read("environ").contains(root)
    };
    let ids = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .map(|entry| entry.file_name().into_string().unwrap());
    let ids: Vec<String> = ids.filter(is_wanted).collect();
    assert!(!ids.is_empty(), "no `ctx {word}` is running");
    Command::new("kill").arg("-KILL").args(ids).status().unwrap();
}

pub(crate) trait Installed {
    /// A session in which the model reads `.env`, gives the answers in `between`, and rewrites the file.
    async fn edit_session(&self, options: &[&str], between: Vec<Answer>) -> Turn;
    /// The key stayed home, and the rewritten file has it.
    fn assert_worked(&self, turn: &Turn);
    async fn assert_works(&self);
    /// The key stayed home, the file is as it was, and the user was shown each of these `words`.
    fn assert_refused(&self, turn: &Turn, words: &[&str]);
    /// The agent's row of `ctx status --json`.
    fn health(&self) -> Value;
    /// `ctx status` fails with each of these `words`.
    fn assert_status_says(&self, words: &[&str]);
    /// A shell command that runs `action` in this process, while the host waits for the command.
    fn meanwhile(&self, action: impl FnOnce(&str) + Send + 'static) -> Answer;
    fn edit(&self, file: &str, change: impl FnOnce(String) -> String);
}

impl Installed for Client {
    async fn edit_session(&self, options: &[&str], between: Vec<Answer>) -> Turn {
        self.sandbox.write("work/.env", format!("KEY={}\n", key())).unwrap();
        let answers = [self.shell("cat .env")].into_iter().chain(between).chain([self.edit_env()]);
        self.run(&[options, &["Debug."]].concat(), answers).await.unwrap()
    }

    #[track_caller]
    fn assert_worked(&self, turn: &Turn) {
        assert!(turn.succeeded && !sent(turn, &key()), "{}", turn.printed);
        assert_eq!(self.read("work/.env"), format!("KEY={}\nDEBUG=1\n", key()), "{}", turn.printed);
    }

    async fn assert_works(&self) {
        self.assert_worked(&self.edit_session(&[], Vec::new()).await);
        assert_eq!(self.health()["problems"], serde_json::json!([]));
    }

    #[track_caller]
    fn assert_refused(&self, turn: &Turn, words: &[&str]) {
        assert!(!sent(turn, &key()));
        assert_eq!(self.read("work/.env"), format!("KEY={}\n", key()));
        assert!(words.iter().all(|word| turn.printed.contains(word)), "{}", turn.printed);
    }

    fn health(&self) -> Value {
        let status: Value =
            serde_json::from_slice(&self.try_ctx(&["status", "--json"]).stdout).unwrap();
        let rows = status["agents"].as_array().unwrap();
        rows.iter().find(|row| row["agent"] == self.agent.name()).unwrap().clone()
    }

    #[track_caller]
    fn assert_status_says(&self, words: &[&str]) {
        let status = self.try_ctx(&["status"]);
        let printed = String::from_utf8_lossy(&status.stdout);
        assert!(
            status.status.code() == Some(1) && words.iter().all(|word| printed.contains(word)),
            "{printed}"
        );
    }

    fn meanwhile(&self, action: impl FnOnce(&str) + Send + 'static) -> Answer {
        let root = self.sandbox.root().to_owned();
        std::thread::spawn(move || {
            while root.exists() && !root.join("work/waiting").exists() {
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
            action(root.to_str().unwrap());
            fs::rename(root.join("work/waiting"), root.join("work/waited")).unwrap();
        });
        self.shell("touch waiting; while [ -e waiting ]; do sleep 0.02; done")
    }

    fn edit(&self, file: &str, change: impl FnOnce(String) -> String) {
        self.sandbox.write(file, change(self.read(file))).unwrap();
    }
}
