//! The promise: a lower bill, an intact cache between cuts, and a way back.

use crate::checker::assert_checked;
use crate::rig::*;

/// Ten tasks. Each reads files, edits one, runs a long check and reports, so that not everything
/// in the history is tool output.
pub(crate) async fn work(rig: &Rig, pi: &mut Pi, tasks: usize) -> Requests {
    let mut requests = Vec::new();
    for task in 0..tasks {
        let mut answers = rig.reads(6, 1_500);
        let notes = json!({"path": format!("notes{task}.txt"), "content": file(task, 1_200)});
        answers.push(Answer::call("write", notes));
        answers.extend(
            (0..3).map(|run| Answer::bash(&format!("seq -f 'check {task} {run} %g ok' 150"))),
        );
        answers.push(Answer::Text(file(task, 300)));
        requests.extend(rig.turn(pi, answers).await);
    }
    assert!(all_accepted(&requests));
    requests
}

async fn run(host: &'static str, setup: Setup, tasks: usize) -> (Rig, Pi, Requests) {
    let rig = Rig::with(host, setup).await;
    let mut pi = rig.start(&[]);
    let requests = work(&rig, &mut pi, tasks).await;
    assert_checked(&mut pi, &requests).await;
    (rig, pi, requests)
}

pub(crate) fn bill(requests: &Requests) -> f64 {
    requests.iter().map(|request| request.cost()).sum()
}

on_each_host! {
    async fn a_long_run_costs_a_quarter_less_and_replay_agrees(host) {
        for api in [Api::Anthropic, Api::Chat] {
            let (.., without) = run(host, Setup { api, with_ctx: false, ..Setup::default() }, 10).await;
            let (rig, mut pi, with) = run(host, Setup { api, ..Setup::default() }, 10).await;
            let ratio = bill(&with) / bill(&without);
            println!("{api:?}: {} requests, {} cuts, bill {ratio:.3}", with.len(), edits(&with));
            assert!(with.len() >= 100 && with.len() == without.len() && ratio <= 0.75);

            // History changes exactly where the omissions do, and rarely.
            assert_eq!(edits(&with), cuts(&with).len());
            assert!(edits(&with) <= 10 && edits(&without) == 0);
            assert!(with[0].prompt - without[0].prompt <= 150, "the tool's declaration is small");
            assert_has(pi.footer("ctx-savings").unwrap(), "K omitted, net saving $");

            let log = session_file(&mut pi).await;
            let replay: Value = serde_json::from_str(&rig.ctx(&["replay", &log, "--json"])).unwrap();
            let tokens: u64 = without.iter().map(|request| request.prompt).sum();
            let rebuilt = replay["withoutCtx"]["tokens"].as_f64().unwrap() / tokens as f64;
            println!("replay: bill {}, baseline tokens {rebuilt:.3}", replay["bill"]);
            assert!((rebuilt - 1.0).abs() < 0.03 && (replay["bill"].as_f64().unwrap() - ratio).abs() < 0.05);
            assert_eq!(replay["cuts"], edits(&with));
        }
    }

    async fn postponing_compaction_does_not_raise_the_bill(host) {
        let setup = |with_ctx| Setup { window: 100_000, with_ctx, ..Setup::default() };
        let (.., without) = run(host, setup(false), 32).await;
        let (_rig, mut pi, with) = run(host, setup(true), 32).await;
        let first = |requests: &Requests| requests.iter().take_while(|r| !r.is_summary()).count();
        let ratio = bill(&with) / bill(&without);
        println!("compacted at {} and {}, bill {ratio:.3}", first(&without), first(&with));
        println!("{}", status(&mut pi).await);
        assert!(first(&with) > first(&without) && ratio <= 1.0);
    }

    async fn recall_returns_originals_also_from_before_a_compaction(host, and BUN) {
        let rig = Rig::stubs_only(host).await;
        let mut pi = rig.start(&[]);
        let first = reference(&rig.work_until_cut(&mut pi).await.omissions()[0]);
        let recall = |query| Answer::call("ctx_recall", query);
        let results = async |pi: &mut Pi| {
            let queries = [json!({"ref": first}), json!({"search": "file 0 SAYS"}), json!({"ref": "r000000"})];
            let results = rig.turn(pi, queries.map(recall)).await.pop().unwrap().results();
            let [original, found, missing] = &results[results.len() - 3..] else { unreachable!() };
            assert_eq!(*original, file(0, 3_000));
            assert_has(found, &format!("ref={first} in round "));
            assert_has(found, "read `f0.txt`");
            assert_has(missing, "This is final");
        };
        results(&mut pi).await;
        pi.call(json!({"type": "compact"})).await.unwrap();
        assert!(!rig.ask(&mut pi).await.body.contains("omitted read `f0.txt`"));
        results(&mut pi).await;
        assert_has(status(&mut pi).await, "Recalls: 6");
    }

    async fn what_was_read_for_an_answer_is_whole_when_that_answer_is_asked_for(host) {
        let rig = Rig::new(host).await;
        let mut pi = rig.start(&[]);
        let modules: Vec<_> = (0..16).flat_map(|_| rig.reads(1, 3_700)).collect();
        assert_eq!(edits(&rig.turn(&mut pi, modules).await), 0);
        let later = rig.turn(&mut pi, (0..16).map(|_| Answer::bash("true"))).await;
        assert!(!later.last().unwrap().omissions().is_empty());
    }

    async fn a_stub_is_never_written_into_a_file(host) {
        let rig = Rig::stubs_only(host).await;
        let mut pi = rig.start(&[]);
        let stub = rig.work_until_cut(&mut pi).await.omissions().remove(0);
        let edits = json!([{"oldText": "File 1 says on line 0000", "newText": stub}]);
        let answers = [
            Answer::call("write", json!({"path": "f0.txt", "content": stub})),
            Answer::call("edit", json!({"path": "f1.txt", "edits": edits})),
            Answer::bash(&format!("python3 - <<'E'\nopen('f0.txt', 'w').write('{}]')\nE", stub.split(". ctx_recall").next().unwrap())),
            Answer::call("write", json!({"path": "doc.md", "content": "Stubs start `[ctx omitted `."})),
        ];
        let results = rig.turn(&mut pi, answers).await.pop().unwrap().results();
        for blocked in &results[results.len() - 4..results.len() - 1] {
            assert_has(blocked, &format!("ctx_recall ref={}", reference(&stub)));
        }
        assert_eq!([rig.read("work/f0.txt"), rig.read("work/f1.txt")], [file(0, 3_000), file(1, 3_000)]);
        assert_has(rig.read("work/doc.md"), STUB);
    }
}
