//! Settings for a process that runs while the user edits them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ctx_core::Digest;

use crate::project::{self, Project, ProjectRules};
use crate::settings::{parse_own, read};
use crate::{Home, Settings, SettingsError, write_private};

/// The settings in force. While a file is invalid its last valid version holds, also after a
/// restart, so that a typing mistake never unmasks anything. If the file has never been valid,
/// nothing may be sent.
#[derive(Debug)]
pub struct SettingsWatch {
    home: Home,
    /// The text of each file as it was last read, or `None` for a file that could not be read.
    seen: Option<BTreeMap<PathBuf, Option<String>>>,
    settings: Settings,
    /// Folders whose projects apply beside those of the working folder.
    other_folders: Vec<PathBuf>,
    /// Rules that apply whatever has become of their files.
    held: ProjectRules,
    /// The held rules together with those of the files.
    project_rules: ProjectRules,
    error: Option<SettingsError>,
    /// The error in a file that has no valid earlier version.
    never_valid: Option<SettingsError>,
}

impl SettingsWatch {
    /// A watch that has the default settings until it is refreshed.
    pub fn new(home: Home) -> Self {
        Self {
            home,
            seen: None,
            settings: Settings::default(),
            other_folders: Vec::new(),
            held: ProjectRules::default(),
            project_rules: ProjectRules::default(),
            error: None,
            never_valid: None,
        }
    }

    /// From the next refresh on, `held` applies too, and so do the projects of `folders`.
    pub fn set_extra_rules(&mut self, folders: &[PathBuf], held: &ProjectRules) {
        self.other_folders = folders.into();
        if self.held != *held {
            self.held = held.clone();
            self.seen = None;
        }
    }

    /// What the projects add to the user's own settings.
    pub fn project_rules(&self) -> &ProjectRules {
        &self.project_rules
    }

    /// The settings in force.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// What is wrong with the files or variables, if anything is.
    pub fn error(&self) -> Option<&SettingsError> {
        self.never_valid.as_ref().or(self.error.as_ref())
    }

    /// What is wrong with a file that has never been valid. What it keeps private is not known.
    pub fn never_valid(&self) -> Option<&SettingsError> {
        self.never_valid.as_ref()
    }

    /// Reads the files that apply in `folder` again, and parses them if they have changed.
    pub fn refresh(&mut self, folder: &Path) {
        let own = self.home.settings_path();
        let folders = self.other_folders.iter().map(PathBuf::as_path).chain([folder]);
        let projects: BTreeSet<PathBuf> = folders.flat_map(project::files).collect();
        let texts = projects.iter().chain([&own]).map(|path| (path.clone(), read(path).ok()));
        let texts = Some(texts.collect());
        if texts == self.seen {
            return;
        }
        self.seen = texts;
        self.error = None;
        self.never_valid = None;
        self.settings = self.read_or_last_valid(&own, parse_own);
        match self.home.settings() {
            Ok(settings) => self.settings = settings,
            Err(error) => self.error = Some(error),
        }
        self.project_rules = self.held.clone();
        for path in projects {
            let project = self.read_or_last_valid(&path, Project::parse);
            self.project_rules.merge(&project.rules);
            project.restrain_pruning(&path, &mut self.settings);
        }
        self.project_rules.tighten(&mut self.settings);
    }

    /// The file at `path`, or else its last valid version, or else the defaults.
    fn read_or_last_valid<T: Default>(
        &mut self,
        path: &Path,
        parse: fn(&Path, &str) -> Result<T, SettingsError>,
    ) -> T {
        let name = Digest::of_bytes("path", path.as_os_str().as_encoded_bytes()).to_string();
        let copy = self.home.data.join("last-valid").join(format!("{}.toml", &name[..16]));
        let kept = read(&copy).unwrap_or_default();
        let text = read(path).map_err(SettingsError::from);
        match text.and_then(|text| Ok((parse(path, &text)?, text))) {
            Ok((parsed, text)) => {
                if text != kept && self.home.data_folder("last-valid").is_ok() {
                    let _ = write_private(&copy, text.as_bytes());
                }
                parsed
            }
            Err(error) => {
                let earlier = parse(&copy, &kept).ok().filter(|_| !kept.trim().is_empty());
                let slot = if earlier.is_some() { &mut self.error } else { &mut self.never_valid };
                slot.get_or_insert(error);
                earlier.unwrap_or_default()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use ctx_egress::Network;

    use super::*;

    #[test]
    fn an_invalid_file_keeps_the_last_valid_settings_and_a_project_only_tightens() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        let restarted = |own: &str, project: &str| {
            std::fs::write(home.settings_path(), own).unwrap();
            std::fs::write(folder.path().join(".ctx.toml"), project).unwrap();
            let mut watch = SettingsWatch::new(home.clone());
            watch.refresh(&folder.path().join("sub"));
            let Settings { mask, egress, .. } = watch.settings().clone();
            assert_eq!(
                (mask.terms.join(" "), mask.allow.len(), egress.network),
                ("a b".into(), 0, Network::Offline)
            );
            assert!(watch.never_valid().is_none());
            watch.error.map(|error| error.to_string())
        };
        let (own, project) = (
            "mask.terms = ['a']\negress.network = 'offline'",
            "mask.terms = ['b']\negress.network = 'online'",
        );
        assert_eq!(restarted(own, project), None);
        assert!(restarted("mask.terms = [", project).unwrap().contains("settings.toml, line 1"));
        assert!(restarted(own, "mask.allow = ['a']").unwrap().contains("unknown field `allow`"));
    }

    #[test]
    fn a_file_that_has_never_been_valid_is_not_passed_over() {
        for name in ["settings.toml", ".ctx.toml"] {
            let folder = tempfile::tempdir().unwrap();
            let mut watch = SettingsWatch::new(Home::at(folder.path()));
            let mut fault = |text: &str| {
                std::fs::write(folder.path().join(name), text).unwrap();
                watch.refresh(folder.path());
                watch.never_valid().map(ToString::to_string)
            };
            assert_eq!(fault(""), None);
            assert!(fault("\n[mask]\nterm = ['a']").unwrap().contains(&format!("{name}, line 3")));
            assert_eq!(fault("\n[mask]\nterms = ['a']"), None);
        }
    }
}
