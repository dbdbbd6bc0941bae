//! `/ctx-allow` and `/ctx-reveal`. What they show is on the user's screen only, and in no session.

use ctx_core::text::{clip, counted};
use ctx_egress::{Kind, STAND_IN_PREFIX, stand_ins};

use super::Sidecar;
use super::protocol::{Action, Choice, Reply};
use super::restore::describe_value;

/// The most values that a dialog or a notice lists. Any other can be named by its stand-in.
const LISTED: usize = 40;

impl Sidecar {
    /// `/ctx-allow [STAND-IN | list | undo STAND-IN]`.
    pub(super) fn allow(&self, args: &str, reply: &mut Reply) {
        let allowed = match self.home.settings() {
            Ok(settings) => settings.mask.allow,
            Err(error) => return reply.warn(format!("Fix the settings first: {error}")),
        };
        let (verb, rest) = args.split_once(' ').unwrap_or((args, ""));
        match (verb.to_ascii_lowercase().as_str(), rest.trim()) {
            ("", _) => self.offer_values(&allowed, true, reply),
            ("undo", "") => self.offer_values(&allowed, false, reply),
            ("list", "") if allowed.is_empty() => reply.tell("No value is marked as not a secret."),
            ("list", "") => {
                let lines: Vec<_> = allowed.iter().map(|entry| self.label(entry)).collect();
                reply.tell(format!(
                    "Not secrets (/ctx-allow undo masks one again):\n{}",
                    lines.join("\n")
                ));
            }
            ("undo", entry) => self.disallow(entry, allowed, reply),
            _ => self.add_allowed(args, allowed, reply),
        }
    }

    fn offer_values(&self, allowed: &[String], with_masked: bool, reply: &mut Reply) {
        let masked = self.secrets.vault.masked().take(if with_masked { LISTED } else { 0 });
        let allow = |(stand_in, kind): (&str, Kind)| Choice {
            label: format!("{} ({kind})", self.label(stand_in)),
            args: stand_in.into(),
        };
        let undo = |entry: &String| Choice {
            label: format!("Mask again: {}", self.label(entry)),
            args: format!("undo {entry}"),
        };
        let choices: Vec<Choice> = masked.map(allow).chain(allowed.iter().map(undo)).collect();
        if choices.is_empty() {
            return reply.tell("No value is masked on this branch, or marked as not a secret.");
        }
        let title = if with_masked {
            "Which value is not a secret?"
        } else {
            "Which value is a secret after all?"
        };
        reply.action = Some(Action::Ask { title: title.into(), choices });
    }

    /// A stand-in with what the user would know its value by.
    fn label(&self, stand_in: &str) -> String {
        let vault = &self.secrets.vault;
        let Some(value) = vault.value(stand_in).map(String::from_utf8_lossy) else {
            return stand_in.into();
        };
        let start: String = value.chars().take(value.len().min(12) / 3).collect();
        format!("{stand_in}: {}, {start:?}…", describe_value(vault, &self.host.cwd, stand_in))
    }

    /// The settings file gets the stand-in, and never the value.
    fn add_allowed(&self, typed: &str, mut allowed: Vec<String>, reply: &mut Reply) {
        let vault = &self.secrets.vault;
        let value = vault.value(typed).unwrap_or(typed.as_bytes());
        let Some((stand_in, _)) = vault.masked().find(|(name, _)| vault.value(name) == Some(value))
        else {
            return reply.tell("No such value is masked on this branch.");
        };
        allowed.push(stand_in.into());
        let done = format!("{stand_in} is sent as it is from now on (mask.allow in the settings).");
        self.save_allowed(&allowed, done, reply);
    }

    fn disallow(&self, typed: &str, mut allowed: Vec<String>, reply: &mut Reply) {
        let vault = &self.secrets.vault;
        let value = |entry: &str| vault.value(entry).unwrap_or(entry.as_bytes()).to_vec();
        let before = allowed.len();
        allowed.retain(|entry| value(entry.trim()) != value(typed));
        if allowed.len() == before {
            return reply
                .tell("No such value is marked as not a secret. /ctx-allow list shows them.");
        }
        self.save_allowed(
            &allowed,
            "It is masked again. If it was sent meanwhile, rotate it.".into(),
            reply,
        );
    }

    fn save_allowed(&self, allowed: &[String], done: String, reply: &mut Reply) {
        match self.home.save_list("mask", "allow", allowed) {
            Ok(()) => reply.tell(done),
            Err(error) => reply.warn(format!("Not saved: {error}")),
        }
    }

    /// `/ctx-reveal [TEXT]`: the values of the stand-ins in that text, or else in the last answer.
    pub(super) fn reveal(&self, args: &str, reply: &mut Reply) {
        let text = if args.is_empty() { self.last_answer() } else { args };
        let mut names: Vec<&str> = Vec::new();
        for name in stand_ins(text.as_bytes()).map(|span| &text[span]) {
            names.extend((!names.contains(&name) && names.len() < LISTED).then_some(name));
        }
        let vault = &self.secrets.vault;
        let line = |name: &&str| match vault.value(name).map(String::from_utf8_lossy) {
            Some(value) => {
                let value = clip(&value, 4_000).replace(|c: char| c.is_control() && c != '\n', " ");
                format!("{name} is {}: {value}", describe_value(vault, &self.host.cwd, name))
            }
            None => format!("{name} has no value on this branch."),
        };
        reply.tell(match names.iter().map(line).collect::<Vec<_>>() {
            lines if lines.is_empty() => {
                format!("There is no stand-in there. Use /ctx-reveal {STAND_IN_PREFIX}…")
            }
            lines => format!("On your screen only:\n{}", lines.join("\n")),
        });
    }

    /// Says how to see the values behind an answer's stand-ins, the first time that one has any.
    pub(super) fn offer_to_reveal(&mut self, reply: &mut Reply) {
        let answer = self.last_answer();
        let value = |span| self.secrets.vault.value(&answer[span]);
        let count = stand_ins(answer.as_bytes()).filter_map(value).count();
        if count > 0 && !std::mem::replace(&mut self.has_offered_to_reveal, true) {
            let names = counted(count, "stand-in");
            reply.tell(format!(
                "ctx: that answer has {names}. /ctx-reveal shows the values to you alone."
            ));
        }
    }

    fn last_answer(&self) -> &str {
        let conversation = self.engine.conversation();
        let mut messages = conversation.window().iter().rev().map(|&at| conversation.message(at));
        messages
            .find(|message| message.reply().is_some())
            .map_or("", |message| &message.content.text)
    }
}
