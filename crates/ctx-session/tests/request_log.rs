//! The request log, while another process holds its lock or it cannot be written.

use std::fs::File;
use std::path::PathBuf;

use ctx_core::Store;
use ctx_egress::ModelChain;
use ctx_home::Home;
use ctx_session::requests::*;
use tempfile::TempDir;

struct Machine(TempDir);

impl Machine {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn writer(&self) -> RequestLog {
        RequestLog::new(Home::at(self.0.path()))
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("requests/1970-01.jsonl")
    }

    fn lock(&self) -> File {
        std::fs::create_dir_all(self.0.path().join("requests")).unwrap();
        let file = File::options().create(true).append(true).open(self.path()).unwrap();
        file.lock().unwrap();
        file
    }

    fn events(&self) -> Vec<String> {
        let key = Home::at(self.0.path()).public_key().unwrap();
        let contents = Store::at(&self.path()).read(key).unwrap();
        assert_eq!(contents.damage, []);
        let word = |(_, event)| match event {
            RequestEvent::Sent(sent) => format!("sent at {}", sent.at),
            RequestEvent::Answered { request, .. } => format!("end of {request}"),
            RequestEvent::Gap(gap) => format!("{} lost, {} to {}", gap.requests, gap.from, gap.to),
        };
        contents.events.into_iter().map(word).collect()
    }
}

fn send(log: &mut RequestLog, at: i64) -> (Ticket, Result<(), LogError>) {
    log.sent(request(at))
}

fn request(at: i64) -> SentRequest {
    let (session, body, host, omissions, omitted_tokens, stand_ins, policy_evidence) =
        Default::default();
    let chain = ModelChain::direct("p/m");
    SentRequest {
        at,
        session,
        body,
        chain,
        host,
        omissions,
        omitted_tokens,
        stand_ins,
        policy_evidence,
        so_far: Some(Box::default()),
    }
}

fn end(log: &mut RequestLog, ticket: Ticket) {
    let end = RequestEnd {
        outcome: "stop".into(),
        answering: None,
        prompt: 1,
        cached: 0,
        output: 1,
        added: None,
    };
    log.ended(ticket, end).unwrap();
}

#[test]
fn requests_that_meet_the_lock_are_written_once_it_is_free() {
    let machine = Machine::new();
    let (lock, mut log) = (machine.lock(), machine.writer());
    let first = send(&mut log, 5).0;
    end(&mut log, first);
    let (second, logged) = send(&mut log, 6);
    logged.unwrap();
    assert_eq!(unwritten(&machine.path()), [Gap { from: 5, to: 6, requests: 2 }]);
    drop(lock);
    // The first writer is still running, so another must not take its requests for lost.
    send(&mut machine.writer(), 7).1.unwrap();
    log.flush().unwrap();
    end(&mut log, second);
    assert_eq!(machine.events(), ["sent at 7", "sent at 5", "end of 2", "sent at 6", "end of 4"]);
    assert_eq!(unwritten(&machine.path()), []);
}

#[test]
fn a_writer_that_ends_behind_leaves_a_gap_which_the_next_one_records_once() {
    let machine = Machine::new();
    let (lock, mut log) = (machine.lock(), machine.writer());
    let ticket = [5, 6, 9].map(|at| send(&mut log, at).0)[2];
    drop((lock, log));
    assert_eq!(unwritten(&machine.path()).len(), 1);
    let mut next = machine.writer();
    end(&mut next, ticket);
    send(&mut next, 10).1.unwrap();
    assert_eq!(machine.events(), ["3 lost, 5 to 9", "sent at 10"]);
    assert_eq!(unwritten(&machine.path()), []);
}

#[test]
fn a_log_that_was_broken_for_long_gets_the_newest_requests_and_a_gap_for_the_rest() {
    let machine = Machine::new();
    let (obstacle, mut log) = (machine.0.path().join("requests"), machine.writer());
    std::fs::write(&obstacle, "").unwrap();
    assert!((1..=2_003).all(|at| send(&mut log, at).1.is_err()));
    std::fs::remove_file(obstacle).unwrap();
    log.flush().unwrap();
    assert_eq!(machine.events()[..2], ["3 lost, 1 to 3", "sent at 4"]);
    assert!(log.is_behind());
}

#[test]
fn a_gap_that_crosses_into_another_month_is_in_both() {
    let machine = Machine::new();
    let (february, to) = (machine.0.path().join("requests/1970-02.jsonl"), 32 * 24 * 3_600_000);
    let (lock, mut log) = (machine.lock(), machine.writer());
    log.missed(Gap { from: 5, to, requests: 2 }).unwrap();
    assert_eq!(unwritten(&february).len(), 1);
    drop(lock);
    log.flush().unwrap();
    assert_eq!(machine.events(), [format!("2 lost, 5 to {to}")]);
    assert_eq!(Store::at(&february).read::<RequestEvent>(None).unwrap().events.len(), 1);
}

#[test]
fn usage_follows_a_log_that_grows_or_begins_anew_and_needs_no_store() {
    let machine = Machine::new();
    let used = || {
        let used = &used_since(&Home::at(machine.0.path()), 0).unwrap()[0].hours[&0];
        (used.requests, used.prompt)
    };
    let mut log = machine.writer();
    let first = send(&mut log, 5).0;
    assert_eq!(used(), (1, 0));
    end(&mut log, first);
    send(&mut log, 6).1.unwrap();
    assert_eq!(used(), (2, 1));

    std::fs::remove_dir_all(machine.0.path().join("requests")).unwrap();
    (7..11).for_each(|at| send(&mut log, at).1.unwrap());
    assert_eq!(used(), (4, 0));
    std::fs::write(machine.0.path().join("conversations/store.sqlite"), "damaged").unwrap();
    assert_eq!(used(), (4, 0));
}

#[test]
fn a_log_that_has_only_running_totals_is_summed_up_by_their_growth() {
    let machine = Machine::new();
    let mut log = machine.writer();
    // The fourth request follows a rewind.
    for (at, unpruned_bill) in (1..).zip([0, 10, 30, 10, 14]) {
        let so_far =
            RunningTotals { bill: unpruned_bill / 2, unpruned_bill, ..RunningTotals::default() };
        log.sent(SentRequest { so_far: Some(so_far.into()), ..request(at) }).1.unwrap();
    }
    let added = used_since(&Home::at(machine.0.path()), 0).unwrap()[0].hours[&0].added;
    assert_eq!((added.bill, added.unpruned_bill), (17, 34));
}
