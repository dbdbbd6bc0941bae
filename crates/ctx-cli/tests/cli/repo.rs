//! A real git repository in a world, beside the world's home.
#![allow(dead_code, reason = "each test binary uses its own part of this")]

use std::ops::Deref;

use assert_cmd::Command;

use crate::world::{Ran, World};

pub(crate) struct Repo {
    world: World,
    /// The checkout that commands run in.
    pub(crate) folder: &'static str,
}

impl Deref for Repo {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl Repo {
    /// One with no commit, on the branch `main`.
    pub(crate) fn empty() -> Self {
        let repo = Self { world: World::new(), folder: "repo" };
        std::fs::create_dir(repo.path("repo")).unwrap();
        repo.git("init -qb main");
        repo
    }

    /// One with two commits on `main`, and on a new branch `work`.
    pub(crate) fn branched() -> Self {
        let repo = Self::empty();
        repo.commit(&[("a.txt", "one\n")]);
        repo.commit(&[("b.txt", "two\n")]);
        repo.git("checkout -qb work");
        repo
    }

    pub(crate) fn put(&self, name: &str, bytes: impl AsRef<[u8]>) {
        self.write(&format!("{}/{name}", self.folder), bytes);
    }

    pub(crate) fn commit(&self, files: &[(&str, &str)]) {
        files.iter().for_each(|(name, text)| self.put(name, text));
        self.git("add -A");
        self.git("commit -qm work --allow-empty");
    }

    pub(crate) fn git(&self, arguments: &str) -> String {
        let mut git = Command::new("git");
        git.current_dir(self.path(self.folder)).env("GIT_CONFIG_GLOBAL", self.path("no-config"));
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        Ran::of(git.args(arguments.split(' '))).ok().trim().into()
    }

    /// `ctx` with `line`, which is split as by a shell.
    pub(crate) fn ctx(&self, line: &str) -> Ran {
        let mut command = self.command("");
        command.args(shlex::split(line).unwrap()).current_dir(self.path(self.folder));
        Ran::of(command.env("PATH", std::env::var_os("PATH").unwrap()))
    }
}
