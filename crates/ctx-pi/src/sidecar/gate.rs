//! Screens what is about to leave, and tells the user what is masked.

use std::collections::BTreeMap;

use ctx_core::text::counted;
use ctx_core::{Digest, Label, Trust};
use ctx_egress::{Allowed, Author, Chain, Denial, Destination, Egress, STAND_IN_NOTE, is_loopback};

use super::Sidecar;
use super::protocol::{Action, Choice, Reply, Screen, Target};
use crate::requests::PURPOSE;

impl Sidecar {
    /// A refusal is Pi's error for the request, and Pi retries errors with certain words or numbers
    /// in them. So a refusal's own words are fixed, and its details go into a notice.
    pub(super) fn screen(&mut self, screen: &Screen, reply: &mut Reply) {
        if let Some(cause) = &self.secrets.broken {
            reply.warn(format!("ctx: {cause}"));
            self.last_error = Some(cause.clone());
            let text = "it cannot use its masking key. Mend that as /ctx-status says, and /reload";
            reply.action = Some(Action::Refuse { text: text.into() });
            return;
        }
        let provider = screen.target.as_ref().map(|target| &target.provider);
        let defers = self.secrets.vault.is_deferring()
            && provider.is_some()
            && provider == self.secrets.provider.as_ref();
        let author = |own| if own { Author::Model } else { Author::Other };
        let strings: Vec<_> =
            screen.strings.iter().map(|(text, own)| (text.as_str(), author(*own))).collect();
        let masked = self.secrets.vault.screen(&strings, defers);
        let sent = masked
            .iter()
            .zip(&strings)
            .map(|(masked, (text, _))| masked.as_deref().unwrap_or(text));
        let content: Vec<_> = sent
            .map(|text| (Label::default(), Digest::of_bytes("text", text.as_bytes())))
            .collect();

        if let Some(Err(denial)) =
            screen.target.as_ref().map(|target| self.authorize(target, &content))
        {
            reply.warn(format!("ctx: nothing was sent, since {denial}."));
            self.last_error = Some(format!("a request was denied, since {denial}"));
            let text = "the egress policy denies this request. Choose another model, or change \
                [egress] in the settings; /ctx-status has the details";
            reply.action = Some(Action::Refuse { text: text.into() });
            return;
        }
        let (process, vault) = (std::process::id(), &self.secrets.vault);
        let epoch = format!("{process}.{}.{}.{defers}", self.secrets.generation, vault.epoch());
        reply.action = Some(Action::Masked { strings: masked, epoch, note: STAND_IN_NOTE });
    }

    pub(super) fn chain(&self, target: &Target) -> Chain {
        let routed = format!("{}/{}", target.provider, target.model);
        Chain {
            requested: target.requested.clone().unwrap_or_else(|| routed.clone()),
            answering: self.secrets.answering.get(&routed).cloned(),
            routed,
        }
    }

    pub(super) fn authorize(
        &self,
        target: &Target,
        content: &[(Label, Digest)],
    ) -> Result<Allowed, Denial> {
        let chain = &self.chain(target);
        let (model, local) = (chain.routed.clone(), is_loopback(&target.host));
        let destination = &Destination { model, local, ..Destination::default() };
        // Even a request with nothing new in it carries the history.
        let content = &[content, &[(Label::default(), Digest::of_bytes("history", b""))]].concat();
        let (purpose, stated_by) = (PURPOSE, Trust::Authority);
        let egress = Egress { content, purpose, stated_by, destination, chain, approved: false };
        self.settings.settings().egress.authorize(&egress)
    }

    pub(super) fn report_late_secrets(&mut self, reply: &mut Reply) {
        let vault = &self.secrets.vault;
        let new = &vault.exposures()
            [std::mem::replace(&mut self.secrets.told, vault.exposures().len())..];
        if let Some(kind) = new.first().filter(|_| vault.is_deferring() && self.host.masking) {
            reply.warn(format!(
                "ctx: {} ({kind}) had already been sent before it showed itself to be a secret. \
                 Rotate it. New copies are masked, and the old ones at the next cut or change of \
                 provider.",
                counted(new.len(), "value")
            ));
        }
    }

    /// The line about masking in `/ctx-status`.
    pub(super) fn masking(&self) -> String {
        if !self.host.masking {
            return "Masking: off for this session (/ctx-mask on)".into();
        }
        let mut by_kind = BTreeMap::<_, usize>::new();
        self.secrets.vault.masked().for_each(|(_, kind)| *by_kind.entry(kind).or_default() += 1);
        let mut line = format!("Masked: {}", counted(by_kind.values().sum(), "value"));
        let kinds: Vec<_> = by_kind.iter().map(|(kind, count)| format!("{kind} {count}")).collect();
        line.extend((!kinds.is_empty()).then(|| format!(" ({})", kinds.join(", "))));
        let late = self.secrets.vault.exposures().len();
        line.extend(
            (late > 0)
                .then(|| format!("; {late} had been sent before that, and should be rotated")),
        );
        line
    }

    /// `/ctx-allow`. The settings file gets the stand-in, and never the value.
    pub(super) fn allow(&self, typed: &str, reply: &mut Reply) {
        let vault = &self.secrets.vault;
        let is_typed =
            |stand_in: &str| stand_in == typed || vault.value(stand_in) == Some(typed.as_bytes());
        let Some((stand_in, _)) = vault.masked().find(|(stand_in, _)| is_typed(stand_in)) else {
            let choice = |(stand_in, kind): (&str, _)| {
                let value = String::from_utf8_lossy(vault.value(stand_in).unwrap_or_default());
                let start: String = value.chars().take(value.len().min(12) / 3).collect();
                let label =
                    format!("{stand_in} ({kind}, {start:?}…, {})", counted(value.len(), "byte"));
                Choice { label, args: stand_in.into() }
            };
            let choices: Vec<Choice> = vault.masked().map(choice).collect();
            if choices.is_empty() || !typed.is_empty() {
                return reply.tell("No such value is masked on this branch.");
            }
            reply.action =
                Some(Action::Ask { title: "Which value is not a secret?".into(), choices });
            return;
        };
        let saved = self.home.settings().and_then(|mut settings| {
            settings.mask.allow.push(stand_in.into());
            self.home.save_list("mask", "allow", &settings.mask.allow)
        });
        match saved {
            Ok(()) => reply.tell(format!(
                "{stand_in} is sent as it is from now on (mask.allow in the settings)."
            )),
            Err(error) => reply.warn(format!("Not saved: {error}")),
        }
    }
}
