//! The clock of a program under test, which libfaketime sets forward.

use std::time::Duration;

/// The variables that have a program, and all that it starts, see the time so far `ahead`.
pub(crate) fn set_forward(ahead: Duration) -> Vec<(String, String)> {
    let folders = std::fs::read_dir("/usr/lib").unwrap().flatten();
    let mut libraries = folders.map(|folder| folder.path().join("faketime/libfaketimeMT.so.1"));
    let library =
        libraries.find(|library| library.is_file()).expect("install the package faketime");
    vec![
        ("LD_PRELOAD".into(), library.display().to_string()),
        ("FAKETIME".into(), format!("+{}", ahead.as_secs())),
        ("FAKETIME_DONT_FAKE_MONOTONIC".into(), "1".into()),
    ]
}
