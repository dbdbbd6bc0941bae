//! `ctx mask --check` and `--staged` on a repository's changes, and its list of false alarms.

use std::os::unix::fs::PermissionsExt;

use crate::repo::Repo;
use crate::world::Ran;

/// The ways to check what is staged, which must all agree.
const STAGED: [&str; 9] = [
    "ctx mask --staged",
    "git config diff.noprefix true; git config color.ui always; ctx mask --staged; s=$?; \
     git config --unset diff.noprefix; git config --unset color.ui; exit $s",
    "git diff --cached | ctx mask --check",
    "git diff --cached --color -U0 | ctx mask --check",
    "git diff --cached --no-prefix --stat -p --binary | ctx mask --check",
    "git -c diff.mnemonicPrefix -c diff.suppressBlankEmpty diff --cached | ctx mask --check -",
    "git diff --cached | sed 's/$/\\r/' | ctx mask --check",
    "ctx mask --check <(git diff --cached)",
    "mkdir -p below && cd below && ctx mask --staged",
];

fn secret(seed: u64) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..32).map(|_| rng.digit(16)).collect()
}

/// Runs `script` in the checkout, with `ctx` on the path.
fn shell(repo: &Repo, script: &str) -> Ran {
    let binary = std::path::Path::new(env!("CARGO_BIN_EXE_ctx"));
    let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
    repo.write("home/.gitconfig", "[user]\nname = test\nemail = test@example.com\n");
    let mut bash = assert_cmd::Command::new("bash");
    bash.env_clear().env("PATH", path).env("HOME", repo.path("home"));
    Ran::of(bash.current_dir(repo.path("repo")).args(["-c", script]))
}

/// Stages everything, and expects each way of checking to list `places`.
#[track_caller]
fn assert_staged(repo: &Repo, places: &[&str]) {
    repo.git("add -A");
    for script in STAGED {
        let ran = shell(repo, script);
        let found: Vec<_> = ran.out.lines().map(|line| line.rsplit_once(": ").unwrap().0).collect();
        assert_eq!(
            (ran.code, &found[..]),
            (i32::from(!places.is_empty()), places),
            "{script}: {ran:?}"
        );
    }
}

#[test]
fn an_added_secret_is_named_by_its_own_path_and_line() {
    let repo = Repo::empty();
    repo.put("config/master.key", secret(1));
    repo.put("my \"café\"/secrets/db", format!("\u{feff}{}\r\n\r\n", secret(2)));
    repo.put("b/app.env", format!("A=1\n\n++ b/x\n-- a/x\nAPI_KEY={}\n", secret(3)));
    assert_staged(&repo, &["b/app.env:5:9", "config/master.key:1:1", "my \"café\"/secrets/db:1:1"]);
    repo.commit(&[]);
    repo.put("config/master.key", secret(4));
    assert_staged(&repo, &["config/master.key:1:1"]);
}

#[test]
fn a_secret_that_is_removed_or_only_nearby_stops_nothing() {
    let repo = Repo::empty();
    let ports = "PORT=1\n".repeat(9);
    let old = format!("API_KEY={}\nAPP_SECRET={}\n{ports}", secret(1), secret(2));
    let far = format!("API_KEY={}\n{}", secret(3), " \n".repeat(9));
    let moved = format!("DB_PASSWORD={}\n", secret(5));
    repo.commit(&[("a.env", &old), ("b.env", &far), ("master.key", &secret(4)), ("c.env", &moved)]);
    repo.put("a.env", format!("API_KEY={}\nDEBUG=1\n{ports}", secret(1)));
    // Git repeats the secret's line in this hunk's heading.
    repo.put("b.env", far + "DEBUG=1\n");
    repo.git("rm -q master.key");
    repo.git("mv c.env d.env");
    assert_staged(&repo, &[]);
    let masked = shell(&repo, "git diff --cached | ctx mask").ok();
    assert!([1, 2, 4].iter().all(|&seed| !masked.contains(&secret(seed))), "{masked}");
}

#[test]
fn a_line_is_judged_by_its_whole_file_and_by_what_the_commit_removes() {
    let repo = Repo::empty();
    let manifest = format!("kind: Secret\ndata:\n{}", "  # unused\n".repeat(8));
    repo.commit(&[("k.yaml", &manifest), ("a.env", &format!("API_KEY={}\n", secret(2)))]);
    repo.put("k.yaml", format!("{manifest}  dsn: {}\n", secret(1)));
    repo.put("a.env", "");
    repo.put("notes", format!("Try {} first\n", secret(2)));
    assert_staged(&repo, &["k.yaml:11:8", "notes:1:5"]);
}

#[test]
fn what_a_diff_does_not_show_is_read_from_git_or_reported() {
    let repo = Repo::empty();
    let utf16 = |text: String| -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    repo.put("wide.env", utf16(format!("A=1\r\nAPI_KEY={}\r\n", secret(1))));
    repo.put(".gitattributes", "hidden.env -diff\n");
    repo.put("hidden.env", format!("API_KEY={}\n", secret(2)));
    assert_staged(&repo, &["hidden.env:1:9", "wide.env:2:9"]);
    shell(&repo, "git diff --cached wide.env | (cd .. && ctx mask --check)").says(2, "wide.env");
    repo.commit(&[]);
    repo.put("wide.env", utf16(format!("API_KEY={}\r\n", secret(1))));
    assert_staged(&repo, &[]);
}

#[test]
fn other_diffs_and_the_text_around_them_are_checked() {
    let repo = Repo::branched();
    repo.commit(&[("a.txt", "one\nours\n")]);
    repo.git("checkout -q main");
    repo.commit(&[("a.txt", "one\ntheirs\n")]);
    shell(&repo, "git merge work");
    shell(&repo, "ctx mask --staged").says(2, "a.txt has a merge conflict");
    repo.put("a.txt", format!("one\nAPI_KEY={}\n", secret(1)));
    repo.git(&format!("commit -qam DB_PASSWORD={}", secret(2)));
    let merge = shell(&repo, "git show --format=%s | (cd .. && ctx mask --check)").out;
    assert_eq!(merge, "standard input:1:13: password\na.txt:2:9: named-secret\n");
    assert_eq!(
        shell(&repo, "diff -u b.txt a.txt | ctx mask --check").out,
        "a.txt:2:9: named-secret\n"
    );
    // A patch that is a file holds its removed lines too.
    assert_eq!(shell(&repo, "diff -u a.txt b.txt > p; ctx mask --check p").code, 1);
    shell(&repo, "ctx mask --check < p").ok();
}

#[test]
fn input_that_was_not_all_checked_does_not_pass() {
    let repo = Repo::branched();
    repo.put("a.txt", "one\nand\nmore\n");
    for (script, cause) in [
        ("git diff no-such-branch | ctx mask --check", "is empty"),
        ("git diff | head -n 7 | ctx mask --check", "is cut off"),
        ("git diff --word-diff | ctx mask --check", "not a unified diff"),
        ("ctx mask --check a.txt gone.txt", "cannot read gone.txt"),
        ("ctx mask --staged gone.txt", "cannot read gone.txt"),
        ("ctx mask --check .", "cannot read ."),
        ("ctx mask --check a.txt --false-alarms gone", "cannot read gone"),
        ("cd .. && ctx mask --staged", "not a git repository"),
    ] {
        shell(&repo, script).says(2, cause);
    }
    repo.put("a.env", format!("API_KEY={}\n", secret(1)));
    let closed = "set -o pipefail; (sleep 0.2; ctx mask --check a.env) | true";
    assert_eq!(shell(&repo, closed).code, 1);
}

#[test]
fn a_hook_goes_by_what_is_committed_and_not_by_the_working_tree() {
    for hook in ["exec ctx mask --staged", "git diff --cached | ctx mask --check"] {
        let repo = Repo::branched();
        repo.put(".git/hooks/pre-commit", format!("#!/bin/sh\n{hook}\n"));
        let path = repo.path("repo/.git/hooks/pre-commit");
        std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
        shell(&repo, "git commit -q --amend -m reworded").ok();
        repo.put("a.txt", format!("API_KEY={}\n", secret(1)));
        shell(&repo, "git commit -qam all").says(1, "a.txt:1:9");
        shell(&repo, "echo three > b.txt && git commit -qm other b.txt").ok();
        shell(&repo, "git add a.txt && echo clean > a.txt && git commit -qm it")
            .says(1, "a.txt:1:9");
    }
}

#[test]
fn named_files_count_by_their_staged_lines_or_else_whole() {
    let repo = Repo::empty();
    let line = format!("API_KEY={}\n", secret(1));
    repo.commit(&[("in/a.env", &line), ("in/b.env", &line)]);
    repo.put("in/a.env", format!("{line}DEBUG=1\n"));
    repo.put("c.env", &line);
    repo.git("add -A");
    let ran = shell(&repo, "cd in && ctx mask --staged -- ./a.env b.env");
    assert_eq!((ran.code, ran.out.as_str()), (1, "b.env:1:9: named-secret\n"));
}

#[test]
fn a_false_alarm_is_one_value_in_one_file_and_is_still_masked() {
    let repo = Repo::empty();
    let line = format!("DB_PASSWORD={}\n", secret(1));
    repo.put("demo/password.env", &line);
    repo.put("demo/master.key", secret(3));
    repo.git("add -A");
    repo.ctx("mask --staged --add-false-alarms").says(0, "added 2 false alarms");
    repo.ctx("mask --staged --add-false-alarms").says(0, "added 0");
    let list = repo.read("repo/.ctx-false-alarms");
    assert!(!list.contains(&secret(1)[..8]) && list.contains("# demo/password.env (password)"));
    repo.ctx("mask --staged").says(1, "stage .ctx-false-alarms");
    assert_staged(&repo, &[]);

    // Another user's checkout, with other line breaks and the value on another line.
    repo.put(
        ".ctx-false-alarms",
        format!("\u{feff}{}", list.to_uppercase().replace('\n', "\r\n\r\n")),
    );
    repo.put("demo/password.env", format!("A=1\n{line}").replace('\n', "\r\n"));
    shell(&repo, "cd demo && CTX_HOME=../../other ctx mask --check password.env").says(0, "over 1");
    assert!(!repo.ctx("mask demo/password.env").ok().contains(&secret(1)));
    assert!(!repo.ctx("compile demo/password.env").ok().contains(&secret(1)));
    assert_eq!(repo.ctx("mask --check demo/password.env --false-alarms /dev/null").code, 1);

    repo.put(".ctx-false-alarms", &list);
    repo.put("live.env", &line);
    repo.put("demo/master.key", secret(2));
    assert_staged(&repo, &["demo/master.key:1:1", "live.env:1:13"]);
    repo.put(".ctx-false-alarms", line);
    let damaged = repo.ctx("mask --check live.env").says(2, ".ctx-false-alarms:1");
    assert!(!damaged.err.contains(&secret(1)));
}

#[test]
fn a_merges_diff_is_read_though_it_counts_lines_that_it_does_not_show() {
    let repo = Repo::empty();
    let (old, new) = (secret(1), secret(2));
    let hunks = format!(
        "@@@ -1,9 -1,2 +1,1 @@@\n  A=1\n -API_KEY={old}\n@@@ -20 -9 +7,1 @@@\n++API_KEY={new}\n"
    );
    repo.put("merge", format!("diff --cc a.env\n--- a/a.env\n+++ b/a.env\n{hunks}"));
    let ran = shell(&repo, "ctx mask --check < merge");
    assert_eq!((ran.out.as_str(), ran.err.as_str()), ("a.env:7:9: named-secret\n", ""));
}

/// `git apply` takes such a patch.
#[test]
fn a_hunk_that_starts_at_line_zero_is_numbered_from_one() {
    let repo = Repo::empty();
    let hunk = format!("@@ -0,0 +0,2 @@\n+PORT=80\n+API_KEY={}\n", secret(1));
    repo.put("patch", format!("--- /dev/null\n+++ b/a.env\n{hunk}"));
    let ran = shell(&repo, "ctx mask --check < patch");
    assert_eq!((ran.out.as_str(), ran.err.as_str()), ("a.env:2:9: named-secret\n", ""));
}

/// Repositories commit these digits, so the literal must never change.
#[test]
fn the_fingerprint_of_a_false_alarm_is_pinned() {
    let repo = Repo::empty();
    repo.put("in/a.env", "DB_PASSWORD=sunshine\n");
    repo.put(".ctx-false-alarms", "155d26c9006300c49fb7f2102074250f\n");
    repo.ctx("mask --check in/a.env").says(0, "passed over 1");
}

#[test]
fn a_key_is_caught_by_a_rename_and_in_binary_and_a_file_that_only_starts_like_utf16_passes() {
    let repo = Repo::branched();
    repo.commit(&[("notes.txt", &secret(7))]);
    repo.git("mv notes.txt master.key");
    assert_staged(&repo, &["master.key:1:1"]);
    repo.git("reset -q --hard");

    let make = "openssl genpkey -algorithm ed25519 -out ../k.pem && openssl pkey -in ../k.pem -outform der -out k.bin \
        && openssl req -x509 -key ../k.pem -subj /CN=x -outform der -out public.der \
        && openssl pkcs12 -export -nocerts -inkey ../k.pem -passout pass: -out store.p12";
    shell(&repo, make).ok();
    repo.put("picture.raw", b"\xff\xfe\x00\xd8\x01");
    repo.git("add -A");
    let found = shell(&repo, "ctx mask --staged");
    assert!(found.code == 1 && found.out.lines().count() == 2, "{found:?}");
    assert!(found.out.contains("k.bin:1:1") && found.out.contains("store.p12:1:1"));
}

#[test]
fn an_account_of_a_change_without_its_lines_does_not_pass() {
    let repo = Repo::branched();
    repo.commit(&[("config/master.key", &secret(8))]);
    for form in ["--stat", "--raw", "--numstat", "--name-status", "| head -2", "| sed 's/^/  /'"] {
        let ran = shell(&repo, &format!("git diff HEAD~ {form} | ctx mask --check"));
        assert_eq!(ran.code, 2, "{form}: {ran:?}");
    }
    assert_eq!(shell(&repo, "git log -p --graph | ctx mask --check").code, 2);
}
