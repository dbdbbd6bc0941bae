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

/// No hook hears of a `cd` that ends with its command. This reads any text that looks like one,
/// since a folder that is taken by mistake can only make the rules stricter.
pub(super) fn folders_entered(call: &Value) -> Vec<String> {
    static ENTERS: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?:^|[\s;&|("'`]|\\n)(?:cd|pushd|git -C|make -C) +(?:\\*["']([^"'\\]+)|([^\s;&|)"'`\\]+))"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    let commands = [&call["input"]["command"], &call["input"], &call["arguments"]];
    let command = commands.into_iter().find_map(Value::as_str).unwrap_or_default();
    let folder = |found: regex::Captures| Some(found.get(1).or(found.get(2))?.as_str().into());
    ENTERS.captures_iter(command).filter_map(folder).collect()
}
