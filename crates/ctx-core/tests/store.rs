//! The event store, under crashes, concurrent writers and tampering.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use ctx_core::{Contents, Damage, Signer, SigningKey, Store, StoreError};

fn key() -> SigningKey {
    SigningKey::from_seed([1; 32])
}

fn with_events(count: u32) -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.jsonl");
    (1..=count).for_each(|n| _ = Store::at(&path).append(&format!("event {n}"), &key()).unwrap());
    (folder, path)
}

fn read(path: &Path) -> Contents<String> {
    Store::at(path).read(Some(key().public_key())).unwrap()
}

fn damage_after(change: impl FnOnce(&mut Vec<String>)) -> Vec<Damage> {
    let (_folder, path) = with_events(4);
    let mut lines =
        fs::read_to_string(&path).unwrap().lines().map(|line| format!("{line}\n")).collect();
    change(&mut lines);
    fs::write(&path, lines.concat()).unwrap();
    let damage = read(&path).damage;
    // Appending more must not hide it.
    Store::at(&path).append(&"later", &key()).unwrap();
    assert_eq!(read(&path).damage.is_empty(), damage.is_empty());
    damage
}

#[test]
fn edited_removed_and_reordered_events_are_reported() {
    assert_eq!(
        damage_after(|lines| lines.iter_mut().for_each(|l| *l = l.replace('\n', "\r\n\r\n"))),
        []
    );
    assert_eq!(
        damage_after(|lines| lines[1] = lines[1].replace("event 2", "event 9")),
        [Damage::Edited(2)]
    );
    assert_eq!(
        damage_after(|lines| lines[3] = lines[3].replace("event 4", "event 9")),
        [Damage::Edited(4)]
    );
    assert_eq!(
        damage_after(|lines| _ = lines.remove(1)),
        [Damage::Misplaced { line: 2, found: 3, expected: 2 }]
    );
    assert_eq!(
        damage_after(|lines| lines.swap(0, 1))[0],
        Damage::Misplaced { line: 1, found: 2, expected: 1 }
    );
    assert_eq!(
        damage_after(|lines| lines.truncate(2)),
        [Damage::Truncated { found: 2, expected: 4 }]
    );
    let (_folder, path) = with_events(1);
    fs::remove_file(Store::at(&path).checkpoint_path()).unwrap();
    assert_eq!(read(&path).damage, [Damage::Checkpoint]);
}

#[test]
fn an_append_that_stops_at_any_byte_loses_nothing_else() {
    let (_folder, path) = with_events(1);
    let store = Store::at(&path);
    let (length, checkpoint) =
        (fs::read(&path).unwrap().len(), fs::read(store.checkpoint_path()).unwrap());
    store.append(&"second", &key()).unwrap();
    let whole = fs::read(&path).unwrap();
    for stop in (length..=whole.len()).rev().step_by(9).chain([whole.len() - 1]) {
        fs::write(&path, &whole[..stop]).unwrap();
        fs::write(store.checkpoint_path(), &checkpoint).unwrap();
        assert_eq!(read(&path).damage, []);
        store.append(&"third", &key()).unwrap();
        let after = read(&path);
        assert!(
            after.damage.is_empty() && !after.is_torn && after.events[0].1 == "event 1",
            "{stop}"
        );
    }
}

#[test]
fn a_newer_store_is_refused_and_left_alone() {
    let (_folder, path) = with_events(0);
    fs::write(&path, "{\"version\":2}\n").unwrap();
    assert!(matches!(Store::at(&path).append(&"", &key()), Err(StoreError::Newer(2))));
    assert!(matches!(Store::at(&path).read::<String>(None), Err(StoreError::Newer(2))));
    assert_eq!(fs::read_to_string(&path).unwrap(), "{\"version\":2}\n");
}

/// Runs this test binary as a writer, after `setup` in a shell.
fn writer(path: &Path, setup: &str) -> std::process::Child {
    let mut command = Command::new("sh");
    command.args([
        "-c",
        &format!("{setup} exec \"$0\" --exact writers_that_are_killed_or_run_out_of_room"),
    ]);
    command
        .arg(std::env::current_exe().unwrap())
        .env("STORE", path)
        .stdout(Stdio::null())
        .spawn()
        .unwrap()
}

#[test]
#[cfg(unix)]
fn writers_that_are_killed_or_run_out_of_room() {
    if let Some(path) = std::env::var_os("STORE") {
        while Store::at(path.as_ref()).append(&"x".repeat(300), &key()).is_ok() {}
        return;
    }
    let (_folder, path) = with_events(1);
    // A limit on file size fails a write part of the way through, as a full disk does.
    assert!(writer(&path, "trap '' XFSZ; ulimit -f 8;").wait().unwrap().success());
    let full = read(&path);
    assert!(full.damage.is_empty() && !full.is_torn && full.events.len() > 2);
    for round in 1..=4 {
        let writers = [writer(&path, ""), writer(&path, "")];
        while fs::metadata(&path).unwrap().len() < 8_000 + round * 10_000 {
            std::thread::yield_now();
        }
        for mut writer in writers {
            writer.kill().unwrap();
            writer.wait().unwrap();
        }
        assert_eq!(read(&path).damage, []);
    }
}
