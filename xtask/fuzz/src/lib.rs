//! Each target takes any bytes through a parser and what uses its result. None may panic.

mod answers;
mod coverage;
mod imports;
mod marks;
mod requests;

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use ctx_core::{Signer, SigningKey, Store};
use ctx_egress::Attachment;
use ctx_gateway::Agent;
use ctx_proof::{Answer, Logic, syntax};
use serde_json::Value;

/// Panics if the bytes show a fault.
pub type Target = fn(&[u8]);

/// Each with the name of its folder of seeds.
pub const TARGETS: [(&str, Target); 22] = [
    ("mask", mask),
    ("log", log),
    ("claude-log", log),
    ("codex-log", log),
    ("messages", |bytes| requests::conversation(Agent::Claude, bytes)),
    ("responses", |bytes| requests::conversation(Agent::Codex, bytes)),
    ("stream", answers::stream),
    ("mcp", mcp),
    ("sidecar", sidecar),
    ("logic", logic),
    ("answer", answer),
    ("diagram", diagram),
    ("store", store),
    ("diff", diff),
    ("saved-response", answer),
    ("coverage", |bytes| drop(coverage::measured(bytes))),
    ("go", |bytes| drop(imports::GO.check(bytes))),
    ("vue", |bytes| drop(imports::VUE.check(bytes))),
    ("rust", |bytes| drop(imports::RUST.check(bytes))),
    ("marks", marks::requests),
    ("junit", |bytes| drop(ctx_evidence::count_junit_failures(&String::from_utf8_lossy(bytes)))),
    ("pdf", |bytes| drop(attachment(bytes))),
];

fn log(bytes: &[u8]) {
    if let Ok(log) = ctx_logs::Log::parse(bytes) {
        let uncut = ctx_prune::without_cuts(&log.cwd, log.steps.clone());
        drop(ctx_prune::replay(&log.cwd, log.steps, None));
        drop(ctx_prune::replay(&log.cwd, uncut, None));
    }
}

fn attachment(bytes: &[u8]) -> Attachment {
    Attachment::from_base64(&BASE64_STANDARD.encode(bytes))
}

#[test]
fn the_seed_of_a_pdf_has_text_in_both_its_versions() {
    let attachment = attachment(&fs::read("seeds/pdf/saved-twice.pdf").unwrap());
    let [visible, hidden] = attachment.texts();
    assert!(visible.contains("Second") && hidden.contains("First"), "{attachment:?}");
}

/// No line gets more than one reply.
fn mcp(bytes: &[u8]) {
    let (folder, mut replies) = (tempfile::tempdir().unwrap(), Vec::new());
    let home = &ctx_home::Home::at(folder.path());
    let recaller = ctx_gateway::mcp::Recaller { home, gateway: None };
    ctx_gateway::mcp::serve(&recaller, None, bytes, &mut replies).unwrap();
    assert!(lines(&replies) <= lines(bytes));
}

fn lines(text: &[u8]) -> usize {
    text.split_inclusive(|&byte| byte == b'\n').count()
}

/// Findings are in order, inside the text, and apart, whatever kind of file it is said to be.
fn mask(bytes: &[u8]) {
    let mut masker = ctx_egress::Masker::blank();
    for found in [masker.find_in_file("a.yml", bytes), masker.learn_and_find(bytes)] {
        assert!(found.iter().all(|finding| !bytes[finding.span.clone()].is_empty()));
        drop(masker.replace(bytes, &found));
    }
}

/// Whatever is found in a diff has a line.
fn diff(bytes: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    // Outside a repository git exits without reading its input. Unlike a Rust program, libFuzzer
    // dies of the closed pipe. This is the least that git takes for a repository.
    let git = folder.path().join(".git");
    fs::create_dir_all(git.join("objects")).unwrap();
    fs::create_dir(git.join("refs")).unwrap();
    fs::write(git.join("HEAD"), "ref: refs/heads/main\n").unwrap();
    let repository = ctx_scan::Repository::around(folder.path()).unwrap();
    let checker = ctx_scan::Checker::new(ctx_egress::Masker::blank(), repository);
    if let Ok(report) = checker.diff("the diff", bytes) {
        assert!(report.secrets.iter().all(|secret| secret.line > 0));
    }
}

/// Every line gets one reply.
fn sidecar(bytes: &[u8]) {
    // Nothing in a fresh home chooses a classifier. This keeps a call from choosing one.
    if bytes.to_ascii_lowercase().windows(5).any(|word| word == b"llama")
        || bytes.windows(4).any(|w| w == b"\\u00")
    {
        return;
    }
    let (home, mut replies) = (tempfile::tempdir().unwrap(), Vec::new());
    ctx_pi::sidecar::serve(&ctx_home::Home::at(home.path()), bytes, &mut replies).unwrap();
    assert_eq!(lines(&replies), lines(bytes) + 1);
}

/// A statement that is read can be written and read again.
fn logic(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    drop(Logic::read(&text));
    for line in text.lines().filter(|line| line.len() < 1_000) {
        drop(syntax::fact(line));
        if let Ok(statement) = syntax::statement(line) {
            assert_eq!(syntax::statement(&statement.to_string()), Ok(statement));
        }
    }
}

fn answer(bytes: &[u8]) {
    let logic =
        "s1: open(db, 23)\ns2: risky(?h) if open(?h, ?p), ?p < 25\ns3: bad(?h) if risky(?h)\n";
    let logic = Logic::read(logic).unwrap();
    let Ok(reply) = ctx_wire::answer::Reply::read(&String::from_utf8_lossy(bytes)) else { return };
    if let Ok(Some(answer)) = Answer::find_in(&reply.text) {
        answer.findings.iter().for_each(|finding| drop(logic.check(finding)));
    }
}

fn diagram(bytes: &[u8]) {
    drop(ctx_review::architecture::Diagram::parse("d", &String::from_utf8_lossy(bytes)));
}

/// Whatever a store holds, an event that is appended can be read back.
fn store(bytes: &[u8]) {
    let (folder, key) = (tempfile::tempdir().unwrap(), SigningKey::from_seed([1; 32]));
    let path = folder.path().join("events");
    fs::write(&path, bytes).unwrap();
    let store = Store::at(&path);
    if store.read::<Value>(Some(key.public_key())).is_ok() && store.append(&"new", &key).is_ok() {
        let events = store.read::<Value>(None).unwrap().events;
        assert_eq!(events.last().unwrap().1, "new");
    }
}
