//! When the child dies, hangs, or is not the right one.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::Duration;

use crate::rig::*;

/// Pi with `script` in place of the `ctx` binary.
pub(crate) fn with_binary(rig: &Rig, script: &str, arguments: &[&str]) -> Pi {
    let path = rig.sandbox.path("home/ctx");
    rig.write("home/ctx", format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = rig.command(arguments);
    command.env("CTX_BINARY", path);
    Pi::start(command).unwrap()
}

pub(crate) async fn has_ended(process: &str) -> bool {
    for _ in 0..100 {
        let state =
            Command::new("ps").args(["-o", "stat=", "-p", process]).output().unwrap().stdout;
        if state.trim_ascii().first().is_none_or(|&state| state == b'Z') {
            return true;
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    false
}

on_each_host! {
    async fn a_child_that_is_killed_or_hangs_in_mid_run_changes_no_byte(host, and BUN) {
        let rig = Rig::new(host).await;
        let mut pi = rig.start(&[]);
        let (before, id) = (rig.work_until_cut(&mut pi).await, pi.id());
        let first = reference(&before.omissions()[0]);
        let signalled = |name: &'static str, answer| {
            Answer::with(move |_| {
                signal(id, name);
                answer
            })
        };
        let recall = Answer::call("ctx_recall", json!({"ref": first}));
        let answers = [signalled("-KILL", recall), signalled("-STOP", Answer::bash("true"))];
        let requests = rig.turn(&mut pi, answers).await;
        assert!(requests.iter().all(|request| request.extends(&before)));
        assert_has(requests[1].results().pop().unwrap(), &file(0, 3_000));
        assert_has(status(&mut pi).await, "Last error: the sidecar did not answer in time");
        assert_ne!(rig.work_until_cut(&mut pi).await.omissions(), before.omissions());
        assert_eq!(sidecars(id).len(), 1);
    }

    async fn with_no_working_binary_the_stubs_stay_and_the_fix_is_named(host) {
        let rig = Rig::new(host).await;
        let mut pi = rig.start(&[]);
        let before = rig.work_until_cut(&mut pi).await;
        let log = session_file(&mut pi).await;
        for (script, cause) in [
            (r#"echo '{"id":0,"protocol":99}'; cat"#, "(protocol 99) do not match"),
            (r#"echo '{"id":0,"protocol":2}'; cat"#, "is older than the extension"),
            ("echo 'no such command' >&2; exit 2", "ended (no such command)"),
        ] {
            let mut pi = with_binary(&rig, script, &["--session", &log]);
            pi.command("/ctx-mask off").await.unwrap();
            let requests = rig.turn(&mut pi, rig.reads(12, 3_000)).await;
            assert!(requests[0].extends(&before) && edits(&requests) == 0);
            assert_eq!(pi.notices().len(), 2);
            assert_has(pi.notices()[0], cause);
            assert_has(status(&mut pi).await, "Run `ctx install pi`");
        }
    }

    async fn no_child_outlives_pi(host, and BUN) {
        let rig = Rig::new(host).await;
        for is_killed in [false, true] {
            let mut pi = rig.start(&[]);
            status(&mut pi).await;
            let sidecar = sidecars(pi.id()).remove(0);
            if is_killed {
                Command::new("kill").args(["-KILL", &pi.id().to_string()]).status().unwrap();
            } else {
                pi.close().await.unwrap();
            }
            assert!(has_ended(&sidecar).await);
        }
    }

    async fn print_mode_prunes_and_ends_by_itself(host, and BUN) {
        let rig = Rig::new(host).await;
        rig.provider.queue(rig.reads(22, 3_000));
        let mut command = tokio::process::Command::from(rig.command(&["-p", "Go on."]));
        let run = command.stdin(std::process::Stdio::null()).kill_on_drop(true).output();
        let output = tokio::time::timeout(Duration::from_mins(2), run).await.unwrap().unwrap();
        assert_eq!(output.stdout, b"Done.\n");
        assert!(!rig.provider.requests().last().unwrap().omissions().is_empty());
    }
}
