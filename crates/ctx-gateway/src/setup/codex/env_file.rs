//! Codex's `.env`, whose variables it sets as it starts. One line there keeps its requests to the
//! gateway from going to a proxy, which would get them before they are masked.

use std::path::PathBuf;

use ctx_home::Environment;

use super::file::{codex_folder, remove_if_there, write_keeping_mode};
use crate::network::PROXIES;
use crate::setup::context::text_of;
use crate::setup::error::SetupError;

const LINE: &str = r#"NO_PROXY="127.0.0.1,${NO_PROXY},${no_proxy}" # Added by ctx, whose gateway is on this machine."#;

fn path() -> Result<PathBuf, SetupError> {
    Ok(codex_folder()?.join(".env"))
}

/// Whether the file names a proxy.
pub(super) fn sets_proxy() -> bool {
    let text = path().and_then(|path| text_of(&path)).ok().flatten().unwrap_or_default();
    let names = text.lines().filter_map(|line| line.split_once('=')).map(|(name, _)| name);
    names.map(|name| name.trim().trim_start_matches("export ")).any(|name| PROXIES.contains(&name))
}

/// Whether Codex would have a proxy if it were started with `environment`.
pub(super) fn has_proxy(environment: &Environment) -> bool {
    sets_proxy() || PROXIES.iter().any(|name| environment.get(name).is_some())
}

pub(super) fn has_exception() -> bool {
    let text = path().and_then(|path| text_of(&path));
    text.is_ok_and(|text| text.is_some_and(|text| text.contains(LINE)))
}

/// Makes ctx's line the file's last, so that it extends a `NO_PROXY` of the user's own.
pub(super) fn add_exception() -> Result<PathBuf, SetupError> {
    let path = path()?;
    let own = without_line(&text_of(&path)?.unwrap_or_default());
    let end = if own.contains("\r\n") { "\r\n" } else { "\n" };
    // The line ends as the file did, so that taking it out leaves the same bytes.
    let text = if own.is_empty() || own.ends_with('\n') {
        [&own, LINE, end].concat()
    } else {
        [&own, end, LINE].concat()
    };
    write_keeping_mode(&path, &text)?;
    Ok(path)
}

/// Takes ctx's line out. Returns the file's path if the line was there.
pub(super) fn remove_exception() -> Result<Option<PathBuf>, SetupError> {
    let path = path()?;
    let Some(text) = text_of(&path)?.filter(|text| text.contains(LINE)) else { return Ok(None) };
    match without_line(&text).as_str() {
        "" => remove_if_there(&path)?,
        own => write_keeping_mode(&path, own)?,
    }
    Ok(Some(path))
}

fn without_line(text: &str) -> String {
    let own: String = text.split_inclusive('\n').filter(|line| line.trim_end() != LINE).collect();
    if text.ends_with(LINE) { own.trim_end_matches(['\r', '\n']).into() } else { own }
}
