//! Input past each stated limit is refused, by a process that has too little memory to read it all.

use std::fs::{self, File};

use assert_cmd::Command;
use serde_json::json;

use crate::architecture::config;
use crate::repo::Repo;
use crate::world::Ran;

const HEADER: &str = "{\"type\":\"session\",\"version\":3}\n";

/// A shell `line`, in which `ctx` may have 600 MiB of data.
fn capped(repo: &Repo, line: &str) -> Ran {
    let script = format!("ctx() {{ (ulimit -d 614400; exec \"$BINARY\" \"$@\"); }}; {line}");
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &script])
        .current_dir(repo.path("repo"))
        .env("BINARY", env!("CARGO_BIN_EXE_ctx"));
    Ran::of(shell.env("CTX_HOME", repo.path("home")).env("RAYON_NUM_THREADS", "2"))
}

/// A file of 3 GiB that takes no room.
fn huge(repo: &Repo, name: &str) {
    repo.put(name, "");
    File::create(repo.path("repo").join(name)).unwrap().set_len(3 << 30).unwrap();
}

#[test]
fn a_file_that_is_too_large_is_refused_unread() {
    let repo = Repo::branched();
    capped(&repo, "ctx compile a.txt --out ../packet && ctx evidence start Goal").ok();
    repo.put(".pi/pi-verify.json", config(r#""root": ".""#));
    ["huge", "d.drawio", "../big/manifest.json"].iter().for_each(|name| huge(&repo, name));
    for (line, limit) in [
        ("ctx replay huge", "1 GiB"),
        ("ctx recall r000000 --session huge", "1 GiB"),
        ("ctx mask huge", "1 GiB"),
        ("ctx compile --recipe huge", "4 MiB"),
        ("ctx compile --recipe /dev/zero", "4 MiB"),
        ("ctx lift ../packet huge", "64 MiB"),
        ("ctx lift ../packet </dev/zero", "64 MiB"),
        ("ctx verify ../big", "2 GiB"),
        ("ctx verify huge", "1 MiB"),
        ("ctx verify ../packet --key huge", "1 MiB"),
        ("ctx architecture", "8 MiB"),
        ("ctx evidence attach huge", "512 MiB"),
        ("ctx evidence finish --notes-file huge", "1 MiB"),
        ("ctx review --coverage-report huge", "256 MiB"),
        ("ctx sidecar </dev/zero", "256 MiB"),
        ("ctx compile - </dev/zero", "64 MiB"),
        ("ctx hook claude </dev/zero", "128 MiB"),
        (
            "mkdir ../home/tune; cp --sparse=always huge ../home/tune/applied.json; ctx tune",
            "64 MiB",
        ),
        (
            "cp -r ../home ../other; CTX_HOME=../other; for open in $(find ../other -name open.json); \
             do cp --sparse=always huge $open; done; ctx evidence status",
            "64 MiB",
        ),
        ("cp --sparse=always huge .ctx-checks.toml; ctx evidence check", "1 MiB"),
        ("cp --sparse=always huge .ctxignore; ctx compile", "4 MiB"),
        ("cp --sparse=always huge .env; ctx evidence status", "64 MiB"),
        ("cp --sparse=always huge .ctx.toml; ctx mask a.txt", "4 MiB"),
    ] {
        capped(&repo, line).says(2, &format!("limit of {limit}"));
    }
}

#[test]
fn a_host_whose_settings_are_huge_or_whose_output_has_no_end_exhausts_nothing() {
    let repo = Repo::branched();
    repo.put("bin/claude", "#!/bin/sh\nexec yes\n");
    let install = "chmod +x bin/claude; \
        export PATH=$PWD/bin:$PATH HOME=$PWD/user CLAUDE_CONFIG_DIR=$PWD/user; ctx install claude";
    capped(&repo, install).ok();
    capped(&repo, &install.replace("ctx install", "ctx probe")).says(2, "printed more than");
    huge(&repo, "user/settings.json");
    capped(&repo, install).says(2, "limit of 64 MiB");
}

#[test]
fn a_source_that_is_too_large_is_left_out_and_a_tree_is_refused() {
    let repo = Repo::branched();
    huge(&repo, "huge");
    assert!(capped(&repo, "ctx compile --json").ok().contains("too-large"));
    repo.put("text/0", "A line.\n".repeat(3_750_000));
    (1..40).for_each(|at| {
        fs::hard_link(repo.path("repo/text/0"), repo.path(&format!("repo/text/{at}"))).unwrap()
    });
    capped(&repo, "ctx compile text").says(2, "1 GiB of text");
    fs::remove_dir_all(repo.path("repo/text")).unwrap();
    // Links are much quicker to make than files.
    for folder in (0..20).map(|number| repo.path(&format!("repo/{number}"))) {
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("first"), "").unwrap();
        (0..25_000).for_each(|at| {
            fs::hard_link(folder.join("first"), folder.join(at.to_string())).unwrap()
        });
    }
    capped(&repo, "ctx compile").says(2, "limit of 500,000 files");
}

#[test]
fn a_line_that_is_too_long_is_refused() {
    let repo = Repo::branched();
    repo.put("log.jsonl", format!("{HEADER}[{}0]\n", "0,".repeat(65 << 20)));
    capped(&repo, "ctx replay log.jsonl").says(2, "line 2 is longer than the limit of 128 MiB");
    repo.put("r.toml", "[[source]]\nid = 'a'\nfiles = ['a.rules']\nlogic = true");
    repo.put("a.rules", format!("p({})\nfind p(?x)\n", "a".repeat(5_000)));
    capped(&repo, "ctx compile --recipe r.toml").says(1, "longer than 4,096 bytes");
}

#[test]
fn deep_nesting_is_named_and_overflows_no_stack() {
    let (repo, deep) = (Repo::branched(), "[".repeat(1_000_000));
    capped(&repo, "ctx compile a.txt --out ../packet").ok();
    repo.put("log.jsonl", format!("{HEADER}{deep}\n{HEADER}"));
    capped(&repo, "ctx replay log.jsonl").says(2, "recursion limit");
    repo.put("reply", format!("{{\"findings\": {deep}"));
    capped(&repo, "ctx lift ../packet reply").says(2, "recursion limit");
    repo.put("r.toml", format!("terms = {deep}"));
    capped(&repo, "ctx compile --recipe r.toml").says(2, "recurs");
    repo.put(".pi/pi-verify.json", config(r#""root": ".""#));
    repo.put(
        "d.drawio",
        format!("<mxGraphModel>{}{}</mxGraphModel>", "<a>".repeat(500_000), "</a>".repeat(500_000)),
    );
    capped(&repo, "ctx architecture").says(2, "no file was read");
}

#[test]
fn an_answer_or_a_proof_that_is_too_long_is_refused() {
    let repo = Repo::branched();
    repo.put("r.toml", "[[source]]\nid = 'a'\nfiles = ['a.rules']\nlogic = true");
    repo.put("a.rules", "q(a)\np(?x) if q(?x)\nfind p(?x)\n");
    capped(&repo, "ctx compile --recipe r.toml --out ../packet").ok();
    let step = json!({"fact": "p(a)", "rule": "s2", "from": ["s1"]});
    let reply = |findings: usize, steps: usize| {
        let finding = json!({"claim": "p(a)", "steps": vec![&step; steps]});
        repo.put("reply", json!({"findings": vec![finding; findings]}).to_string());
        capped(&repo, "ctx lift ../packet reply")
    };
    reply(1, 1).ok();
    reply(1_001, 1).says(2, "limit of 1,000 findings");
    let ran = reply(1, 1_001);
    assert!(ran.code == 1 && ran.out.contains("more than 1,000 steps"), "{ran:#?}");
}

#[test]
fn what_a_command_writes_or_a_diagram_inflates_to_is_bounded() {
    use std::io::Write;

    use base64::Engine as _;

    let repo = Repo::branched();
    let run = "ctx evidence run AC-001 --type test";
    let junit = capped(
        &repo,
        &format!("ctx evidence start Goal; {run} --junit ../x -- truncate -s 3G ../x"),
    );
    assert!(junit.code == 1 && junit.out.contains("limit of 64 MiB"));
    let flood = capped(&repo, &format!("{run} -- cat /dev/zero"));
    assert!(flood.code == 1 && flood.out.contains("the limit on its output"), "{flood:#?}");

    let lines = capped(&repo, &format!("{run} -- sh -c 'yes | head -c 30000000'"));
    assert!(lines.ok().contains("as expected"));

    repo.commit(&[("long.txt", &"A line.\n".repeat(300_000))]);
    assert!(capped(&repo, "ctx review --json").ok().contains("limit of 2 MiB"));

    let mut packed = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(&vec![b'a'; 65 << 20]).unwrap();
    let packed = base64::prelude::BASE64_STANDARD.encode(packed.finish().unwrap());
    repo.put(".pi/pi-verify.json", config(r#""root": ".""#));
    repo.put("d.drawio", format!("<mxfile><diagram>{packed}</diagram></mxfile>"));
    capped(&repo, "ctx architecture").says(2, "limit of 64 MiB");
}

#[test]
fn a_log_that_unpacks_to_too_much_or_forks_without_end_is_cut_off() {
    let repo = Repo::branched();
    let lines = [vec![b' '; (1 << 20) - 1], vec![b'\n']].concat();
    let [header, lines] = [HEADER.as_bytes(), &lines].map(|it| zstd::encode_all(it, 1).unwrap());
    repo.put("log.jsonl.zst", [header, lines.repeat(1_025)].concat());
    capped(&repo, "ctx replay log.jsonl.zst").says(2, "limit of 1 GiB");
    for at in 0..300 {
        let base = json!({"thread_id": format!("-{}", at + 1), "end_ordinal_exclusive": 1});
        let meta = json!({"type": "session_meta", "payload": {"id": "a", "history_base": base}});
        repo.put(&format!("rollout-{at}.jsonl"), format!("{meta}\n"));
    }
    repo.put("rollout-300.jsonl", r#"{"type": "session_meta", "payload": {"id": "a"}}"#);
    let is_cut_off =
        |at| capped(&repo, &format!("ctx replay rollout-{at}.jsonl")).err.contains("not found");
    assert!(is_cut_off(0) && !is_cut_off(100));
}

#[test]
fn a_long_question_a_long_source_and_a_long_call_for_recall_stop_nothing() {
    let repo = Repo::branched();
    let functions = (0..50_000).map(|at| format!("fn item_{at}() {{}}\n\n"));
    repo.put("long.rs", functions.collect::<String>() + &"// More.\n".repeat(20_000));
    let packet =
        capped(&repo, r#"ctx compile --budget 8k -q "item_49000 $(seq -f w%g 1000)""#).ok();
    assert!(packet.contains("fn item_49000") && packet.contains("w1000"));
    let ping = json!({"id": 1, "method": "ping"});
    let said =
        capped(&repo, &format!("(head -c 700M /dev/zero; echo; echo '{ping}') | ctx mcp")).ok();
    assert!(said.contains("limit of 1 MiB") && said.ends_with("\"result\":{}}\n"), "{said}");
}
