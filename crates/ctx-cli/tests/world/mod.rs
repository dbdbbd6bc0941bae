//! A sealed place to run `ctx` in: its own home and working folder, and no environment.
#![allow(dead_code, reason = "each test binary uses its own part of this")]

use std::fs;
use std::path::PathBuf;

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

pub(crate) struct World(TempDir);

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: i32,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl World {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `ctx` with `arguments`, which are split at spaces.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ctx"));
        command.env_clear().current_dir(self.0.path()).args(arguments.split_whitespace());
        command.env("HOME", self.path("home")).env("USERPROFILE", self.path("home"));
        command
    }

    /// Commits everything, in a repository that is made if need be.
    pub(crate) fn commit(&self, message: &str) {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
        for arguments in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", message]] {
            let mut git = Command::new("git");
            git.current_dir(self.0.path()).env("GIT_CONFIG_GLOBAL", self.path("no-config"));
            git.args(identity).args(arguments).assert().success();
        }
    }

    pub(crate) fn ctx(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }
}

impl Ran {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code().unwrap(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub(crate) fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:#?}");
        self.out
    }

    #[track_caller]
    pub(crate) fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    /// Its JSON, whatever its exit code.
    #[track_caller]
    pub(crate) fn value(self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:#?}"))
    }

    /// Asserts the exit code, and that standard error says `text`.
    #[track_caller]
    pub(crate) fn says(self, code: i32, text: &str) -> Self {
        assert!(
            self.code == code && self.err.contains(text),
            "expected {code}, {text:?}: {self:#?}"
        );
        self
    }
}
