//! Screens what is about to leave, and tells the user what is masked.

use std::collections::BTreeMap;

use ctx_core::text::counted;
use ctx_core::{Digest, Label, Trust};
use ctx_egress::{Allowed, Author, Chain, Denial, Destination, Egress, STAND_IN_NOTE, is_loopback};

use super::Sidecar;
use super::protocol::{Action, Reply, Screen, Target};
use crate::requests::PURPOSE;

impl Sidecar {
    /// A refusal is Pi's error for the request, and Pi retries errors with certain words or numbers
    /// in them. So a refusal's own words are fixed, and its details go into a notice.
    pub(super) fn screen(&mut self, screen: &Screen, reply: &mut Reply) {
        if let Some(cause) = self.secrets.broken.clone() {
            let text = "it cannot use its masking key. Mend that as /ctx-status says, and /reload";
            return self.refuse(cause, text, reply);
        }
        if let Some(error) = self.settings.never_valid() {
            let text = "a settings file is not valid, so what it keeps private is not known. Mend the \
                line that /ctx-status names, and send your message again";
            return self.refuse(error.to_string(), text, reply);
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
            let text = "the egress policy denies this request. Choose another model, or change \
                [egress] in the settings; /ctx-status has the details";
            return self.refuse(format!("a request was denied, since {denial}"), text, reply);
        }
        let (process, vault) = (std::process::id(), &self.secrets.vault);
        let epoch = format!("{process}.{}.{}.{defers}", self.secrets.generation, vault.epoch());
        reply.action = Some(Action::Masked { strings: masked, epoch, note: STAND_IN_NOTE });
    }

    fn refuse(&mut self, cause: String, text: &str, reply: &mut Reply) {
        reply.alarm(format!("ctx: nothing was sent: {cause}"));
        self.last_error = Some(cause);
        reply.action = Some(Action::Refuse { text: text.into() });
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
        let fallbacks: Vec<_> =
            target.fallbacks.iter().map(|model| format!("{}/{model}", target.provider)).collect();
        self.settings.settings().egress.authorize_with_fallbacks(&egress, &fallbacks)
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
}
