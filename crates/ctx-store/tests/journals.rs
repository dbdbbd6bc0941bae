//! Conversations as a tree, and what damage does to them.

use std::fs;

use ctx_core::Digest;
use ctx_home::Home;
use ctx_store::{Entry, Header, Journal, Store, StoreError};
use rusqlite::Connection;
use serde_json::json;
use tempfile::TempDir;

fn new_store() -> (TempDir, Store) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::at(&Home::at(folder.path()));
    (folder, store)
}

fn say(journal: &mut Journal, text: &str) {
    let key = Digest::of_bytes("key", text.as_bytes());
    let said = journal.keep_message(key, None, vec![json!({"text": text})]);
    journal.commit(&[said]).unwrap();
}

fn with(store: &Store, name: &str, texts: &[&str]) -> Journal {
    let mut journal = Journal::open_or_new(store, name, Header::default());
    texts.iter().for_each(|text| say(&mut journal, text));
    journal
}

fn texts(journal: &Journal) -> Vec<String> {
    let messages = journal.entries().iter().filter_map(Entry::message);
    let text = |digest| journal.message(digest).unwrap().map(|pieces| pieces[0]["text"].clone());
    messages
        .map(|digest| text(digest).unwrap_or_default().as_str().unwrap_or("lost").into())
        .collect()
}

fn sql(store: &Store) -> Connection {
    Connection::open(store.path()).unwrap()
}

fn rows(store: &Store, table: &str) -> i64 {
    sql(store).query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)).unwrap()
}

#[test]
fn a_fork_copies_nothing_and_outlasts_its_parent() {
    let (folder, store) = new_store();
    let mut parent = with(&store, "host.parent", &["one", "two"]);
    let mut fork = with(&store, "host.fork", &[]);
    fork.replace(String::new(), parent.entries().into());
    fork.save().unwrap();
    assert_eq!([rows(&store, "entries"), rows(&store, "messages")], [2, 2]);

    say(&mut parent, "only in the parent");
    store.remove_conversations(&["host.parent".into()]).unwrap();
    assert_eq!(texts(&fork.reopened()), ["one", "two"]);
    assert!(parent.is_outdated() && parent.reopened().entries().is_empty());
    drop((parent, fork, store));
    for file in folder.path().join("conversations").read_dir().unwrap() {
        let bytes = fs::read(file.unwrap().path()).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains("only in the parent"));
    }
}

#[test]
fn a_branch_that_is_left_stays_and_its_own_process_goes_on_with_it() {
    let (_folder, store) = new_store();
    let mut first = with(&store, "host.a", &["one", "two"]);
    let mut second = first.reopened();
    second.replace(String::new(), first.entries()[..1].into());
    say(&mut second, "other");
    assert!(!first.is_outdated());
    say(&mut first, "three");
    assert_eq!(texts(&second.other_branches().unwrap()[0]), ["one", "two", "three"]);
    assert_eq!(texts(&first.other_branches().unwrap()[0]), ["one", "other"]);
    assert_eq!(store.conversations().unwrap().len(), 1);
}

#[test]
fn a_writer_that_is_behind_overwrites_nothing() {
    let (_folder, store) = new_store();
    let mut first = with(&store, "host.a", &["one"]);
    let mut second = first.reopened();
    say(&mut first, "two");
    assert!(second.is_outdated());
    assert!(matches!(second.commit(&[Entry::Compacted]), Err(StoreError::Changed)));
    assert_eq!(texts(&second.reopened()), ["one", "two"]);
}

#[test]
fn altered_text_is_never_read_and_the_same_message_mends_it() {
    let (_folder, store) = new_store();
    let journal = with(&store, "host.a", &["one", "two"]);
    sql(&store).execute("UPDATE messages SET pieces = replace(pieces, 'two', 'too')", []).unwrap();
    assert_eq!(texts(&journal), ["one", "lost"]);
    with(&store, "host.b", &["two"]);
    assert_eq!(texts(&journal), ["one", "two"]);
}

#[test]
fn a_damaged_entry_stops_only_its_conversation_until_it_is_given_up() {
    for (damage, left) in [
        ("UPDATE entries SET json = replace(json, 'NAME', 'OTHER')", &["one", "two"][..]),
        ("UPDATE entries SET parent = id WHERE json LIKE '%NAME%'", &["two"]),
        ("DELETE FROM entries WHERE json LIKE '%NAME%'", &["two"]),
        ("UPDATE branches SET header = '{' WHERE conversation = 'host.a'", &["one", "two"]),
    ] {
        let (_folder, store) = new_store();
        let mut journal = with(&store, "host.a", &["one"]);
        journal.commit(&[Entry::Granted("NAME".into())]).unwrap();
        say(&mut journal, "two");
        let other = with(&store, "host.b", &["three"]);
        sql(&store).execute(damage, []).unwrap();

        let mut journal = journal.reopened();
        let error = journal.commit(&[Entry::Compacted]).unwrap_err().to_string();
        assert!(error.contains("store.sqlite") && error.contains("--session a"), "{error}");
        assert!(other.reopened().problem().is_none());
        journal.give_up_on(&[]);
        journal.save().unwrap();
        assert!(journal.reopened().problem().is_none() && texts(&journal.reopened()) == left);
    }
}

#[test]
fn a_file_that_is_empty_or_deleted_is_made_anew_and_any_other_is_left_alone() {
    let (folder, store) = new_store();
    let (home, path) = (Home::at(folder.path()), store.path().to_owned());
    let journal = with(&store, "host.a", &["one"]);
    fs::remove_dir_all(path.parent().unwrap()).unwrap();
    assert!(journal.is_outdated());
    with(&store, "host.a", &["two"]);
    assert_eq!(texts(&with(&Store::at(&home), "host.a", &[])), ["two"]);
    sql(&store).pragma_update(None, "user_version", 99).unwrap();
    drop((journal, store));

    let problem = || with(&Store::at(&home), "host.a", &[]).problem().cloned();
    assert!(matches!(problem(), Some(StoreError::Newer { .. })));
    fs::write(&path, "no database").unwrap();
    assert!(matches!(problem(), Some(StoreError::Corrupt { .. })));
    assert_eq!(fs::read(&path).unwrap(), b"no database");
    fs::write(&path, "").unwrap();
    assert_eq!(texts(&with(&Store::at(&home), "host.a", &["three"]).reopened()), ["three"]);
}

#[test]
fn many_writers_can_begin_at_once() {
    let (folder, store) = new_store();
    let home = &Home::at(folder.path());
    std::thread::scope(|scope| {
        for writer in 0..4 {
            scope.spawn(move || with(&Store::at(home), &format!("host.{writer}"), &["one", "two"]));
        }
    });
    assert_eq!(store.conversations().unwrap().len(), 4);
}

#[test]
fn the_files_of_an_earlier_ctx_are_read_and_move_in_at_the_first_change() {
    let (folder, store) = new_store();
    let write = |name: &str, text: String| {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    };
    let header = json!({"version": 1, "agent": "codex", "cwd": "/work", "logFolders": []});
    let said = json!({"said": {"key": Digest::of_bytes("key", b""), "pieces": [{"text": "one"}]}});
    let file =
        write("conversations/codex.a.jsonl", format!("{header}\n{said}\n{{\"said\": {{\"ke"));
    let sign = &Digest::of_bytes("sign", b"call_1").to_string()[..32];
    write(&format!("gateway/histories/{sign}"), "codex.a\n".into());
    write("gateway/codex.notices", "A notice.\n".into());

    assert_eq!(store.conversations_with("call_1").unwrap(), ["codex.a"]);
    assert_eq!(store.take_notices("codex").unwrap(), ["A notice."]);
    assert!(store.notices("codex").unwrap().is_empty());
    assert_eq!(store.conversations().unwrap()[0].header.as_ref().unwrap().cwd, "/work");
    let mut journal = with(&store, "codex.a", &[]);
    assert!(texts(&journal) == ["one"] && file.exists());
    say(&mut journal, "two");
    assert!(texts(&journal.reopened()) == ["one", "two"] && !file.exists());
}

#[test]
fn a_check_finds_a_bad_page_that_a_listing_does_not_read() {
    let (folder, store) = new_store();
    drop(with(&store, "host.a", &[&"long ".repeat(100_000)]));
    store.check().unwrap();
    let path = store.path().to_owned();
    drop(store);
    let mut bytes = fs::read(&path).unwrap();
    bytes[60 * 4096..61 * 4096].fill(0xff);
    fs::write(&path, bytes).unwrap();
    let store = Store::at(&Home::at(folder.path()));
    assert!(store.conversations().is_ok());
    assert!(matches!(store.check(), Err(StoreError::Corrupt { .. })));
}
