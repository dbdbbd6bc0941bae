//! Takes the place of `code` in a build without the feature `imports`. No check can then pass.

use std::path::Path;

use super::config::Config;
use super::imports::Code;
use super::{CheckError, Diagram};

pub(super) fn is_source(_name: &str) -> bool {
    false
}

pub(super) fn read(
    _project: &Path,
    _config: &Config,
    _diagram: &Diagram,
    _is_drawing: bool,
) -> Result<Code, CheckError> {
    Err(CheckError::NoParsers)
}
