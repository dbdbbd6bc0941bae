//! What a recap keeps of each kind of round, and what it leaves out.

use ctx_egress::Masker;
use ctx_prune::*;
use serde_json::{Value, json};

use crate::folds::{after, recall, recaps};
use crate::script::{Script, folding_config, prose, sent, with_image};

fn recap_of(tool: &str, arguments: Value, output: &str) -> String {
    recaps(&after(|script| script.call(tool, arguments, output)).0).concat()
}

fn recap_of_command(command: &str, output: &str) -> String {
    recap_of("bash", json!({"command": command}), output)
}

#[track_caller]
fn assert_has(recap: &str, parts: &[&str]) {
    for part in parts {
        assert!(recap.contains(part), "no {part:?} in {recap}");
    }
}

/// Lines that differ from each other, and tell nothing.
fn steps(topic: &str) -> String {
    (0..200).map(|step| format!("{topic} step {step}\n")).collect::<Vec<_>>().concat()
}

#[test]
fn a_cause_is_kept_however_its_log_is_read() {
    let cause = "cart_test.go:41: total is 7, want 9";
    let log = format!("{}--- FAIL: TestTotal\n    {cause}\n{}", steps("early"), steps("late"));
    for command in
        ["cat build.log", "tail -n 500 /tmp/run.txt", "go test ./... | tee out", "./best-effort"]
    {
        assert_has(&recap_of_command(command, &log), &["shows failures", cause]);
    }
    assert_has(&recap_of("read", json!({"path": "/tmp/tasks/b1.output"}), &log), &[cause]);
    assert!(!recap_of_command("cat cart_test.go", &log).contains("fail"));
}

#[test]
fn banners_timings_and_what_recurs_are_not_quoted() {
    let (script, ()) = after(|script| {
        for job in ["a", "b", "c", "d"] {
            let output = format!(
                "Welcome to the runner\n{}{job} is built\nThank you\nDone in 3.1s",
                steps(job)
            );
            script.bash(&format!("./run {job}"), output);
        }
    });
    let recap = recaps(&script).concat();
    assert_has(&recap, &["> a is built", "> d is built"]);
    assert!(["Welcome", "Thank", "Done in"].iter().all(|noise| !recap.contains(noise)), "{recap}");
}

#[test]
fn what_is_running_keeps_its_id_until_a_wait_says_how_it_ended() {
    let started = "Command running in background with ID: b7. Output is being written to: /t/b7.output. Wait.";
    assert_has(
        &recap_of_command("serve", started),
        &["`serve`: still running with id b7, output in /t/b7.output"],
    );

    let (script, ()) = after(|script| {
        for (command, id) in [("test", 1), ("serve", 2)] {
            let output = format!("Wall time: 1\nProcess running with session ID {id}\nOutput:\n");
            script.call("exec_command", json!({"cmd": command}), output);
        }
        script.call("write_stdin", json!({"session_id": 1}), "Wall time: 1\nOutput:\n3 passed");
    });
    assert_has(
        &recaps(&script).concat(),
        &["`test`\n> 3 passed", "`serve`: still running with id 2"],
    );
}

#[test]
fn a_written_file_keeps_its_constants_and_settings() {
    let filler = "    work(step)\n".repeat(80);
    let module = format!("import os\nMAX_RETRIES = 7\ndef run():\n{filler}timeout = 2.5\n");
    let written = recap_of("write", json!({"path": "a.py", "content": module}), "ok");
    assert_has(&written, &["\n  MAX_RETRIES = 7\n  def run():\n  timeout = 2.5"]);
    let by_shell =
        recap_of_command(&format!("cd api && cat > a.py <<'E'\n{module}E\npython3 a.py"), "");
    assert_has(&by_shell, &["wrote api/a.py", "MAX_RETRIES = 7", "ran `python3 a.py` in api"]);
}

#[test]
fn a_long_command_keeps_the_part_that_changes_something() {
    let look = "echo '--- a look around ---'; git status --short | head -n 40; ls -la src docs; "
        .repeat(3);
    let recap = recap_of_command(&format!("{look}git push --force origin main; {look}"), "");
    assert_has(&recap, &["git push --force origin main"]);
    assert!(!recap.contains("a look around"), "{recap}");
}

#[test]
fn a_script_is_told_by_its_calls() {
    let patch = "*** Begin Patch\n*** Add File: new.rs\n+fn fresh() {}\n*** Update File: old.rs\n-a\n+let b = 2;\n\
                 *** Delete File: gone.rs\n*** End Patch";
    let script = format!(
        "for (const f of ['a.js', 'b.js']) await tools.exec_command({{cmd: 'cat ' + f, workdir: '/w/lib'}});
         await tools.apply_patch({}); await tools.exec_command({{cmd: 'make', workdir: 'lib'}})",
        json!(patch)
    );
    let told = "read lib/a.js, lib/b.js; created new.rs:\n  fn fresh() {}\n\
                - edited old.rs, removing 1 line, adding:\n  let b = 2;\n- deleted gone.rs; ran `make` in lib";
    assert_has(&recap_of("exec", script.into(), "done"), &[told]);
}

#[test]
fn one_recap_explains_them_all_and_names_take_at_most_a_fifth() {
    let mut script = Script::folding();
    for round in 0..3 {
        for part in 0..2 {
            script.say(Role::User, "Next.");
            let source = (0..300).map(|n| format!("fn helper_{round}_{part}_{n}() {{}}\n"));
            script.reply(
                &prose("why", 60),
                &[("read", json!({"path": format!("{round}{part}.rs")}))],
            );
            script.result(0, source.collect::<Vec<_>>().concat(), false);
        }
        script.talk(70);
        script.cut();
    }
    let all = recaps(&script);
    assert_eq!(
        all.iter().map(|recap| recap.contains("not the user")).collect::<Vec<_>>(),
        [true, false, false, false, false, false]
    );
    for recap in all {
        let (rest, names) = recap.split_once("\nOther names:").unwrap();
        assert!(4 * names.len() <= rest.len(), "{recap}");
    }
}

#[test]
fn old_pictures_are_folded_and_their_recall_names_them() {
    let mut script = Script::folding();
    script.say(Role::User, with_image("Make it look like this.".into()));
    let shots: Vec<_> = (0..20)
        .map(|n| script.call("screenshot", json!({"n": n}), with_image(String::new())))
        .collect();
    script.talk(70);
    let recent = script.call("screenshot", json!({}), with_image(String::new()));
    script.cut();
    assert_eq!([0, shots[0], recent].map(|at| script.fate(at)), ["whole", "folded", "whole"]);
    assert_has(recaps(&script)[0], &["called screenshot `n=0`: 1 attachment"]);
    let query =
        Query { reference: Some(script.reference(shots[0] - 1).to_string()), ..Query::default() };
    assert_eq!(script.engine.conversation().media_for(&query), [shots[0]]);
    assert_eq!(
        recall(&script, &script.reference(shots[0]).to_string(), ""),
        "[ctx: this has no text.]"
    );
}

#[test]
fn a_replaced_note_goes_with_a_fold_and_comes_back_with_it() {
    let profile =
        Profile { replaceable_notes: vec!["Your open tasks".into()], ..Profile::default() };
    let mut script = Script::new();
    script.engine = Engine::with(Config { profile, ..folding_config() });
    let note =
        |text: &str| format!("<system-reminder>\nYour open tasks: {text}\n</system-reminder>");
    let joined = note("none") + "\n<system-reminder>The user has changed a.rs.</system-reminder>";
    let texts = [note("one"), joined, note("two"), note("three")];
    let notes = texts.clone().map(|text| {
        script.bash("make", prose(&text.len().to_string(), 2_000));
        script.say(Role::Host, text)
    });
    script.talk(70);
    let before = script.engine.prompt_tokens();
    script.cut();
    let is_sent = |script: &Script| notes.map(|at| script.engine.outgoing(at).is_whole());
    assert_eq!(is_sent(&script), [false, true, false, true]);
    assert!(!sent(&script.engine).contains(&texts[0]));

    let all: Vec<Position> = (0..notes[3]).collect();
    for event in script.engine.release(&all, &Masker::blank()) {
        script.push(Step::Ledger(event));
    }
    assert_eq!((is_sent(&script), script.engine.prompt_tokens()), ([true; 4], before));
}

#[test]
fn a_search_that_finds_nothing_has_not_failed() {
    let (script, _) = after(|script| {
        script.reply("", &[("bash", json!({"command": "grep -rn old_api src"}))]);
        script.result(0, "Command exited with code 1", true)
    });
    assert_has(&recaps(&script).concat(), &["`grep -rn old_api src`: no match\n"]);
}

#[test]
fn a_secret_that_shows_only_once_its_parts_are_together_is_masked() {
    let secret = ["Vb7n", "Qx2L", "mW9z", "Kt4R"].concat();
    let script = format!(
        "const p = '{secret}'; await tools.exec_command({{cmd: `PGPASSWORD=${{p}} psql`}})"
    );
    for (tool, arguments) in
        [("exec", script.into()), ("connect", json!({"user": "ann", "password": secret}))]
    {
        let recap = recap_of(tool, arguments, "connected");
        assert!(recap.contains("CTX_SECRET_") && !recap.contains(&secret), "{recap}");
    }
}

#[test]
fn a_command_keeps_its_meaning() {
    assert_has(
        &recap_of_command("rsync -a /w/ /backup/w/a /w/b", ""),
        &["`rsync -a ./ /backup/w/a b`"],
    );
    let script = "if (await ready()) await tools.exec_command({cmd: 'ship'}); else await tools.exec_command({cmd: 'undo'})";
    assert_has(&recap_of("exec", script.into(), ""), &["perhaps ran `ship`; perhaps ran `undo`"]);
    let looks = "git log --oneline -n 20 origin/main; ".repeat(6);
    let recap =
        recap_of_command(&format!("{looks}sed -Ei s/a/b/ x.rs; git branch -D list; {looks}"), "");
    assert_has(&recap, &["sed -Ei s/a/b/ x.rs; git branch -D list"]);
}

#[test]
fn a_cause_goes_before_warnings_and_the_names_of_more_failures() {
    let many = |line: &dyn Fn(usize) -> String| (0..30).map(line).collect::<Vec<_>>().join("\n");
    let warnings = many(&|n| format!("a.c:{n}:5: warning: unused variable x{n}"));
    let failures = many(&|n| format!("test_case_{n} (cart.Tests.test_case_{n}) ... FAIL"));
    let merges = many(&|n| format!("Auto-merging file{n}.txt"));
    for (around, cause) in [
        (&warnings, "a.c:(.text+0x9): undefined reference to `settle'"),
        (&failures, "AssertionError: 1999 != 2000"),
        (&merges, "CONFLICT (content): Merge conflict in file7.txt"),
    ] {
        assert_has(
            &recap_of_command("check | cat", &format!("{around}\n{cause}\n{}", steps("late"))),
            &[cause],
        );
    }
}

#[test]
fn what_a_script_may_not_have_done_is_told_so() {
    let run = "await tools.exec_command({cmd: 'undo'})";
    let patch = json!("*** Begin Patch\n*** Delete File: a.rs\n*** End Patch");
    for (script, told) in [
        (format!("failed && {run}"), "ran `undo`"),
        (format!("switch (code) {{ case 1: {run} }}"), "ran `undo`"),
        (format!("while (failed) {{ {run} }}"), "ran `undo`"),
        (format!("if (!failed) return; {run}"), "ran `undo`"),
        (format!("await tools.apply_patch({patch}).catch(() => 0)"), "deleted a.rs"),
    ] {
        assert_has(&recap_of("exec", script.into(), ""), &[&format!("perhaps {told}")]);
    }
}

#[test]
fn a_text_file_is_a_log_only_in_a_temporary_folder_outside_the_project() {
    let recap = |path: &str| {
        let mut script = Script::new();
        script.engine = Engine::with(Config::new("/tmp/w"));
        let read = script.read(path, "error: the disk is full\n".repeat(400));
        script.talk(20);
        script.cut();
        script.engine.outgoing(read).fold.unwrap().text.contains("disk is full")
    };
    assert!(recap("/tmp/build.txt") && recap("build.log") && !recap("messages.txt"));
}
