//! Verification runs, on real repositories.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::repo::Repo;

const SECRET: &str = concat!("k3Qz9vXw", "7bLp2mRd", "Tn5s");

impl Repo {
    pub(crate) fn start(&self, criteria: &[&str]) -> PathBuf {
        let criteria: Vec<_> =
            criteria.iter().map(|text| format!("--criterion '{text}'")).collect();
        let started =
            self.ctx(&format!("evidence start Goal --json {}", criteria.join(" "))).json();
        started["bundle"].as_str().unwrap().into()
    }

    /// Takes evidence with these arguments, and judges it as supporting.
    pub(crate) fn show(&self, arguments: &str) {
        let ran = self.ctx(&format!("evidence run --json {arguments}")).value();
        let id = ran["id"].as_str().unwrap();
        self.ctx(&format!("evidence judge {id} --verdict supports --notes Seen")).ok();
    }

    pub(crate) fn verified(&self) -> PathBuf {
        let bundle = self.start(&["test:It works"]);
        self.show("AC-001 --type test -- echo fine");
        bundle
    }

    /// Finishes, and asserts the verdict and that the report says `why`.
    #[track_caller]
    pub(crate) fn ends(&self, verdict: &str, why: &str) -> Value {
        let ran = self.ctx("evidence finish --json");
        assert!(ran.code == i32::from(verdict != "VERIFIED") && ran.out.contains(why), "{ran:#?}");
        let report = ran.value();
        assert_eq!(report["verdict"], verdict);
        report
    }
}

#[test]
fn a_criterion_needs_evidence_of_its_type_that_passed_and_was_judged() {
    let repo = Repo::branched();
    repo.ctx("evidence finish").says(2, "ctx evidence start");
    let bundle = repo.start(&[]);
    repo.ends("NOT VERIFIED", "no evidence of the type test");
    assert!(["json", "md", "html"].iter().all(|end| bundle.join(format!("report.{end}")).exists()));

    repo.show("AC-001 --type lint -- true");
    repo.ends("NOT VERIFIED", "no evidence of the type test");
    repo.show("AC-001 --type test -- false");
    repo.ends("NOT VERIFIED", "EV-002 should have exited with 0, but it exited with status 1");
    repo.ctx("evidence run ac-1 --type TEST -- true").ok();
    repo.ends("NOT VERIFIED", "EV-003 has not been judged");
    repo.ctx("evidence judge EV-003 --verdict unclear --notes Hm").ok();
    repo.ends("NOT VERIFIED", "EV-003 was judged as unclear");
    repo.ctx("evidence judge EV-003 --verdict supports --notes Yes").ok();
    repo.ends("PARTIALLY VERIFIED", "EV-003 supports it");
    repo.show("AC-002 --type diff -- git diff main");
    let report = repo.ends("VERIFIED", "self-review");
    assert_eq!(report["checks"][1]["supersededBy"], "EV-003");

    assert_eq!(repo.ctx("evidence run AC-001 --type test -- false").code, 1);
    repo.ends("PARTIALLY VERIFIED", "EV-005 failed after EV-003");
    repo.ctx("evidence run AC-009 --type test -- true").says(2, "it has AC-001 to AC-002");
    repo.ctx("evidence judge EV-009 --verdict supports --notes x").says(2, "no EV-009");
    repo.ctx("evidence run AC-001 --type test -- ./absent").says(2, "cannot start");
    assert_eq!(repo.git("status --porcelain --ignored"), "");
}

#[test]
fn editing_a_file_after_a_passing_test_loses_verified_and_committing_does_not() {
    let repo = Repo::branched();
    repo.put("a.txt", "edited\n");
    repo.verified();
    repo.commit(&[]);
    repo.ends("VERIFIED", "");
    repo.git("update-index --assume-unchanged a.txt");
    repo.put("a.txt", "hidden\n");
    repo.ends("NOT VERIFIED", "EV-001 is stale");
    repo.put("a.txt", "edited\n");
    repo.ends("VERIFIED", "");
    repo.put("über.txt", "");
    repo.show("AC-001 --type test -- true");
    repo.ends("NOT VERIFIED", "untracked work: 1 file, starting with über.txt");
}

#[test]
fn a_command_that_edits_the_tree_or_is_stopped_proves_nothing() {
    let repo = Repo::branched();
    repo.start(&["test:It works"]);
    repo.show("AC-001 --type test -- sh -c 'echo fix >a.txt'");
    repo.git("checkout -q a.txt");
    repo.ends("NOT VERIFIED", "a.txt changed while it ran");
    repo.show("AC-001 --type test --timeout 1 -- sleep 60");
    repo.ends("NOT VERIFIED", "stopped at its time limit");
}

#[test]
fn only_a_reproduction_may_be_older_and_it_excuses_no_stale_pass() {
    let repo = Repo::branched();
    repo.start(&["test:The bug shows", "test:It is fixed"]);
    for criterion in ["AC-001", "AC-002"] {
        repo.show(&format!("{criterion} --type test --expect-exit 1 -- grep -q fixed a.txt"));
    }
    repo.put("a.txt", "fixed\n");
    repo.show("AC-002 --type test -- grep -q fixed a.txt");
    repo.ends("VERIFIED", "EV-001 reproduced a failure on an earlier tree");
    repo.ctx("evidence run AC-002 --type test --expect-exit 1 -- grep -q fixed a.txt");
    repo.ends("VERIFIED", "EV-003 supports it");
    repo.put("b.txt", "later\n");
    repo.ends("NOT VERIFIED", "no test command has passed on this one");
    repo.ctx("evidence run AC-001 --type test -- false");
    repo.put("b.txt", "still later\n");
    repo.ends("NOT VERIFIED", "EV-005 should have exited with 0");
}

#[test]
fn a_bundle_can_be_moved_and_a_change_to_any_file_fails_it() {
    let repo = Repo::branched();
    repo.verified();
    let bundle = repo.verified();
    repo.write("shot é.png", b"\x89PNG\r\n\x1a\n\0\0");
    let attached = repo.ctx("evidence attach '../shot é.png' --json").json();
    assert_eq!(
        (&attached["path"], &attached["bytes"]),
        (&json!("artifacts/001-shot__.png"), &json!(10))
    );
    repo.ends("VERIFIED", "");
    fs::rename(&bundle, repo.path("moved")).unwrap();
    let standing = || repo.ctx("verify ../moved --json").json()["bundle"].clone();
    assert!(standing()["verdict"] == "VERIFIED" && standing()["fresh"] == true);
    repo.ctx("evidence finish").says(2, "no open run");
    repo.put("a.txt", "later\n");
    assert_eq!(standing()["fresh"], false);
    assert_eq!(repo.ctx("verify ../moved --sources").code, 1);

    let files = ["report.md", "report.html", "report.json", "events.jsonl", "bundle.json"];
    for name in files.into_iter().chain(["artifacts/EV-001.log", "artifacts/001-shot__.png"]) {
        let path = repo.path("moved").join(name);
        let original = fs::read(&path).unwrap();
        fs::write(&path, [&original[..], b"x"].concat()).unwrap();
        let ran = repo.ctx("verify ../moved");
        assert!(ran.code == 1 && ran.out.contains(name), "{ran:#?}");
        fs::write(&path, original).unwrap();
    }
    let other = Repo::empty();
    other.ctx("key").ok();
    let verify = format!("verify {}", repo.path("moved").display());
    assert_eq!(other.ctx(&verify).code, 1);
    other.put("key.pem", repo.ctx("key").ok());
    assert!(other.ctx(&format!("{verify} --key key.pem")).ok().contains("is fresh is unknown"));
    repo.write("moved/artifacts/more.html", "");
    assert!(repo.ctx("verify ../moved").out.contains("artifacts/more.html is not signed"));
}

#[test]
fn a_bundle_is_fresh_in_a_clone_that_has_its_files_and_lacks_its_commit() {
    let repo = Repo::branched();
    repo.git("clone -q --no-local . ../clone");
    repo.git("commit -q --allow-empty -m merged");
    let bundle = repo.verified();
    repo.ends("VERIFIED", "");
    fs::rename(bundle, repo.path("clone/evidence")).unwrap();
    let verify = "verify evidence --sources";
    let mut clone = repo;
    clone.folder = "clone";
    clone.ctx(verify).ok();
    clone.put("a.txt", "other\n");
    assert_ne!(clone.ctx(verify).code, 0);
}

#[test]
fn damage_to_an_artifact_the_log_or_git_is_not_verified() {
    let repo = Repo::branched();
    fs::write(repo.verified().join("artifacts/EV-001.log"), "better").unwrap();
    repo.ends("NOT VERIFIED", "EV-001 is not intact");

    let log = repo.verified().join("events.jsonl");
    fs::write(&log, fs::read_to_string(&log).unwrap().replace("echo fine", "npm test")).unwrap();
    repo.ends("NOT VERIFIED", "log is damaged");

    for file in [".git/index", ".git/HEAD"] {
        let repo = Repo::branched();
        repo.verified();
        repo.put(file, "junk");
        repo.ends("NOT VERIFIED", "git state is unreadable");
    }
}

#[test]
fn a_named_test_has_its_junit_outcome_or_none() {
    let repo = Repo::branched();
    repo.commit(&[(".gitignore", "out.xml\n"), ("tests/sum.rs", "")]);
    let cases = "<testcase classname='sum' name='adds'/><testcase name='divides'><failure/></testcase>\
        <testcase name='later'><skipped/></testcase>";
    repo.write("junit.xml", format!("\u{feff}<testsuite>\r\n{cases}</testsuite>"));
    repo.verified();
    let outcomes = |notes: &str| {
        let report = repo.ctx(&format!("evidence finish --json {notes}")).value();
        assert_eq!(report["changedTestFiles"][0]["path"], "tests/sum.rs");
        let tests = report["tests"].as_array().unwrap().iter();
        tests.map(|test| test["outcome"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    let none = "unknown unknown unknown unknown";
    assert_eq!(outcomes("--test sum::adds --test divides --test later --test add"), none);
    repo.put("out.xml", repo.read("junit.xml"));
    repo.show("AC-001 --type test --junit out.xml -- true");
    assert_eq!(outcomes(""), none);
    repo.show("AC-001 --type test --junit out.xml -- sh -c 'sleep 0.05; cp ../junit.xml out.xml'");
    assert_eq!(outcomes(""), "passed failed skipped unknown");
    repo.put("a.txt", "later\n");
    assert_eq!(outcomes(""), none);
}

#[test]
fn no_file_of_a_bundle_holds_a_secret_and_text_stays_text() {
    let repo = Repo::branched();
    repo.commit(&[(".gitignore", ".env\n"), ("a.txt", &format!("uses {SECRET}\n"))]);
    repo.put(".env", format!("API_KEY={SECRET}\n"));
    let wide = format!("\u{feff}saw {SECRET}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect::<Vec<_>>();
    repo.write("wide.log", wide);
    let bundle = repo.start(&[&format!("log:<b>[x](y) {SECRET}")]);
    let (head, tail) = SECRET.split_at(6);
    repo.write("coloured", format!("{head}\x1b[31m{tail}"));
    assert!(!repo.ctx("evidence run AC-001 --type log -- cat ../coloured").ok().contains(tail));
    repo.show(&format!("AC-001 --type log -- echo {SECRET}"));
    let other = SECRET.chars().rev().collect::<String>();
    repo.write("odd.log", [b"\xff\0 PASSWORD=", other.as_bytes()].concat());
    repo.ctx("evidence attach ../odd.log").ok();
    repo.write("unclosed", format!("\x1bPjunk\nFAIL {other}"));
    assert!(
        repo.ctx("evidence run AC-001 --type log -- cat ../unclosed").ok().contains("FAIL CTX_")
    );
    repo.ctx("evidence attach ../wide.log --criterion AC-001").ok();
    repo.ctx(&format!("evidence finish --change {SECRET} --skipped '# {SECRET}'")).ok();
    for file in walkdir::WalkDir::new(&bundle).into_iter().flatten().filter(|f| f.path().is_file())
    {
        let text = String::from_utf8_lossy(&fs::read(file.path()).unwrap()).replace('\0', "");
        assert!(!text.contains(tail) && !text.contains(&other), "{}", file.path().display());
    }
    let markdown = fs::read_to_string(bundle.join("report.md")).unwrap();
    assert!(markdown.contains(r"\<b\>\[x\](y)") && markdown.contains(r"- \# CTX"), "{markdown}");
}

#[test]
fn the_baseline_is_found_in_order_or_is_unknown() {
    let baseline = |repo: &Repo| {
        repo.verified();
        let source = repo.ends("VERIFIED", "")["source"].clone();
        let found = source["baseline"]["found"].as_str().unwrap().to_owned();
        (found, source["commits"].as_array().unwrap().len())
    };
    let mut repo = Repo::empty();
    repo.put("a.txt", "one\n");
    repo.git("add .");
    assert_eq!(baseline(&repo), ("empty-tree".into(), 0));
    repo.commit(&[]);
    assert_eq!(baseline(&repo), ("empty-tree".into(), 1));
    repo.commit(&[("b.txt", "two\n")]);
    assert_eq!(baseline(&repo), ("unknown".into(), 0));

    repo.git("checkout -qb work");
    repo.git("mv a.txt né.txt");
    repo.commit(&[]);
    assert_eq!(baseline(&repo), ("branch-creation".into(), 1));
    let renamed = json!([{"path": "né.txt", "kind": "renamed", "from": "a.txt"}]);
    assert_eq!(repo.ends("VERIFIED", "")["changedFiles"], renamed);
    repo.git("checkout -q --detach");
    assert_eq!(baseline(&repo), ("default-branch".into(), 1));

    repo.git(&format!(
        "clone -q --depth 1 -b main file://{} ../shallow",
        repo.path("repo").display()
    ));
    repo.git("worktree add -q --detach ../linked");
    repo.folder = "linked";
    repo.ctx("evidence status").says(2, "has no open run");
    repo.commit(&[("c.txt", "three\n")]);
    assert_eq!(baseline(&repo), ("worktree-merge-base".into(), 1));
    repo.folder = "shallow";
    assert_eq!(baseline(&repo), ("unknown".into(), 0));
}

#[test]
fn commands_side_by_side_get_an_id_each() {
    let repo = Repo::branched();
    repo.start(&[]);
    std::thread::scope(|scope| {
        (0..4).for_each(|_| drop(scope.spawn(|| repo.show("AC-001 --type test -- true"))));
    });
    let report = repo.ends("PARTIALLY VERIFIED", "EV-004 supports it");
    assert_eq!(report["checks"].as_array().unwrap().len(), 4);
}
