//! Stand-ins in tool calls.

use crate::rig::*;

/// A rig with a secret in `.env`, and the answers that read it and then make `calls` of its stand-in.
async fn using(host: &'static str, calls: fn(&str) -> Vec<Answer>) -> Rig {
    let rig = Rig::new(host).await;
    rig.write("work/.env", format!("PORT=80\nAPI_KEY={}\n", secret(1)));
    let stand_in = stand_in(&rig.ctx(&["mask", ".env"]));
    rig.provider.queue([Answer::read(".env")].into_iter().chain(calls(&stand_in)));
    rig
}

on_each_host! {
    async fn editing_around_a_key_keeps_the_key(host) {
        let rig = using(host, |name| {
            let edits = json!([{"oldText": format!("80\nAPI_KEY={name}"), "newText": format!("81\nAPI_KEY={name}")}]);
            vec![
                Answer::call("edit", json!({"path": ".env", "edits": edits})),
                Answer::bash("cp .env edited"),
                Answer::call("write", json!({"path": "./.env", "content": format!("API_KEY={name}\n")})),
            ]
        })
        .await;
        let mut pi = rig.start(&[]);
        assert_home(&rig.turn(&mut pi, []).await, &[secret(1)]);
        assert_eq!(rig.read("work/edited"), format!("PORT=81\nAPI_KEY={}\n", secret(1)));
        assert_eq!(rig.read("work/.env"), format!("API_KEY={}\n", secret(1)));
        assert!(!pi.records.iter().any(|record| record["method"] == "select"));
    }

    async fn a_miscopied_stand_in_never_replaces_the_key(host) {
        let rig = using(host, |name| {
            let (start, last) = name.split_at(name.len() - 1);
            let other = if last == "0" { "1" } else { "0" };
            let write = |word: &str| Answer::call("write", json!({"path": ".env", "content": format!("API_KEY={word}\n")}));
            let example = Answer::call("write", json!({"path": "doc", "content": "CTX_SECRET_VALUE_1"}));
            vec![write(start), write(&format!("{start}{other}")), write("CTX_SECRET_VALUE_1"), example]
        })
        .await;
        let requests = rig.turn(&mut rig.start(&[]), []).await;
        assert_has(&requests[2].results()[1], "Copy it exactly");
        assert_eq!(rig.read("work/.env"), format!("PORT=80\nAPI_KEY={}\n", secret(1)));
        assert_eq!(rig.read("work/doc"), "CTX_SECRET_VALUE_1");
    }

    async fn an_edit_that_would_show_a_weak_password_needs_consent(host) {
        let rig = Rig::new(host).await;
        rig.write("work/.env", "DB_PASSWORD=Summer2024!\n");
        let name = stand_in(&rig.ctx(&["mask", ".env"]));
        let rename = |to| Answer::call("write", json!({"path": ".env", "content": format!("{to}={name}\n")}));
        let mut pi = rig.start(&[]);
        pi.picks.push_back("Block".into());
        let answers = [Answer::read(".env"), rename("DB_PW"), rename("WORD"), Answer::read(".env")];
        assert_home(&rig.turn(&mut pi, answers).await, &["Summer2024!".into()]);
        assert_eq!(rig.read("work/.env"), "DB_PW=Summer2024!\n");
    }

    async fn anywhere_else_the_user_is_asked(host) {
        let rig = using(host, |name| {
            let copy = |to| Answer::bash(&format!("echo {name} > {to}"));
            let write = Answer::call("write", json!({"path": "other", "content": name}));
            vec![write, copy("blocked"), copy("once"), copy("session"), copy("unasked")]
        })
        .await;
        let mut pi = rig.start(&[]);
        pi.picks.extend(["Block", "Block", "once", "session"].map(String::from));
        let requests = rig.turn(&mut pi, []).await;
        assert_home(&requests, &[secret(1)]);
        assert_eq!(pi.records.iter().filter(|record| record["method"] == "select").count(), 4);
        assert!(!rig.sandbox.path("work/other").exists() && !rig.sandbox.path("work/blocked").exists());
        for name in ["once", "session", "unasked"] {
            assert_eq!(rig.read(&format!("work/{name}")).trim(), secret(1));
        }
    }

    async fn without_a_user_it_is_blocked_with_advice(host) {
        let rig = using(host, |name| vec![Answer::bash(&format!("echo {name} > out"))]).await;
        let mut command = tokio::process::Command::from(rig.command(&["-p", "Go on."]));
        command.stdin(std::process::Stdio::null()).output().await.unwrap();
        assert_has(&rig.provider.requests()[2].results()[1], "Refer to the variable");
        assert!(!rig.sandbox.path("work/out").exists());
    }

    async fn an_allowed_value_is_sent_as_it_is(host) {
        let rig = using(host, |_| Vec::new()).await;
        let mut pi = rig.start(&[]);
        rig.turn(&mut pi, []).await;
        pi.picks.push_back("named-secret".into());
        assert_has(pi.command("/ctx-allow").await.unwrap(), "sent as it is");
        assert_has(&rig.ask(&mut pi).await.body, &secret(1));
        assert!(!rig.read("ctx/settings.toml").contains(&secret(1)));
    }
}
