//! What a model reads in a result's place.

use crate::script::{Script, prose};

fn stub_of(play: impl FnOnce(&mut Script) -> usize) -> String {
    let mut script = Script::new();
    let position = play(&mut script);
    script.talk(20);
    script.cut();
    let stub = script.engine.stub(position).expect("it is cut");
    stub.text.replace(&stub.omission.reference.to_string(), "REF")
}

#[test]
fn a_source_file_leaves_its_outline_and_the_names_that_are_nowhere_else() {
    let body = prose("body", 1_000);
    let source = format!(
        "pub struct Cart {{\n{body}}}\npub fn total(cart: &Cart) {{\n{body}    apply_coupon(json.to_string(a1b2c3d4e5));\n    tax_for_region: 1,\n}}\n"
    );
    let stub = stub_of(|script| {
        script.reply("I know about apply_coupon already.", &[]);
        script.read("src/cart.rs", source)
    });
    assert_eq!(
        stub,
        "[ctx omitted read `src/cart.rs`: 368 lines, old. ref=REF]\n\
         Outline:\n1: struct Cart\n184: fn total\nNames: tax_for_region"
    );
}

#[test]
fn a_log_leaves_its_verdict() {
    let log = format!("{}test result: FAILED. 211 passed; 1 failed\n", prose("tests", 2_000));
    assert_eq!(
        stub_of(|script| script.bash("cd /w &&\n  cargo test || true", log)),
        "[ctx omitted bash `cargo test || true`: shows failures, 348 lines, old. ref=REF]\n\
         Last lines:\nsome words about tests\ntest result: FAILED. 211 passed; 1 failed"
    );
}

#[test]
fn a_command_is_ok_only_if_that_is_known_and_always_shows_how_it_ended() {
    let ends = ["make: *** [all] Error 1", "npm error code 1", "Segmentation fault", "it gave up"];
    for (command, end) in
        ["make | tail", "npm test; true", "./run || :", "x 2>&1 | tee"].iter().zip(ends)
    {
        let stub =
            stub_of(|script| script.bash(command, format!("{}{end}\n\n", prose("log", 2_000))));
        assert!(!stub.contains(": ok") && stub.contains(&format!("\n{end}")), "{stub}");
        assert_eq!(stub.contains("shows failures"), end != "it gave up");
    }
    assert!(
        stub_of(|script| script.bash("cd a && make 2>&1", prose("log", 2_000))).contains(": ok, ")
    );
    let log = prose("log", 2_000) + "make: *** [all] Error 2";
    assert!(
        stub_of(|script| script.bash("cat build.log", &log)).contains("\nmake: *** [all] Error 2")
    );
    assert!(stub_of(|script| script.bash("./best-effort", &log)).contains(": exit 0, "));
    let replaced = stub_of(|script| {
        let first = script.bash("make | tail", prose("log", 2_000) + "it gave up");
        script.bash("make | tail", "built");
        first
    });
    assert!(replaced.contains("run again below") && replaced.ends_with("it gave up"), "{replaced}");
}

#[test]
fn a_read_says_whether_its_file_has_changed() {
    let stub = stub_of(|script| {
        let read = script.read("a.rs", prose("a", 3_000));
        script.edit("a.rs");
        read
    });
    assert!(stub.contains(" lines, changed since. "), "{stub}");
}

#[test]
fn names_take_at_most_a_fifth_of_a_stub() {
    let listing: Vec<String> = (0..900).map(|n| format!("src/generated/module_{n}.rs")).collect();
    let stub = stub_of(|script| script.bash("find src", listing.join("\n")));
    let (_, names) = stub.split_once("\nNames: ").unwrap();
    assert!(names.starts_with("src/generated/") && 5 * names.len() <= stub.len(), "{stub}");
}

#[test]
fn only_the_first_stub_repeats_a_reminder() {
    let reminder = "<system-reminder>Take care.</system-reminder>";
    let mut script = Script::new();
    let reads = ["a", "b"].map(|file| script.read(file, prose(file, 3_000) + reminder));
    script.talk(20);
    script.cut();
    assert_eq!(
        reads.map(|read| script.engine.stub(read).unwrap().text.contains(reminder)),
        [true, false]
    );
}

#[test]
fn a_secret_is_masked_before_it_can_be_split_or_parted_from_its_name() {
    let secret = ["k3Qz", "9vXw", "abLp", "mmRd", "Zq_x", "hTcV"].concat();
    let mut script = Script::new();
    let command = format!("env LANGUAGE=en_GB DATABASE_PASSWORD={secret} make");
    let position = script.bash(&command, format!("API_KEY={secret}\n{}", prose("log", 2_000)));
    script.talk(20);
    script.cut();
    let stub = script.engine.stub(position).unwrap();
    assert!(!stub.text.contains(&secret[..4]), "{}", stub.text);
    assert_eq!(stub.omission.label.classification, ctx_core::Classification::Secret);
}
