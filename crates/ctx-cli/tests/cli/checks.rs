//! `ctx evidence check`, and the checks that a repository has committed.

use crate::repo::Repo;

const FILE: &str = ".ctx-checks.toml";
const CHECKS: &str = r#"
[[check]]
name = "tests"
command = "grep one a.txt | cat; echo '<testsuite><testcase name=\"a\"/></testsuite>' > j.xml; printf 'SF:c.txt\nDA:1,1\n' > l.info"
junit = "j.xml"
lcov = "l.info"

[[check]]
name = "lint"
type = "Lint"
command = ["true"]
"#;

fn project() -> Repo {
    let repo = Repo::empty();
    repo.commit(&[
        ("a.txt", "one\n"),
        (FILE, &format!("\u{feff}{}", CHECKS.replace('\n', "\r\n"))),
    ]);
    repo.git("checkout -qb work");
    repo.commit(&[("c.txt", "new\n")]);
    repo
}

#[test]
fn one_command_runs_them_with_no_judgement_and_signs_the_bundle() {
    let repo = project();
    for _ in 0..2 {
        let report = repo.ctx("evidence check --json").json();
        assert!(
            report["verdict"] == "VERIFIED" && report["review"]["coverage"]["covered"] == 1,
            "{report}"
        );
        let bundle = std::path::Path::new(report["bundle"].as_str().unwrap());
        repo.ctx(&format!("verify {} --sources", bundle.display())).ok();
        assert!(
            !std::fs::read_to_string(bundle.join("report.md")).unwrap().contains("self-review")
        );
    }
    repo.commit(&[("a.txt", "1\n")]);
    let ran = repo.ctx("evidence check");
    assert!(ran.code == 1 && ran.out.ends_with("PARTIALLY VERIFIED\n"), "{ran:?}");
}

#[test]
fn the_author_can_neither_leave_one_out_nor_meet_it_another_way() {
    let repo = project();
    repo.verified();
    repo.ends("PARTIALLY VERIFIED", "`ctx evidence check` runs it");
    repo.ctx("evidence run AC-002 -- true").says(2, "own checks");
    assert_eq!(repo.ctx("evidence check --json").json()["criteria"].as_array().unwrap().len(), 3);
}

#[test]
fn the_report_says_if_the_change_has_edited_them() {
    let repo = project();
    repo.put(FILE, "[[check]]\nname = 'tests'\ncommand = 'true'\n");
    assert!(repo.ctx("evidence check").ok().contains("The committed checks count"));
    repo.commit(&[]);
    repo.ends("NOT VERIFIED", "checks have changed since this run was opened");
    let said = repo.ctx("evidence check").ok();
    assert!(
        said.contains("itself edits the check \"tests\"")
            && said.contains("itself removes the check \"lint\"")
    );
    repo.commit(&[(FILE, "[[check]]\nname = 'a'\ncomand = 'true'\n")]);
    repo.ctx("evidence check").says(2, "line 3: unknown field `comand`");
    Repo::branched().ctx("evidence check").says(2, "has no checks");
}

#[test]
fn every_check_runs_as_it_was_meant_and_says_what_stands_in_its_way() {
    let repo = project();
    let checks = "[[check]]\nname = 'a'\ncommand = ['no-such-program']\n\
        [[check]]\nname = 'b'\ncommand = '''\nif grep a.txt -e one\nthen exit 1; fi'''\n\
        [[check]]\nname = 'c'\ncommand = 'touch .cache'\nlcov = 'l.info'\n";
    repo.commit(&[(FILE, &checks.replace('\n', "\r\n"))]);
    let ran = repo.ctx("evidence check");
    assert!(
        ran.out.contains("status 127") && ran.out.contains("EV-002 should have exited"),
        "{ran:?}"
    );
    assert!(ran.err.contains("starting with .cache") && ran.err.contains("no coverage"), "{ran:?}");
}

#[test]
fn a_clone_shows_an_edit_under_any_branch_name_or_says_that_it_is_shallow() {
    let mut repo = project();
    repo.commit(&[(FILE, "[[check]]\nname = 'tests'\ncommand = 'true'\n")]);
    repo.git("checkout -q main");
    let origin = format!("file://{}", repo.path("repo").display());
    repo.git(&format!("clone -q -b main {origin} ../full"));
    repo.git(&format!("clone -q --depth 1 -b work {origin} ../shallow"));
    repo.folder = "full";
    repo.git("checkout -qb pr origin/work");
    assert!(repo.ctx("evidence check").ok().contains("itself removes the check"));
    repo.folder = "shallow";
    repo.ctx("evidence check").says(2, "this clone is shallow");
    assert!(repo.ctx("evidence check --accept-edits").ok().contains("this clone is shallow"));
}

/// A branch that fails the check `tidy` of `main`, unless `weakened` is all that counts.
fn weakening(tidy: &str, weakened: &str) -> Repo {
    let repo = Repo::empty();
    repo.commit(&[(FILE, &format!("[[check]]\nname = 'tidy'\n{tidy}\n"))]);
    repo.git("checkout -qb work");
    repo.commit(&[("junk", "x"), (FILE, weakened)]);
    repo
}

#[test]
fn a_change_must_pass_the_bases_version_of_a_check_that_it_weakens() {
    let (no_junk, no_report) = ("command = 'test ! -e junk'", "command = 'true'\njunit = 'j.xml'");
    for (tidy, weakened) in [
        (no_junk, ""),
        (no_junk, "[[check]]\nname = 'other'\ncommand = 'true'"),
        (no_junk, "[[check]]\nname = 'tidy'\ncommand = 'test ! -e junk || true'"),
        (no_report, "[[check]]\nname = 'tidy'\ncommand = 'true'"),
    ] {
        let repo = weakening(tidy, weakened);
        let ran = repo.ctx("evidence check");
        assert!(
            ran.code == 1 && ran.out.contains("not met  test: tidy, as the base has it"),
            "{ran:?}"
        );
    }
    let repo = weakening(no_junk, "[[check]]\nname = 'tidy'\ncommand = 'true'");
    assert!(repo.ctx("evidence check --accept-edits").ok().contains("was not run"));
    assert_eq!(repo.ctx("evidence check").code, 1);
    repo.git(&format!("rm -q {FILE}"));
    repo.commit(&[]);
    repo.verified();
    repo.ends("PARTIALLY VERIFIED", "tidy, as the base has it");
}

#[test]
fn with_no_default_branch_an_edited_check_needs_a_base() {
    let repo = weakening("command = 'test ! -e junk'", "[[check]]\nname = 'a'\ncommand = 'true'");
    repo.git("branch -m main develop");
    repo.git("checkout -q --detach");
    repo.ctx("evidence check").says(2, "name its base with --base");
    repo.ctx("evidence check --base absent").says(2, "no commit \"absent\"");
    let report = repo.ctx("evidence check --base develop --json").value();
    assert_eq!(report["verdict"], "PARTIALLY VERIFIED");
    assert_eq!(report["source"]["baseline"]["id"], repo.git("rev-parse develop"));
    let verified = repo.ctx(&format!("verify {}/events.jsonl", report["bundle"].as_str().unwrap()));
    assert!(verified.code == 1 && verified.out.contains("records is PARTIALLY"), "{verified:?}");
}

#[test]
fn the_report_names_an_edited_script_and_a_dirty_tree() {
    let repo =
        weakening("command = 'sh ./junk'", "[[check]]\nname = 'tidy'\ncommand = 'sh ./junk'");
    repo.put("junk", "true");
    let said = repo.ctx("evidence check").ok();
    assert!(
        said.contains("touches junk, which the check") && said.contains("tree is dirty"),
        "{said}"
    );
}

#[test]
fn the_bundle_goes_to_a_folder_of_its_own_again_and_again() {
    let repo = project();
    for _ in 0..2 {
        let report = repo.ctx("evidence check --output out/bundle --json").json();
        assert!(report["bundle"].as_str().unwrap().ends_with("repo/out/bundle"));
        repo.ctx("verify out/bundle --sources").ok();
    }
    repo.ctx("evidence check --output out/bundle --base absent").says(2, "no commit");
    assert!(!repo.path("repo/out/bundle/bundle.json").exists());
    repo.write("mine/report.md", "Mine");
    repo.ctx("evidence check --output ../mine").says(2, "it holds report.md");
    assert_eq!(repo.read("mine/report.md"), "Mine");
}

#[test]
fn each_branch_has_its_own_run_and_one_can_be_discarded() {
    let repo = project();
    let folder = repo.start(&["test:An idea works"]);
    repo.git("checkout -qb other");
    repo.ctx("evidence check").says(0, "leaving out the run");
    repo.git("checkout -q work");
    repo.ctx("evidence check").says(1, "joining the open run");
    repo.ctx("evidence discard").ok();
    assert!(folder.join("bundle.json").exists());
    repo.ctx("evidence check").ok();
    let unfinished = repo.start(&[]);
    repo.ctx("evidence discard").ok();
    assert!(!unfinished.exists());
    repo.ctx("evidence discard").says(2, "no open run");
}

#[test]
fn a_run_follows_the_work_to_its_new_branch() {
    let repo = project();
    repo.start(&["test:It works"]);
    repo.git("checkout -qb later");
    repo.show("AC-001 -- true");
    repo.ctx("evidence check").says(0, "joining the open run");
}

#[test]
fn output_is_shown_masked_while_the_check_still_runs() {
    let repo = project();
    let secret = concat!("k3Qz9vXw", "7bLp2mRd");
    repo.write("secret", format!("API_KEY={secret}\n"));
    let waits = "cat ../secret; until grep -q API_KEY ../shown; do sleep 0.1; done";
    repo.commit(&[(FILE, &format!("[[check]]\nname = 'a'\ntimeout = 30\ncommand = '{waits}'"))]);
    let mut check = std::process::Command::new(env!("CARGO_BIN_EXE_ctx"));
    check.args(["evidence", "check", "--accept-edits"]).current_dir(repo.path("repo"));
    check.env_clear().env("HOME", repo.path("home")).env("PATH", std::env::var_os("PATH").unwrap());
    check.stderr(std::fs::File::create(repo.path("shown")).unwrap());
    assert!(check.output().unwrap().status.success());
    assert!(!repo.read("shown").contains(secret));
}

#[test]
fn a_base_whose_checks_cannot_be_read_is_not_taken_to_have_none() {
    let repo = Repo::empty();
    repo.commit(&[(FILE, "[[check]]\nname = 'tests'\ncommand = 'false'\nretries = 2\n")]);
    repo.git("checkout -qb work");
    repo.commit(&[(FILE, "[[check]]\nname = 'tests'\ncommand = 'true'\n")]);
    repo.ctx("evidence check --base main").says(2, "not valid");
    repo.ctx("evidence check --base main --accept-edits").ok();
}

#[test]
fn a_discard_leaves_another_branchs_run() {
    let repo = project();
    let folder = repo.start(&["test:It works"]);
    repo.git("checkout -qb other main");
    repo.ctx("evidence discard").says(2, "no open run");
    assert!(folder.exists());
}

#[test]
fn a_reproduced_failure_alone_meets_no_criterion_for_tests_in_any_words() {
    for criterion in ["test:The bug is fixed", "test:No test fails", "test:All tests work"] {
        let repo = Repo::branched();
        repo.start(&[criterion]);
        repo.show("AC-001 --expect-exit 1 -- false");
        repo.ends("NOT VERIFIED", "no test command has passed");
    }
}
