//! `/ctx-settings`. Each choice in a dialog runs the command again, with more words.

use super::Sidecar;
use super::protocol::{Action, Choice, Reply};
use crate::classifier::{NONE, Route};

const USAGE: &str = "Use /ctx-settings, /ctx-settings on or off, or /ctx-settings classifier.";

fn word(on: bool) -> &'static str {
    if on { "on" } else { "off" }
}

fn choice(label: impl Into<String>, args: impl Into<String>) -> Choice {
    Choice { label: label.into(), args: args.into() }
}

impl Sidecar {
    pub(super) fn settings(&mut self, args: &str, reply: &mut Reply) {
        let auto = match self.home.settings() {
            Ok(settings) => settings.prune.auto,
            Err(error) => return reply.warn(format!("Fix the settings first: {error}")),
        };
        let mut words = args.split_whitespace();
        let first = words.next().unwrap_or_default().to_ascii_lowercase();
        match (first.as_str(), &words.collect::<Vec<_>>()[..]) {
            ("", []) => {
                let pruning = |on| choice(format!("Automatic pruning: {}", word(on)), word(on));
                let current = format!("Classifier (now {})…", self.menu().chosen().unwrap_or(NONE));
                let choices = vec![pruning(true), pruning(false), choice(current, "classifier")];
                let title = format!("ctx settings (automatic pruning is {})", word(auto));
                reply.action = Some(Action::Ask { title, choices });
            }
            ("on" | "off", []) => self.save_pruning(first == "on", reply),
            ("classifier", []) => reply.action = Some(self.list_classifiers()),
            ("classifier", [id]) if id.eq_ignore_ascii_case(NONE) => {
                self.save_classifier(NONE, "", reply)
            }
            ("classifier", [id, shown @ ..]) => match self.menu().locate(id) {
                // The destination is saved only as it was shown.
                Ok(route) if shown == [route.endpoint().to_string()] => {
                    self.save_classifier(id, shown[0], reply)
                }
                Ok(route) => reply.action = Some(confirm(id, &route)),
                Err(why) => reply.warn(format!("Not saved: {why}.")),
            },
            ("cancel", []) => reply.tell("Nothing has changed."),
            _ => reply.warn(USAGE),
        }
    }

    fn save_pruning(&self, wanted: bool, reply: &mut Reply) {
        let path = self.home.settings_path();
        match self.home.save_setting("prune", "auto", wanted).and_then(|()| self.home.settings()) {
            Ok(settings) if settings.prune.auto == wanted => {
                reply.tell(format!("Automatic pruning is {} ({}).", word(wanted), path.display()));
            }
            Ok(_) => reply.warn(format!("Saved, but CTX_PRUNE keeps it {} here.", word(!wanted))),
            Err(error) => reply.warn(format!("Not saved: {error}")),
        }
    }

    fn list_classifiers(&self) -> Action {
        let menu = self.menu();
        let listed = menu.ids().into_iter().map(|id| {
            let place =
                menu.locate(&id).map_or_else(|why| why, |route| route.endpoint().to_string());
            choice(format!("{id} ({place})"), format!("classifier {id}"))
        });
        let none = choice("none (prune by rule alone)", "classifier none");
        let title = "Which classifier should judge the results that the rules are unsure about?";
        Action::Ask { title: title.into(), choices: [none].into_iter().chain(listed).collect() }
    }

    fn save_classifier(&mut self, id: &str, destination: &str, reply: &mut Reply) {
        match self.home.save_settings("classifier", [("choice", id), ("destination", destination)])
        {
            Ok(()) => {
                self.scoring.paused = None;
                reply.tell(format!(
                    "The classifier is {id} ({}).",
                    self.home.settings_path().display()
                ));
            }
            Err(error) => reply.warn(format!("Not saved: {error}")),
        }
    }
}

fn confirm(id: &str, route: &Route) -> Action {
    let destination = route.endpoint();
    let forwards = " A server on this machine can forward them, as Ollama's :cloud models do.";
    let title = format!(
        "Use {id}? Your prompts and excerpts of tool results will go to {destination}, and may be \
         billed.{}",
        if ctx_egress::is_loopback(destination.host()) { forwards } else { "" }
    );
    let save = choice(
        format!("Save, and send them to {destination}"),
        format!("classifier {id} {destination}"),
    );
    Action::Ask { title, choices: vec![choice("Cancel", "cancel"), save] }
}
