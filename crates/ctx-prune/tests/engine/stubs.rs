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
        "pub struct Cart {{\n{body}}}\npub fn total(cart: &Cart) {{\n{body}    apply_coupon(tax_for_region);\n}}\n"
    );
    let stub = stub_of(|script| {
        script.reply("I know about apply_coupon already.", &[]);
        script.read("src/cart.rs", source)
    });
    assert_eq!(
        stub,
        "[ctx omitted read `src/cart.rs`: ok, 367 lines, stale. ctx_recall ref=REF]\n\
         Outline:\n1: struct Cart\n184: fn total\nNames: tax_for_region"
    );
}

#[test]
fn a_log_leaves_its_verdict() {
    let log = format!("{}test result: FAILED. 211 passed; 1 failed\n", prose("tests", 2_000));
    assert_eq!(
        stub_of(|script| script.bash("cd /w &&\n  cargo test || true", log)),
        "[ctx omitted bash `cargo test || true`: shows failures, 348 lines, stale. ctx_recall ref=REF]\n\
         Key lines:\ntest result: FAILED. 211 passed; 1 failed"
    );
}

#[test]
fn a_stub_stays_small_and_says_how_many_names_it_lacks() {
    let listing: Vec<String> = (0..900).map(|n| format!("src/generated/module_{n}.rs")).collect();
    let listing = listing.join("\n");
    let stub = stub_of(|script| script.bash("find src", &listing));
    assert!(stub.len() < listing.len() / 3);
    let kept = stub.matches("module_").count();
    assert!(stub.ends_with(&format!("(+{})", 900 - kept)), "{stub}");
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
