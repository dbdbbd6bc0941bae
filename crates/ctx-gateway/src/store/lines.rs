//! Small files of lines, by which one process tells another something. Losing one loses no text.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::Path;

pub(super) fn lines(path: &Path) -> Vec<String> {
    fs::read_to_string(path).unwrap_or_default().lines().map(String::from).collect()
}

/// A reader can do without the line, so a failure here stops nothing.
pub(super) fn add_line(path: &Path, line: &str) {
    let _ = path.parent().map(ctx_home::create_private_folder);
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.create(true).append(true).open(path);
    let _ = file.and_then(|mut file| file.write_all(format!("{line}\n").as_bytes()));
}
