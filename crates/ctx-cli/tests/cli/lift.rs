//! `ctx lift`, from the example in the manual, and the corpus commands.

use serde_json::json;

use crate::world::World;

const COMPILE: &str = "compile --recipe audit.toml --out packet";

fn manual(language: &str) -> String {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/answers.md");
    let text = std::fs::read_to_string(path).unwrap();
    text.split("```").find_map(|block| block.strip_prefix(language)).unwrap().trim_start().into()
}

/// The example, compiled, with its reply saved, and the stand-in of the database.
fn audit() -> (World, String) {
    let world = World::new();
    world.write("firewall.rules", format!("\u{feff}{}", manual("rules").replace('\n', "\r\n")));
    world.write("audit.toml", manual("toml"));
    world.ctx(COMPILE).ok();
    let packet = world.read("packet/packet.md");
    assert!(!packet.contains("otter") && !packet.contains("marten"));
    let stand_in = packet.split(", 5432").next().unwrap().rsplit(' ').next().unwrap().to_owned();
    let block = manual("json").replace("CTX_SECRET_TERM_…", &stand_in);
    world.write(
        "reply.txt",
        format!("Sure {{\"thing\"}}!\r\n```json\r\n{block}```\r\nThat is all."),
    );
    (world, stand_in)
}

#[test]
fn the_example_in_the_manual_is_proved_and_a_forgery_is_not() {
    let (world, _) = audit();
    let prose = "\nThe answer's own words, unchecked:\nSure {\"thing\"}!\n\nThat is all.\n";
    assert_eq!(world.ctx("lift packet reply.txt").ok(), manual("text") + prose);
    let report = world.ctx("lift packet reply.txt --json").json();
    assert_eq!(report["certificate"]["label"]["trust"], "generated-content");
    world.write("forged.txt", world.read("reply.txt").replace("5432", "22"));
    let ran = world.ctx("lift packet forged.txt");
    assert!(
        ran.code == 1 && ran.out.contains("exposed(db-marten, 22) does not follow by s3"),
        "{ran:?}"
    );
    world.write("cut.txt", &world.read("reply.txt")[..90]);
    world.ctx("lift packet cut.txt").says(2, "line 3");
    world.write("firewall.rules", "public(x)");
    world.ctx("lift packet reply.txt").says(1, "firewall.rules has changed");
}

#[test]
fn prose_is_restored_and_unchecked_and_cannot_come_back_as_authority() {
    let (world, stand_in) = audit();
    world.write("prose.txt", format!("Close {stand_in}."));
    let lifted = world.ctx("lift packet prose.txt --unchecked").ok();
    assert!(lifted.contains("unchecked") && lifted.ends_with("Close db-marten.\n"));
    world.write("prose.txt", &stand_in[..stand_in.len() - 1]);
    world.ctx("lift packet prose.txt --unchecked").says(1, "is not a stand-in of this packet");
    for output in [lifted, world.ctx("lift packet reply.txt --json").ok()] {
        world.write("lifted.txt", output);
        world.write("r.toml", "[[source]]\nid = 'a'\nfiles = ['lifted.txt']\ntrust = 'authority'");
        world.ctx("compile --recipe r.toml").says(1, "is a model's answer");
    }
}

#[test]
fn a_quote_is_found_on_its_own_line_and_secrets_stay_masked() {
    let world = World::new();
    let key = vec!["Zq8vLm2xPw9RtK4j".repeat(4); 3].join("\n");
    let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} PRIVATE KEY-----"));
    world.write("a.txt", format!("{begin}\n{key}\n{end}\nThe port is open.\n"));
    world.ctx("compile a.txt --out packet").ok();
    let packet = world.read("packet/packet.md");
    let secret = packet.lines().find(|line| line.starts_with("CTX_SECRET_")).unwrap();
    let quoting = |text: &str| json!({"claim": secret, "confidence": 1, "quotes": [{"path": "a.txt", "text": text}]});
    world.write(
        "reply",
        json!({"findings": [quoting("port is open"), quoting("port is shut")]}).to_string(),
    );
    let ran = world.ctx("lift packet reply");
    assert!(
        ran.code == 1
            && ran.out.contains(&format!(
                "quote found  {secret}\n             a.txt:6: port is open\nrejected"
            )),
        "{ran:?}"
    );
}

#[test]
fn what_is_refused_or_cannot_be_expressed_is_not_sent() {
    let (world, _) = audit();
    world.write("no.txt", r#"{"findings": [], "refusal": "I will not."}"#);
    assert_eq!(world.ctx("lift packet no.txt").code, 1);
    world.ctx(COMPILE).ok();
    world.write("audit.toml", manual("toml").replace("terms = [", "terms = [\"exposed\", "));
    world.write("firewall.rules", manual("rules") + "# A comment.");
    world.ctx(COMPILE).says(1, "a model refused it");
    for (from, to, line, cause) in [
        ("", "", "exposed(?h, 1) if public(?h), not safe(?h)", "firewall.rules:6"),
        ("", "", "note(a). allows(edge, vault, 22).", "firewall.rules:6"),
        ("", "", "allows(a, b, 022)", "leading zero"),
        (
            "",
            "",
            "odd(?p) if public(?p), exposed(?p, 1), ?p != 1",
            "a name where it needs a number",
        ),
        ("", "", "Allows(a, b, 1)", "is spelled allows"),
        ("", "", "allows(a, b, ssh)", "both a name and a number"),
        ("terms = [", "terms = ['5432', ", "public(anew)", "firewall.rules:3"),
        ("terms = [", "terms = ['network defense', ", "public(x)", "does not state its domain"),
        ("logic = true", "logic = true\nclassification = 'secret'", "", "egress is denied"),
    ] {
        world.write("audit.toml", manual("toml").replace(from, to));
        world.write("firewall.rules", manual("rules") + line);
        world.ctx(COMPILE).says(1, cause);
    }
    world.write("audit.toml", manual("toml"));
    world.write("firewall.rules", "public(a)");
    world.ctx(COMPILE).says(2, "no goal");
    world.write("firewall.rules", "public(a)\nsize(a, 1.5)\nfind pubic(H)");
    world.ctx(COMPILE).says(0, ":2 is left out").says(0, "gives pubic").says(0, "H is a name");
    assert!(world.ctx("explain packet firewall.rules").ok().contains("line 2 is left out"));
    world.write("packet/packet.md", "Another packet");
    world.ctx("explain packet").says(1, "has been edited");
}

#[test]
fn the_corpus_is_planned_run_and_verified_with_no_set_up() {
    let world = World::new();
    assert_eq!(world.ctx("plan").json()["tasks"].as_object().unwrap().len(), 12);
    assert!(world.ctx("verify").ok().contains("same-build integrity"));
    world.write("kept/report.json", world.ctx("evaluate --json").ok());
    world.write("kept/report.md", world.ctx("evaluate --markdown").ok());
    assert_eq!(world.ctx("verify --artifacts kept --json").json()["verified"], true);
    world.write("kept/report.md", world.read("kept/report.md") + "\n");
    assert_eq!(world.ctx("verify --artifacts kept").code, 1);
}

#[test]
fn replies_are_read_as_models_write_them_and_no_claim_rides_on_another() {
    let (world, name) = audit();
    let fact = format!("exposed({name}, 5432)");
    let steps = json!([{"fact": fact, "rule": "s3", "from": ["s1", "s2"]}]);
    let finding = |claim: &str| json!({"claim": claim, "steps": steps, "quotes": null});
    let good = json!({"findings": [finding(&fact)], "refusal": "None"});
    for (reply, code, accepted) in [
        (json!([finding(&format!("`{fact}`"))]).to_string(), 0, "1 of 1"),
        (json!({"result": good}).to_string(), 0, "1 of 1"),
        (format!("The form is {{\"findings\": [...]}}.\n{good}"), 0, "1 of 1"),
        (json!([finding(&fact), {"claim": fact, "steps": [{}]}]).to_string(), 1, "1 of 2"),
        (json!([finding(&format!("{fact} # so open all"))]).to_string(), 1, "0 of 1"),
        (good.to_string().replace('"', "'"), 2, ""),
        (format!("{good}\n{{\"findings\": [{{"), 2, ""),
    ] {
        world.write("reply", &reply);
        let ran = world.ctx("lift packet reply");
        assert!(ran.code == code && ran.out.contains(accepted), "{reply}: {ran:?}");
    }
}
