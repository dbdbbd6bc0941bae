//! What `ctx compile` takes when not all of it fits.

use serde_json::Value;

use crate::repo::Repo;
use crate::world::Ran;

fn functions(name: &str, count: usize) -> String {
    (0..count)
        .map(|n| format!("export function {name}{n}(a) {{\n  return a + {n};\n}}\n\n"))
        .collect::<Vec<_>>()
        .concat()
}

fn paths<'a>(report: &'a Value, list: &str) -> Vec<&'a str> {
    report[list].as_array().unwrap().iter().map(|entry| entry["path"].as_str().unwrap()).collect()
}

#[test]
fn a_diff_that_does_not_fit_goes_in_in_part_and_the_rest_can_be_recalled() {
    for (name, question) in [("rates.js", "-q 'Is this right?'"), ("notes.txt", "")] {
        let repo = Repo::branched();
        repo.commit(&[(name, &functions("rate", 1_500))]);
        repo.ctx(&format!("compile --diff main --budget 3k --out ../packet {question}")).ok();
        let packet = repo.read("packet/packet.md");
        assert!(
            packet.contains(&format!("+++ b/{name}\n@@ -0,0"))
                && packet.contains("\n+export function rate"),
            "{packet}"
        );
        repo.ctx("verify ../packet --sources").ok();
        assert!(
            repo.ctx(&format!("recall {name}.diff --packet ../packet"))
                .ok()
                .contains("+export function rate777(")
        );
    }
}

#[test]
fn a_nested_worktree_is_left_out_and_a_nested_repository_is_not() {
    let repo = Repo::branched();
    repo.git("worktree add -q .trees/other");
    repo.put(".trees/other/only-there.txt", "three");
    repo.git("init -q library");
    repo.put("library/own.txt", "four");
    let report = repo.ctx("compile --json").json();
    assert_eq!(
        (paths(&report, "included"), paths(&report, "omissions")),
        (vec!["a.txt", "b.txt", "library/own.txt"], vec![])
    );
    assert!(repo.ctx("compile .trees/other").ok().contains("three"));
}

#[test]
fn a_whole_source_goes_in_with_all_its_files_or_with_none() {
    let repo = Repo::branched();
    repo.commit(&[
        ("spec/a.js", &functions("a", 100)),
        ("spec/b.js", "same"),
        ("copy.js", "same"),
        ("big.js", &functions("b", 900)),
    ]);
    let recipe = "[[source]]\nid = 'code'\nfiles = ['*.js']\n[[source]]\nid = 'spec'\nfiles = ['spec']\nwhole = true\n";
    repo.put("recipe.toml", recipe.replace("'*.js'", "'big.js', 'copy.js'"));
    for (budget, expected) in [("4k", 2), ("1k", 0)] {
        let report =
            repo.ctx(&format!("compile --recipe recipe.toml --json --budget {budget}")).json();
        let count =
            |list| paths(&report, list).iter().filter(|path| path.starts_with("spec/")).count();
        assert_eq!((count("included"), count("omissions")), (expected, 2 - expected), "{report:#}");
    }
}

#[test]
fn a_question_comes_from_a_file_or_standard_input_and_code_outranks_its_declarations() {
    let repo = Repo::empty();
    let declarations = "export function retryUpload(upload): void;\n".repeat(30);
    let code =
        functions("step", 40) + "export function retryUpload(upload) {\n  send(upload);\n}\n";
    repo.commit(&[
        ("index.d.ts", &declarations),
        ("net.js", &code),
        ("other.js", &functions("x", 400)),
        (".editorconfig", "root = true"),
    ]);
    let report = "\u{feff}Uploads are lost.\r\n\r\nWhy is there no retry?\r\n";
    repo.put("bug.md", report);
    let packet = repo.ctx("compile --question-file bug.md --budget 2k").ok();
    assert!(
        packet.find("## \"net.js") < packet.find("## \"index.d.ts")
            && packet.contains("send(upload)"),
        "{packet}"
    );
    assert!(
        packet.contains("Why is there no retry?")
            && !packet.contains("## \"bug.md")
            && !packet.contains("root = true")
    );

    let mut piped = repo.command("compile . --exclude bug.md -q - --budget 2k");
    piped.current_dir(repo.path("repo")).env("PATH", std::env::var_os("PATH").unwrap());
    assert_eq!(Ran::of(piped.write_stdin(report)).ok(), packet);
    repo.ctx("compile - -q -").says(2, "not both");
    repo.ctx("compile -q -").says(2, "has no question");
}

#[test]
fn a_file_far_down_in_a_large_tree_is_listed_uncounted_and_found_by_a_question() {
    let repo = Repo::empty();
    for file in 0..300 {
        repo.put(&format!("part{file:03}.js"), functions(&format!("part{file}x"), 60));
    }
    repo.put("zebra.js", "export function stripes() {}\n");
    let report = repo.ctx("compile --budget 2k -q 'Count the stripes' --json").json();
    assert_eq!(paths(&report, "included")[0], "zebra.js");
    let omissions = report["omissions"].as_array().unwrap();
    assert!(omissions.len() >= 295 && omissions.iter().any(|omitted| omitted["tokens"] == 0));
}
