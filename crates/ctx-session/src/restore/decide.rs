//! Decides whether a tool call runs as it is, runs with real values, needs consent, or is blocked.

use std::collections::BTreeSet;

use ctx_egress::{STAND_IN_NOTE, STAND_IN_PREFIX, TERM_PREFIX, Vault, stand_ins};
use ctx_prune::{Call, Conversation, Marker, each_string, only_looks};
use serde_json::Value;

use super::file::FileChange;
use super::quoting::{Quoting, is_plain};
use super::tools::{Effect, HostTools};
use super::values::{Values, substitute, values_in};
use super::workspace::Workspace;
use crate::secrets::Secrets;

/// The arguments that are programs, in which a value could be read as syntax.
const PROGRAMS: &[&str] = &["command", "cmd", "code", "script"];

/// What becomes of a call that is not blocked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    /// The call runs unchanged.
    Pass,
    /// The call runs with these arguments. History must keep the arguments that the model wrote.
    Restore(Value),
    /// The call runs only if the user agrees.
    Ask(Question),
}

/// What the user must allow before a call runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Question {
    /// The stand-ins whose values the call would get.
    pub stand_ins: Vec<String>,
    /// What to add to `granted` if the user agrees. Each grant covers one value in this tool and
    /// file.
    pub grants: Vec<String>,
    /// A value would be left without the name by which it is known to be secret.
    pub would_show: bool,
}

/// Why a call cannot run, whatever the user says. The messages are written for the model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum Blocked {
    #[error(
        "this holds a stub in place of the text that it stands for, and could write it into a file."
    )]
    WritesStub(Marker),
    #[error("the note in brackets about CTX_SECRET_* names is not part of the file. Leave it out.")]
    WritesNote,
    #[error("it has no key to restore stand-ins with.")]
    NoVault,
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

/// Decides on `call`. A stand-in or a variable's name among the `granted` is allowed in any call.
pub(crate) fn decide(
    conversation: &Conversation,
    secrets: &Secrets,
    tools: &dyn HostTools,
    call: &Call,
    granted: &[String],
) -> Result<Decision, Blocked> {
    if let Some(marker) = conversation.stub_written_by(call) {
        return Err(Blocked::WritesStub(marker));
    }
    let effect = tools.effect(call);
    if matches!(effect, Effect::Changes { .. }) && holds(call, STAND_IN_NOTE) {
        return Err(Blocked::WritesNote);
    }
    if call.tool == conversation.profile().recall_tool || !holds(call, STAND_IN_PREFIX) {
        return Ok(Decision::Pass);
    }
    if secrets.fault().is_some() {
        return Err(Blocked::NoVault);
    }
    if matches!(effect, Effect::Delegates) {
        return Ok(Decision::Pass);
    }
    let vault = &secrets.vault;
    let mut values = values_in(vault, &call.arguments);
    let change = FileChange::of(&effect, tools, vault.masker(), &values);
    values.extend(change.iter().flat_map(|change| change.held.clone()));
    let is_search = only_looks(call, conversation.profile());
    let used = used_by(vault, call, is_search, change.as_ref(), &values)?;
    values.retain(|name, _| used.contains(name));
    if values.is_empty() {
        return Ok(Decision::Pass);
    }
    let workspace = Workspace::at(conversation.cwd());
    Restoring { vault, workspace, call, effect, change, values }.decide(granted)
}

fn holds(call: &Call, marker: &str) -> bool {
    let mut is_held = false;
    each_string(&call.arguments, &mut |text| is_held |= text.contains(marker));
    is_held
}

/// A call that needs these `values`.
struct Restoring<'a> {
    vault: &'a Vault,
    workspace: Workspace,
    call: &'a Call,
    effect: Effect<'a>,
    change: Option<FileChange<'a>>,
    values: Values,
}

impl Restoring<'_> {
    fn decide(&self, granted: &[String]) -> Result<Decision, Blocked> {
        let Self { vault, call, change, values, .. } = self;
        let is_program = PROGRAMS.iter().any(|key| !call.arguments[key].is_null());
        match change {
            Some(change) => check_quoting(vault, change, values)?,
            None if is_program && !values.values().all(|value| is_plain(value)) => {
                return Err(Blocked::NotPlain);
            }
            None => {}
        }
        let shown = change.as_ref().map(|change| change.would_show(values)).unwrap_or_default();
        let needs_consent = |name: &&String| {
            !(vault.masker().allows(name)
                || self.is_granted(name, granted)
                || self.gains_no_readers(name, &shown))
        };
        let stand_ins: Vec<String> = values.keys().filter(needs_consent).cloned().collect();
        if stand_ins.is_empty() {
            let mut arguments = call.arguments.clone();
            substitute(&mut arguments, values);
            return Ok(Decision::Restore(arguments));
        }
        Ok(Decision::Ask(Question {
            grants: stand_ins.iter().map(|name| self.grant(name)).collect(),
            would_show: stand_ins.iter().any(|name| shown.contains(name)),
            stand_ins,
        }))
    }

    /// Whether the call shows the value of `name` only to those who could already see it. `shown`
    /// are the stand-ins whose values would not be masked where the call puts them.
    fn gains_no_readers(&self, name: &str, shown: &BTreeSet<String>) -> bool {
        match &self.change {
            // A file's name is seen by more people than its text, so only a term may be in it.
            Some(change) if change.typed_path.contains(name) => name.starts_with(TERM_PREFIX),
            Some(_) if shown.contains(name) => false,
            Some(change) => {
                change.holds(&self.values[name])
                    || self.workspace.may_hold(&change.path, self.vault, name)
            }
            None => matches!(self.effect, Effect::Looks) && name.starts_with(TERM_PREFIX),
        }
    }

    fn is_granted(&self, name: &String, granted: &[String]) -> bool {
        let is_named =
            || self.vault.origin(name).name.is_some_and(|variable| granted.contains(&variable));
        granted.contains(name)
            || granted.contains(&self.grant(name))
            || (!granted.is_empty() && is_named())
    }

    /// What the user allows when they allow `stand_in` here for the session.
    fn grant(&self, stand_in: &str) -> String {
        let path = self.change.as_ref().map(|change| Value::from(change.typed_path).to_string());
        format!("{} {} {stand_in}", self.call.tool, path.unwrap_or_default())
    }
}

/// Refuses a value that would mean something else, or break the file, where `change` puts it.
fn check_quoting(vault: &Vault, change: &FileChange, values: &Values) -> Result<(), Blocked> {
    let is_anywhere = |value: &str| value.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    // Private terms are not checked: they are prose that the user chose.
    for (name, value) in
        values.iter().filter(|(name, value)| !name.starts_with(TERM_PREFIX) && !is_anywhere(value))
    {
        let origin = vault.origin(name).line_start.map(|line_start| Quoting::after(&line_start));
        let present = change.quotings_now(value);
        let is_taken =
            |quoting: &Quoting| present.contains(quoting) || quoting.takes(value, origin);
        if !change.quotings_after(name, values).iter().all(is_taken) {
            let from = present.first().copied().or(origin).unwrap_or(Quoting::Single);
            return Err(Blocked::Misquoted(name.clone(), from.advice()));
        }
    }
    Ok(())
}

/// The stand-ins whose values `call` needs. A stand-in is ordinary text if the file contains it
/// literally, or if the call searches for it.
fn used_by(
    vault: &Vault,
    call: &Call,
    is_search: bool,
    change: Option<&FileChange>,
    values: &Values,
) -> Result<BTreeSet<String>, Blocked> {
    let is_text = |word: &str| is_search || change.is_some_and(|change| change.has_text(word));
    let mut used = BTreeSet::new();
    for word in words_like_stand_ins(&call.arguments) {
        let whole: Vec<_> = stand_ins(word.as_bytes()).map(|span| &word[span]).collect();
        if let Some(name) = whole.iter().find(|name| !values.contains_key(**name) && !is_text(name))
        {
            return Err(why_unknown(vault, name));
        }
        // A word that only resembles a stand-in, as in documentation, is harmless unless it takes
        // the place of a value.
        let drops_a_value = || change.is_some_and(|change| change.drops_a_value(values));
        if whole.is_empty()
            && !is_text(&word)
            && (resembles_known_stand_in(vault, &word) || drops_a_value())
        {
            return Err(Blocked::Miscopied(word));
        }
        used.extend(whole.into_iter().filter(|name| values.contains_key(*name)).map(String::from));
    }
    Ok(used)
}

/// Why `stand_in` has no value.
fn why_unknown(vault: &Vault, stand_in: &str) -> Blocked {
    if vault.masker().key().has_issued(stand_in) {
        Blocked::Unknown(stand_in.into())
    } else if resembles_known_stand_in(vault, stand_in) {
        Blocked::Miscopied(stand_in.into())
    } else {
        Blocked::OtherKey(stand_in.into())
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
fn resembles_known_stand_in(vault: &Vault, word: &str) -> bool {
    let digits = |word: &str| word.rsplit('_').next().unwrap_or_default().to_ascii_lowercase();
    let own = digits(word);
    let is_near =
        |real: String| own.starts_with(&real[..6]) || own.ends_with(&real[real.len() - 6..]);
    vault.masked().map(|(name, _)| digits(name)).any(is_near)
}
