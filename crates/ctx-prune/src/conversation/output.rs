//! What a tool printed, apart from what its host has put around it.

use std::borrow::Cow;

use serde_json::Value;

use super::message::each_string;

/// A recap quotes a tool's output whole if it has at most this many bytes.
pub(crate) const QUOTED_BYTES: usize = 300;
/// The first words of the headers that some hosts put before a command's output.
const HEADERS: [&str; 5] = ["Chunk ID: ", "Wall time", "Exit code: ", "Script ", "Command: "];
const HEADER_END: &str = "\nOutput:\n";
const REMINDER: (&str, &str) = ("<system-reminder>", "</system-reminder>");

/// The header of a result, which may be empty, and the rest of it.
fn split_header(text: &str) -> (&str, &str) {
    let has_header = HEADERS.iter().any(|start| text.starts_with(start));
    let split = has_header.then(|| text.split_once(HEADER_END)).flatten();
    split
        .filter(|(header, _)| header.lines().count() <= 8 || text.starts_with("Command: "))
        .unwrap_or(("", text))
}

/// How many lines of `text` come before what the tool printed.
pub(super) fn header_lines(text: &str) -> usize {
    let (header, rest) = split_header(text);
    let is_own_block = header.starts_with("Script ") && rest.starts_with('\n');
    text[..text.len() - rest.len()].matches('\n').count() + usize::from(is_own_block)
}

/// The result of a command, if `line` is one that has been printed as JSON.
fn printed_result(line: &str) -> Option<Value> {
    let is_likely = line.starts_with("{\"") && line.contains("\"output\":");
    let result: Value = serde_json::from_str(Some(line).filter(|_| is_likely)?).ok()?;
    result["output"].is_string().then_some(result)
}

/// `text` without a header, colours or reminders, and with any output that is in a JSON string
/// unpacked.
pub(crate) fn body(text: &str) -> Cow<'_, str> {
    let (header, rest) = split_header(text);
    // A script's output follows its header as a block of its own.
    let own_block = rest.strip_prefix('\n').filter(|_| header.starts_with("Script "));
    let mut body = Cow::from(own_block.unwrap_or(rest));
    if body.contains("\"output\":") {
        let unpack = |line: &str| match printed_result(line) {
            Some(result) => result["output"].as_str().unwrap_or_default().to_owned(),
            None => line.to_owned(),
        };
        body = body.lines().map(unpack).collect::<Vec<_>>().join("\n").into();
    }
    if body.contains('\x1b') {
        body = anstream::adapter::strip_str(&body).to_string().into();
    }
    if reminders(&body).next().is_some() {
        body = split_reminders(&body).map(|(before, _)| before).collect::<String>().into();
    }
    body
}

/// What the commands behind a result printed, however a script has wrapped that in JSON.
pub fn printed(text: &str) -> String {
    const OUTPUT_KEYS: [&str; 2] = ["\"output\":", "\"stdout\":"];
    let string_at =
        |json: &str| serde_json::Deserializer::from_str(json).into_iter::<String>().next()?.ok();
    let body = body(text);
    let fields = OUTPUT_KEYS.iter().flat_map(|key| body.split(key).skip(1));
    let mut outputs: Vec<String> = fields.filter_map(string_at).collect();
    if outputs.is_empty() && text.starts_with("Script ") {
        let json = serde_json::from_str(&body).unwrap_or_default();
        each_string(&json, &mut |string| outputs.push(string.into()));
    }
    if outputs.is_empty() { body.into() } else { outputs.join("\n") }
}

/// The instructions that a host has put inside a result, with their tags.
pub(crate) fn reminders(text: &str) -> impl Iterator<Item = &str> {
    split_reminders(text).map(|(_, reminder)| reminder).filter(|reminder| !reminder.is_empty())
}

/// Each stretch of `text` with the reminder that follows it. The last has none.
fn split_reminders(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let start = memchr::memmem::find(text.as_bytes(), REMINDER.0.as_bytes());
        let span = start.and_then(|start| Some((start, start + text[start..].find(REMINDER.1)?)));
        let Some((start, end)) = span else { return Some((text, "")) };
        rest = Some(&text[end + REMINDER.1.len()..]);
        Some((&text[..start], &text[start..end + REMINDER.1.len()]))
    })
}

/// Whether a result says of itself that it failed, for hosts that have no flag for that.
///
/// A script that ran a failing command is still "completed", and shows the command's exit code only
/// if it prints it.
pub fn reports_failure(text: &str) -> bool {
    const FAILURES: [&str; 5] = [
        "Script failed",
        "apply_patch verification failed",
        "failed ",
        "execution error",
        "aborted",
    ];
    let (header, rest) = split_header(text);
    let is_failing = |line: &str| {
        let code =
            line.strip_prefix("Process exited with code ").or(line.strip_prefix("Exit code: "));
        code.is_some_and(|code| code != "0")
    };
    let has_failing_code = || {
        let starts = memchr::memmem::find_iter(rest.as_bytes(), "\"exit_code\":");
        let mut codes = starts.map(|at| rest[at + "\"exit_code\":".len()..].trim_start());
        codes.any(|code| code.starts_with(|c| matches!(c, '1'..='9' | '-')))
    };
    let prints_results = header.starts_with("Script ") || text.starts_with("{\"output\"");
    let says_failed = text.split_once(' ').is_some_and(|(tool, rest)| {
        rest.starts_with("failed")
            && tool.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
    });
    says_failed
        || FAILURES.iter().any(|start| text.starts_with(start))
        || header.lines().any(is_failing)
        || (prints_results && has_failing_code())
}

/// Whether an error is the user's refusal of a call, which may carry their reason.
pub(crate) fn is_refusal(error: &str) -> bool {
    const SIGNS: [&str; 5] =
        ["the user", "by user", "user rejected", "user declined", "user denied"];
    let start = error[..error.floor_char_boundary(300)].to_ascii_lowercase();
    SIGNS.iter().any(|sign| start.contains(sign))
}

/// Whether the host gave this result before its command had ended.
pub fn is_running(text: &str) -> bool {
    let (header, rest) = split_header(text);
    let prints_session = header.starts_with("Script ") && rest.contains("\"session_id\":");
    prints_session || ["Process running", "Script running"].iter().any(|sign| header.contains(sign))
}

/// Takes off the line number that `nl`, `cat -n` and some read tools put in front.
pub(crate) fn split_number(line: &str) -> (Option<usize>, &str) {
    let trimmed = line.trim_start();
    let rest = trimmed.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = trimmed[..trimmed.len() - rest.len()].parse().ok();
    match rest.strip_prefix(['\t', ':', '|', '→']) {
        Some(rest) if number.is_some() => (number, rest),
        _ => (None, line),
    }
}

/// Whether `text` is the note that some read tools give in place of a file that they have shown
/// before.
pub(crate) fn says_unchanged(text: &str) -> bool {
    text.len() < 400 && text.lines().next().is_some_and(|line| line.contains("unchanged"))
}

/// Whether a read stopped short. Tools say so in a closing note in brackets, or with an ellipsis.
pub(crate) fn is_partial(text: &str) -> bool {
    const GAP_SIGNS: [&str; 4] = ["\n…\n", "\n[…", " truncated…", "[... omitted "];
    let last = text.trim_end().rsplit('\n').next().unwrap_or_default();
    let is_note = |line: &str| {
        (line.starts_with('[') && line.ends_with(']') && line.contains(' '))
            || (line.starts_with(['[', '(', '<', '.'])
                && ["truncated", "more lines", "offset"].iter().any(|word| line.contains(word)))
    };
    let has = |sign: &str| memchr::memmem::find(text.as_bytes(), sign.as_bytes()).is_some();
    is_note(last)
        || is_running(text)
        || last == "…"
        || ["…\n", "[…", "<persisted-output>"].iter().any(|start| text.starts_with(start))
        || GAP_SIGNS.into_iter().any(has)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_body_is_what_the_program_printed() {
        for text in [
            "a\nb",
            "Chunk ID: 1f\nWall time: 0.1 seconds\nProcess exited with code 0\nOutput:\na\nb",
            "Script completed\nWall time 0.1 seconds\nOutput:\n\n{\"exit_code\":0,\"output\":\"a\\nb\"}",
            "{\"output\":\"a\\nb\",\"metadata\":{\"exit_code\":0}}",
            "a\n<system-reminder>Be careful.</system-reminder>b",
        ] {
            assert_eq!((&*body(text), reports_failure(text)), ("a\nb", false), "{text}");
        }
    }

    #[test]
    fn a_failure_is_known_by_its_exit_code_and_not_by_the_word_completed() {
        for text in [
            "Wall time: 1 seconds\nProcess exited with code 101\nOutput:\n",
            "Script completed\nWall time 1 seconds\nOutput:\n\n{\n \"exit_code\": 3,\n \"output\": \"\"\n}",
            "{\"output\":\"\",\"metadata\":{\"exit_code\":-1}}",
            "apply_patch verification failed: no such file",
            "exec_command failed for `make`: denied",
        ] {
            assert!(reports_failure(text), "{text}");
        }
        assert!(!reports_failure("Exit code: 0\nOutput:\nExit code: 1\n{\"exit_code\":1}"));
    }
}
