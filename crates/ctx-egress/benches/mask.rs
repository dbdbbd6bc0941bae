//! The speed of masking, on this workspace's own source and on awkward input.
#![expect(clippy::disallowed_methods, reason = "the benchmark reads its input")]

use std::path::Path;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use ctx_egress::{Key, Masker, Private};

const MB: usize = 1_000_000;

fn source(folder: &Path, text: &mut Vec<u8>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            source(&path, text);
        } else {
            text.extend(std::fs::read(path).unwrap());
        }
    }
}

fn masking(c: &mut Criterion) {
    let mut masker = Masker::new(Key::new([1; 32]), &Private::default()).unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..3 {
        let value: String = (0..32).map(|_| rng.alphanumeric()).collect();
        masker.learn_variable(b"API_KEY", value.as_bytes());
    }
    let mut code = Vec::new();
    source(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/..")), &mut code);
    let awkward =
        b"sk-sk-token=token=key:\"a://b:c@eyJ.-----BEGIN PRIVATE KEY-----password=Bearer ";
    let mut group = c.benchmark_group("mask");
    group.sampling_mode(SamplingMode::Flat).sample_size(10).warm_up_time(Duration::from_secs(1));
    for (name, unit, size) in [
        ("code", &code[..], 10 * MB),
        ("line", awkward, 5 * MB),
        ("line-tenfold", awkward, 50 * MB),
    ] {
        let text: Vec<u8> = unit.iter().copied().cycle().take(size).collect();
        group.throughput(Throughput::BytesDecimal(size as u64));
        group.bench_function(name, |b| b.iter(|| masker.replace(&text, &masker.find(&text))));
    }
}

criterion_group!(benches, masking);
criterion_main!(benches);
