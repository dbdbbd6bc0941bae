//! Replays one file, and keeps what the report needs of it.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use ctx_core::text::{clip, counted};
use ctx_egress::{Key, Masker};
use ctx_gateway::Conversation;
use ctx_home::Home;
use ctx_logs::{Host, Log, Note};
use ctx_prune::{
    ClassifierUsage, Config, Masking, NeverCut, Payer, Pricing, Replay, Replayer, RequestKey,
    Tally, Tuning,
};
use ctx_session::Secrets;

use super::classifier::Classifier;
use super::recorded::{LoggedKeys, was_free_to_cut};
use crate::input::working_folder;
use crate::logs::{Input, settings_for};

const PROMPT_BYTES: usize = 120;

#[derive(Clone, Copy)]
#[expect(clippy::struct_excessive_bools, reason = "they are switches")]
pub(super) struct LogReplayer<'a> {
    pub(super) hosts: &'a [Host],
    pub(super) pricing: &'a Pricing,
    pub(super) tuning: &'a Tuning,
    pub(super) classifier: Option<&'a Classifier>,
    /// Text from the logs will be exported, so it is masked by the user's settings.
    pub(super) is_exported: bool,
    /// The edits will be shown. Thousands of logs fit in memory only without them.
    pub(super) keeps_edits: bool,
    /// Every log records a run in which ctx was on.
    pub(super) is_recorded: bool,
    /// The user asks what other prices or rules would have done. A conversation that ctx had and
    /// did not cut is then decided again.
    pub(super) is_what_if: bool,
}

/// The result of replaying one conversation.
pub(super) struct ReplayedLog {
    pub(super) path: String,
    pub(super) host: Host,
    pub(super) project: String,
    pub(super) prompt: String,
    /// When the conversation began, in Unix milliseconds.
    pub(super) started: Option<i64>,
    pub(super) notes: Vec<String>,
    pub(super) was_recorded: bool,
    pub(super) was_trimmed: bool,
    /// How many of its first requests are known to be another log's.
    pub(super) inherited: usize,
    pub(super) rewound: usize,
    pub(super) assumed_models: Vec<String>,
    pub(super) own_tariffs: BTreeSet<String>,
    pub(super) read_price: f64,
    pub(super) keys: Vec<Option<RequestKey>>,
    pub(super) tallies: Vec<Tally>,
    /// With a classifier: the same requests by the rules alone, and what its calls used.
    pub(super) by_rules: Option<(Vec<Tally>, ClassifierUsage)>,
    pub(super) detail: Option<Replay>,
}

impl LogReplayer<'_> {
    /// Replays the conversation in `input` and, if it was found in a folder, its subagents'
    /// conversations. Newer logs keep subagents in files of their own, which only a search of the
    /// folder finds.
    pub(super) fn play(self, input: &Input) -> Result<Vec<ReplayedLog>> {
        let Some(mut log) = input.open(self.hosts)? else { return Ok(Vec::new()) };
        let subagents = std::mem::take(&mut log.subagents);
        let mut stored = input.stored(log.host);
        let is_as_it_ran = !self.is_what_if && was_free_to_cut(input, &log, stored.as_mut());
        let mut player = Self { is_recorded: self.is_recorded || is_as_it_ran, ..self };
        let mut logged_keys = LoggedKeys::default();
        // The gateway's record is replayed in place of the host's log, which has the whole history
        // beside the usage of what was sent, and lacks ctx's cuts.
        if let Some(stored) = stored.as_ref().filter(|stored| is_as_it_ran || stored.was_cut()) {
            match stored.recording() {
                Some(recording) => {
                    logged_keys = LoggedKeys::of(&log);
                    (log, player.is_recorded) = (recording, true);
                }
                None if stored.was_cut() => bail!("ctx has cut it, and its record is damaged"),
                None => {}
            }
        }
        let mut main = player.play_log(input.name(), log, stored.as_mut())?;
        logged_keys.put_into(&mut main.keys, &main.tallies);
        let mut played = vec![main];
        if matches!(input, Input::Found(_)) {
            for (subagent, number) in subagents.into_iter().zip(1..) {
                played.push(self.play_log(format!("{}#{number}", input.name()), subagent, None)?);
            }
        } else if !subagents.is_empty() {
            let count = counted(subagents.len(), "subagent");
            played[0].notes.push(format!("left out {count}, which its folder's replay includes"));
        }
        Ok(played)
    }

    /// A live Pi takes a Claude sign-in to be billed by the token, and so must a replay of its log.
    fn pricing_in(self, host: Host) -> Pricing {
        let mut pricing = self.pricing.clone();
        if host == Host::Pi && pricing.payer == Some(Payer::Subscription) {
            pricing.payer = Some(Payer::OpenAiSubscription);
        }
        pricing
    }

    /// Replays one conversation. `stored` is the gateway's record of it, which knows of secrets
    /// that cannot be recognised from `log` alone.
    pub(super) fn play_log(
        self,
        path: String,
        log: Log,
        stored: Option<&mut Conversation>,
    ) -> Result<ReplayedLog> {
        let Log { host, started, inherited, rewound, .. } = log;
        let project = log.cwd.rsplit(['/', '\\']).find(|name| !name.is_empty()).unwrap_or("/");
        let project = project.to_owned();
        let prompt = log.first_prompt().unwrap_or_default().to_owned();
        let mut notes: Vec<String> = log.notes.iter().map(Note::to_string).collect();
        let config =
            Config { tuning: *self.tuning, never_cut: never_cut_in(&log.cwd), ..log.config() };
        let masker = self.masker(&log.cwd)?;
        let masker = stored.map_or(masker, |stored| stored.masker_with(working_folder()));
        let mut secrets = Secrets::new(masker, config.clone());
        let (replay, by_rules) = if let Some(classifier) = self.classifier {
            classifier
                .replay(config, log.steps, self.pricing_in(host))
                .map(|both| (both.scored, Some(both.by_rules)))?
        } else {
            let masking = self.keeps_edits.then_some(&mut secrets as &mut dyn Masking);
            let replayer = Replayer {
                pricing: self.pricing_in(host),
                is_recorded: self.is_recorded,
                masking,
                ..Replayer::new(config)
            };
            (replayer.run(log.steps)?, None)
        };
        if replay.requests.is_empty() {
            notes.push("it has no request with usage, so there is nothing to bill".into());
        }
        let tallies =
            |replay: &Replay| replay.requests.iter().map(|request| request.tally).collect();
        Ok(ReplayedLog {
            path,
            host,
            project: one_line(&project, secrets.masker()),
            prompt: one_line(&prompt, secrets.masker()),
            started,
            notes,
            was_recorded: replay.recorded,
            was_trimmed: replay.was_trimmed,
            inherited,
            rewound,
            assumed_models: replay.assumed_models.clone(),
            own_tariffs: replay.own_tariffs.clone(),
            read_price: replay.read_price,
            keys: replay.requests.iter().map(|request| request.key).collect(),
            tallies: tallies(&replay),
            by_rules: by_rules.map(|by_rules| (tallies(&by_rules), replay.meter().scoring)),
            detail: self.keeps_edits.then_some(replay),
        })
    }

    fn masker(self, cwd: &str) -> Result<Masker> {
        if !self.is_exported {
            return Ok(Masker::blank());
        }
        let home = Home::locate()?;
        Ok(home.masker_under(Key::blank(), &settings_for(&home, cwd)?.mask)?)
    }
}

/// The settings' rules for what is never cut in a conversation in `cwd`. Invalid settings are
/// ignored here, since a note on them has been printed already.
fn never_cut_in(cwd: &str) -> NeverCut {
    let settings = Home::locate().ok().and_then(|home| home.settings_in(cwd.as_ref()).ok());
    settings.map(|settings| ctx_session::never_cut(&settings)).unwrap_or_default()
}

/// The start of `text` on one line. It is masked first, so that no secret is cut in two.
fn one_line(text: &str, masker: &Masker) -> String {
    let masked = masker.mask(text).text;
    // A slash command is logged in tags, and its name and arguments are what the user typed.
    let inside = |tag: &str| masked.split_once(tag)?.1.split("</command-").next();
    let command = ["<command-name>", "<command-args>"].map(inside);
    let is_command = masked.starts_with("<command-");
    let typed = if is_command { command } else { [Some(&*masked), None] };
    let words = typed
        .into_iter()
        .flatten()
        .flat_map(|text| text.split(|c: char| c.is_whitespace() || c.is_control()));
    let words = words.filter(|word| !word.is_empty());
    let words: Vec<&str> = words.take(PROMPT_BYTES).collect();
    clip(&words.join(" "), PROMPT_BYTES).into()
}
