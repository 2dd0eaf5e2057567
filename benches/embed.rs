//! Sentence embeddings with MiniLM.

mod data;
mod lengths;

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use kelm_bert::Embedder;

fn embed(criterion: &mut Criterion) {
    let model = "sentence-transformers/all-MiniLM-L6-v2";
    lengths::bench(
        criterion,
        "embed",
        model,
        &data::sentences(512),
        ".",
        |bert, texts| {
            let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
            black_box(bert.embed(&texts).unwrap());
        },
    );
}

criterion_group!(benches, embed);
criterion_main!(benches);
