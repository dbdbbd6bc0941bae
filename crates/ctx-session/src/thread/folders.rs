//! The folders that a call's command changes to.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ctx_home::expand_tilde;
use regex::Regex;
use serde_json::Value;

/// The folders that the command in `piece` may have been in, if it began in `start`.
pub(super) fn folders_entered(piece: &Value, start: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    let mut current = start.to_owned();
    for step in words_of_moving_command(piece).iter().filter_map(|word| expand_tilde(word.as_ref()))
    {
        // A `cd` in a subshell is undone when that ends.
        let places = [current.join(&step), start.join(step)];
        if let Some(folder) = places.into_iter().find(|place| place.is_dir()) {
            folders.extend(folder.canonicalize());
            current = folder;
        }
    }
    folders
}

/// Every word of the command in `call`, without any variable at the word's start, if the command
/// changes folder. No hook reports a `cd` that lasts only for its command, and only a shell could
/// tell where it leads, so every word is a candidate.
fn words_of_moving_command(call: &Value) -> Vec<String> {
    const MOST_WORDS: usize = 64;
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let enters = r"(?-u:\b|\\n)(?:cd|pushd) | -C ";
        let word =
            r#"(?:cd|pushd|-C) \\*["']([^"'\\$]+)|(?:\$\{?\w+\}?/|\)/|\\n)?([\w.~/][\w.~/@+-]*)"#;
        [enters, word].map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let [enters, word] = &*PATTERNS;
    let commands = [&call["input"]["command"], &call["input"], &call["arguments"]];
    let command = commands.into_iter().find_map(Value::as_str).filter(|text| enters.is_match(text));
    let words = word.captures_iter(command.unwrap_or_default()).take(MOST_WORDS);
    words.filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str().into())).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_folder_is_found_however_the_command_changes_to_it() {
        for command in [
            "cd -P -- api && ls",
            r#"cd "$PWD/api""#,
            r#"cd "$(git rev-parse --show-toplevel)/api""#,
            "for d in web api; do (cd $d); done",
            "true\ncd 'api'",
        ] {
            let script = format!("await tools.exec_command({})", json!({"cmd": command}));
            for call in [json!({"input": {"command": command}}), json!({"input": script})] {
                assert!(words_of_moving_command(&call).contains(&"api".into()), "{call}");
            }
        }
        assert!(words_of_moving_command(&json!({"input": {"command": "cat api"}})).is_empty());
    }
}
