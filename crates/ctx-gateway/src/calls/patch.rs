//! Codex's patches, one file at a time, since whether a value may be restored depends on the file.

use std::path::Path;

use serde_json::{Value, json};

const FILE_HEADERS: [&str; 3] = ["*** Add File: ", "*** Update File: ", "*** Delete File: "];

/// A patch's lines, cut before each file and before its end.
pub(super) fn sections(patch: &str) -> Vec<Vec<&str>> {
    let lines: Vec<&str> = patch.split('\n').collect();
    let starts = |line: &str| file_of(line).is_some() || line.trim() == "*** End Patch";
    lines.chunk_by(|_, next| !starts(next)).map(Vec::from).collect()
}

/// The index in `FILE_HEADERS` of the header that `line` is, and the file that it names. Codex also
/// accepts an indented header.
fn file_of(line: &str) -> Option<(usize, &str)> {
    FILE_HEADERS
        .iter()
        .enumerate()
        .find_map(|(kind, start)| Some((kind, line.trim().strip_prefix(start)?)))
}

/// Turns one section into the arguments of an edit or a write, with paths that start from `folder`.
/// The argument `lines` holds the section unchanged, for values to be restored in.
pub(super) fn as_arguments(section: &[&str], folder: &str) -> Value {
    let in_folder = |path: &str| Path::new(folder).join(path).to_string_lossy().into_owned();
    let side = |hunk: &[&str], signs: [char; 2]| {
        hunk.iter().filter_map(|line| line.strip_prefix(signs)).collect::<Vec<_>>().join("\n")
    };
    let moved = section.iter().find_map(|line| line.trim().strip_prefix("*** Move to: "));
    match file_of(section[0]) {
        None => json!({"lines": section}),
        Some((0, path)) => {
            let content = side(&section[1..], ['+', '+']);
            json!({"file_path": in_folder(path), "content": content, "lines": section, "folder": folder})
        }
        Some((_, path)) => {
            let edit = |hunk| json!({"old_string": side(hunk, [' ', '-']), "new_string": side(hunk, [' ', '+'])});
            let hunks = section[1..].split(|line| line.starts_with("@@"));
            let edits: Vec<Value> = hunks.filter(|hunk| !hunk.is_empty()).map(edit).collect();
            let path = in_folder(moved.unwrap_or(path));
            json!({"file_path": path, "edits": edits, "lines": section, "folder": folder})
        }
    }
}

/// Turns the result of `as_arguments` back into a section. If a restored value has several lines,
/// each gets the sign (`+`, `-` or a space) of the first.
pub(super) fn text_of(arguments: &Value) -> String {
    let signed =
        |line: &str| line.replace('\n', &format!("\n{}", line.get(..1).unwrap_or_default()));
    let lines = arguments["lines"].as_array().into_iter().flatten().filter_map(Value::as_str);
    lines.map(signed).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_is_taken_apart_by_file_and_put_together_as_it_was() {
        let patch = "*** Begin Patch\n*** Update File: .env\n@@\n A=1\n-B=2\n+B=3\n*** Add File: b\n+x\n*** End Patch\n";
        let parts: Vec<Value> =
            sections(patch).iter().map(|lines| as_arguments(lines, "")).collect();
        assert_eq!(
            parts[1]["edits"],
            json!([{"old_string": "A=1\nB=2", "new_string": "A=1\nB=3"}])
        );
        assert_eq!((&parts[2]["file_path"], &parts[2]["content"]), (&json!("b"), &json!("x")));
        assert_eq!(parts.iter().map(text_of).collect::<Vec<_>>().join("\n"), patch);
        assert_eq!(text_of(&json!({"lines": ["+one\ntwo"]})), "+one\n+two");
    }
}
