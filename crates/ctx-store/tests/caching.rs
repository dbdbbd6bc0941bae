//! Pauses, and the routes on which cache marks have failed.

use ctx_home::Home;
use ctx_prune::{Pause, Pauses};
use ctx_store::{Store, UnmarkedRoute};

#[test]
fn only_the_latest_pauses_count_and_each_once() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::at(&Home::at(folder.path()));
    for since in (0..130).chain([129]) {
        store.note_pause(Pause { since, rewards_an_hour: since < 40 }).unwrap();
    }
    assert_eq!(store.pauses().unwrap(), Pauses { count: 100, rewarding: 10 });
}

#[test]
fn a_route_is_tried_again_after_a_week() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::at(&Home::at(folder.path()));
    let failed = UnmarkedRoute { route: "acme/model".into(), was_refused: true, at: 0 };
    store.note_unmarked("pi", &failed).unwrap();
    let listed = |host, days: i64| store.unmarked_routes(host, days * 86_400_000).unwrap().len();
    assert_eq!([listed("pi", 6), listed("pi", 7), listed("codex", 0)], [1, 0, 0]);
}

#[test]
fn a_store_with_the_first_tables_gains_the_others_and_keeps_its_rows() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::at(&Home::at(folder.path()));
    std::fs::create_dir_all(store.path().parent().unwrap()).unwrap();
    let rest = "INSERT INTO notices VALUES ('pi', 'Hello.'); PRAGMA user_version = 1;";
    let old = rusqlite::Connection::open(store.path()).unwrap();
    old.execute_batch(&[include_str!("../src/schema.sql"), rest].concat()).unwrap();
    assert_eq!(store.pauses().unwrap(), Pauses::default());
    assert_eq!(store.notices("pi").unwrap(), ["Hello."]);
}
