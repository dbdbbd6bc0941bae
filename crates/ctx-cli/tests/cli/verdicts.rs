//! What ctx observed outranks what the author says, and what it could not check is no pass.

use std::fs;

use crate::repo::Repo;

const PASSING: &str = "<testsuite><testcase name='adds'><system-out>\x1b[32m&#27;\0</system-out></testcase></testsuite>";

/// Takes evidence with a command that writes `xml` where git would list it, and exits with 0.
/// The command's last word has it taken for a runner that was started at the root.
fn show_junit(repo: &Repo, xml: &str) {
    repo.write("made.xml", xml);
    repo.show("AC-001 --junit out/j.xml -- sh -c 'mkdir -p out; cp ../made.xml out/j.xml' pytest");
}

/// The files in `tests/junit` are from pytest 9.2, jest-junit 17, vitest 5.1 and nextest 0.9, less
/// their stack traces and the machine's name.
#[test]
fn a_test_is_found_by_the_names_that_people_use_for_each_runner() {
    let runners: [(&str, &[&str], &[&str], &str); 4] = [
        (
            include_str!("../junit/pytest.xml"),
            &[
                "test_adds",
                "test_adds[2]",
                "tests/test_cart.py::test_adds",
                "tests/test_cart.py::test_same",
            ],
            &["tests/test_cart.py::TestTax::test_rounds", "TestTax.test_rounds"],
            "test_same",
        ),
        (
            include_str!("../junit/jest.xml"),
            &["adds an item", "Cart > adds an item", "Cart same"],
            &["rounds", "Cart › tax › rounds"],
            "same",
        ),
        (
            include_str!("../junit/vitest.xml"),
            &["adds an item", "Cart adds an item", "cart.test.js > Cart > same"],
            &["tax > rounds"],
            "same",
        ),
        (
            include_str!("../junit/nextest.xml"),
            &["adds", "cart::same", "my_shop::cart::adds", "my-shop cart::adds"],
            &["tax::rounds"],
            "same",
        ),
    ];
    for (xml, passed, failed, ambiguous) in runners {
        let repo = Repo::branched();
        repo.start(&["test:It works"]);
        show_junit(&repo, xml);
        repo.ends("NOT VERIFIED", "EV-001 reports 1 failed test");
        let names = [passed, failed, &["ounds"]]
            .concat()
            .iter()
            .map(|name| format!("--test '{name}'"))
            .collect::<Vec<_>>();
        let report = repo.ctx(&format!("evidence finish --json {}", names.join(" "))).value();
        let outcomes: Vec<_> = report["tests"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["outcome"].as_str().unwrap())
            .collect();
        assert_eq!(
            outcomes,
            [vec!["passed"; passed.len()], vec!["failed"; failed.len()], vec!["unknown"]].concat(),
            "{names:?}"
        );
        repo.ctx(&format!("evidence finish --test {ambiguous}"))
            .says(2, "fits several tests; give one of ");
    }
}

#[test]
fn a_named_test_must_be_seen_to_pass_and_its_report_is_no_change_to_the_tree() {
    let repo = Repo::branched();
    repo.put("out/j.xml", PASSING.replace("adds", "from_an_earlier_run"));
    let bundle = repo.start(&["test:It works", "lint:It is tidy"]);
    repo.show("AC-002 -- true");
    show_junit(&repo, PASSING);
    repo.ctx("evidence finish --test adds").ok();
    repo.ctx(&format!("verify {} --sources", bundle.display())).ok();
    repo.ctx("evidence finish --test missing");
    repo.ends("NOT VERIFIED", "is in no JUnit XML from this tree");
}

#[test]
fn a_source_file_that_is_named_as_a_report_still_counts_and_gives_no_outcomes() {
    let repo = Repo::branched();
    repo.verified();
    repo.ctx("evidence run AC-001 --junit a.txt -- true");
    repo.ends("NOT VERIFIED", "EV-002 failed after EV-001");
    repo.show("AC-001 -- true");
    repo.put("a.txt", "changed");
    repo.ends("NOT VERIFIED", "is stale");
}

#[test]
fn a_later_failure_or_doubt_of_any_type_undoes_a_pass() {
    for (command, why) in [
        ("false", "EV-002 failed after"),
        ("echo 3 failed", "EV-002 was judged as does-not-support after"),
    ] {
        let repo = Repo::branched();
        repo.verified();
        repo.ctx(&format!("evidence run AC-001 --type lint -- {command}"));
        repo.ctx("evidence judge EV-002 --verdict does-not-support --notes No").ok();
        repo.ends("NOT VERIFIED", why);
    }
}

#[test]
fn a_log_that_was_cut_short_stays_damaged_whatever_is_added() {
    let repo = Repo::branched();
    let log = repo.verified().join("events.jsonl");
    let before = fs::read(&log).unwrap();
    repo.ctx("evidence run AC-001 -- false");
    fs::write(&log, before).unwrap();
    fs::remove_file(log.with_added_extension("checkpoint")).unwrap();
    repo.show("AC-001 -- true");
    repo.ends("NOT VERIFIED", "events are removed");
}

#[test]
fn one_bad_byte_in_the_history_does_not_let_a_refused_task_go_again() {
    let repo = Repo::branched();
    let compile = |term: &str| {
        repo.write(
            "r.toml",
            format!("terms = ['{term}']\n[[source]]\nid = 'a'\nfiles = ['*.txt']"),
        );
        repo.ctx("compile --recipe ../r.toml --root . --out ../packet")
    };
    compile("one").ok();
    repo.write("no", r#"{"findings": [], "refusal": "I will not."}"#);
    repo.ctx("lift ../packet ../no");
    let history = "home/.local/share/ctx/residuals/answers.jsonl";
    repo.write(history, repo.read(history).replace("refused", "refuzed"));
    compile("two").says(2, "may have lost a refusal");
    repo.ctx("compile").says(0, "is damaged");
}

#[test]
fn a_named_test_never_passes_on_the_result_of_another() {
    let case = |class, name, body| {
        format!(
            "<testsuite><testcase name='x'/><testcase classname='{class}' name='{name}'>{body}</testcase></testsuite>"
        )
    };
    let repo = Repo::branched();
    repo.start(&["test:It works"]);
    show_junit(&repo, &case("tests.test_cart", "test_adds[1]", "<skipped/>"));
    show_junit(&repo, &case("tests.test_cart", "test_adds[2]", ""));
    show_junit(&repo, &case("tests.test_other", "test_adds", ""));
    repo.ctx("evidence finish --test test_adds").says(2, "fits several tests");
    for (file, outcome) in [
        ("tests/test_cart.py", "skipped"),
        ("api/tests/test_other.py", "passed"),
        ("old/test_other.py", "unknown"),
    ] {
        repo.write(
            "notes",
            serde_json::json!({"tests": [{"name": "test_adds", "file": file}]}).to_string(),
        );
        let report = repo.ctx("evidence finish --json --notes-file ../notes").value();
        assert_eq!(report["tests"][0]["outcome"], outcome, "{file}");
    }
}

#[test]
fn a_suite_that_failed_as_a_whole_is_a_failure() {
    let repo = Repo::branched();
    repo.start(&["test:It works"]);
    show_junit(&repo, &PASSING.replace("<testsuite>", "<testsuite errors='1'>"));
    repo.ends("NOT VERIFIED", "reports 1 failed test");
}

#[test]
fn a_fault_that_still_reproduces_undoes_a_pass() {
    let repo = Repo::branched();
    repo.verified();
    repo.ctx("evidence run AC-001 --expect-exit 1 -- false").ok();
    repo.ctx("evidence judge EV-002 --verdict does-not-support --notes Again").ok();
    repo.ends("NOT VERIFIED", "EV-002 was judged as does-not-support");
}

#[test]
fn a_reproduced_failure_is_no_pass_and_shows_no_fix() {
    for criteria in [&[][..], &["test:All tests PASS"]] {
        let repo = Repo::branched();
        repo.start(criteria);
        repo.show("AC-001 --expect-exit 1 -- false");
        repo.ends("NOT VERIFIED", "this criterion asks for a pass");
        repo.show("AC-001 -- true");
        repo.show("AC-001 --expect-exit 1 -- false");
        repo.ends("NOT VERIFIED", "EV-003 still reproduced a failure after EV-002");
    }
    let repo = Repo::branched();
    repo.start(&["test:The bug shows"]);
    repo.show("AC-001 --expect-exit 1 -- false");
    repo.ends("VERIFIED", "");
    repo.put("a.txt", "an attempt\n");
    repo.ends("NOT VERIFIED", "no test command has passed on this one");
}

#[test]
fn a_failure_alone_meets_only_a_criterion_that_asks_for_one() {
    for (criterion, verdict) in [
        ("build:It compiles", "NOT VERIFIED"),
        ("lint:Ruff is clean", "NOT VERIFIED"),
        ("typecheck:There are no errors", "NOT VERIFIED"),
        ("browser:The cart opens", "NOT VERIFIED"),
        ("test:The page shows the total", "NOT VERIFIED"),
        ("test:The summary shows 0 of any failure", "NOT VERIFIED"),
        ("test:It fails before the fix and works after it", "NOT VERIFIED"),
        ("test:The API rejects an old token", "NOT VERIFIED"),
        ("test:It retries when the upload fails", "NOT VERIFIED"),
        ("browser:The form shows an error", "NOT VERIFIED"),
        ("test:It fails without the fix", "VERIFIED"),
        ("lint:The sample fails when the new rule is on", "VERIFIED"),
        ("build:The error occurs", "VERIFIED"),
        ("log:The old name is nowhere", "VERIFIED"),
    ] {
        let repo = Repo::branched();
        repo.start(&[criterion]);
        repo.show("AC-001 --expect-exit 1 -- false");
        repo.ends(verdict, "");
    }
}

#[test]
fn a_path_that_a_runner_may_have_taken_from_an_inner_project_passes_neither_file() {
    let case = |class: &str| format!("<testcase classname='{class}' name='test_a'/>");
    // The command's other words, another case of its report, and whether that leaves a doubt.
    for (words, other, is_in_doubt) in [
        ("pytest", "", false),
        ("make test", "", true),
        ("pytest svc", "", true),
        ("pytest --rootdir=./svc/", "", true),
        ("pytest", "tests.test_inner", true),
        ("make test", "svc.tests.test_inner", false),
    ] {
        let repo = Repo::branched();
        let files = ["tests/test_cart.py", "svc/tests/test_cart.py", "svc/tests/test_inner.py"];
        repo.commit(&files.map(|file| (file, "")));
        repo.start(&["test:It works"]);
        let cases = case("tests.test_cart") + &case(other);
        repo.write("made.xml", format!("<testsuite>{cases}</testsuite>"));
        repo.show(&format!("AC-001 --junit j.xml -- sh -c 'cp ../made.xml j.xml' {words}"));
        let [outer, inner] =
            [0, 1].map(|at| repo.ctx(&format!("evidence finish --test {}::test_a", files[at])));
        if is_in_doubt {
            outer.says(2, "tests/test_cart.py or svc/tests/test_cart.py");
            inner.says(2, "tests/test_cart.py or svc/tests/test_cart.py");
        } else {
            assert_eq!((outer.code, inner.code), (0, 1), "{words} {other}");
        }
    }
}

#[test]
fn a_named_test_is_not_taken_from_another_folder_in_any_language() {
    // The file that ran, its case, the file that did not, and how a test in either is named.
    for (ran, case, other, name) in [
        ("old/test_cart.py", "classname='old.test_cart' name='test_a'", "test_cart.py", "test_a"),
        (
            "old/test_cart.py",
            "classname='x' file='old/test_cart.py' name='test_a'",
            "test_cart.py",
            "",
        ),
        ("test_cart.py", "classname='test_cart' name='test_a'", "api/test_cart.py", "test_a"),
        ("old/a.test.js", "classname='old/a.test.js' name='test_a'", "a.test.js", "test_a"),
        (
            "old/cart/a_test.go",
            "classname='x.io/shop/old/cart' name='test_a'",
            "cart/a_test.go",
            "test_a",
        ),
        ("a_test.go", "classname='x.io/shop' name='test_a'", "cart/a_test.go", "test_a"),
        (
            "src/old/ATest.java",
            "classname='old.ATest$Inner' name='test_a()'",
            "src/new/ATest.java",
            "test_a",
        ),
    ] {
        let repo = Repo::branched();
        repo.commit(&[(ran, ""), (other, "")]);
        repo.start(&["test:It works"]);
        show_junit(&repo, &format!("<testsuite><testcase {case}/></testsuite>"));
        for (file, outcome) in [(ran, "passed"), (other, "unknown")] {
            let mut tests = vec![serde_json::json!({"name": "test_a", "file": file})];
            if !name.is_empty() {
                tests.push(serde_json::json!({"name": format!("{file}::{name}")}));
            }
            repo.write("notes", serde_json::json!({"tests": tests}).to_string());
            let report = repo.ctx("evidence finish --json --notes-file ../notes").value();
            let tests = report["tests"].as_array().unwrap();
            assert!(tests.iter().all(|test| test["outcome"] == outcome), "{file}: {tests:?}");
        }
    }
}

#[test]
fn a_title_that_looks_like_a_file_is_still_found() {
    let repo = Repo::branched();
    repo.start(&["test:It works"]);
    show_junit(
        &repo,
        "<testsuite><testcase classname='a.test.js' name='Node.js > runs'/></testsuite>",
    );
    repo.ctx("evidence finish --test 'Node.js > runs'").ok();
}

#[test]
fn a_report_has_the_authors_words_the_commits_and_the_dates() {
    let repo = Repo::branched();
    repo.commit(&[("c.txt", "three\n")]);
    let bundle = repo.start(&["test:It works"]);
    repo.show("AC-001 --summary 'The <empty> case' -- true");
    repo.ctx("evidence attach a.txt --description 'The input'").ok();
    repo.ends("VERIFIED", "The <empty> case");
    let taken = format!(" UTC, at {:.12}", repo.git("rev-parse HEAD"));
    for (name, summary) in
        [("report.md", r"The \<empty\> case"), ("report.html", "The &lt;empty&gt; case")]
    {
        let text = fs::read_to_string(bundle.join(name)).unwrap();
        for wanted in [summary, "The input", "Written on 2", &taken] {
            assert!(text.contains(wanted), "{name} lacks {wanted}");
        }
    }
}
