//! A model is the same to a live run, which has Pi's catalogue, and to a replay, which has a log.

use ctx_logs::Log;
use ctx_logs::pi::{Branch, Selected};
use ctx_prune::{Binding, Model, Step};
use serde_json::{Value, json};

const BEDROCK: &str = "bedrock-converse-stream";
const PROFILE: &str = "arn:aws:bedrock:us-east-1:1:application-inference-profile/k2v";

fn live(model: &Value, level: &str, retention: &str, region: &str) -> Model {
    let selected =
        Selected { model, thinking_level: level, cache_retention: retention, aws_region: region };
    Branch::default().models.select(selected)
}

/// The model of the last of these replies.
fn replayed(level: &str, replies: &[Value]) -> Model {
    let (mut branch, mut steps) = (Branch::default(), Vec::new());
    let change = json!({"type": "thinking_level_change", "thinkingLevel": level});
    branch.read(change, &mut steps).unwrap();
    for reply in replies {
        let mut entry = json!({"type": "message", "message": reply});
        entry["message"]["role"] = "assistant".into();
        branch.read(entry, &mut steps).unwrap();
    }
    let Some(Step::Message(message)) = steps.pop() else { panic!() };
    message.reply().unwrap().model.clone()
}

#[test]
fn reasoning_is_bound_by_the_rules_that_pi_follows() {
    use Binding::{Drops, None, Rejects};
    for (api, id, level, expected) in [
        ("anthropic-messages", "claude-opus-5-5", "high", Rejects),
        ("anthropic-messages", "~anthropic/claude-sonnet-latest", "high", Rejects),
        ("anthropic-messages", "claude-sonnet-5", "high", None),
        ("anthropic-messages", "claude-opus-5", "high", None),
        ("openai-completions", "~openai/gpt-sol-latest", "high", Drops),
        (BEDROCK, "us.anthropic.claude-opus-5-5", "high", Drops),
        (BEDROCK, "us.anthropic.claude-opus-5-5", "off", Rejects),
        (BEDROCK, "us.anthropic.claude-mythos-5-1", "high", Rejects),
        (BEDROCK, "us-gov.anthropic.claude-opus-5-5", "high", Rejects),
        (BEDROCK, "arn:aws-us-gov:bedrock:r:1:inference-profile/claude-opus-5-5", "high", Rejects),
    ] {
        let listed = live(&json!({"provider": "p", "api": api, "id": id}), level, "", "");
        assert_eq!(listed.binding, expected, "{id}");
        assert_eq!(replayed(level, &[json!({"provider": "p", "api": api, "model": id})]), listed);
    }
}

#[test]
fn a_bedrock_profile_goes_by_its_name_and_its_region() {
    let profile = json!({"api": BEDROCK, "id": PROFILE, "name": "Claude Opus 5.5 (team)"});
    assert_eq!(live(&profile, "high", "", "us-east-1").binding, Binding::Drops);
    assert_eq!(live(&profile, "high", "", "us-gov-west-1").binding, Binding::Rejects);
}

#[test]
fn where_pi_manages_thinking_stale_reasoning_is_dropped_unless_thinking_is_disabled() {
    let mut model = json!({"api": "anthropic-messages", "id": "claude-opus-5-5", "reasoning": true,
        "compat": {"supportsMidConvoEffort": true}});
    assert_eq!(live(&model, "low", "", "").binding, Binding::Drops);
    assert_eq!(live(&model, "off", "", "").binding, Binding::Rejects);
    model["thinkingLevelMap"] = json!({"off": null});
    assert_eq!(live(&model, "off", "", "").binding, Binding::Drops);
    let reply = json!({"api": model["api"], "model": model["id"], "providerThinkingLevel": "low"});
    assert_eq!(replayed("low", &[reply]).binding, Binding::Drops);
}

#[test]
fn only_a_provider_that_states_its_lifetime_is_known_to_expire_a_cache() {
    for (provider, expires) in
        [("anthropic", true), ("amazon-bedrock", false), ("openrouter", false)]
    {
        let reply = json!({"provider": provider, "model": "claude-sonnet-4-5"});
        assert_eq!(replayed("off", &[reply]).cache_expires, expires, "{provider}");
    }
}

#[test]
fn a_one_hour_write_costs_two_for_as_long_as_it_is_asked_for() {
    let cost = json!({"input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 3.75});
    let model = json!({"id": "claude-sonnet-4-5", "cost": cost});
    let reply = |long: u32, dollars: f64| {
        let cost = json!({"input": 3e-6, "cacheWrite": dollars});
        json!({"usage": {"input": 1, "cacheWrite": 1000, "cacheWrite1h": long, "cost": cost}})
    };
    let terms = |model: Model| (model.tariff.write, model.tariff.ttl);
    assert_eq!(terms(live(&model, "off", "long", "")), (2.0, 3_600.0));
    assert_eq!(terms(live(&model, "off", "", "")), (1.25, 300.0));
    assert_eq!(terms(replayed("off", &[reply(1000, 0.006)])), (2.0, 3_600.0));
    assert_eq!(terms(replayed("off", &[reply(1000, 0.006), reply(0, 0.003_75)])), (1.25, 300.0));
}

/// The price of output at each of `sizes`, as a multiple of the lowest input price, by a log whose
/// replies had these prompts and were charged these multiples of the first one's prices.
fn output_prices(provider: &str, charges: &[(u64, f64)], sizes: [u64; 2]) -> Vec<f64> {
    let reply = |&(prompt, times): &(u64, f64)| {
        let cost = json!({"input": prompt as f64 * 1e-6 * times, "output": 5e-6 * times});
        let usage = json!({"input": prompt, "output": 1, "cost": cost});
        let message =
            json!({"role": "assistant", "provider": provider, "model": "gpt-5.5", "usage": usage});
        format!("{}\n", json!({"type": "message", "message": message}))
    };
    let log =
        format!("{{\"type\":\"session\"}}\n{}", charges.iter().map(reply).collect::<String>());
    let Some(Step::Message(last)) = Log::parse(log.as_bytes()).unwrap().steps.pop() else {
        panic!()
    };
    assert_eq!(last.reply().unwrap().model.provider, provider);
    sizes.map(|size| last.reply().unwrap().model.tariff_at(size).output).into()
}

#[test]
fn a_tier_is_the_makers_own_or_one_that_the_charges_show() {
    assert_eq!(output_prices("openai", &[(900, 1.0)], [272_000, 272_001]), [5.0, 7.5]);
    assert_eq!(output_prices("corp/one", &[(900, 1.0)], [272_000, 272_001]), [5.0, 5.0]);
    let tiered = [(900, 1.0), (198_000, 1.0), (201_000, 2.0)];
    assert_eq!(output_prices("corp/one", &tiered, [200_000, 200_001]), [5.0, 10.0]);
    let repriced = [(900, 1.0), (171_000, 1.0), (173_000, 2.0)];
    assert_eq!(output_prices("corp/one", &repriced, [900, 173_000]), [5.0, 5.0]);
}
