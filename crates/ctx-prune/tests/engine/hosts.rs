//! What differs by host: its times and ids, and its profile.

use std::collections::BTreeSet;

use ctx_prune::*;
use serde_json::json;

use crate::script::{Script, prose, stubs_only};

/// Twenty commands that share one call id, with `change` made to each message.
fn steps(change: impl Fn(&mut Message)) -> Vec<Step> {
    let mut script = Script::new();
    script.say(Role::User, "Go");
    for round in 0..20 {
        script.bash(&format!("make {round}"), prose("output", 2_000));
    }
    for step in &mut script.steps {
        if let Step::Message(message) = step {
            change(message);
        }
    }
    script.steps
}

fn refs(steps: Vec<Step>) -> Vec<ctx_core::Ref> {
    let conversation = Conversation::from_steps("/w", steps);
    let refs: Vec<_> = conversation.window().iter().map(|&at| conversation.reference(at)).collect();
    assert!(refs.iter().enumerate().all(|(at, &it)| conversation.find(it) == Some(at)));
    refs
}

#[test]
fn every_message_has_its_own_ref_with_no_time_and_keeps_it_as_history_grows() {
    let timeless = steps(|message| message.at = 0);
    let all = refs(timeless.clone());
    assert_eq!(all.iter().collect::<BTreeSet<_>>().len(), 41);
    assert_eq!(refs(timeless[..10].to_vec()), all[..10]);
}

#[test]
fn a_message_with_an_id_has_the_same_ref_in_a_log_with_times_and_a_request_without() {
    let with_id = |message: &mut Message| message.id = Some(message.origin.to_string());
    let timeless = steps(|message| {
        with_id(message);
        message.at = 0;
    });
    assert_eq!(refs(steps(with_id)), refs(timeless));
}

#[test]
fn stubs_say_ok_only_where_the_host_flags_failures() {
    let first_stub = |profile: Profile| {
        let mut engine = Engine::with(Config { profile, ..stubs_only() });
        engine.extend(steps(|message| {
            message.content = format!("{} {}", message.origin, message.content.text()).into();
        }));
        let Ok(Plan::Cut(cut)) = engine.plan(&Request::default()) else { panic!("no cut") };
        cut.stubs[0].text.clone()
    };
    assert!(first_stub(Profile::default()).contains(": ok, 333 lines, old. ref="));
    let other = Profile { shells_that_flag_failure: Vec::new(), ..Profile::default() };
    assert!(first_stub(other).contains("`: 333 lines, old. ref="));
}

#[test]
fn a_reminder_inside_a_result_stays_in_its_stub() {
    let (mut script, reminder) =
        (Script::new(), "<system-reminder>\nStay in plan mode.\n</system-reminder>");
    let result = script.bash("make", format!("{}{reminder}", prose("log", 3_000)));
    script.talk(10);
    script.cut();
    assert!(script.engine.stub(result).unwrap().text.ends_with(reminder));
}

#[test]
fn a_read_that_the_host_may_have_cut_off_replaces_no_other_part() {
    for (silent_read_limit, expected) in [(None, "superseded"), (Some((300, 1 << 20)), "stale")] {
        let mut script = Script::new();
        let profile = Profile { silent_read_limit, ..Profile::default() };
        script.engine = Engine::with(Config { profile, ..stubs_only() });
        let part = script.call("read", json!({"path": "a.rs", "offset": 900}), prose("end", 2_000));
        script.talk(10);
        script.read("a.rs", prose("start", 3_000));
        for _ in 0..6 {
            script.reply("", &[]);
        }
        script.cut();
        assert_eq!(script.fate(part), expected);
    }
}

#[test]
fn an_outline_counts_lines_from_the_file_and_not_from_the_hosts_header() {
    let mut script = Script::new();
    let output = format!("Wall time: 0 seconds\nOutput:\nfn first() {{\n{}", prose("code", 3_000));
    let read = script.call("exec_command", json!({"cmd": "cat a.rs"}), output);
    script.talk(10);
    script.cut();
    assert!(script.engine.stub(read).unwrap().text.contains("\n1: fn first"));
}
