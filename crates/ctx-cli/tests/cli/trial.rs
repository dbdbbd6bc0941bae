//! What `ctx trial` does before it runs an agent.

use crate::repo::Repo;

#[test]
fn tasks_are_drawn_from_the_commits_whose_tests_fail_before_them() {
    let repo = Repo::empty();
    repo.commit(&[("limit.txt", "1"), ("tests/run.sh", "grep 1 limit.txt")]);
    repo.commit(&[("limit.txt", "2"), ("tests/run.sh", "grep 2 limit.txt")]);
    let fix = repo.git("rev-parse HEAD");
    repo.commit(&[("notes.txt", "x"), ("tests/run.sh", "grep -q 2 limit.txt")]);
    repo.commit(&[("notes.txt", "y"), ("tests/run.sh", "false")]);
    repo.ctx("trial --draw 5 --check 'echo broken; false' --tasks ../tasks.toml").says(2, "broken");
    repo.commit(&[("tests/run.sh", "true")]);

    repo.ctx("trial --draw 5 --check 'sh tests/run.sh' --tasks ../tasks.toml").ok();
    let drawn = ctx_trial::Tasks::read(&repo.path("tasks.toml")).unwrap().tasks;
    assert_eq!(drawn.len(), 1);
    assert_eq!(
        (&drawn[0].revision, &drawn[0].tests_from),
        (&repo.git("rev-parse HEAD~4"), &Some(fix))
    );
    repo.ctx("trial --draw 5 --check true --tasks ../tasks.toml").says(2, "is there already");
    repo.ctx("trial --draw 5 --check true --tasks ../none.toml").says(1, "no recent commit");
}

#[test]
fn a_task_that_can_show_nothing_is_refused_before_any_money_is_spent() {
    let repo = Repo::branched();
    for (task, cause) in [
        (
            "revision = 'HEAD'\r\nprompt = 'Do it.'\r\ncheck = 'test -f b.txt'",
            "passes before any work",
        ),
        ("revision = 'HEAD'\nprompt = ' '\ncheck = 'false'", "must not be empty"),
        ("revision = 'HEAD'\nprompt = 'Do it.'\ncheck = 'pytset -q'", "pytset"),
        ("revision = 'gone'\nprompt = 'Do it.'\ncheck = 'false'", "gone"),
        ("revision = 'HEAD'\nprompt = 'Do it.'\ncheck = 'false'\ntests = ['../x']", "is no file"),
    ] {
        repo.put("tasks.toml", format!("\u{feff}[[task]]\n{task}\n"));
        // Even a Pi that was started by mistake would then contact nobody.
        repo.ctx("trial pi --tasks tasks.toml --yes -- --offline --version").says(2, cause);
    }
}
