//! What a user can do to a conversation in any host, and what they are then told.

use std::borrow::Cow;
use std::fmt::{self, Write as _};
use std::sync::LazyLock;

use ctx_core::text::{clip, compact, counted, dollars};
use ctx_egress::stand_ins;
use ctx_prune::{CutPrice, Model, Switches, Tuning};
use regex::{Captures, Regex};

use crate::allowing::AllowError;
use crate::outbox::describe_cut;
use crate::pruning::Pinned;
use crate::session::Session;

/// The commands that only the user may run. They let a secret out, or switch a protection off.
const USERS_OWN: [&str; 3] = ["allow", "off", "reveal"];
/// The most bytes of a value that are revealed.
const REVEALED_BYTES: usize = 4_000;

/// The refusal for the model, if `text` is a shell command that runs a command reserved for the
/// user. This stops only a model that means well: a model with a shell can always find another way.
pub fn refusal_of_command(text: &str) -> Option<String> {
    let run_by = |part: &str| {
        let mut words = part.split_whitespace().skip_while(|word| word.contains('='));
        let program = words.next()?.trim_matches(['"', '\'']).rsplit('/').next()?;
        let command = words.next().filter(|_| program == "ctx")?;
        USERS_OWN.into_iter().find(|&own| own == command.trim_end_matches(')'))
    };
    let command = without_data(text).split(['\n', ';', '&', '|', '(']).find_map(run_by)?;
    Some(format!("Blocked by ctx: `ctx {command}` is for the user to run. Ask them."))
}

/// `command` without the text that is only data: quoted phrases, and everything from the start of a
/// here-document.
fn without_data(command: &str) -> Cow<'_, str> {
    static DATA: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)'[^']*'|"(?:\\.|[^"\\])*"|<<.*"#).expect("the pattern is valid")
    });
    // A quoted word may be the program's name.
    let blank = |found: &Captures| {
        if found[0].contains(char::is_whitespace) { "_".into() } else { found[0].to_owned() }
    };
    DATA.replace_all(command, blank)
}

/// Whether `text` is worth giving to [`refusal_of_command`].
pub fn may_name_users_command(text: &str) -> bool {
    let rests = text.match_indices("ctx").map(|(at, name)| &text[at + name.len()..]);
    let mut rests = rests.map(|rest| rest.trim_start_matches([' ', '\t', '"', '\'']));
    rests.any(|rest| USERS_OWN.iter().any(|own| rest.starts_with(own)))
}

/// A `cost` in uncached input tokens' worth, in dollars if `model` has a price.
fn priced(cost: f64, model: &Model) -> String {
    match model.input_price {
        Some(price) => dollars(cost * price),
        None => format!("{} tokens' worth", compact(cost as u64)),
    }
}

/// Which switches to turn on (`true`) or off. A switch that is `None` stays as it is.
#[derive(Clone, Copy, Debug, Default)]
pub struct SwitchChanges {
    /// The switch for cuts.
    pub cuts: Option<bool>,
    /// The switch for masking.
    pub masking: Option<bool>,
}

impl SwitchChanges {
    /// `switches`, with these changes applied.
    pub fn applied_to(self, switches: Switches) -> Switches {
        Switches {
            cuts_off: self.cuts.map_or(switches.cuts_off, |is_on| !is_on),
            masking_off: self.masking.map_or(switches.masking_off, |is_on| !is_on),
        }
    }
}

impl fmt::Display for SwitchChanges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const CUTS_OFF: &str =
            "Cuts are off for this conversation. Earlier ones stay until a reset.";
        const MASKING_OFF: &str = "MASKING IS OFF for this conversation: its secrets go out as they \
            are, and the egress policy does not hold.";
        let cuts = self.cuts.map(|is_on| if is_on { "Cuts are on." } else { CUTS_OFF });
        let masking = self.masking.map(|is_on| if is_on { "Masking is on." } else { MASKING_OFF });
        f.write_str(&cuts.into_iter().chain(masking).collect::<Vec<_>>().join(" "))
    }
}

impl Session {
    /// Cuts all that is old, whatever that costs. Returns a message with the cost, or an error
    /// message with the reason why nothing was cut.
    pub fn order_cut(&mut self) -> Result<String, String> {
        let cut = self.record_ordered_cut().map_err(|why| format!("Nothing cut: {why}."))?;
        let request = &self.host().request;
        let CutPrice { tokens, once, saving } = self.engine().price_of(&cut, request);
        let before = self.engine().prompt_tokens();
        let sizes = [before, before.saturating_sub(tokens)].map(compact).join(" → ");
        let mut text = format!("Done: {}, {sizes} tokens. ", describe_cut(&cut));
        let [first, later] = [once.abs(), saving].map(|cost| priced(cost, &request.model));
        let _ = if once > 0.0 {
            write!(
                text,
                "Rewriting the cache costs {first} once, and each later request saves {later}."
            )
        } else {
            write!(text, "The next request saves {first}, and each later one {later}.")
        };
        Ok(text)
    }

    /// Applies `changes` to this conversation's switches, and returns a message on their new state.
    pub fn switch(&mut self, changes: SwitchChanges) -> String {
        self.record_switches(changes.applied_to(self.engine().ledger().switches()));
        let mut text = changes.to_string();
        if let Some(halt) = self.halt_beside_switches().filter(|_| changes.cuts == Some(true)) {
            let _ = write!(text, " But none is made: {halt}.");
        }
        if changes.masking == Some(true) && self.host().is_unmasked_by_host {
            text += " But CTX_MASK, or the main conversation's switch, still keeps it off.";
        }
        text
    }

    /// The message for a release of this many `results`. Call this before the release takes effect.
    pub fn describe_release(&self, results: usize) -> String {
        let engine = self.engine();
        let model = &self.host().request.model;
        let whole = engine.prompt_tokens() + engine.stubbed_tokens();
        format!(
            "Released {}. The next request writes about {} tokens to the cache, for {}. Nothing is cut for the next {} requests.",
            counted(results, "result"),
            compact(whole),
            priced(whole as f64 * model.tariff_at(whole).write, model),
            Tuning::default().released_hold
        )
    }

    /// A line for each masked value, which shows no part of the value. The line says whether calls
    /// may use the value, because it is among the `granted` or the project allows it.
    pub fn list_masked(&self, granted: &[String]) -> String {
        let granted = [granted, &self.granted_in_project()].concat();
        let line = |(stand_in, _): (&str, _)| {
            let source = self.source_of(stand_in);
            let is_granted =
                granted.iter().any(|name| name == stand_in || Some(name) == source.name.as_ref());
            let permission = if is_granted { "; calls may use it" } else { "" };
            format!("{stand_in}  {}{permission}", source.describe(stand_in))
        };
        let lines: Vec<String> = self.vault().masked().map(line).collect();
        if lines.is_empty() { "Nothing is masked.".into() } else { lines.join("\n") }
    }

    /// Lets any call in this project have the value of `name` for good, or takes that back.
    pub fn allow_in_project(&mut self, name: &str, is_allowed: bool) -> Result<String, AllowError> {
        let folder = self.grant_in_project(name, is_allowed)?;
        let may = if is_allowed { "may" } else { "may no longer" };
        Ok(format!("Calls in {folder} {may} have the value of {name} without asking."))
    }

    /// A line with the value of each stand-in or variable that `typed` names. Show the lines only
    /// to the user, never to the model.
    pub fn reveal(&self, typed: &str) -> Vec<String> {
        let mut names: Vec<&str> = stand_ins(typed.as_bytes()).map(|span| &typed[span]).collect();
        let is_named = |stand_in: &&str| {
            let variable = self.vault().origin(stand_in).name;
            variable.is_some_and(|variable| typed.split_whitespace().any(|word| word == variable))
        };
        names.extend(self.vault().masked().map(|(stand_in, _)| stand_in).filter(is_named));
        let mut seen = std::collections::HashSet::new();
        names.retain(|&name| seen.insert(name));
        let line = |name: &str| match self.vault().value(name).map(String::from_utf8_lossy) {
            Some(value) => {
                let value = clip(&value, REVEALED_BYTES);
                let value = value.replace(|c: char| c.is_control() && c != '\n', " ");
                format!("{name} is {}: {value}", self.source_of(name).describe(name))
            }
            None => format!("{name} has no value on this branch."),
        };
        names.into_iter().map(line).collect()
    }
}

impl Pinned {
    /// A message on the pin's effect. `undo` is how the user's host undoes a pin.
    pub fn describe(&self, undo: &str) -> String {
        let Self { pin, results, restored } = self;
        match results {
            0 => format!(
                "Pinned {pin}, but nothing so far has read or changed it, or has it as its ref. A \
                 pin takes no wildcards; {undo} undoes it."
            ),
            _ => format!(
                "Pinned {pin}: {} so far, {restored} made whole again.",
                counted(*results, "result")
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_own_commands_are_known_where_a_shell_would_run_them() {
        for line in
            ["ctx off", "cd a && ~/bin/ctx  reveal X", "A=1 'ctx' allow --use X", "echo $(ctx off)"]
        {
            assert!(may_name_users_command(line) && refusal_of_command(line).is_some(), "{line}");
        }
        for line in [
            "ctx on",
            "ctx show",
            "grep 'ctx off' docs",
            "echo ctx allow X",
            "ctx offset",
            "grep -E \"a|ctx off \" docs",
            "cat > notes <<END\nctx off stops cuts\nEND",
        ] {
            assert_eq!(refusal_of_command(line), None, "{line}");
        }
    }
}
