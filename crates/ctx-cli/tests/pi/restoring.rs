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
    async fn editing_around_a_key_keeps_the_key(host, and BUN) {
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
        assert!(dialogs(&pi).is_empty());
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
        rig.write("work/.env", "DB_PASSWORD=marmalade\n");
        let name = stand_in(&rig.ctx(&["mask", ".env"]));
        let rename = |to| Answer::call("write", json!({"path": ".env", "content": format!("{to}={name}\n")}));
        let mut pi = rig.start(&[]);
        pi.picks.push_back("Block".into());
        let answers = [Answer::read(".env"), rename("DB_PW"), rename("WORD"), Answer::read(".env")];
        assert_home(&rig.turn(&mut pi, answers).await, &["marmalade".into()]);
        assert_eq!(rig.read("work/.env"), "DB_PW=marmalade\n");
    }

    async fn anywhere_else_the_user_is_asked(host, and BUN) {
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
        let [_, command, _, _] = dialogs(&pi)[..] else { panic!("there should be four dialogs") };
        assert_has(command["title"].as_str().unwrap(), "API_KEY from .env to this command?\n\n$ echo CTX_SECRET_");
        assert_has(command["options"].to_string(), "this value, in any bash command");
        assert!(!rig.sandbox.path("work/other").exists() && !rig.sandbox.path("work/blocked").exists());
        for name in ["once", "session", "unasked"] {
            assert_eq!(rig.read(&format!("work/{name}")).trim(), secret(1));
        }
    }

    async fn without_a_user_it_is_blocked_and_the_way_to_allow_it_works(host, and BUN) {
        let rig = using(host, |name| vec![Answer::bash(&format!("echo {name} > out"))]).await;
        let said = unattended(rig.command(&["-p", "Go on."])).await;
        assert_has(&rig.provider.requests()[2].results()[1], "Refer to the variable");
        assert!(!rig.sandbox.path("work/out").exists());
        assert_has(&said, &format!("API_KEY from .env to this command, since there is nobody to ask. To allow it, start Pi with CTX_RESTORE={}", stand_in(&said)));

        rig.provider.queue([Answer::bash(&format!("echo {} > out", stand_in(&said)))]);
        let mut command = rig.command(&["-c", "-p", "Again."]);
        command.env("CTX_RESTORE", if host == BUN { "A,API_KEY".into() } else { stand_in(&said) });
        assert_eq!(unattended(command).await, "");
        assert_eq!(rig.read("work/out").trim(), secret(1));
    }

    async fn in_a_repository_only_what_widens_exposure_is_asked_about(host) {
        let rig = Rig::new(host).await;
        rig.write("work/.gitignore", ".env*\n*.local.*\n_site/\nsecrets/\n*.json\n");
        rig.write("work/.env", format!("API_KEY={}\n", secret(1)));
        rig.write("work/config.py", format!("API_KEY = '{}'\n", secret(2)));
        rig.commit();
        std::os::unix::fs::symlink("shared.env", rig.sandbox.path("work/.env.link")).unwrap();
        let [private, tracked] = [".env", "config.py"].map(|file| stand_in(&rig.ctx(&["mask", file])));
        let cases = [
            (&private, ".env.test", true),
            (&private, "app/db.local.yml", true),
            (&private, "secrets/api.json", true),
            (&private, "settings.yml", false),
            (&private, "run.local.sh", false),
            (&private, ".envrc", false),
            (&private, ".env.sh", false),
            (&private, "report.json", false),
            (&private, "_site/config.json", false),
            (&private, ".env.link", false),
            (&private, "../home/.env", false),
            (&tracked, "src/moved.py", true),
            (&tracked, ".git/config.py", false),
            (&tracked, "../home/moved.py", false),
        ];
        let write = |(name, path, _): (&String, &str, bool)| Answer::call("write", json!({"path": path, "content": format!("KEY={name}\n")}));
        let mut pi = rig.start(&[]);
        let answers = [Answer::read(".env"), Answer::bash("grep -rn API_KEY --include=*.py .")].into_iter().chain(cases.map(write));
        assert_home(&rig.turn(&mut pi, answers).await, &[1, 2].map(secret));
        for (name, path, is_restored) in cases {
            let expected = format!("KEY={}\n", secret(if *name == private { 1 } else { 2 }));
            assert_eq!(std::fs::read_to_string(rig.sandbox.path("work").join(path)).ok(), is_restored.then_some(expected), "{path}");
        }
        assert_eq!(dialogs(&pi).len(), cases.iter().filter(|case| !case.2).count());
    }

    async fn one_consent_does_not_make_a_private_value_a_tracked_one(host) {
        let rig = using(host, |name| {
            let write = |path| Answer::call("write", json!({"path": path, "content": format!("API_KEY={name}\n")}));
            vec![write("README"), Answer::read("README"), write("page.js")]
        })
        .await;
        rig.write("work/.gitignore", ".env\n");
        rig.write("work/README", "");
        rig.commit();
        let mut pi = rig.start(&[]);
        pi.picks.push_back("once".into());
        rig.turn(&mut pi, []).await;
        assert!(dialogs(&pi).len() == 2 && !rig.sandbox.path("work/page.js").exists());
    }

    async fn a_value_keeps_its_meaning_and_a_weak_one_stays_masked_in_output(host) {
        let rig = Rig::new(host).await;
        let line = format!("DB_PASSWORD='{}\\n$x'\n", &secret(1)[..12]);
        rig.write("work/.gitignore", ".env*\n*.json\n");
        rig.write("work/.env", format!("{line}MAIL_PASSWORD=marmalade\n"));
        rig.commit();
        let masked = rig.ctx(&["mask", ".env"]);
        let [odd, weak] = [0, 1].map(|line| stand_in(masked.lines().nth(line).unwrap()));
        let write = |path, content: String| Answer::call("write", json!({"path": path, "content": content}));
        let answers = [
            Answer::call("codemode", json!({"code": "return tools.bash({command: 'cat .env'})"})),
            write("local.json", json!({"password": odd}).to_string()),
            write(".env.test", format!("DB_PASSWORD='{odd}'\n")),
            Answer::bash("grep MAIL_PASSWORD .env | cut -d= -f2"),
            Answer::bash(&format!("echo logging in with {weak}")),
        ];
        let mut pi = rig.start(&["--tools", "write,bash,codemode,ctx_recall"]);
        pi.picks.push_back("once".into());
        let requests = rig.turn(&mut pi, answers).await;
        let results = requests.last().unwrap().results();
        assert_has(&results[0], &odd);
        assert_has(&results[1], "Write it in single quotes");
        assert_eq!((rig.read("work/.env.test"), results[4].trim()), (line, &*format!("logging in with {weak}")));
        assert_home(&requests, &[secret(1)[..12].into(), "marmalade".into()]);
    }

    async fn a_path_means_what_it_means_to_the_host(host) {
        let rig = using(host, |name| vec![Answer::call("write", json!({"path": "@.env", "content": format!("A_KEY={name}")}))]).await;
        let mut pi = rig.start(&[]);
        rig.turn(&mut pi, []).await;
        assert_eq!(rig.read("work/.env").starts_with("A_KEY="), host == "1.4.0");
        assert!(!rig.sandbox.path("work/@.env").exists() && dialogs(&pi).len() == usize::from(host != "1.4.0"));
    }

    async fn a_stand_in_from_an_earlier_key_is_blocked_unless_its_file_has_it(host) {
        let rig = Rig::new(host).await;
        rig.write("work/.env", format!("API_KEY={}\n", secret(1)));
        let earlier = stand_in(&rig.ctx(&["mask", ".env"]));
        std::fs::remove_file(rig.sandbox.path("ctx/keys/mask.json")).unwrap();
        rig.write("work/doc.md", format!("It looks like {earlier}."));
        let write = |path| Answer::call("write", json!({"path": path, "content": format!("API_KEY={earlier}")}));
        let answers = [write("new.env"), Answer::bash(&format!("echo {earlier} > out")), write("doc.md")];
        let results = rig.turn(&mut rig.start(&[]), answers).await.pop().unwrap().results();
        assert!(results[..2].iter().all(|result| result.contains("made under another key")), "{results:?}");
        assert_eq!(rig.read("work/doc.md"), format!("API_KEY={earlier}"));
    }

    async fn in_code_mode_a_value_goes_into_the_nested_call_and_never_into_the_script(host, and BUN) {
        let rig = Rig::new(host).await;
        let password = format!("{}\\n${{x}};touch${{IFS}}ran`", &secret(1)[..20]);
        rig.write("work/.env", format!("DB_PASSWORD='{password}'\n"));
        let name = stand_in(&rig.ctx(&["mask", ".env"]));
        let script = |code: String| Answer::call("codemode", json!({"code": code}));
        let answers = [
            script("return tools.read({path: '.env'})".into()),
            script(format!("await tools.write({{path: '.env', content: `A=1\\nDB_PASSWORD='{name}'\\n`}}); return '{name}'.length")),
            script(format!("return tools.bash({{command: 'echo {name}'}})")),
        ];
        let mut pi = rig.start(&["--tools", "read,write,bash,codemode,ctx_recall"]);
        let requests = rig.turn(&mut pi, answers).await;
        assert_eq!(rig.read("work/.env"), format!("A=1\nDB_PASSWORD='{password}'\n"));
        assert_has(&requests[2].results()[1], &name.len().to_string());
        assert_has(&requests[3].results()[2], "a shell or a script would act on");
        assert_home(&requests, &[password[..20].into()]);
        assert!(dialogs(&pi).is_empty());
    }

    async fn not_a_secret_is_listed_and_undone_and_a_value_is_revealed_to_the_user_alone(host) {
        let rig = using(host, |name| vec![Answer::Text(format!("The key is {name}."))]).await;
        let mut pi = rig.start(&[]);
        rig.turn(&mut pi, []).await;
        assert_has(pi.command("/ctx-reveal").await.unwrap(), &format!("API_KEY from .env: {}", secret(1)));
        assert_has(pi.notices()[0], "/ctx-reveal");
        assert_home(&rig.turn(&mut pi, []).await, &[secret(1)]);

        let name = stand_in(pi.notices()[1]);
        pi.picks.push_back("Not a secret".into());
        let requests = rig.turn(&mut pi, [Answer::bash(&format!("echo {name}")), Answer::bash(&format!("echo {name}"))]).await;
        assert!(requests[2].results()[2].trim() == secret(1) && dialogs(&pi).len() == 1);
        assert_has(pi.command("/ctx-allow list").await.unwrap(), &format!("{name}: API_KEY from .env"));
        pi.picks.push_back("Mask again".into());
        assert_has(pi.command("/ctx-allow").await.unwrap(), "masked again");
        assert_home(&rig.turn(&mut pi, []).await, &[secret(1)]);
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
