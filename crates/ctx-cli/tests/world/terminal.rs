//! A program in a real terminal, under tmux.

use std::process::Command;
use std::time::Duration;

pub(crate) struct Terminal<'a> {
    /// Gives the tmux command in the sandbox's environment.
    tmux: Box<dyn Fn() -> Command + Sync + Send + 'a>,
}

impl<'a> Terminal<'a> {
    /// Runs the shell `command`, and waits until it shows `ready`. The screen stays when it has ended.
    pub(crate) async fn start(
        tmux: impl Fn() -> Command + Sync + Send + 'a,
        command: &str,
        ready: &str,
    ) -> Self {
        let terminal = Self { tmux: Box::new(tmux) };
        terminal.tmux(&["new", "-d", "-x", "170", "-y", "90", &format!("{command}; sleep 600")]);
        terminal.wait_for(ready).await;
        terminal
    }

    pub(crate) fn tmux(&self, arguments: &[&str]) -> String {
        let mut tmux = (self.tmux)();
        tmux.env("LANG", "C.UTF-8").args(["-S", "../tmp/tmux"]);
        String::from_utf8(tmux.args(arguments).output().unwrap().stdout).unwrap()
    }

    /// The screen, once it has `text`.
    pub(crate) async fn wait_for(&self, text: &str) -> String {
        let screen = || self.tmux(&["capture-pane", "-p", "-J"]);
        for _ in 0..600 {
            tokio::time::sleep(Duration::from_millis(100)).await;
            if screen().contains(text) {
                // A dialog takes no keys at the moment that it opens.
                tokio::time::sleep(Duration::from_millis(500)).await;
                return screen();
            }
        }
        panic!("{text:?} never came:\n{}", screen());
    }

    pub(crate) async fn enter(&self, text: &str) {
        self.tmux(&["send-keys", "-l", text]);
        self.wait_for(text).await;
        self.tmux(&["send-keys", "Enter"]);
    }

    /// Enters `text`, and gives the screen once that has `answer`.
    pub(crate) async fn ask(&self, text: &str, answer: &str) -> String {
        self.enter(text).await;
        self.wait_for(answer).await
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}
