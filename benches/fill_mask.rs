//! Closed-book fill-mask with BERT-base.

mod data;
mod lengths;

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use kelm_bert::{Cloze, DEFAULT_MODEL, MASK, MaskFiller};

fn blank_middle_word(sentence: &str) -> String {
    let mut words: Vec<&str> = sentence.split_whitespace().collect();
    let middle = words.len() / 2;
    words[middle] = MASK;
    words.join(" ")
}

fn fill_mask(criterion: &mut Criterion) {
    let sentences: Vec<String> = data::sentences(128)
        .iter()
        .map(|sentence| blank_middle_word(sentence))
        .collect();
    lengths::bench(
        criterion,
        "fill_mask",
        DEFAULT_MODEL,
        &sentences,
        MASK,
        |bert, texts| {
            let clozes: Vec<Cloze> = texts.iter().map(|text| Cloze::new(text)).collect();
            black_box(bert.fill(&clozes, 5).unwrap());
        },
    );
}

criterion_group!(benches, fill_mask);
criterion_main!(benches);
