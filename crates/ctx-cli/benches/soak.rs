//! 2,000 requests in real Pi, with forks, compactions and the child killed at random.
//! It panics at a leak, a lost original or a rejected request, or if requests get slower.
#![expect(clippy::print_stdout, reason = "it prints its figures")]

#[path = "../tests/pi/rig.rs"]
#[allow(unused_imports, unused_macros, reason = "it is shared with the tests")]
mod rig;

use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::rig::{
    Answer, NEWEST, Pi, Rig, Setup, all_accepted, file, json, last_error, secret, sidecars, status,
};

const REQUESTS: usize = 2_000;
const FILE_TOKENS: usize = 2_000;

#[derive(Default)]
struct Soak {
    requests: usize,
    summaries: usize,
    forks: usize,
    recalls: usize,
    folded_rounds: usize,
    /// For each stub and folded round on this branch: its ref, the number of the file that it read,
    /// and the turn that first sent it.
    omitted: Vec<(String, usize, usize)>,
    /// After each turn: the median time added, in ms, and the memory of Pi and its child, in KiB.
    samples: Vec<[f64; 3]>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let rig = Rig::with(NEWEST, Setup { window: 100_000, ..Setup::default() }).await;
    let limits = ctx_preflight::Limits { time: Duration::from_hours(1), bytes: 1 << 40 };
    let mut pi = Pi::start_within(rig.command(&[]), limits).unwrap();
    let (stop, stopped) = mpsc::channel::<()>();
    let id = pi.id();
    let killer = std::thread::spawn(move || {
        let (mut rng, mut kills) = (fastrand::Rng::with_seed(1), 0);
        while stopped.recv_timeout(Duration::from_millis(rng.u64(1_000..5_000)))
            == Err(RecvTimeoutError::Timeout)
        {
            kills += usize::from(
                Command::new("kill")
                    .arg("-KILL")
                    .args(sidecars(id))
                    .output()
                    .unwrap()
                    .status
                    .success(),
            );
        }
        kills
    });
    let (mut soak, mut rng) = (Soak::default(), fastrand::Rng::with_seed(2));
    for turn in 0.. {
        if soak.requests >= REQUESTS {
            break;
        }
        soak.work(&rig, &mut pi, turn, &mut rng).await;
        if turn > 0 && rng.u8(..12) == 0 {
            soak.fork(&mut pi, turn).await;
        }
    }
    drop(stop);
    let kills = killer.join().unwrap();
    status(&mut pi).await;
    assert!(
        sidecars(id).len() == 1
            && kills > 10
            && soak.forks > 5
            && soak.summaries > 5
            && soak.recalls > 100
            && soak.folded_rounds > 100
    );
    pi.close().await.unwrap();
    let log = ctx_session::requests::latest(&ctx_home::Home::at(&rig.sandbox.path("ctx"))).unwrap();
    // A kill can leave a request unlogged. The log must say so, and be intact.
    let verified = rig.sandbox.command(rig::CTX.as_ref()).arg("verify").arg(log).output().unwrap();
    let verified = String::from_utf8(verified.stdout).unwrap();
    let gaps = verified.matches("FAILED  it lacks").count();
    assert!(
        verified.starts_with("ok") && verified.matches("FAILED").count() == gaps && gaps <= kills
    );
    soak.report(kills);
}

impl Soak {
    /// One turn: a new secret, some reads, a recall of something omitted, and a long answer.
    async fn work(&mut self, rig: &Rig, pi: &mut Pi, turn: usize, rng: &mut fastrand::Rng) {
        let secrets: Vec<String> = (0..=turn as u64).map(secret).collect();
        // The first is there bare too, which only a child that has rebuilt its state can know.
        rig.write("work/.env", format!("API_KEY={}\n# once {}\n", secrets[turn], secrets[0]));
        let wanted = rng.choice(&self.omitted).cloned();
        let mut answers = rig.reads(6, FILE_TOKENS);
        answers.push(Answer::read(".env"));
        answers.extend(
            wanted
                .iter()
                .map(|(reference, ..)| Answer::call("ctx_recall", json!({"ref": reference}))),
        );
        answers.push(Answer::Text(file(turn, 2_500)));
        let requests = rig.turn(pi, answers).await;
        let error = last_error(pi).to_owned();
        assert!(
            all_accepted(&requests) && error.is_empty(),
            "turn {turn}: {error}\n{}",
            status(pi).await
        );
        let parts: Vec<&str> =
            secrets.iter().flat_map(|it| [&it[..12], &it[12..24], &it[24..]]).collect();
        let any = regex::Regex::new(&parts.join("|")).unwrap();
        assert!(!requests.iter().any(|request| any.is_match(&request.body)), "turn {turn} leaked");
        pi.records.clear();

        let last = requests.iter().rfind(|request| !request.is_summary()).unwrap();
        if let Some((_, number, _)) = wanted {
            let recalled = last.results().pop().unwrap();
            assert!(recalled.contains(&file(number, FILE_TOKENS)), "turn {turn}: {recalled:.600}");
            self.recalls += 1;
        }
        self.note_omissions(&last.omissions().join("\n"), turn);
        self.requests += requests.len();
        self.summaries += requests.iter().filter(|request| request.is_summary()).count();
        let added = status(pi)
            .await
            .split_once("Added time: ")
            .and_then(|(_, it)| it.split(' ').next()?.parse().ok());
        let child = sidecars(pi.id()).pop().map_or(0.0, |child| memory(&child));
        self.samples.extend(added.map(|added| [added, memory(&pi.id().to_string()), child]));
    }

    fn note_omissions(&mut self, text: &str, turn: usize) {
        let stub = r"^\[ctx omitted \w+ `(?:cat )?f(?<file>\d+)\.txt.* ref=(?<ref>\w+)";
        let round = r"^(?<ref>m\w{6}) (?:read |ran `cat )f(?<file>\d+)\.txt";
        for pattern in [stub, round] {
            let regex = regex::RegexBuilder::new(pattern).multi_line(true).build().unwrap();
            for found in regex.captures_iter(text) {
                if self.omitted.iter().all(|known| known.0 != found["ref"]) {
                    self.omitted.push((found["ref"].into(), found["file"].parse().unwrap(), turn));
                    self.folded_rounds += usize::from(pattern == round);
                }
            }
        }
    }

    /// Goes on in a new session, from before this turn.
    async fn fork(&mut self, pi: &mut Pi, turn: usize) {
        let prompts = pi.call(json!({"type": "get_fork_messages"})).await.unwrap();
        let last = &prompts["messages"].as_array().unwrap().last().unwrap()["entryId"];
        pi.call(json!({"type": "fork", "entryId": last})).await.unwrap();
        self.omitted.retain(|&(.., seen)| seen < turn);
        self.forks += 1;
    }

    fn report(&self, kills: usize) {
        let Self { requests, summaries, forks, recalls, .. } = self;
        println!(
            "{requests} requests, {summaries} summaries, {forks} forks, {kills} kills, {recalls} recalls"
        );
        let median = |quarter: &[[f64; 3]], at: usize| {
            let mut values: Vec<f64> = quarter.iter().map(|sample| sample[at]).collect();
            values.sort_by(f64::total_cmp);
            values[values.len() / 2]
        };
        let quarters: Vec<_> = self.samples.chunks(self.samples.len().div_ceil(4)).collect();
        for quarter in &quarters {
            let [added, pi, child] = [0, 1, 2].map(|at| median(quarter, at));
            println!(
                "{added:.2} ms added, Pi {:.0} MiB, its child {:.0} MiB",
                pi / 1024.0,
                child / 1024.0
            );
        }
        assert!(median(quarters[3], 0) <= 1.5 * median(quarters[0], 0), "requests got slower");
    }
}

fn memory(process: &str) -> f64 {
    let printed = Command::new("ps").args(["-o", "rss=", "-p", process]).output().unwrap().stdout;
    String::from_utf8_lossy(&printed).trim().parse().unwrap_or(0.0)
}
