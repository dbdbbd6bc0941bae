//! `ctx log`.

use std::path::Path;

use crate::world::World;

#[test]
fn no_request_is_not_a_yes() {
    let world = World::new();
    world.ctx("log").says(2, "no request has been logged");
    world.write("empty.jsonl", "");
    world.ctx("log empty.jsonl").says(2, "has no request");
}

#[test]
fn the_users_own_log_is_checked_against_their_key() {
    let world = World::new();
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/v1/home");
    let data = Path::new("home/.local/share/ctx");
    for folder in ["keys", "requests"] {
        for file in std::fs::read_dir(stored.join(folder)).unwrap().flatten() {
            let copy = data.join(folder).join(file.file_name());
            world.write(copy.to_str().unwrap(), std::fs::read(file.path()).unwrap());
        }
    }
    world.ctx("log").ok();
    let log = "home/.local/share/ctx/requests/2026-12.jsonl";
    let first_line = world.read(log).split_inclusive('\n').next().unwrap().to_owned();
    world.write(log, first_line);
    world.ctx("log").says(1, "2026-12.jsonl");
}
