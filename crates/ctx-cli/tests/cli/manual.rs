//! The README, the links between the docs, and the generated help.

use std::fs;
use std::path::{Path, PathBuf};

use crate::repo::Repo;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// `cargo xtask release-check` covers its two `cargo` lines, and the tests in the real hosts `probe`, `run` and `show`.
#[test]
fn the_commands_in_the_readme_work_from_an_empty_home() {
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    let blocks = readme.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let lines = blocks.flat_map(str::lines).map(|line| line.split(" #").next().unwrap().trim());
    let (repo, mut count) = (Repo::branched(), 0);
    repo.commit(&[("src/main.rs", "fn main() {}\n")]);
    for line in lines.filter(|line| !line.is_empty()) {
        match line.strip_prefix("cargo run --release -p ctx-cli -- ").or(line.strip_prefix("ctx "))
        {
            Some(line) if ["probe", "run ", "show"].iter().any(|own| line.starts_with(own)) => {
                repo.ctx(&format!("{line} --help")).ok();
            }
            Some(arguments) => {
                repo.ctx(arguments).ok();
                count += 1;
            }
            None => assert!(
                ["cargo xtask check", "cargo install --locked --path crates/ctx-cli"]
                    .contains(&line),
                "{line}"
            ),
        }
    }
    assert!(count >= 5);
}

#[test]
fn the_worked_example_shows_what_ctx_sends() {
    let page = fs::read_to_string(root().join("docs/pruning.md")).unwrap();
    let printed = Repo::empty().ctx("replay --edits").ok();
    let edits: Vec<serde_json::Value> = printed.lines().map(|line| line.parse().unwrap()).collect();
    let blocks = page.split("```text\n").skip(1).map(|rest| rest.split_once("\n```").unwrap().0);
    let shown: Vec<&str> = blocks.filter(|block| block.starts_with("[ctx omitted")).collect();
    assert!(shown.len() >= 2);
    for text in shown {
        assert!(edits.iter().any(|edit| edit["text"] == text), "{text}");
    }
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    let pages = |folder: PathBuf| {
        let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        paths.filter(|path| path.extension() == Some("md".as_ref()))
    };
    for page in pages(root().join("docs")) {
        assert!(
            readme.contains(&format!("(docs/{})", page.file_name().unwrap().display())),
            "{page:?}"
        );
    }
    for page in pages(root()).chain(pages(root().join("docs"))) {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target =
                fs::read(if file.is_empty() { page.clone() } else { page.with_file_name(file) });
            let target =
                String::from_utf8_lossy(&target.expect(link)).to_lowercase().replace('`', "");
            let is_it = |line: &str| {
                line.starts_with('#')
                    && line.trim_start_matches(['#', ' ']).replace(' ', "-") == anchor
            };
            assert!(anchor.is_empty() || target.lines().any(is_it), "{page:?}: {link}");
        }
    }
}

#[test]
fn completions_and_man_pages_know_the_commands() {
    let repo = Repo::empty();
    repo.write("completions", repo.ctx("completions Bash").ok());
    let script = "source completions; COMP_WORDS=(ctx evidence fi); COMP_CWORD=2; _ctx ctx fi evidence; echo $COMPREPLY";
    assert_cmd::Command::new("bash")
        .args(["-c", script])
        .current_dir(repo.path(""))
        .assert()
        .stdout("finish\n");
    assert!(repo.ctx("man").ok().contains(r"ctx\-replay(1)"));
    repo.ctx("man ../pages").ok();
    assert!(repo.read("pages/ctx-evidence-run.1").contains(r"\-\-expect\-exit"));
}
