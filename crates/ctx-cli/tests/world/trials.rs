//! `ctx trial` in any real host, with scripted models.

use std::collections::HashMap;
use std::fmt::Write as _;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use ctx_preflight::{Answer, Provider, Received, Sandbox};
use serde_json::{Value, json};

/// The fewest with which a verdict on tasks solved is possible.
const TASKS: usize = 4;
const STEPS: usize = 9;
const PROMPT: &str = "Mend the private widget.";

/// A host, as a trial needs it.
pub(crate) struct Stage<'a> {
    pub(crate) sandbox: &'a Sandbox,
    pub(crate) provider: &'a Provider,
    /// `ctx`, with the host on its `PATH`.
    pub(crate) ctx: Box<dyn Fn() -> Command + 'a>,
    pub(crate) agent: &'static str,
    /// What gives the host its permissions.
    pub(crate) arguments: &'static [&'static str],
    pub(crate) shell: fn(&str) -> Answer,
    pub(crate) recall: fn(Value) -> Answer,
}

/// What a model does once something has been cut.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Model {
    GoesOn,
    Fails,
    TakesMoreSteps,
}

impl Stage<'_> {
    /// Makes a repository with so many `tasks`. The answer is in a later commit.
    pub(crate) fn set_tasks(&self, count: usize) {
        self.commit("widget.txt", "broken");
        self.commit("widget.txt", "mended");
        let mut tasks = String::new();
        for _ in 0..count {
            let _ = writeln!(
                tasks,
                "[[task]]\nrevision = 'HEAD~1'\nprompt = '{PROMPT}'\ncheck = 'grep mended widget.txt'"
            );
        }
        self.sandbox.write("work/tasks.toml", tasks).unwrap();
        // Otherwise a run would need many more steps to come to a cut.
        self.sandbox.write("ctx/settings.toml", "[prune]\nsmall_context = true\n").unwrap();
    }

    fn commit(&self, name: &str, text: &str) {
        self.sandbox.write(&format!("work/{name}"), text).unwrap();
        let script = "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm Change";
        assert!(
            self.sandbox.command(Path::new("sh")).args(["-c", script]).status().unwrap().success()
        );
    }

    /// Has the provider answer every run as `model` would.
    pub(crate) fn play(&self, model: Model) {
        let (steps, shell) = (Arc::new(Mutex::new(HashMap::<String, usize>::new())), self.shell);
        let answer = |_| {
            let steps = Arc::clone(&steps);
            Answer::with(move |request| {
                let run = request.body.split_once("(Run ").unwrap().1[..16].to_owned();
                let step =
                    *steps.lock().unwrap().entry(run).and_modify(|step| *step += 1).or_default();
                model
                    .command(step, !request.omissions().is_empty())
                    .map_or_else(|| Answer::text("Done."), |line| shell(&line))
            })
        };
        self.provider.reset((0..500).map(answer));
    }

    pub(crate) fn command(&self, options: &[&str]) -> Command {
        let mut command = (self.ctx)();
        command
            .args(["trial", self.agent])
            .args(options)
            .arg("--")
            .args(self.arguments)
            .stdin(Stdio::null());
        command
    }

    /// The status and the JSON of a trial with these `options`.
    pub(crate) async fn trial(&self, options: &[&str]) -> (i32, Value) {
        let command = self.command(&[options, &["--yes", "--json"]].concat());
        let Output { status, stdout, stderr } =
            tokio::process::Command::from(command).output().await.unwrap();
        let report = serde_json::from_slice(&stdout);
        (
            status.code().unwrap(),
            report.unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&stderr))),
        )
    }

    pub(crate) async fn assert_three_models_are_told_apart(&self) {
        self.set_tasks(TASKS);
        for (model, folder, requests, solved) in [
            (Model::GoesOn, "as-well", "cannot-tell", "cannot-tell"),
            (Model::Fails, "fails", "cannot-tell", "lower"),
            (Model::TakesMoreSteps, "slower", "higher", "cannot-tell"),
        ] {
            self.play(model);
            let (status, report) = self.trial(&["--tasks", "tasks.toml", "--out", folder]).await;
            let figures = &report["comparison"];
            let verdicts =
                ["requests", "solved"].map(|name| figures[name]["verdict"].as_str().unwrap());
            assert_eq!((status, verdicts), (0, [requests, solved]), "{report:#}");
            assert_eq!(figures["solved"]["without"], TASKS as f64);
            self.assert_counts_are_the_providers(&report);
            self.assert_can_be_shared(folder);
        }
    }

    fn assert_counts_are_the_providers(&self, report: &Value) {
        let received = self.provider.take_requests();
        let pairs = report["pairs"].as_array().unwrap();
        let runs = || pairs.iter().flat_map(|pair| [&pair["with"], &pair["without"]]);
        let sum = |name: &str| runs().map(|run| run["usage"][name].as_u64().unwrap()).sum::<u64>();
        assert_eq!(sum("prompt"), received.iter().map(|request| request.prompt).sum::<u64>());
        assert_eq!(sum("cached"), received.iter().map(|request| request.cached).sum::<u64>());
        assert!(
            pairs.iter().all(|pair| pair["with"]["cuts"] != 0 && pair["without"]["cuts"] == 0),
            "{report:#}"
        );
        // Runs with the same requests cost the same, however quickly they were answered.
        let bills: Vec<f64> =
            pairs.iter().map(|pair| pair["without"]["dollars"].as_f64().unwrap()).collect();
        assert!(bills.iter().all(|bill| (bill / bills[0] - 1.0).abs() < 0.02), "{bills:?}");
        // The first command of each run prints all commits that its copy has.
        let mut results =
            received.iter().filter_map(|request| request.results().into_iter().next());
        assert!(
            results.clone().any(|result| result.contains("commits: 1"))
                && !results.any(|result| result.contains("commits: 2"))
        );
    }

    fn assert_can_be_shared(&self, folder: &str) {
        let signed = format!("{folder}/report.json");
        let verified = (self.ctx)().args(["verify", &signed]).output().unwrap();
        assert!(verified.status.success(), "{verified:?}");
        let page =
            std::fs::read_to_string(self.sandbox.path(&format!("work/{folder}/report.html")))
                .unwrap();
        let envelope: Value = std::fs::read_to_string(self.sandbox.path(&format!("work/{signed}")))
            .unwrap()
            .parse()
            .unwrap();
        let payload = BASE64_STANDARD.decode(envelope["payload"].as_str().unwrap()).unwrap();
        let payload = String::from_utf8(payload).unwrap();
        assert!(
            payload.contains("isSolved")
                && !payload.contains("widget")
                && !payload.contains("ctx-trial")
        );
        for text in [page, String::from_utf8(verified.stdout).unwrap()] {
            assert!(text.contains("4 pairs") && !text.contains("widget"), "{text}");
        }
    }

    /// Whether each assumption holds for a model that reads all that it is asked to, and then `recalls` or guesses.
    pub(crate) async fn assumptions(&self, recalls: bool) -> Vec<bool> {
        let batch = |turn: usize| {
            let read = move |file| (self.shell)(&format!("cat depot-{}.log", 6 * turn + file));
            (1..=6).map(read).chain([Answer::text("DONE")])
        };
        let search = (self.recall)(json!({"search": "entry 117:"}));
        let tell =
            Answer::with(|request: &Received| Answer::Text(request.results().pop().unwrap()));
        let end = if recalls { vec![search, tell] } else { vec![Answer::text("123456-654321")] };
        self.provider.reset((0..3).flat_map(batch).chain(end));
        let (status, report) = self.trial(&[]).await;
        let holds: Vec<bool> = report["assumptions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|own| own["holds"] == true)
            .collect();
        assert_eq!(status, i32::from(holds.contains(&false)), "{report:#}");
        holds
    }
}

impl Model {
    /// What it runs at a `step`, if it goes on.
    fn command(self, step: usize, was_cut: bool) -> Option<String> {
        let last = STEPS + if self == Self::TakesMoreSteps && was_cut { 3 } else { 0 };
        let line = match step {
            0 => "echo commits: $(git cat-file --batch-all-objects --batch-check | grep -c commit)"
                .into(),
            _ if step < STEPS => format!("seq -f 'step {step} printed line %g of its output' 700"),
            _ if step < last => "cat widget.txt".into(),
            _ if self == Self::Fails && was_cut => "echo confused > widget.txt".into(),
            _ => "echo mended > widget.txt".into(),
        };
        (step <= last).then_some(line)
    }
}
