//! The gate fails closed, and locks nobody out.

use crate::failures::with_binary;
use crate::rig::*;

fn with_meddler(rig: &Rig) -> Pi {
    let mut command = rig.command(&["-e", &other("meddler")]);
    command.env("ADDED", secret(9));
    Pi::start(command).unwrap()
}

/// Asserts that a turn sends nothing, is not retried, and ends in an error that says `why`.
async fn assert_refused(rig: &Rig, pi: &mut Pi, why: &str) {
    pi.prompt("Go on.").await.unwrap();
    assert!(rig.provider.take_requests().is_empty());
    assert_has(last_error(pi), why);
    assert_has(last_error(pi), "/ctx-mask off");
    assert!(!pi.records.iter().any(|record| record["type"] == "auto_retry_start"));
}

on_each_host! {
    async fn with_a_dead_or_hanging_child_nothing_is_sent_until_masking_is_switched_off(host, and BUN) {
        for script in ["echo 'timeout 500' >&2; exit 1", r#"echo '{"protocol":2,"revision":2}'; exec sleep 60"#] {
            let rig = Rig::new(host).await;
            let mut pi = with_binary(&rig, script, &[]);
            assert_refused(&rig, &mut pi, "could not screen").await;
            pi.command("/ctx-mask off").await.unwrap();
            assert_eq!(pi.footer("ctx-mask"), Some("ctx: MASKING OFF"));
            assert_eq!(rig.turn(&mut pi, []).await.len(), 1);
        }
    }

    async fn a_displaced_wrapper_is_put_back_or_nothing_is_sent(host) {
        for api in [Api::Anthropic, Api::Chat, Api::Responses, Api::Google] {
            let rig = Rig::with(host, Setup { api, ..Setup::default() }).await;
            let mut pi = with_meddler(&rig);
            pi.command("/displace").await.unwrap();
            pi.prompt(&format!("ghp_{}", secret(1))).await.unwrap();
            pi.command(&format!("/nested ghp_{}", secret(2))).await.unwrap();
            let requests = rig.provider.take_requests();
            assert_eq!(requests.len(), 2);
            assert_home(&requests, &[1, 2, 9].map(secret));
            pi.command("/keep-displacing").await.unwrap();
            assert_refused(&rig, &mut pi, "displaced").await;
        }
    }

    async fn an_extensions_own_provider_classifier_and_image_model_are_screened(host) {
        let rig = Rig::new(host).await;
        with_meddler(&rig).command(&format!("/custom {}", secret(1))).await.unwrap();
        let requests = rig.provider.take_requests();
        assert!(requests.len() == 3 && requests.iter().all(|r| r.body.contains("CTX_SECRET_")), "{requests:?}");
        assert_home(&requests, &[secret(1)]);
    }

    async fn nothing_is_sent_under_settings_that_have_never_been_valid(host) {
        for name in ["ctx/settings.toml", "work/.ctx.toml"] {
            let rig = Rig::new(host).await;
            rig.write(name, "[mask]\nterms = ['Initech'\n");
            assert_has(unattended(rig.command(&["-p", "Initech"])).await, ".toml, line 2");
            let mut pi = rig.start(&[]);
            assert_refused(&rig, &mut pi, "settings file is not valid").await;
            rig.write(name, "[mask]\nterms = ['Initech']\n");
            pi.prompt("Initech is the customer.").await.unwrap();
            assert_has(&rig.provider.take_requests()[0].body, "CTX_SECRET_TERM_");
        }
    }

    async fn the_policy_covers_fallbacks_and_models_that_a_local_server_passes_on(host) {
        let cost = json!({"input": 1, "output": 1, "cacheRead": 1, "cacheWrite": 1});
        let spare = json!({"compat": {"allowedFallbackModels": [{"provider": "one", "model": "spare", "cost": cost}]}});
        for (model, strict, loose, why) in [
            (spare, "models = ['one/model']", "models = ['one/model', '*/spare']", "as the fallback model"),
            (json!({"id": "oss:120b-cloud"}), "network = 'offline'", "network = 'online'", "offline"),
        ] {
            let rig = Rig::with(host, Setup { model, ..Setup::default() }).await;
            rig.write("ctx/settings.toml", format!("egress.{strict}"));
            let mut pi = rig.start(&[]);
            assert_refused(&rig, &mut pi, "egress policy").await;
            assert_has(status(&mut pi).await, why);
            rig.write("ctx/settings.toml", format!("egress.{loose}"));
            assert_eq!(rig.ask(&mut pi).await.status, 200);
        }
    }

    async fn the_policy_is_asked_and_an_invalid_file_keeps_the_last_valid_one(host) {
        let rig = Rig::new(host).await;
        rig.write("ctx/settings.toml", "mask.terms = ['Initech']\negress.models = ['one/*', 'router/*']");
        let mut pi = rig.start(&["-e", &other("router")]);
        rig.ask(&mut pi).await;
        rig.write("ctx/settings.toml", "mask.terms = [");
        signal(pi.id(), "-KILL");
        pi.prompt("Initech is the customer.").await.unwrap();
        assert_has(&rig.provider.take_requests()[0].body, "CTX_SECRET_TERM_");
        pi.call(json!({"type": "set_model", "provider": "router", "modelId": "auto"})).await.unwrap();
        assert_refused(&rig, &mut pi, "egress policy").await;
        assert_has(status(&mut pi).await, "\"two/model\" as the routed model");
    }
}
