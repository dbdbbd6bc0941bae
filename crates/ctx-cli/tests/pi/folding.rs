//! Folds, in the requests that really leave Pi.

use crate::checker::assert_checked;
use crate::rig::*;
use crate::saving::bill;

/// Answers that each write a new module of 1,500 tokens.
fn writes(numbers: std::ops::Range<usize>) -> impl Iterator<Item = Answer> {
    let arguments =
        |number| json!({"path": format!("m{number}.txt"), "content": file(number, 1_500)});
    numbers.map(move |number| Answer::call("write", arguments(number)))
}

/// Tasks of nine writes, a check and an answer. No stub could save anything here.
async fn work(rig: &Rig, pi: &mut Pi, tasks: std::ops::Range<usize>) -> Requests {
    let mut requests = Vec::new();
    for task in tasks {
        let end = [
            Answer::bash(&format!("echo checked {task}")),
            Answer::Text(format!("Task {task} is done.")),
        ];
        requests.extend(rig.turn(pi, writes(task * 9..task * 9 + 9).chain(end)).await);
    }
    assert!(all_accepted(&requests));
    requests
}

/// A session in which the first task is folded, and its last request.
async fn folded(rig: &Rig, arguments: &[&str]) -> (Pi, std::sync::Arc<Received>) {
    let mut pi = rig.start(arguments);
    let last = work(rig, &mut pi, 0..5).await.pop().unwrap();
    assert!(!shows(&last, 0), "{}", status(&mut pi).await);
    (pi, last)
}

/// Whether all that was written to the module of this `number` is in `request`.
fn shows(request: &Received, number: usize) -> bool {
    request.body.contains(file(number, 1_500).lines().last().unwrap())
}

on_each_host! {
    async fn a_run_whose_bulk_is_in_its_calls_costs_a_quarter_less_in_every_format(host) {
        for api in [Api::Anthropic, Api::Chat, Api::Responses, Api::Google] {
            let rig = Rig::with(host, Setup { api, window: 400_000, with_ctx: false, ..Setup::default() }).await;
            let without = work(&rig, &mut rig.start(&[]), 0..10).await;
            let rig = Rig::with(host, Setup { api, window: 400_000, ..Setup::default() }).await;
            let mut pi = rig.start(&[]);
            let with = work(&rig, &mut pi, 0..10).await;
            assert_checked(&mut pi, &with).await;
            let ratio = bill(&with) / bill(&without);
            println!("{api:?}: {} requests, {} cuts, bill {ratio:.3}", with.len(), edits(&with));
            assert!(ratio <= 0.75 && edits(&with) == cuts(&with).len());

            let last = with.last().unwrap();
            assert_eq!(last.prompts().iter().filter(|text| *text == "Go on.").count(), 10);
            assert!((0..9).all(|task| last.body.contains(&format!("Task {task} is done."))));
        }
    }

    async fn a_fold_a_round_and_a_search_bring_back_what_was_written(host, and BUN) {
        let rig = Rig::new(host).await;
        let (mut pi, last) = folded(&rig, &[]).await;
        let recap = recaps(&last).remove(0);
        let round = recap.lines().nth(1).unwrap().split(' ').next().unwrap();
        let queries = [json!({"ref": reference(&recap)}), json!({"ref": round}), json!({"search": "File 0 says on line 0070"})];
        let answers = writes(0..1).chain(queries.map(|query| Answer::call("ctx_recall", query)));
        let results = rig.turn(&mut pi, answers).await.pop().unwrap().results();
        let [fold, one, found] = &results[results.len() - 3..] else { unreachable!() };
        assert!(fold.contains(&file(0, 1_500)) && fold.contains(&file(1, 1_500)));
        assert!(one.contains(&file(0, 1_500)) && !one.contains("File 1 says"));
        assert_has(one.lines().next().unwrap(), "m0.txt");
        assert_has(found, &format!("ref={round}"));
    }

    async fn an_old_picture_is_cut_and_a_recall_brings_it_back(host) {
        let rig = Rig::new(host).await;
        rig.write("work/shot.png", include_bytes!("../world/square.png"));
        let mut pi = rig.start(&[]);
        let has_picture = |mut requests: Vec<std::sync::Arc<Received>>| requests.pop().unwrap().body.contains("iVBORw0KGgo");
        assert!(has_picture(rig.turn(&mut pi, [Answer::call("read", json!({"path": "shot.png"}))]).await));
        assert!(!has_picture(work(&rig, &mut pi, 0..5).await));
        assert!(has_picture(rig.turn(&mut pi, [Answer::call("ctx_recall", json!({"path": "shot.png"}))]).await));
    }

    async fn a_pin_opens_one_round_and_a_reset_opens_them_all(host) {
        let rig = Rig::new(host).await;
        let (mut pi, _) = folded(&rig, &[]).await;
        assert_has(pi.command("/ctx-pin m3.txt").await.unwrap(), "1 made whole again");
        let pinned = rig.ask(&mut pi).await;
        assert_eq!([2, 3, 4].map(|number| shows(&pinned, number)), [false, true, false]);
        pi.command("/ctx-reset").await.unwrap();
        let reset = rig.ask(&mut pi).await;
        assert!(reset.omissions().is_empty() && (0..45).all(|number| shows(&reset, number)));
    }

    async fn a_summary_is_written_from_the_recaps_and_recall_outlasts_it(host) {
        let rig = Rig::new(host).await;
        let (mut pi, last) = folded(&rig, &[]).await;
        let first = reference(&recaps(&last)[0]);
        pi.call(json!({"type": "compact"})).await.unwrap();
        let requests = rig.turn(&mut pi, [Answer::call("ctx_recall", json!({"ref": first}))]).await;
        assert!(all_accepted(&requests) && requests[0].is_summary());
        assert!(requests[0].body.contains(&first) && !shows(&requests[0], 0));
        assert!(shows(requests.last().unwrap(), 0));
    }

    async fn no_part_of_a_secret_is_in_a_recap_or_comes_back_with_a_fold(host) {
        let rig = Rig::new(host).await;
        let secrets = [secret(1), secret(2)];
        // A recap shortens a long line in about the middle of these.
        rig.write("work/keys.txt", format!("{} API_KEY={}\n", "x".repeat(135), secrets[0]).repeat(9));
        rig.write("work/.env", format!("DB_PASSWORD={}\n", secrets[1]));
        let mut pi = rig.start(&[]);
        let looks = ["cat keys.txt; exit 1", "cut -c1- .env"].map(Answer::bash);
        let mut requests = rig.turn(&mut pi, looks.into_iter().chain(writes(90..93))).await;
        requests.extend(work(&rig, &mut pi, 0..5).await);
        let recap = recaps(requests.last().unwrap()).remove(0);
        assert_has(&recap, "exit 1`: failed");
        requests.extend(rig.turn(&mut pi, [Answer::call("ctx_recall", json!({"ref": reference(&recap)}))]).await);
        assert_has(requests.last().unwrap().results().pop().unwrap(), "DB_PASSWORD=CTX_SECRET_");
        assert_home(&requests, &secrets);
    }

    async fn the_settings_keep_more_history_or_leave_only_stubs(host) {
        for (settings, whole) in [("prune.keep = 45000", 18..45), ("prune.fold = false", 0..45)] {
            let rig = Rig::new(host).await;
            rig.write("ctx/settings.toml", settings);
            let mut pi = rig.start(&[]);
            work(&rig, &mut pi, 0..5).await;
            pi.call(json!({"type": "set_model", "provider": "two", "modelId": "model"})).await.unwrap();
            let last = rig.ask(&mut pi).await;
            assert_eq!(shows(&last, 0), whole.start == 0, "{settings}");
            assert!(whole.into_iter().all(|number| shows(&last, number)), "{settings}");
        }
    }
}
