//! The folders that the text of a history names.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

/// The working folder that the host names in `piece`, if that is the host's own text. This is
/// prose, so it decides the folder only where no hook does.
pub(crate) fn working_folder(piece: &Value) -> Option<String> {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r"(?m)^ *(?:- Primary w|W)orking directory: (.+?)(?: \(was .+\))?$|^ *<cwd>(.+)</cwd>$";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let text = piece["text"].as_str().or(piece["content"][0]["text"].as_str())?;
    let is_hosts = piece["role"] == "system"
        || (piece["role"] == "user"
            && ["<environment_context>", "<system-reminder>\n# Environment"]
                .iter()
                .any(|it| text.starts_with(it)));
    let found = is_hosts.then(|| NAMED.captures(text))??;
    Some(found.get(1).or(found.get(2))?.as_str().trim().into())
}

/// What may be the folders that a call's command changes to, in order. No hook hears of a `cd` that
/// ends with its command, and only a shell could tell where it leads. So this gives every word of a
/// command that has one, less any variable at its start. A wrong guess only makes the rules stricter.
pub(super) fn folders_entered(call: &Value) -> Vec<String> {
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
                assert!(folders_entered(&call).contains(&"api".into()), "{call}");
            }
        }
        assert!(folders_entered(&json!({"input": {"command": "cat api"}})).is_empty());
    }
}
