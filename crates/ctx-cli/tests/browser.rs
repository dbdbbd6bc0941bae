//! The pages that ctx writes, as a real browser builds them.

mod world;

use std::process::Command;

use crate::world::World;

const MARKUP: &str = "</pre><img src=x><script>document.title='ran'</script>";

/// The page's DOM, once Chromium has loaded it.
fn dom(world: &World, page: &str) -> String {
    let mut chromium = Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    chromium.args(["--headless", "--disable-gpu", "--no-first-run", "--dump-dom"]);
    chromium.args(["--disable-background-networking", "--disable-component-update"]);
    chromium.args(["--disable-sync", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]);
    // Chromium refuses to start its sandbox as root.
    if Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n") {
        chromium.arg("--no-sandbox");
    }
    chromium.arg(format!("--user-data-dir={}", world.path("browser").display()));
    let output = chromium.arg(world.path(page)).output().expect("Chromium is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_replay_page_has_its_charts_and_keeps_log_text_as_text() {
    let world = World::new();
    let log = ctx_pi::sample::log(60).replace("npm test --", MARKUP);
    world.write("log.jsonl", log.replace("Tests  ", &format!("error: {MARKUP}")));
    let edits = world.ctx("replay log.jsonl --html page.html --edits").ok();
    let dom = dom(&world, "page.html");
    assert!(dom.contains("<title>ctx replay</title>"));
    assert_eq!(dom.matches("<polyline").count(), 4);
    assert_eq!(dom.matches("<pre>").count(), edits.lines().count());
    assert!(dom.contains("&lt;script&gt;"));
    for element in ["<script", "<img", "<link", "url(", "http://", "https://"] {
        assert!(!dom.contains(element), "{element}");
    }
}
