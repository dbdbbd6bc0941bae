//! The seeds, and every input that fuzzing has found a fault with.

use std::fs;

#[test]
fn no_seed_or_prefix_of_one_shows_a_fault() {
    for (name, target) in ctx_fuzz::TARGETS {
        let seeds = fs::read_dir(format!("{}/seeds/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        for seed in seeds.map(|entry| entry.unwrap().path()) {
            println!("{}", seed.display());
            let bytes = fs::read(seed).unwrap();
            (1..=8).for_each(|eighths| target(&bytes[..bytes.len() * eighths / 8]));
        }
    }
}
