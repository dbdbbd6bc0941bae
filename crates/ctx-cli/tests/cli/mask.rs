//! `ctx mask`.

use crate::world::{Ran, World};

fn secret() -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..36).map(|_| rng.alphanumeric()).collect()
}

#[test]
fn only_the_value_changes_and_the_same_way_each_time() {
    let world = World::new();
    let stand_in = Ran::of(world.command("mask").write_stdin(format!("ghp_{}", secret()))).ok();
    assert!(stand_in.starts_with("CTX_SECRET_GITHUB_"));
    let bytes =
        |value: &str| [b"\xef\xbb\xbfA=\xff\0\r\nT=", value.as_bytes(), b"\r\nend"].concat();
    let utf16 = |value: &str| {
        format!("\u{feff}é T={value}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    for encode in [&bytes as &dyn Fn(&str) -> Vec<u8>, &utf16] {
        world.write("file", encode(&format!("ghp_{}", secret())));
        assert_eq!(world.command("mask file").output().unwrap().stdout, encode(&stand_in));
    }
    let other_user =
        Ran::of(World::new().command("mask").write_stdin(format!("ghp_{}", secret()))).ok();
    assert_ne!(other_user, stand_in);
}

#[test]
fn check_and_json_give_places_and_never_values() {
    let world = World::new();
    world.write("a.env", format!("A=1\nDB_PASSWORD={}\n", secret()));
    let checked = world.ctx("mask a.env --check");
    assert_eq!((checked.code, checked.out.as_str()), (1, "a.env:2:13: password\n"));
    let place = serde_json::json!([{"path": "a.env", "kind": "password", "line": 2, "column": 13, "start": 16, "end": 52}]);
    assert_eq!(world.ctx("mask a.env --json").json()["findings"], place);
    world.write("masked.env", world.ctx("mask a.env").ok());
    assert_eq!(world.ctx("mask masked.env --check").ok(), "");
    world.ctx("mask gone.env").says(2, "cannot read gone.env");
}

#[test]
fn many_files_are_checked_or_masked_in_their_order() {
    let world = World::new();
    world.write("notes", format!("It is {}\n", secret()));
    world.write("a.env", format!("DB_PASSWORD={}\n", secret()));
    world.write("b.env", format!("A=1\nDB_PASSWORD={}\n", secret()));
    let checked = world.ctx("mask --check b.env gone a.env").says(1, "cannot read gone");
    assert_eq!(checked.out, "b.env:2:13: password\na.env:1:13: password\n");
    let masked = world.ctx("mask notes a.env").ok();
    assert!(
        masked.starts_with("It is CTX_SECRET_") && masked.contains("\nDB_PASSWORD=CTX_SECRET_")
    );
}

#[test]
fn the_environment_its_own_key_and_the_projects_terms_are_masked() {
    let world = World::new();
    world.write(".ctx.toml", "[mask]\nterms = ['Acme']");
    let mask = |text: &str| {
        Ran::of(world.command("mask").env("MY_TOKEN", secret()).write_stdin(text)).ok()
    };
    assert_eq!(mask(&format!("acme has {}", secret())).matches("CTX_SECRET_").count(), 2);
    let key = "home/.local/share/ctx/keys/mask.json";
    assert!(mask(&world.read(key)).contains("\"CTX_SECRET_CTX_"));
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&world.path(key).metadata().unwrap()) & 0o777,
        0o600
    );
    world.write(key, "{}");
    assert_eq!(world.ctx("mask .ctx.toml").says(2, "the key is damaged").out, "");
}

#[test]
fn a_staged_diff_has_the_secrets_of_its_files_with_or_without_colour() {
    let world = World::new();
    world.write("README", "");
    world.commit("Start");
    let (first, second) = (&secret()[..18], &secret()[18..]);
    let manifest = format!(
        "kind: Secret\ndata:\n  dsn: {first}\n---\nenv:\n  - name: DB_PASSWORD\n    value: {second}\n"
    );
    world.write("deploy.yaml", manifest);
    assert_eq!(world.ctx("mask deploy.yaml --check").out.lines().count(), 2);
    let git = |arguments: &[&str]| {
        let output =
            std::process::Command::new("git").args(arguments).current_dir(world.path("")).output();
        output.unwrap().stdout
    };
    git(&["add", "deploy.yaml"]);
    for colour in ["--color=never", "--color=always"] {
        let checked =
            Ran::of(world.command("mask --check").write_stdin(git(&["diff", "--cached", colour])));
        assert_eq!((checked.code, checked.out.lines().count()), (1, 2));
    }
}
