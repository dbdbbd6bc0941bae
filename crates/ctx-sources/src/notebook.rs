//! A Jupyter notebook, as the source of its cells.

use std::fmt::Write as _;

use serde_json::Value;

/// The source of the notebook's cells, or `None` if `json` is not a notebook.
pub(crate) fn source(json: &str) -> Option<String> {
    let notebook: Value = json.parse().ok()?;
    // Version 3 has worksheets, and calls the source of code its input.
    let cells = notebook["cells"].as_array().or(notebook["worksheets"][0]["cells"].as_array())?;
    let mut text = String::new();
    for (cell, number) in cells.iter().zip(1..) {
        let source = cell.get("source").unwrap_or(&cell["input"]);
        let lines = source.as_array().map_or(std::slice::from_ref(source), Vec::as_slice);
        let source = without_pictures(&lines.iter().filter_map(Value::as_str).collect::<String>());
        let kind = cell["cell_type"].as_str().unwrap_or("raw");
        let _ = writeln!(text, "# %% cell {number}, {kind}\n{}\n", source.trim_end());
    }
    Some(text)
}

/// `text` without the data of its pictures, which Markdown can embed as `data:` addresses.
fn without_pictures(text: &str) -> String {
    let mut parts = text.split("data:image/");
    let mut kept = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_data = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
        match part.split_once(";base64,").filter(|(kind, _)| kind.len() < 20) {
            Some((kind, rest)) => {
                kept.extend(["data:image/", kind, ";base64,…", rest.trim_start_matches(is_data)])
            }
            None => kept.extend(["data:image/", part]),
        }
    }
    kept
}

/// A line of a notebook's diff, without the picture that it may hold.
pub(crate) fn without_output_picture(line: &[u8]) -> &[u8] {
    let key = line.windows(7).take(40).position(|window| window == b"\"image/");
    let value = key.and_then(|at| Some(at + line[at..].iter().position(|&byte| byte == b':')?));
    &line[..value.map_or(line.len(), |at| at + 1)]
}
