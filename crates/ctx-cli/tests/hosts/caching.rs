//! Cache marks and lifetimes, against a provider whose clock the test moves.

use std::sync::Arc;
use std::time::Duration;

use ctx_gateway::Agent;
use ctx_home::Home;
use ctx_preflight::{Client, MarkHandling, Received};
use ctx_session::thread::Thread;
use serde_json::Value;

use crate::clock::set_forward;
use crate::rig::{Rig, bare, in_both, printing, through_ctx};

in_both!(
    a_run_with_three_ten_minute_pauses_bills_at_most_65_percent,
    a_short_run_costs_no_more_and_gets_no_mark,
    marks_that_are_refused_are_given_up_for_the_route,
    marks_that_do_not_hit_are_given_up_for_the_route,
);

/// What a cached token costs on both hosts' default models.
const READ: f64 = 0.05;

type Requests = Vec<Arc<Received>>;

/// One conversation of so many `prompts` with so many `steps` each, and a `pause` between two.
async fn work(
    client: &mut Client,
    prompts: usize,
    steps: usize,
    pause: Duration,
) -> (String, Requests) {
    let (mut id, mut requests) = (None::<String>, Vec::new());
    if client.agent == Agent::Codex {
        // The library fails in a command whose parent shell has ended, and only ctx needs it.
        let config = client.read("home/.codex/config.toml");
        let line = "shell_environment_policy.exclude = ['LD_PRELOAD', 'FAKETIME*']\n";
        client
            .sandbox
            .write("home/.codex/config.toml", line.to_owned() + &config.replace(line, ""))
            .unwrap();
    }
    for prompt in 0..prompts {
        if prompt > 0 && !pause.is_zero() {
            client.variables.extend(set_forward(client.provider.advance(pause)));
        }
        let answers = (0..steps)
            .map(|step| client.shell(&printing(100 * prompt + step).replace("330", "76")));
        let turn =
            client.turn(id.as_deref(), &format!("Do part {prompt}."), answers).await.unwrap();
        id = Some(turn.id);
        requests.extend(turn.requests);
    }
    (id.unwrap(), requests)
}

fn bill(requests: &[Arc<Received>]) -> f64 {
    requests.iter().map(|request| request.cost_at(READ)).sum()
}

fn status(client: &Client) -> Value {
    let status: Value = client.ctx(&["status", "--json"]).parse().unwrap();
    let rows = status["agents"].as_array().unwrap();
    rows.iter().find(|row| row["agent"] == client.agent.name()).unwrap().clone()
}

async fn a_run_with_three_ten_minute_pauses_bills_at_most_65_percent(agent: Agent) {
    let pause = Duration::from_mins(10);
    let mut client = through_ctx(agent).await;
    let (id, with) = work(&mut client, 4, 59, pause).await;
    let (_, without) = work(&mut bare(agent).await, 4, 59, pause).await;
    let ratio = bill(&with) / bill(&without);
    assert!(with.len() == without.len() && ratio <= 0.65, "{ratio}");
    let has_hour = with.iter().position(|request| request.long_writes > 0);
    assert_eq!(has_hour, (agent == Agent::Claude).then_some(60));
    let routed = agent.name().parse::<ctx_logs::Host>().unwrap().routed().unwrap();
    assert_eq!(with[0].json()["model"], routed.default_model);

    let home = Home::at(&client.sandbox.path("ctx"));
    let thread =
        Thread::open(&home, agent.rules(), &format!("{}.{id}", agent.name())).unwrap().unwrap();
    let reads = thread.session.engine().predicted_reads();
    assert_eq!(reads.len(), with.len() - 1);
    // Only the size of a stable part is an estimate, and the first is made with the least to go by.
    let error = |(&predicted, request): (&u64, &Arc<Received>)| {
        predicted.abs_diff(request.cached) as f64 / request.prompt as f64
    };
    let errors: Vec<f64> =
        reads.iter().zip(&with).map(error).filter(|&error| error > 0.0).collect();
    assert!((1..10).contains(&errors.len()) && errors[0] < 0.1, "{errors:?}");
    assert!(errors[1..].iter().all(|&error| error < 0.03), "{errors:?}");
    let week = &status(&client)["lastWeek"];
    // With results this small, the unpruned size is estimated low, and so less is claimed than is saved.
    let claimed = week["dollars"].as_f64().unwrap() / week["unprunedDollars"].as_f64().unwrap();
    assert!(
        week["shortReads"] == 0 && (-0.02..0.06).contains(&(claimed - ratio)),
        "{ratio} {week}"
    );
}

async fn a_short_run_costs_no_more_and_gets_no_mark(agent: Agent) {
    let mut client = through_ctx(agent).await;
    // This user's pauses have rewarded an hour before.
    work(&mut client, 4, 0, Duration::from_mins(10)).await;
    client.provider.advance(Duration::from_hours(2));
    let (_, with) = work(&mut client, 2, 6, Duration::ZERO).await;
    let (_, without) = work(&mut bare(agent).await, 2, 6, Duration::ZERO).await;
    let ratio = bill(&with) / bill(&without);
    assert!(ratio <= 1.01, "{ratio}");
    assert!(with.iter().all(|request| request.marks_in_middle == 0 && request.long_writes == 0));
}

/// Has the provider treat `marks` in some way that fails, and gives the requests of the conversation that found it out.
async fn give_up_marks(agent: Agent, marks: MarkHandling, cause: &str) -> Requests {
    let mut client = through_ctx(agent).await;
    client.provider.treat_marks(marks);
    // A cut keeps this, so a mark after it makes a difference that usage shows.
    let guidance = "Keep each function short, and name it for what it does.\n".repeat(500);
    for name in ["work/CLAUDE.md", "work/AGENTS.md"] {
        client.sandbox.write(name, &guidance).unwrap();
    }
    let (_, first) = work(&mut client, 4, 59, Duration::ZERO).await;
    assert_eq!(first.last().unwrap().marks_in_middle, 0);
    assert!(status(&client)["notices"].to_string().contains(cause), "{}", status(&client));
    let later = client.work_until_cut().await.requests;
    assert!(later.iter().all(|request| request.marks_in_middle == 0));
    first
}

async fn marks_that_are_refused_are_given_up_for_the_route(agent: Agent) {
    let requests = give_up_marks(agent, MarkHandling::Refused, "cache marks were refused by").await;
    // The error does not name the marks, so two requests are each tried twice with them.
    assert_eq!(requests.iter().filter(|request| request.status != 200).count(), 4);
}

async fn marks_that_do_not_hit_are_given_up_for_the_route(agent: Agent) {
    let requests = give_up_marks(agent, MarkHandling::Ignored, "cache marks did not hit").await;
    assert!(requests.iter().all(|request| request.status == 200));
}

#[tokio::test]
async fn claude_code_on_a_subscription_is_cut_only_when_that_is_free() {
    let mut client = through_ctx(Agent::Claude).await;
    let sign_in = [
        ("ANTHROPIC_API_KEY", ""),
        ("CLAUDE_CODE_OAUTH_TOKEN", "made-up"),
        ("ENABLE_PROMPT_CACHING_1H", "1"),
    ];
    client.variables.extend(sign_in.map(|(name, value)| (name.into(), value.into())));
    let (_, requests) = work(&mut client, 2, 119, Duration::from_mins(90)).await;
    assert_eq!(requests.iter().position(|request| !request.omissions().is_empty()), Some(120));
    assert!(requests.iter().all(|request| request.long_writes == request.prompt - request.cached));
}

#[tokio::test]
async fn the_status_has_every_request_and_shows_an_hour_that_did_not_pay() {
    let mut client = through_ctx(Agent::Claude).await;
    let (_, with) = work(&mut client, 3, 0, Duration::from_mins(10)).await;
    assert!(with[2].long_writes > 0);
    let week = &status(&client)["lastWeek"];
    let dollars = bill(&with) * 4e-6;
    assert!((week["dollars"].as_f64().unwrap() / dollars - 1.0).abs() < 0.03, "{dollars} {week}");
    assert!(client.ctx(&["status"]).contains("-$"));
}

#[tokio::test]
async fn no_hour_is_asked_for_against_the_users_choice_or_for_a_summary() {
    let mut client = through_ctx(Agent::Claude).await;
    let (id, _) = work(&mut client, 3, 0, Duration::from_mins(10)).await;
    client.variables.extend(set_forward(client.provider.advance(Duration::from_hours(2))));
    let summary = client.turn(Some(&id), "/compact", []).await.unwrap().requests;
    assert!(!summary.is_empty() && summary.iter().all(|request| request.long_writes == 0));

    client.variables.extend([("FORCE_PROMPT_CACHING_5M".into(), "1".into())]);
    let (_, held) = work(&mut client, 4, 0, Duration::from_mins(10)).await;
    assert!(held.iter().all(|request| request.long_writes == 0));
}

#[tokio::test]
async fn with_caching_switched_off_cuts_are_free() {
    let mut client = through_ctx(Agent::Claude).await;
    client.variables.extend([("DISABLE_PROMPT_CACHING".into(), "1".into())]);
    work(&mut client, 1, 59, Duration::ZERO).await;
    let week = &status(&client)["lastWeek"];
    assert!(week["cuts"].as_u64() > Some(2) && week["shortReads"] == 0, "{week}");
}
