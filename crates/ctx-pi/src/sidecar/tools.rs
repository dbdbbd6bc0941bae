//! Pi's own tools, and the answer for a call that holds a stub or a stand-in.

use std::path::{Component, Path, PathBuf};

use ctx_prune::{Call, Query, RECALL_TOOL};
use ctx_session::restore::{Decision, Effect, HostTools, NewText};
use ctx_session::{Session, refusal_of_command};
use percent_encoding::percent_decode_str;
use semver::Version;
use serde_json::Value;

use super::dialog::consent;
use super::protocol::{Action, Host, ToolCall};

/// Before this version, Pi tidied a path: it dropped a leading `@`, and made all spaces plain.
const KEEPS_PATHS_AS_TYPED: Version = Version::new(1, 11, 0);

pub(super) fn check(session: &Session, host: &Host, call: ToolCall) -> Option<Action> {
    let ToolCall { name, input, granted } = call;
    let command = input["command"].as_str().filter(|_| name == "bash");
    if let Some(text) = command.and_then(refusal_of_command) {
        return Some(Action::Refuse { text });
    }
    let call = Call { id: String::new(), tool: name, arguments: input };
    Some(match session.check_call(&call, host, &granted) {
        Ok(Decision::Pass) => return None,
        Ok(Decision::Restore(input)) => Action::Restore { input },
        Ok(Decision::Ask(question)) => consent(session, &call, &host.effect(&call), question),
        Err(why) => Action::Refuse { text: why.refusal(RECALL_TOOL) },
    })
}

impl HostTools for Host {
    fn effect<'a>(&self, call: &'a Call) -> Effect<'a> {
        let arguments = &call.arguments;
        let text = |text: &'a Value| text.as_str().unwrap_or_default();
        match (call.tool.as_str(), arguments["path"].as_str()) {
            ("write", Some(path)) => {
                Effect::Changes { path, text: NewText::Whole(text(&arguments["content"])) }
            }
            ("edit", Some(path)) => {
                // Models also put one edit's keys at the top level.
                let edits = arguments["edits"].as_array().into_iter().flatten().chain([arguments]);
                let pairs = edits.map(|edit| (text(&edit["oldText"]), text(&edit["newText"])));
                Effect::Changes { path, text: NewText::Replacements(pairs.collect()) }
            }
            ("read" | "ls" | "grep" | "find", _) => Effect::Looks,
            ("codemode", _) => Effect::Delegates,
            _ => Effect::Other,
        }
    }

    fn resolve(&self, path: &str) -> PathBuf {
        resolve(path, self)
    }
}

/// The file that Pi takes `typed` for.
fn resolve(typed: &str, host: &Host) -> PathBuf {
    let tidies = Version::parse(&host.version).is_ok_and(|version| version < KEEPS_PATHS_AS_TYPED);
    let is_odd_space =
        |c| matches!(c, '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}');
    let typed = if tidies {
        typed.strip_prefix('@').unwrap_or(typed).replace(is_odd_space, " ")
    } else {
        typed.into()
    };
    let path = match typed.strip_prefix("file://") {
        Some(url) => {
            let path = url.split(['?', '#']).next().unwrap_or_default();
            let path = percent_decode_str(path.strip_prefix("localhost").unwrap_or(path));
            PathBuf::from(&*path.decode_utf8_lossy())
        }
        None => ctx_home::expand_tilde(Path::new(&typed)).unwrap_or_default(),
    };
    // Pi takes `..` off the text of a path, before any link is followed.
    let mut resolved = PathBuf::new();
    for part in Path::new(&host.cwd).join(path).components() {
        match part {
            Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
    }
    resolved
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_resolved_as_each_version_of_pi_does() {
        for (typed, version, expected) in [
            ("@.env", "1.4.0", "/w/.env"),
            ("@@a\u{a0}b", "1.10.2", "/w/@a b"),
            ("@.env", "1.11.0", "/w/@.env"),
            ("link/../.env", "1.11.0", "/w/.env"),
            ("file:///srv/a%20b?c", "1.11.0", "/srv/a b"),
        ] {
            let host = Host { version: version.into(), cwd: "/w".into(), ..Host::default() };
            assert_eq!(resolve(typed, &host), Path::new(expected), "{typed}");
        }
    }
}

/// The ids of the results whose pictures go with the answer to `query`. The extension takes the
/// pictures from Pi's own session.
pub(super) fn results_with_pictures(session: &Session, query: &Query) -> Vec<String> {
    let conversation = session.engine().conversation();
    let results = conversation.media_for(query).into_iter();
    results.filter_map(|position| conversation.message(position).id.clone()).collect()
}
