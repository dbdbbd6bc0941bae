//! Secrets that only a command or a file's name gives away, in evidence and in packets.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::json;

use crate::repo::Repo;

const VALUE: &str = concat!("9f2c41d07be8a653", "c1e4f08a7d3b9265");
const WEAK: &str = "marmalade";

/// Commands that print a secret with nothing that marks it as one, each with what it must not show.
const COMMANDS: [(&[&str], &str); 7] = [
    (&["cat", "private/master.key"], VALUE),
    (&["head", "-n", "1", "private/secrets/db"], VALUE),
    (&["sed", "-n", "s/^API_TOKEN=//p", "private/prod.conf"], VALUE),
    (&["sh", "-c", "grep API_TOKEN private/prod.conf | cut -d= -f2"], VALUE),
    (&["bash", "-c", "seq 900; . private/prod.conf; echo $API_TOKEN; seq 900"], VALUE),
    (&["sh", "-c", ". private/prod.conf; echo $DB_PASSWORD"], WEAK),
    (&["sh", "-c", "od -An -tx1 private/master.key"], "39 66 32 63"),
];

fn with_secrets() -> Repo {
    let repo = Repo::branched();
    repo.commit(&[(".gitignore", "private\n")]);
    repo.put("private/master.key", format!("{VALUE}\n"));
    repo.put("private/secrets/db", format!("{VALUE}\n"));
    repo.put("private/prod.conf", format!("API_TOKEN={VALUE}\nDB_PASSWORD={WEAK}\n"));
    repo
}

/// The text of all the files under `folder`.
fn all_in(folder: &Path) -> String {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten();
    files.filter_map(|file| fs::read_to_string(file.path()).ok()).collect()
}

#[test]
fn evidence_masks_what_only_its_command_gives_away() {
    for (words, secret) in COMMANDS {
        let repo = with_secrets();
        let bundle = repo.start(&["log:It prints"]);
        let line = shlex::try_join(words.iter().copied()).unwrap();
        let shown = repo.ctx(&format!("evidence run AC-001 -- {line}")).ok();
        repo.ctx("evidence finish");
        for text in [shown, all_in(&bundle)] {
            assert!(text.contains("CTX_SECRET_") && !text.contains(secret), "{line}");
        }
    }
}

#[test]
fn a_check_masks_it_too_while_it_runs() {
    let repo = with_secrets();
    let check = "[[check]]\nname = 'key'\ncommand = 'cat private/master.key; sleep 0.3; echo end'";
    repo.commit(&[(".ctx-checks.toml", check)]);
    let ran = repo.ctx("evidence check --output ../out");
    for text in [ran.err, all_in(&repo.path("out"))] {
        assert!(text.contains("CTX_SECRET_") && !text.contains(VALUE), "{text}");
    }
}

#[test]
fn an_attached_file_is_judged_by_its_name_only_where_that_masks_more() {
    let repo = with_secrets();
    repo.put("private/page.html", format!("DB_PASSWORD={WEAK}\n"));
    let bundle = repo.start(&["log:It prints"]);
    repo.ctx("evidence attach private/master.key").ok();
    repo.ctx("evidence attach private/page.html").ok();
    let kept = all_in(&bundle.join("artifacts"));
    assert_eq!(kept.matches("CTX_SECRET_").count(), 2, "{kept}");
}

#[test]
fn a_packet_masks_what_only_a_sources_command_gives_away() {
    for (words, secret) in COMMANDS {
        let repo = with_secrets();
        repo.put("r.toml", format!("[[source]]\nid = 'out'\ncommand = {}", json!(words)));
        let packet = repo.ctx("compile --recipe r.toml --allow-commands").ok();
        assert!(packet.contains("CTX_SECRET_") && !packet.contains(secret), "{words:?}");
    }
}

#[test]
fn a_hash_or_a_tests_name_stays() {
    let repo = with_secrets();
    let printed = format!("{VALUE}\nargon2id\n");
    for program in ["private/pytest", "private/npm"] {
        repo.put(program, format!("#!/bin/sh\nprintf '{printed}'"));
        let path = repo.path("repo").join(program);
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let test = "tests/test_login.py::test_token[sha256]\n";
    repo.put("private/tests", test);
    for (command, expected) in [
        ("git rev-parse HEAD", repo.git("rev-parse HEAD") + "\n"),
        ("private/pytest -k get_password", printed.clone()),
        ("private/npm run test:get_password", printed.clone()),
        ("sh -c 'grep test_token private/tests | cut -f1'", test.into()),
    ] {
        let bundle = repo.start(&["log:It prints"]);
        repo.ctx(&format!("evidence run AC-001 -- {command}")).ok();
        assert_eq!(all_in(&bundle.join("artifacts")), expected);
    }
}
