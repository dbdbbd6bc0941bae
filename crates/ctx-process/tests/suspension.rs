//! Ctrl-Z and `fg`, with the test in the part of the shell.
#![cfg(target_os = "linux")]

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use nix::sys::signal::{Signal, killpg};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;

const SCRIPT: &str = "CTX_TEST_SCRIPT";

/// The job that the tests start. It needs a process of its own, since it is suspended.
#[test]
#[ignore = "the other tests run this"]
fn job() {
    let Ok(script) = std::env::var(SCRIPT) else { return };
    let mut shell = Command::new("sh");
    shell.args(["-c", &script]);
    std::process::exit(ctx_process::run_in_foreground(shell).unwrap().status);
}

/// Runs `script` as a job at a terminal, resumes it whenever it stops, and counts those stops.
fn stops_of(script: &str) -> usize {
    let terminal = nix::pty::openpty(None, None).unwrap();
    // Whatever runs the tests may ignore these signals, and the job would inherit that.
    let mut job = Command::new("env");
    job.arg("--default-signal=TSTP,TTOU").arg(std::env::current_exe().unwrap());
    job.args(["--ignored", "--exact", "job"]).env(SCRIPT, script);
    job.stdin(terminal.slave).stdout(Stdio::null()).process_group(0);
    #[expect(clippy::zombie_processes, reason = "`waitpid` collects it")]
    let job = job.spawn().unwrap();
    let group = Pid::from_raw(job.id().try_into().unwrap());
    let mut stops = 0;
    loop {
        match waitpid(group, Some(WaitPidFlag::WUNTRACED)).unwrap() {
            WaitStatus::Stopped(..) => stops += 1,
            end => {
                assert_eq!(end, WaitStatus::Exited(group, 7));
                return stops;
            }
        }
        killpg(group, Signal::SIGCONT).unwrap();
    }
}

#[test]
fn a_job_that_is_suspended_as_a_whole_does_not_stop_again_when_it_is_resumed() {
    for signal in ["TSTP", "STOP", "TTOU"] {
        let script = format!("for _ in $(seq 100); do sleep 0.01; kill -{signal} 0; done; exit 7");
        // On a busy machine, two suspensions can be seen as one.
        let stops = stops_of(&script);
        assert!((1..=100).contains(&stops), "{signal}: {stops}");
    }
}

#[test]
fn a_program_that_suspends_itself_alone_stops_its_job() {
    assert_eq!(stops_of("kill -STOP $$; exit 7"), 1);
    assert_eq!(stops_of("exit 7"), 0);
}
