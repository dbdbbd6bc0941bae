//! Puts real values in place of the stand-ins in a tool call.
//!
//! That needs the user's consent, unless it shows the value to nobody who could not see it before.

mod dialog;
mod file;
mod quoting;
mod workspace;

use std::collections::{BTreeMap, BTreeSet};

use ctx_egress::{STAND_IN_PREFIX, TERM_PREFIX, Vault, stand_ins};
use ctx_prune::{Call, each_string, only_looks};
use serde_json::Value;

pub(super) use self::dialog::{consent, describe_value};
use self::file::FileChange;
pub(super) use self::file::is_file_tool;
use self::quoting::{Quoting, is_plain};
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
    Ask(Question),
}

/// What the user must allow before a call runs.
pub(super) struct Question {
    pub(super) stand_ins: Vec<String>,
    /// A value would be left without the name by which it is known to be secret.
    pub(super) would_show: bool,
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
    #[error(
        "the value of {0} has characters that would mean something else there. Write it {1}, as its source does."
    )]
    Misquoted(String, &'static str),
}

/// What the user allows when they allow `stand_in` in `call` for the session.
pub(super) fn grant(call: &Call, stand_in: &str) -> String {
    let path = if is_file_tool(call) { call.arguments["path"].to_string() } else { String::new() };
    format!("{} {path} {stand_in}", call.tool)
}

/// Decides on `call`. A stand-in or a variable's name among the `granted` is allowed in any call.
pub(super) fn decide(
    vault: &Vault,
    host: &Host,
    call: &Call,
    granted: &[String],
) -> Result<Decision, Refusal> {
    if call.tool == CODE_MODE {
        return Ok(Decision::Pass);
    }
    let mut values = values_in(vault, &call.arguments);
    let change = FileChange::of(call, vault.masker(), host, &values);
    values.extend(change.iter().flat_map(|change| change.held.clone()));
    let used = used_by(vault, call, change.as_ref(), &values)?;
    if used.is_empty() {
        return Ok(Decision::Pass);
    }
    values.retain(|name, _| used.contains(name));
    let is_program = PROGRAMS.iter().any(|key| !call.arguments[key].is_null());
    match &change {
        Some(change) => check_quoting(vault, change, &values)?,
        None if is_program && !values.values().all(|value| is_plain(value)) => {
            return Err(Refusal::NotPlain);
        }
        None => {}
    }

    let workspace = Workspace::at(&host.cwd);
    let shown = change.as_ref().map(|change| change.would_show(&values)).unwrap_or_default();
    let is_free = |name: &String| match &change {
        // A file's name is seen by more people than its text, so only a term may be in it.
        Some(change) if change.typed_path.contains(name) => name.starts_with(TERM_PREFIX),
        Some(_) if shown.contains(name) => false,
        Some(change) => {
            change.holds(&values[name]) || workspace.may_hold(&change.path, vault, name)
        }
        None => LOOKING.contains(&call.tool.as_str()) && name.starts_with(TERM_PREFIX),
    };
    let is_granted = |name: &String| {
        let is_named =
            || vault.origin(name).name.is_some_and(|variable| granted.contains(&variable));
        granted.contains(name)
            || granted.contains(&grant(call, name))
            || (!granted.is_empty() && is_named())
    };
    let needs_consent =
        |name: &String| !(vault.masker().allows(name) || is_granted(name) || is_free(name));
    let stand_ins: Vec<String> = used.into_iter().filter(needs_consent).collect();
    if !stand_ins.is_empty() {
        let would_show = stand_ins.iter().any(|name| shown.contains(name));
        return Ok(Decision::Ask(Question { stand_ins, would_show }));
    }
    let mut arguments = call.arguments.clone();
    substitute(&mut arguments, &values);
    Ok(Decision::Restore(arguments))
}

/// Refuses a value that would mean something else, or break the file, where `change` puts it.
fn check_quoting(vault: &Vault, change: &FileChange, values: &Values) -> Result<(), Refusal> {
    let is_anywhere = |value: &str| value.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    // A term is prose, and the user's own.
    for (name, value) in
        values.iter().filter(|(name, value)| !name.starts_with(TERM_PREFIX) && !is_anywhere(value))
    {
        let origin = vault.origin(name).line_start.map(|line_start| Quoting::after(&line_start));
        let present = change.quotings_now(value);
        let is_taken =
            |quoting: &Quoting| present.contains(quoting) || quoting.takes(value, origin);
        if !change.quotings_after(name, values).iter().all(is_taken) {
            let from = present.first().copied().or(origin).unwrap_or(Quoting::Single);
            return Err(Refusal::Misquoted(name.clone(), from.advice()));
        }
    }
    Ok(())
}

/// The stand-ins that `call` needs the values of. Others are ordinary text: those that its file
/// has as they are, or that it searches for.
fn used_by(
    vault: &Vault,
    call: &Call,
    change: Option<&FileChange>,
    values: &Values,
) -> Result<BTreeSet<String>, Refusal> {
    let is_search = only_looks(call);
    let is_text = |word: &str| is_search || change.is_some_and(|change| change.has_text(word));
    let mut used = BTreeSet::new();
    for word in words_like_stand_ins(&call.arguments) {
        let whole: Vec<_> = stand_ins(word.as_bytes()).map(|span| &word[span]).collect();
        if let Some(name) = whole.iter().find(|name| !values.contains_key(**name) && !is_text(name))
        {
            return Err(refusal_of(vault, name));
        }
        // A word with another form, as in documentation, does harm only in place of a value.
        let drops_a_value = || change.is_some_and(|change| change.drops_a_value(values));
        if whole.is_empty() && !is_text(&word) && (is_near_one(vault, &word) || drops_a_value()) {
            return Err(Refusal::Miscopied(word));
        }
        used.extend(whole.into_iter().filter(|name| values.contains_key(*name)).map(String::from));
    }
    Ok(used)
}

/// Why `stand_in` has no value.
fn refusal_of(vault: &Vault, stand_in: &str) -> Refusal {
    if vault.masker().key().has_issued(stand_in) {
        Refusal::Unknown(stand_in.into())
    } else if is_near_one(vault, stand_in) {
        Refusal::Miscopied(stand_in.into())
    } else {
        Refusal::OtherKey(stand_in.into())
    }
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
