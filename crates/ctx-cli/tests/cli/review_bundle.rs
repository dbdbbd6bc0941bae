//! The range, the counts, the page and the other files of `ctx review`.

use std::fmt::Write as _;

use crate::architecture::{SRC, config, diagram};
use crate::repo::Repo;

fn paths(repo: &Repo, options: &str) -> Vec<String> {
    let review = repo.ctx(&format!("review --json {options}")).json();
    let files = review["files"].as_array().unwrap().iter();
    files.map(|file| file["path"].as_str().unwrap().into()).collect()
}

fn numbered(count: usize, line: impl FnMut(usize) -> String) -> String {
    (0..count).map(line).collect::<Vec<_>>().join("\n") + "\n"
}

#[test]
fn what_the_base_has_gained_is_no_part_of_a_review() {
    let mut repo = Repo::branched();
    repo.commit(&[("ours.js", "a\n")]);
    repo.git("checkout -q main");
    repo.commit(&[("theirs.js", "b\n")]);
    repo.git("checkout -q work");
    assert_eq!(paths(&repo, "--base main"), ["ours.js"]);
    assert_eq!(repo.ctx("review --base main --json").json()["base"]["found"], "merge-base");
    assert_eq!(paths(&repo, "--base main --exact"), ["ours.js", "theirs.js"]);

    let url = format!("file://{}", repo.path("repo").display());
    repo.git(&format!("clone -q --depth 1 --no-single-branch {url} ../shallow"));
    repo.git("merge -q --no-edit main");
    assert_eq!(paths(&repo, ""), ["ours.js"]);
    repo.git("checkout -q --orphan apart");
    repo.commit(&[]);
    repo.ctx("review --base main").says(2, "unrelated");

    // This clone has `main` only as `origin/main`.
    repo.folder = "shallow";
    repo.ctx("review --base main").says(2, "shallow");
    repo.git("fetch -q --unshallow");
    assert_eq!(paths(&repo, "--base main"), ["ours.js"]);
}

#[test]
fn lines_are_counted_as_git_counts_them() {
    let repo = Repo::empty();
    let mut rng = fastrand::Rng::with_seed(7);
    for version in 0..2 {
        repo.commit(&[
            ("few", &numbered(8_000, |_| format!("row {}", rng.u8(..20)))),
            ("large", &numbered(300_000, |at| format!("line {}", at + version))),
            (
                "looks like a patch",
                ["-- a\n@@ -1 +1 @@\nend", "++ b\ndiff x\nindex 1..2\n"][version],
            ),
            ("emptied", ["a\n\nb\n", ""][version]),
            (
                ["old name", "new name"][version],
                &numbered(30, |at| (at * at + version * (at / 29)).to_string()),
            ),
        ]);
        std::fs::remove_file(repo.path("repo/old name")).ok();
    }
    repo.git("config diff.algorithm patience");
    let review = repo.ctx("review --base HEAD~1 --json").json();
    let mut ours = String::new();
    for file in review["files"].as_array().unwrap() {
        let from = file["from"].as_str().map(|from| format!("{from} => ")).unwrap_or_default();
        let path = file["path"].as_str().unwrap();
        writeln!(ours, "{}\t{}\t{from}{path}", file["added"], file["removed"]).unwrap();
    }
    assert_eq!(ours.trim(), repo.git("diff --numstat --diff-algorithm=myers HEAD~1"));
    assert!(ours.contains("old name => new name"));
}

#[test]
fn an_attribute_or_an_encoding_hides_no_change() {
    let repo = Repo::empty();
    for word in ["old", "new"] {
        let text = format!("\u{feff}same\n{word}\n");
        repo.put("wide.js", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        repo.commit(&[(".gitattributes", "hidden.js -diff\n"), ("hidden.js", &text)]);
    }
    let review = repo.ctx("review --base HEAD~1 --json").json();
    for file in [&review["files"][0], &review["files"][1]] {
        assert!(file["added"] == 1 && file["hunks"][0][2]["text"] == "new", "{file}");
    }
}

#[test]
fn the_page_has_an_index_and_spends_its_room_on_source_first() {
    let repo = Repo::branched();
    repo.commit(&[
        ("a-lock.json", &numbered(29_000, |at| format!("locked{at}"))),
        ("b.csv", &numbered(29_000, |at| format!("datum{at}"))),
        ("src/huge.c", &numbered(40_000, |at| format!("huge{at}"))),
        ("src/z.c", "small\n"),
        ("src/z_test.c", "tested\n"),
    ]);
    repo.ctx("review").ok();
    let page = repo.read("repo/.ctx/review.html");
    for shown in ["small", "tested", "huge29000", "shown in part", "not shown"] {
        assert!(page.contains(shown), "{shown}");
    }
    assert!(!page.contains("locked0") && !page.contains("huge39999"));
    assert!(page.find("src/z.c") < page.find("a-lock.json"));
    let links: Vec<&str> =
        page.split("href=\"#").skip(1).filter_map(|rest| rest.split('"').next()).collect();
    assert_eq!(links.len(), 5 + ["files", "commits", "diff"].len());
    assert!(links.iter().all(|id| page.contains(&format!(" id=\"{id}\""))));
}

#[test]
fn a_bundle_has_its_dates_and_its_own_diagram_and_opens_from_anywhere() {
    let repo = Repo::branched();
    let token = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let drawn = diagram("a", "").replace("</root>", &format!("<mxCell value=\"{token}\"/></root>"));
    repo.commit(&[(".pi/pi-verify.json", &config(SRC)), ("d.drawio", &drawn), ("src/a/x.ts", "")]);
    repo.put("d.drawio", "not committed");
    let review = repo.ctx("review --output ../out --json").json();
    let date = repo.git("log -1 --format=%cI");
    assert!(review["commits"][0]["date"] == *date && review["targetDate"] == *date, "{review}");
    let page = repo.read("out/review.html");
    assert!(
        page.contains(&date[..16].replace('T', " "))
            && page.contains("href=\"review-after.drawio\"")
    );
    let saved = repo.read("out/review-after.drawio");
    assert!(saved.contains("concept=\"a\"") && !saved.contains(&token));

    repo.ctx("review --base main~1 --target main --output ../out").ok();
    assert!(!repo.path("out/review-after.drawio").exists());
    repo.ctx("review").ok();
    let mut outside = repo;
    outside.folder = "out";
    let opened = outside.ctx("preview --output . --json").json();
    assert!(opened["page"].as_str().unwrap().ends_with("out/review.html"));
    outside.ctx("preview --output absent").says(2, "has no review.html");
}
