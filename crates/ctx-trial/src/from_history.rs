//! Tasks from a repository's own commits: those whose tests fail before them, and pass after.

use std::path::Path;
use std::time::Duration;

use ctx_git::Git;
use ctx_home::Home;
use ctx_process::Ending;

use crate::error::TrialError;
use crate::tasks::{Task, Tasks};
use crate::workspace::{Workspace, end_of};

/// No more commits than this are looked at.
const MOST_COMMITS: &str = "--max-count=500";
const TEST_WORDS: [&str; 6] = ["test", "tests", "spec", "specs", "testdata", "fixtures"];

/// A commit that has been tried.
pub struct Candidate<'a> {
    /// The commit's id.
    pub commit: &'a str,
    /// Why the commit makes no task, if it makes none.
    pub flaw: Option<&'static str>,
}

/// Up to `count` tasks from the latest commits of the repository that `folder` is in. Each has the
/// check and the setup of `pattern`, and its commit's message for a prompt.
pub fn tasks_from_history(
    home: &Home,
    folder: &Path,
    pattern: &Task,
    count: usize,
    time: Duration,
    mut tell: impl FnMut(Candidate),
) -> Result<Tasks, TrialError> {
    let repository = Git::at(folder).text(&["rev-parse", "--show-toplevel"])?;
    let mut tasks = Tasks { repository: repository.into(), ..Tasks::default() };
    let git = Git::at(&tasks.repository);
    require_pass_at(&git.commit("HEAD")?, home, &tasks.repository, pattern, time)?;
    let options = ["rev-list", "--no-merges", "--min-parents=1", "--parents", MOST_COMMITS, "HEAD"];
    for line in git.text(&options)?.lines() {
        if tasks.tasks.len() == count {
            break;
        }
        let Some((commit, parent)) = line.split_once(' ') else { continue };
        let changed = git.text(&[
            "diff",
            "--name-only",
            "-z",
            "--no-renames",
            "--diff-filter=AM",
            parent,
            commit,
        ])?;
        let (tests, others): (Vec<&str>, Vec<&str>) =
            changed.split_terminator('\0').partition(|path| is_test(path));
        if tests.is_empty() || others.is_empty() {
            continue;
        }
        let task = Task {
            revision: parent.into(),
            prompt: format!(
                "Make this change in the repository:\n\n{}",
                git.text(&["log", "-1", "--format=%B", commit])?
            ),
            tests: tests.into_iter().map(String::from).collect(),
            tests_from: Some(commit.into()),
            ..pattern.clone()
        };
        let flaw = flaw_of(home, &tasks.repository, &task, time)?;
        tell(Candidate { commit, flaw });
        if flaw.is_none() {
            tasks.tasks.push(task);
        }
    }
    Ok(tasks)
}

/// Fails unless the check passes at `head`. Otherwise a check that is simply broken would be tried
/// on hundreds of commits, and its output never shown.
fn require_pass_at(
    head: &str,
    home: &Home,
    repository: &Path,
    pattern: &Task,
    time: Duration,
) -> Result<(), TrialError> {
    let workspace = Workspace::new(home, repository, time)?;
    workspace.check_out(repository, head, pattern.setup.as_deref())?;
    let output = workspace.check(repository, &Task { revision: head.into(), ..pattern.clone() })?;
    if output.ending == Ending::Exited(0) {
        Ok(())
    } else {
        Err(TrialError::FailsAtHead(end_of(&output)))
    }
}

fn flaw_of(
    home: &Home,
    repository: &Path,
    task: &Task,
    time: Duration,
) -> Result<Option<&'static str>, TrialError> {
    let passes_at = |commit: &str| {
        let workspace = Workspace::new(home, repository, time)?;
        workspace.check_out(repository, commit, task.setup.as_deref())?;
        workspace.passes(repository, task)
    };
    let flaw = || {
        if !passes_at(task.tests_commit())? {
            return Ok(Some("the check fails after it"));
        }
        Ok(passes_at(&task.revision)?.then_some("the check passes before it"))
    };
    match flaw() {
        Err(TrialError::Setup(..)) => Ok(Some("the setup fails")),
        other => other,
    }
}

fn is_test(path: &str) -> bool {
    let is_named_so =
        ["Test", "Tests", "Spec"].iter().any(|end| path.split('.').any(|part| part.ends_with(end)));
    let mut words = path.split(['/', '.', '_', '-']);
    is_named_so || words.any(|word| TEST_WORDS.contains(&word.to_ascii_lowercase().as_str()))
}
