//! The time and peak memory of the whole process on large inputs, on a tenth of each, and on tiny ones.
#![expect(clippy::print_stdout, reason = "it prints its figures")]

use std::fmt::Write as _;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

/// Writes an input of this many tenths into a folder.
type Make = fn(&Path, usize);

const CASES: [(&str, &str, Make); 3] =
    [("log", "replay .", log), ("logs", "replay .", logs), ("tree", "compile .", tree)];

fn main() {
    // A child's peak memory starts from its parent's, so another process makes the inputs.
    if let [_, name, tenths, folder] = &std::env::args().collect::<Vec<_>>()[..] {
        return CASES.iter().find(|case| case.0 == name).unwrap().2(
            folder.as_ref(),
            tenths.parse().unwrap(),
        );
    }
    for (name, arguments, _) in CASES {
        let [small, large] = ["1", "10"].map(|tenths| {
            let folder = tempfile::tempdir().unwrap();
            let mut maker = Command::new(std::env::current_exe().unwrap());
            assert!(maker.args([name, tenths]).arg(folder.path()).status().unwrap().success());
            let mut runs = [(); 3].map(|()| measure(folder.path(), arguments));
            runs.sort_by(|a, b| a.0.total_cmp(&b.0));
            runs[1]
        });
        println!(
            "{name}: {:.2} s and {:.0} MiB; a tenth: {:.2} s and {:.0} MiB",
            large.0, large.1, small.0, small.1
        );
        println!("{name}-time {:.1}\n{name}-memory {:.1}", large.0 / small.0, large.1 / small.1);
    }
    println!("start-mask {:.1}", start("mask", "PORT=80\n"));
}

/// The milliseconds that a command takes for a short `input`.
fn start(arguments: &str, input: &str) -> f64 {
    let home = tempfile::tempdir().unwrap();
    let file = home.path().join("input");
    fs::write(&file, input).unwrap();
    let mut runs = [(); 51].map(|()| {
        let (start, mut ctx) = (Instant::now(), Command::new(env!("CARGO_BIN_EXE_ctx")));
        ctx.args(arguments.split(' ')).env("CTX_HOME", home.path());
        assert!(ctx.stdin(fs::File::open(&file).unwrap()).output().unwrap().status.success());
        start.elapsed()
    });
    runs.sort();
    runs[runs.len() / 2].as_secs_f64() * 1e3
}

/// Seconds and mebibytes.
fn measure(folder: &Path, arguments: &str) -> (f64, f64) {
    let (home, start) = (tempfile::tempdir().unwrap(), Instant::now());
    let mut ctx = Command::new(env!("CARGO_BIN_EXE_ctx"));
    ctx.args(arguments.split(' ')).current_dir(folder).env("CTX_HOME", home.path());
    let used = ctx.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap().wait4().unwrap();
    assert!(used.status.success());
    (start.elapsed().as_secs_f64(), used.rusage.maxrss as f64 / f64::from(1 << 20))
}

/// The scripted sample, which is never compacted, at 20 MB a tenth.
fn log(folder: &Path, tenths: usize) {
    let (text, size) = (ctx_logs::sample::log(6_000 * tenths), 20_000_000 * tenths);
    let end = size + text.as_bytes()[size..].iter().position(|&byte| byte == b'\n').unwrap();
    fs::write(folder.join("log.jsonl"), &text[..=end]).unwrap();
}

fn logs(folder: &Path, tenths: usize) {
    let text = ctx_logs::sample::log(100);
    (0..200 * tenths)
        .for_each(|number| fs::write(folder.join(format!("{number}.jsonl")), &text).unwrap());
}

/// 5,000 files a tenth, all different, of about 2 KB each.
fn tree(folder: &Path, tenths: usize) {
    for number in 0..5_000 * tenths {
        let (inner, mut text) = (folder.join(format!("part{}", number / 100)), String::new());
        for line in 0..30 {
            writeln!(
                text,
                "pub fn item_{number}_{line}(size: usize) -> usize {{ size * {line} + {number} }}"
            )
            .unwrap();
        }
        fs::create_dir_all(&inner).unwrap();
        fs::write(inner.join(format!("{number}.rs")), text).unwrap();
    }
}
