//! The architecture check on a generated TypeScript project of 5,000 files in 50 slices.

use std::fmt::Write as _;
use std::fs;
use std::path::Path;

use criterion::{Criterion, criterion_group, criterion_main};
use ctx_review::architecture;

const SLICES: usize = 50;
const FILES: usize = 100;

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// About 4 KB: eight imports, by each kind of specifier, and thirty functions.
fn source(slice: usize, file: usize) -> String {
    let mut text =
        String::from("import { readFile } from 'node:fs';\nimport React from 'react';\n");
    for step in 1..=2 {
        let other = (slice + 1) % SLICES;
        let next = (file + step) % FILES;
        writeln!(text, "import {{ f0 as a{step} }} from './m{next}.js';").unwrap();
        writeln!(text, "import type {{ T as B{step} }} from '../s{other}/m{next}';").unwrap();
        writeln!(text, "export {{ f1 as c{step} }} from '@/s{other}/m{next}';").unwrap();
    }
    for number in 0..30 {
        let body = "items.filter((item) => item.size > limit).map((item) => item.name)";
        writeln!(
            text,
            "export function f{number}(items: B1[], limit: number) {{\n  return {body};\n}}"
        )
        .unwrap();
    }
    text
}

fn bench(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    write(&at(architecture::CONFIG), r#"{"architecture": {"diagram": "a.drawio", "root": "src"}}"#);
    write(&at("tsconfig.json"), r#"{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}"#);
    let mut cells = String::new();
    for slice in 0..SLICES {
        let other = (slice + 1) % SLICES;
        write!(cells, "<object concept='s{slice}'/><object assoc='s{slice}->s{other}'/>").unwrap();
        (0..FILES).for_each(|n| write(&at(&format!("src/s{slice}/m{n}.ts")), &source(slice, n)));
    }
    write(&at("a.drawio"), &format!("<mxGraphModel><root>{cells}</root></mxGraphModel>"));
    let check = || architecture::check(folder.path()).unwrap().unwrap();
    let first = check();
    let imports: usize = first.edges.iter().map(|edge| edge.imports).sum();
    assert_eq!((first.files, imports, first.problems.len()), (5_000, 20_000, 0));
    criterion.bench_function("architecture", |bencher| bencher.iter(check));
}

criterion_group! { name = benches; config = Criterion::default().sample_size(10); targets = bench }
criterion_main!(benches);
