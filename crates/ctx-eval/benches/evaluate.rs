//! One whole run of the corpus.

use criterion::{Criterion, criterion_group, criterion_main};

fn evaluate(c: &mut Criterion) {
    c.bench_function("evaluate", |b| b.iter(|| ctx_eval::evaluate().unwrap()));
}

criterion_group!(benches, evaluate);
criterion_main!(benches);
