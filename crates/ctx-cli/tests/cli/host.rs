//! `ctx capabilities`, and how preflight and probe deal with a program that is not a sound Pi.

use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::world::{Ran, World};

const TRANSCRIPT: &str = include_str!("../pi/transcripts/0.83.0.jsonl");

/// A world whose `./pi` reports `version`, and otherwise starts a child and then runs `script`.
/// There `say` prints the file `records`, and waits for its input to end.
fn faking(version: &str, script: &str) -> World {
    let world = World::new();
    let here = world.path("");
    let here = here.display();
    let text = format!(
        "#!/bin/sh\nif [ \"$1\" = --version ]; then echo '{version}'; exit; fi\n\
         say() {{ sed \"s|<sandbox>|${{HOME%/home}}|g\" {here}records; cat >{here}received; }}\n\
         env >{here}environment\nsleep 600 >/dev/null 2>&1 &\necho $! >{here}child\n{script}\n"
    );
    world.write("pi", text);
    std::fs::set_permissions(world.path("pi"), PermissionsExt::from_mode(0o755)).unwrap();
    world.write("records", TRANSCRIPT);
    std::fs::create_dir(world.path("tmp")).unwrap();
    world
}

fn run(world: &World, arguments: &str) -> Ran {
    let mut command = world.command(arguments);
    command.args(["--pi", "./pi"]).env("PATH", "/usr/bin:/bin").env("TMPDIR", world.path("tmp"));
    command.env("ANTHROPIC_API_KEY", "users-key").env("PI_CODING_AGENT_DIR", "/users-folder");
    let ran = Ran::of(&mut command);
    assert_nothing_is_left(world);
    ran
}

fn wait_for(what: &str, holds: impl Fn() -> bool) {
    let holds = (0..3_000).any(|_| {
        holds() || {
            std::thread::sleep(Duration::from_millis(10));
            false
        }
    });
    assert!(holds, "{what}");
}

fn assert_nothing_is_left(world: &World) {
    assert_eq!(world.path("tmp").read_dir().unwrap().count(), 0);
    let Ok(child) = std::fs::read_to_string(world.path("child")) else { return };
    wait_for("Pi's child should be killed", || {
        let state = Command::new("ps").args(["-o", "stat=", "-p", child.trim()]).output().unwrap();
        matches!(state.stdout.trim_ascii().first(), None | Some(b'Z'))
    });
}

#[test]
fn the_matrix_is_no_go_and_an_unknown_version_has_nothing() {
    let world = World::new();
    let all = world.ctx("capabilities --json").json();
    let hosts = all["hosts"].as_array().unwrap();
    let works: Vec<_> = hosts.iter().map(|host| host["works"].as_str().unwrap()).collect();
    assert_eq!(works, ["status-only", "pruning-and-masking", "pruning-and-masking"]);
    let unknown =
        world.ctx("capabilities --json --host V9.0.0").says(1, "not been audited").value();
    assert_eq!(unknown["hosts"][0]["audited"], false);
    for report in hosts.iter().chain([&all, &unknown]) {
        assert!(report["phase0Decision"] == "NO_GO" && report["liveCompiledPathEligible"] == false);
    }
    assert!(world.ctx("capabilities --host 1.4.0").ok().contains("Mitigation, not a host"));
    world.ctx("capabilities --host GO").says(2, "is not a version");
}

#[test]
fn preflight_sends_four_queries_and_passes_on_nothing_of_the_users() {
    let world = faking("0.83.0", "say");
    assert_eq!(run(&world, "preflight --json").json()["transcriptValid"], true);
    let sent = world.read("received");
    let kind = |line| serde_json::from_str::<Value>(line).unwrap()["type"].clone();
    let sent: Vec<_> = sent.lines().map(kind).collect();
    assert_eq!(sent, ["get_state", "get_session_stats", "get_messages", "get_commands"]);
    let environment = world.read("environment");
    assert!(environment.contains("PI_OFFLINE=1") && !environment.contains("users-"));
    assert!(!environment.contains(world.path("home").to_str().unwrap()));
}

#[test]
fn a_record_that_is_extra_missing_changed_or_out_of_order_fails() {
    let lines: Vec<&str> = TRANSCRIPT.lines().collect();
    let order = |at: &[usize]| at.iter().map(|&at| lines[at]).collect::<Vec<_>>().join("\n") + "\n";
    let changed = |from, to| TRANSCRIPT.replacen(from, to, 1);
    for (records, expected) in [
        (order(&[0, 1, 2, 3, 4, 5, 6, 7, 7]), "an extra record follows the last"),
        (order(&[0, 1, 1, 2, 3, 4, 5, 6, 7]), "record 3 of 8 should be the response to get_state"),
        (order(&[0, 2, 3, 4, 5, 6, 7]), "record 2 of 8 should be the start-up notification"),
        (order(&[0, 1, 2, 3, 4, 5, 6]), "the clearing of ctx-model, but Pi ended early"),
        (order(&[0, 1, 2, 4, 3, 5, 6, 7]), "record 4 of 8"),
        (format!("{{\"type\":\"message_update\"}}\n{TRANSCRIPT}"), "record 1 of 8"),
        (format!("Welcome!\n{TRANSCRIPT}"), "not a JSON record: \"Welcome!\""),
        (changed("\"messageCount\":0", "\"messageCount\":1"), "messageCount is 1"),
        (changed("<session>", "one").replace("<session>", "two"), "record 4 of 8"),
        (changed("\"success\":true", "\"success\":true,\"more\":1"), "record 3 of 8"),
        (changed("\"ctx-status\"", "\"other\""), "commands is [\"other\","),
        (changed("\"inline\"", "\"auto\""), "other:llama"),
        (changed("\"isStreaming\"", "\"more\":1,\"isStreaming\""), "more is 1"),
        (changed("\"provider\":\"unknown", "\"provider\":\"openai"), "model is"),
    ] {
        let world = faking("0.83.0", "say");
        world.write("records", records);
        let ran = run(&world, "preflight --json").says(1, expected);
        assert!(ran.out.contains("\"transcriptValid\": false"));
    }
}

#[test]
fn a_wrong_or_missing_program_fails_closed() {
    run(&faking("1.11.0", "say"), "preflight").says(1, "record 1 of 7");
    run(&faking("1.12.0", "say"), "preflight").says(1, "`ctx probe` tests any version");
    run(&faking("GO", "say"), "preflight").says(1, "\"GO\", which is not a version");
    run(&faking("0.83.0", "say; exit 3"), "preflight").says(1, "exit status: 3");
    for command in ["preflight", "probe"] {
        World::new().ctx(command).says(2, "cannot find a program \"pi\"");
    }
}

#[test]
fn a_hang_a_crash_and_a_flood_are_cut_short() {
    for (command, code) in [("preflight", 1), ("probe", 2)] {
        let fails = |script, options, expected| {
            run(&faking("0.83.0", script), &format!("{command} {options}")).says(code, expected);
        };
        fails("wait", "--timeout 1", "did not finish within 1 second");
        fails("sleep 600 & echo broken >&2; exit 7", "", "exit status: 7; it said: broken");
        fails("cat /dev/zero", "", "printed more than the limit");
        fails("yes", "", "not a JSON record");
    }
}

#[test]
fn an_interrupt_leaves_nothing_behind() {
    for (command, signal) in [("preflight", "-INT"), ("probe", "-INT"), ("probe", "-TERM")] {
        let world = faking("0.83.0", "wait");
        let mut ctx = Command::new(env!("CARGO_BIN_EXE_ctx"));
        ctx.args([command, "--pi"]).arg(world.path("pi")).env("TMPDIR", world.path("tmp"));
        let mut ctx = ctx.stdin(Stdio::null()).spawn().unwrap();
        wait_for("Pi should start", || world.path("child").metadata().is_ok_and(|f| f.len() > 0));
        Command::new("kill").args([signal, &ctx.id().to_string()]).status().unwrap();
        assert_eq!(ctx.wait().unwrap().code(), Some(130));
        assert_nothing_is_left(&world);
    }
}
