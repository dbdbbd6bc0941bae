//! The pages that ctx writes, as a real browser builds them.

#[path = "cli/repo.rs"]
mod repo;
mod world;

use std::process::Command;

use crate::repo::Repo;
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
    let log = ctx_logs::sample::log(60).replace("npm test --", MARKUP);
    world.write("log.jsonl", log.replace("Tests  ", &format!("error: {MARKUP}")));
    let edits = world.ctx("replay log.jsonl --html page.html --edits").ok();
    let dom = dom(&world, "page.html");
    assert!(dom.contains("<title>ctx replay</title>"));
    assert_eq!(dom.matches("<polyline").count(), 4);
    // The other lines place cache marks.
    let texts = edits.lines().filter(|line| line.contains(r#""text":"#));
    assert_eq!(dom.matches("<pre>").count(), texts.count());
    assert!(dom.contains("&lt;script&gt;"));
    for element in ["<script", "<img", "<link", "url(", "http://", "https://"] {
        assert!(!dom.contains(element), "{element}");
    }
}

#[test]
fn the_page_of_a_conversation_keeps_its_calls_as_text() {
    let world = World::new();
    world.write("log.jsonl", ctx_logs::sample::log(60).replace("npm test --", MARKUP));
    world.ctx("show --session log.jsonl --html page.html").ok();
    let dom = dom(&world, "page.html");
    assert!(dom.contains("<title>ctx show</title>") && dom.contains("&lt;img src=x&gt;"));
    assert_eq!(dom.matches("<polyline").count(), 4);
    assert!(!dom.contains("<script") && !dom.contains("<img"));
}

#[test]
fn the_evidence_page_shows_pictures_and_diffs_and_keeps_text_as_text() {
    let repo = Repo::empty();
    let config = r#"{"architecture": {"diagram": "d.drawio", "root": "src"}}"#;
    let diagram =
        "<mxGraphModel><object concept='a'/><object concept='&lt;script>'/></mxGraphModel>";
    repo.commit(&[(".pi/pi-verify.json", config), ("d.drawio", diagram), ("src/a/x.ts", "")]);
    repo.git("checkout -qb work");
    let code = format!("import '../b/x';\n\t// é {MARKUP}");
    repo.commit(&[("src/a/x.ts", &code), ("src/b/x.ts", ""), ("<img src=x>.txt", MARKUP)]);
    repo.write("shot.gif", b"GIF89a\x01\0\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\0;");
    repo.write("shot.svg", format!("<svg>{MARKUP}</svg>"));
    let name = MARKUP.replace('<', "&lt;");
    repo.write("results.xml", format!("<testsuite><testcase name=\"{name}\"/></testsuite>"));
    for step in [
        "start @ --criterion test:@",
        "run AC-001 --type test -- echo @",
        "run AC-001 --junit junit.xml -- cp ../results.xml junit.xml",
        "attach ../shot.svg",
        "attach ../shot.gif --label @",
        "judge EV-001 --verdict supports --notes @",
        "judge EV-002 --verdict supports --notes @",
        "finish --change @ --test @",
    ] {
        repo.ctx(&format!("evidence {}", step.replace('@', &format!("\"{MARKUP}\"")))).ok();
    }
    let page = repo.ctx("preview --json").json()["page"].as_str().unwrap().to_owned();
    let dom = dom(&repo, &page);
    assert!(dom.contains("<title>ctx evidence</title>") && dom.contains("default-src 'none'"));
    assert_eq!(dom.matches("<svg class=\"map\"").count(), 3);
    assert!(dom.contains("<span class=\"keyword\">import</span>"));
    assert!(dom.matches("<img").count() == 1 && dom.contains("<img src=\"data:image/gif;base64,"));
    assert!(!dom.contains("<script") && !dom.contains("://"));
    for link in dom.split("href=\"").skip(1) {
        let target = link.split_once('"').unwrap().0;
        let exists = match target.strip_prefix('#') {
            Some(id) => dom.contains(&format!(" id=\"{id}\"")),
            None => std::path::Path::new(&page).with_file_name(target).is_file(),
        };
        assert!(exists, "{target}");
    }
}
