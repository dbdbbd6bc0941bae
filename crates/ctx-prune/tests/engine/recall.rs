//! Recall by a file's path, and by words.

use ctx_prune::*;
use serde_json::json;

use crate::folds::recall;
use crate::script::Script;

#[test]
fn a_path_gives_the_newest_copy_and_says_where_the_changes_are() {
    let mut script = Script::folding();
    script.read("src/cart.rs", "first copy");
    let newest = script.read("/w/src/cart.rs", "second copy");
    script.edit("src/cart.rs");
    let [copy, change] = [newest, newest + 1].map(|at| script.reference(at));
    for path in ["src/cart.rs", "./src/cart.rs", "/w/src/cart.rs", "cart.rs"] {
        let query = Query { path: Some(path.into()), ..Query::default() };
        let answer = script.engine.conversation().answer_recall(&query, None).unwrap();
        assert!(
            answer.starts_with(&format!(
                "[ctx: this is ref={copy}. Others, newest first: change {change}, read "
            )),
            "{answer}"
        );
        assert!(answer.contains("Changed since") && answer.ends_with("\nsecond copy"), "{answer}");
        assert_eq!(recall(&script, path, ""), answer);
    }
    assert!(recall(&script, "cart.rs", "first").contains("1: first copy"));
    let other = Query { path: Some("art.rs".into()), ..Query::default() };
    assert_eq!(
        script.engine.conversation().answer_recall(&other, None),
        Err(RecallError::UnknownPath)
    );
}

#[test]
fn a_relative_path_is_from_the_folder_that_its_call_ran_in() {
    let mut script = Script::folding();
    for (folder, text) in [("/w", "the root's"), ("/w/api", "the api's")] {
        let calls = vec![Call {
            id: "call 0".into(),
            tool: "bash".into(),
            arguments: json!({"command": "cat main.rs"}),
        }];
        script.say(
            Role::Reply(Reply { calls, folder: Some(folder.into()), ..Reply::default() }.into()),
            "",
        );
        script.result(0, text, false);
    }
    script.edit("api/main.rs");
    let (root, api) = (recall(&script, "main.rs", ""), recall(&script, "api/main.rs", ""));
    assert!(root.ends_with("the root's") && !root.contains("Changed since"), "{root}");
    assert!(api.ends_with("the api's") && api.contains("Changed since"), "{api}");
}

#[test]
fn a_match_has_its_round_the_lines_around_it_and_one_set_of_numbers() {
    let mut script = Script::folding();
    let lines = ["one", "two", "three", "the retry limit is 7", "five", "six", "seven"];
    let numbered: Vec<String> =
        lines.iter().zip(100..).map(|(line, number)| format!("  {number}\t{line}")).collect();
    let read = script.read("a.rs", numbered.join("\n"));
    script.bash("ls", "limit\nand much later\nretry");
    let [round, result] = [read - 1, read].map(|at| script.reference(at));
    let expected = format!(
        "ref={result} in round {round} read `a.rs`, 1 hit:\n101: two\n102: three\n103: the retry limit is 7\n104: five\n105: six\n"
    );
    assert_eq!(recall(&script, "", "retry limit"), expected);
    assert_eq!(recall(&script, &round.to_string(), "retry limit"), expected);
    // The message with both words on one line comes first, though it is older.
    let apart = recall(&script, "", "LIMIT  retry");
    assert!(
        apart.starts_with(&expected) && apart.ends_with("1: limit\n2: and much later\n3: retry\n"),
        "{apart}"
    );
    assert_eq!(recall(&script, "", "retry nowhere"), "Nothing holds that text.");
}

#[test]
fn a_part_of_a_file_has_the_numbers_of_the_file() {
    let mut script = Script::folding();
    script.call(
        "exec_command",
        json!({"cmd": "sed -n '100,101p' a.py"}),
        "Wall time: 1\nOutput:\nfirst\nsecond",
    );
    let found = recall(&script, "", "second");
    assert!(found.ends_with("Output:\n100: first\n101: second\n"), "{found}");
}
