//! Puts real values in place of the stand-ins in a tool call.
//!
//! That needs the user's consent, unless it shows the value to nobody who could not see it before.

mod dialog;
mod file;
mod workspace;

use std::collections::{BTreeMap, BTreeSet};

use ctx_egress::{STAND_IN_PREFIX, TERM_PREFIX, Vault, stand_ins};
use ctx_prune::{Call, each_string};
use serde_json::Value;

pub(super) use self::dialog::{consent, describe_value};
use self::file::FileChange;
pub(super) use self::file::is_file_tool;
use self::workspace::Workspace;
use super::protocol::Host;

/// Pi's tools that only look at local files.
const LOOKING: &[&str] = &["read", "ls", "grep", "find"];
/// Pi's tool for scripts. Each call that a script makes comes here by itself.
const CODE_MODE: &str = "codemode";
/// The arguments that are programs, in which a value could be read as syntax.
const PROGRAMS: &[&str] = &["command", "cmd", "code", "script"];

/// Real values, by their stand-ins.
type Values = BTreeMap<String, String>;

/// What becomes of a call.
pub(super) enum Decision {
    /// It runs as it is.
    Pass,
    /// It runs with these arguments.
    Restore(Value),
    /// The user must first allow these stand-ins to be restored in it.
    Ask(Vec<String>),
    Refuse(Refusal),
}

/// Why a call cannot run, whatever the user says.
#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error("{0} is not a stand-in that you were given. Copy it exactly.")]
    Miscopied(String),
    #[error("{0} was made under another key, so its value is not known. Read its file again.")]
    OtherKey(String),
    #[error("the value of {0} is not in this conversation.")]
    Unknown(String),
    #[error("the value has characters that a shell or a script would act on.")]
    NotPlain,
}

/// What the user allows when they allow `stand_in` in `call` for the session.
pub(super) fn grant(call: &Call, stand_in: &str) -> String {
    let path = if is_file_tool(call) { call.arguments["path"].to_string() } else { String::new() };
    format!("{} {path} {stand_in}", call.tool)
}

/// Decides on `call`. A stand-in by itself among the `granted` is allowed in any call.
pub(super) fn decide(vault: &Vault, host: &Host, call: &Call, granted: &[String]) -> Decision {
    if call.tool == CODE_MODE {
        return Decision::Pass;
    }
    let mut values = values_in(vault, &call.arguments);
    let change = FileChange::of(call, host, &values);
    values.extend(change.iter().flat_map(|change| change.values(vault.masker())));
    let used = match used_by(vault, call, change.as_ref(), &values) {
        Ok(used) if used.is_empty() => return Decision::Pass,
        Ok(used) => used,
        Err(refusal) => return Decision::Refuse(refusal),
    };
    values.retain(|name, _| used.contains(name));
    let is_plain =
        |value: &String| value.chars().all(|c| c.is_alphanumeric() || "_-+/=.:@%,".contains(c));
    let is_program = change.is_none() && PROGRAMS.iter().any(|key| !call.arguments[key].is_null());
    if is_program && !values.values().all(is_plain) {
        return Decision::Refuse(Refusal::NotPlain);
    }

    let workspace = Workspace::at(&host.cwd);
    let hidden = change.as_ref().map(|change| change.keeps_hidden(vault.masker(), &values));
    let is_free = |name: &String| match change.as_ref().zip(hidden.as_ref()) {
        // A file's name is seen by more people than its text, so only a term may be in it.
        Some((change, _)) if change.typed_path.contains(name) => name.starts_with(TERM_PREFIX),
        Some((change, hidden)) => {
            let value = &values[name];
            hidden.contains(name)
                && (change.holds(value)
                    || workspace.may_hold(&change.path, value, || vault.origin(name).files))
        }
        None => LOOKING.contains(&call.tool.as_str()) && name.starts_with(TERM_PREFIX),
    };
    let is_allowed = |name: &String| {
        vault.masker().allows(name)
            || granted.contains(name)
            || granted.contains(&grant(call, name))
    };
    let asked: Vec<String> =
        used.into_iter().filter(|name| !is_allowed(name) && !is_free(name)).collect();
    if !asked.is_empty() {
        return Decision::Ask(asked);
    }
    let mut arguments = call.arguments.clone();
    substitute(&mut arguments, &values);
    Decision::Restore(arguments)
}

/// The stand-ins that `call` needs the values of. Others are ordinary text: those that its file
/// has as they are, or that it searches for.
fn used_by(
    vault: &Vault,
    call: &Call,
    change: Option<&FileChange>,
    values: &Values,
) -> Result<BTreeSet<String>, Refusal> {
    let is_text = |word: &str| change.is_some_and(|change| change.holds(word));
    let mut used = BTreeSet::new();
    for word in words_like_stand_ins(&call.arguments) {
        let whole: Vec<_> = stand_ins(word.as_bytes()).map(|span| &word[span]).collect();
        for &name in &whole {
            if values.contains_key(name) {
                used.insert(name.into());
            } else if is_text(name) || LOOKING.contains(&call.tool.as_str()) {
            } else if vault.masker().key().has_issued(name) {
                return Err(Refusal::Unknown(name.into()));
            } else if is_near_one(vault, name) {
                return Err(Refusal::Miscopied(name.into()));
            } else {
                return Err(Refusal::OtherKey(name.into()));
            }
        }
        // A word with another form, as in documentation, does harm only in place of a value.
        let drops_a_value = || change.is_some_and(|change| change.drops_a_value(values));
        if whole.is_empty() && !is_text(&word) && (is_near_one(vault, &word) || drops_a_value()) {
            return Err(Refusal::Miscopied(word));
        }
    }
    Ok(used)
}

fn words_like_stand_ins(arguments: &Value) -> BTreeSet<String> {
    let mut words = BTreeSet::new();
    each_string(arguments, &mut |text| {
        let all = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        words.extend(all.filter_map(|word| Some(word[word.find(STAND_IN_PREFIX)?..].to_owned())));
    });
    words
}

/// Whether `word` starts or ends with the digits of one of the conversation's stand-ins.
fn is_near_one(vault: &Vault, word: &str) -> bool {
    let digits = |word: &str| word.rsplit('_').next().unwrap_or_default().to_ascii_lowercase();
    let own = digits(word);
    let is_near =
        |real: String| own.starts_with(&real[..6]) || own.ends_with(&real[real.len() - 6..]);
    vault.masked().map(|(name, _)| digits(name)).any(is_near)
}

fn values_in(vault: &Vault, arguments: &Value) -> Values {
    let mut values = Values::new();
    each_string(arguments, &mut |text| {
        for name in stand_ins(text.as_bytes()).map(|span| &text[span]) {
            values.extend(
                vault.value(name).map(|value| (name.into(), String::from_utf8_lossy(value).into())),
            );
        }
    });
    values
}

fn replace(text: &str, values: &Values) -> String {
    let (mut restored, mut copied) = (String::new(), 0);
    for span in stand_ins(text.as_bytes()) {
        if let Some(value) = values.get(&text[span.clone()]) {
            restored.extend([&text[copied..span.start], value]);
            copied = span.end;
        }
    }
    restored + &text[copied..]
}

fn substitute(arguments: &mut Value, values: &Values) {
    match arguments {
        Value::String(text) => *text = replace(text, values),
        Value::Array(items) => items.iter_mut().for_each(|item| substitute(item, values)),
        Value::Object(fields) => fields.values_mut().for_each(|item| substitute(item, values)),
        _ => {}
    }
}
