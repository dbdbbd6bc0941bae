//! The runs of a trial, in their order. What has been done is stored after each, so that it can be
//! resumed.

use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use ctx_core::{Digest, Format, MAX_STATE_BYTES, read_within};
use ctx_home::{FileError, write_private};
use ctx_process::{Ending, Output};
use fastrand::Rng;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::agent::{Agent, Arm};
use crate::error::TrialError;
use crate::measure::{self, Run};
use crate::statistics::Pair;
use crate::tasks::Tasks;
use crate::workspace::{Workspace, end_of};

const STATE_FILE: &str = "state.json";
/// A gateway logs the end of its last request within this time of its agent's end.
const LOG_WAIT: Duration = Duration::from_secs(3);

/// One trial, in the folder that keeps its state.
pub struct Trial {
    agent: Agent,
    tasks: Tasks,
    folder: PathBuf,
    state: State,
    /// No second process may make the same runs.
    _lock: fs::File,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct State {
    /// The digest of the agent, its arguments and the tasks.
    plan: Digest,
    /// The seed that decides the order of the runs.
    seed: u64,
    /// The runs that have ended, in that order.
    runs: Vec<Run>,
    /// What the runs that were broken off have cost, in dollars.
    wasted: f64,
    /// For each run that its provider has refused after it had begun, its place in the order.
    refused: Vec<usize>,
}

impl Format for State {
    const NAME: &'static str = "trial state";
    const VERSION: u64 = 1;
}

/// What a trial is doing.
pub enum Progress<'a> {
    /// The run with this `number`, from 1, begins. Tasks count from 1 too.
    #[expect(missing_docs, reason = "the variant's text has them")]
    Begins { number: usize, task: usize, arm: Arm },
    /// The run has ended.
    Ended(&'a Run),
    /// The provider has broken the run off, and the agent has printed this text. The run is tried
    /// once more.
    BrokenOff(&'a str),
}

/// Why a trial has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// All runs are made.
    Complete,
    /// The trial has spent as much as it may.
    AtCap,
}

pub(crate) fn fresh_seed() -> u64 {
    RandomState::new().hash_one(Instant::now())
}

impl Trial {
    /// The trial in `folder`, or a new one there.
    pub fn open(folder: &Path, agent: Agent, tasks: Tasks) -> Result<Self, TrialError> {
        let plan = json!([agent.host.name(), agent.arguments, tasks.tasks]).to_string();
        let plan = Digest::of_bytes("trial", plan.as_bytes());
        let path = folder.join(STATE_FILE);
        let invalid = |cause: String| TrialError::Invalid(path.clone(), cause);
        fs::create_dir_all(folder).map_err(FileError::to("create", folder))?;
        let lock =
            fs::File::create(folder.join("lock")).map_err(FileError::to("write to", folder))?;
        lock.try_lock().map_err(|_| invalid("another process is running this trial".into()))?;
        let state = match read_within(&path, MAX_STATE_BYTES) {
            Err(error) if error.kind() == ErrorKind::NotFound => State {
                plan,
                seed: fresh_seed(),
                runs: Vec::new(),
                wasted: 0.0,
                refused: Vec::new(),
            },
            bytes => {
                let stored = serde_json::from_slice(&bytes.map_err(FileError::to("read", &path))?);
                State::from_stored(stored.unwrap_or_default())
                    .map_err(|error| invalid(error.to_string()))?
            }
        };
        if state.plan != plan && !(state.runs.is_empty() && state.wasted == 0.0) {
            let cause = "it is of a trial with other tasks, commits or arguments";
            return Err(invalid(format!("{cause}; give another folder with --out")));
        }
        Ok(Self {
            agent,
            tasks,
            folder: folder.into(),
            state: State { plan, ..state },
            _lock: lock,
        })
    }

    /// How many runs have ended, and how many there are in all.
    pub fn counts(&self) -> (usize, usize) {
        (self.state.runs.len(), self.order().len())
    }

    /// The dollars that the trial has cost so far.
    pub fn spent(&self) -> f64 {
        self.state.runs.iter().fold(self.state.wasted, |sum, run| sum + run.dollars)
    }

    /// The tasks that both arms have run.
    pub fn pairs(&self) -> Vec<Pair> {
        let first_arms = self.order().into_iter().step_by(2).map(|(_, arm)| arm);
        let pair = |(runs, first): (&[Run], Arm)| {
            let (with, without) = if first == Arm::With { (0, 1) } else { (1, 0) };
            Pair { with: runs[with].clone(), without: runs[without].clone() }
        };
        self.state.runs.chunks_exact(2).zip(first_arms).map(pair).collect()
    }

    /// The mean cost of the runs that have ended, in dollars.
    pub fn mean_cost(&self) -> Option<f64> {
        let runs = &self.state.runs;
        (!runs.is_empty()).then(|| (self.spent() - self.state.wasted) / runs.len() as f64)
    }

    /// How many runs of `arm` their provider has refused after they had begun.
    pub fn refusals(&self, arm: Arm) -> usize {
        let order = self.order();
        let is_of_arm = |run: &&usize| order.get(**run).is_some_and(|&(_, own)| own == arm);
        self.state.refused.iter().filter(is_of_arm).count()
    }

    /// Each run's task and arm. A task's two arms follow each other, so that both meet the provider
    /// as it is then.
    fn order(&self) -> Vec<(usize, Arm)> {
        let mut random = Rng::with_seed(self.state.seed);
        let mut tasks: Vec<usize> = (0..self.tasks.tasks.len()).collect();
        random.shuffle(&mut tasks);
        let both_arms = |task| {
            let mut arms = [Arm::With, Arm::Without];
            random.shuffle(&mut arms);
            arms.map(|arm| (task, arm))
        };
        tasks.into_iter().flat_map(both_arms).collect()
    }

    /// Makes sure that the check of each task fails before any work is done. That costs nothing.
    pub fn check_tasks(&self, time: Duration) -> Result<(), TrialError> {
        for (index, task) in self.tasks.tasks.iter().enumerate() {
            let output = self.workspace_for(index, time)?.check(&self.tasks.repository, task)?;
            match output.ending {
                Ending::Exited(0) => return Err(TrialError::PassesAlready(index + 1)),
                // The shell could not find or start its program.
                Ending::Exited(126 | 127) => {
                    return Err(TrialError::CheckCannotRun(index + 1, end_of(&output)));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Makes the runs that are left, until the trial has cost `cap` dollars. Each command may take
    /// so much `time`.
    pub fn run(
        &mut self,
        cap: f64,
        time: Duration,
        mut tell: impl FnMut(Progress),
    ) -> Result<End, TrialError> {
        let order = self.order();
        while let Some(&(task, arm)) = order.get(self.state.runs.len()) {
            if self.spent() >= cap {
                return Ok(End::AtCap);
            }
            tell(Progress::Begins { number: self.state.runs.len() + 1, task: task + 1, arm });
            let workspace = self.workspace_for(task, time)?;
            let outcome = self.run_one(&workspace, task, arm, cap - self.spent());
            match &outcome {
                Ok(Some(run)) => self.state.runs.push(run.clone()),
                _ => self.state.wasted += measure::spent(&workspace.home()),
            }
            self.save()?;
            match outcome {
                Ok(Some(run)) => tell(Progress::Ended(&run)),
                Ok(None) => return Ok(End::AtCap),
                Err(TrialError::BrokenOff(printed)) => tell(Progress::BrokenOff(&printed)),
                Err(error) => return Err(error),
            }
        }
        Ok(End::Complete)
    }

    fn workspace_for(&self, task: usize, time: Duration) -> Result<Workspace, TrialError> {
        let repository = &self.tasks.repository;
        let task = &self.tasks.tasks[task];
        let workspace = Workspace::new(&self.agent.home, repository, time)?;
        workspace.check_out(repository, &task.revision, task.setup.as_deref())?;
        Ok(workspace)
    }

    /// Makes one run. The result is `None` if the agent was stopped for having spent `dollars`.
    fn run_one(
        &mut self,
        workspace: &Workspace,
        task: usize,
        arm: Arm,
        dollars: f64,
    ) -> Result<Option<Run>, TrialError> {
        let task = &self.tasks.tasks[task];
        // A unique start keeps this run from reading another run's history from the provider's
        // cache.
        let prompt = format!("(Run {:016x})\n\n{}", fresh_seed(), task.prompt);
        let output = self.agent.ask(workspace, arm, &prompt, dollars)?;
        let Settled { run, was_refused } = Settled::after(workspace, &output)?;
        if was_refused {
            // A first refusal may be the provider's fault, so the run is repeated. After a second,
            // the run counts as it is.
            let index = self.state.runs.len();
            let refused = &mut self.state.refused;
            let is_first = !refused.contains(&index);
            refused.push(index);
            if is_first {
                return Err(TrialError::BrokenOff(end_of(&output)));
            }
        }
        if output.ending == Ending::Stopped {
            return Ok(None);
        }
        Ok(Some(Run { is_solved: workspace.passes(&self.tasks.repository, task)?, ..run }))
    }

    fn save(&self) -> Result<(), FileError> {
        write_private(
            &self.folder.join(STATE_FILE),
            format!("{:#}\n", json!(self.state.to_stored())).as_bytes(),
        )
    }
}

/// What an agent has used, once all of that is in the log.
pub(crate) struct Settled {
    pub(crate) run: Run,
    /// The agent ended at a provider's error. An agent that gives up by itself has just failed its
    /// task.
    pub(crate) was_refused: bool,
}

impl Settled {
    /// Waits for the log of an agent that has ended with `output`, and measures the run. It is an
    /// error if none of the agent's requests was answered.
    pub(crate) fn after(workspace: &Workspace, output: &Output) -> Result<Self, TrialError> {
        let home = workspace.home();
        let start = Instant::now();
        while !measure::is_settled(&home) && start.elapsed() < LOG_WAIT {
            std::thread::sleep(Duration::from_millis(50));
        }
        let run = Run { was_late: output.ending == Ending::TimedOut, ..Run::in_home(&home) };
        let has_failed = matches!(output.ending, Ending::Exited(code) if code != 0)
            || output.ending == Ending::Killed;
        match output.ending {
            Ending::Interrupted => Err(TrialError::Interrupted),
            _ if run.requests == 0 => Err(TrialError::AgentFailed(end_of(output))),
            _ => Ok(Self { run, was_refused: has_failed && measure::has_ended_in_error(&home) }),
        }
    }
}
