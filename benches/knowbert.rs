//! KnowBERT's fill-mask, linking included, beside the BERT under it.
#![allow(
    missing_docs,
    clippy::unwrap_used,
    clippy::panic,
    reason = "a bench has no interface and stops on any failure"
)]

mod data;

use std::sync::Arc;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use kelm_bert::{Bert, Cloze, DEFAULT_MODEL, MASK, MaskFiller, Options, Progress};
use kg_build::GraphBuilder;
use knowbert::{FactTraining, GraphBase};

fn knowbert(criterion: &mut Criterion) {
    let documents = data::documents();
    let graph = GraphBuilder::english().unwrap().build(&documents).unwrap();
    let base = || Arc::new(GraphBase::new(&graph).unwrap());
    let bert = Bert::load(DEFAULT_MODEL, &Options::default()).unwrap();
    let training = FactTraining {
        clozes: 200,
        steps: 200,
        seed: 0,
    };
    let (model, _) = training
        .train(bert, base(), &documents, &Progress::default())
        .unwrap();

    let blank = |sentence: &String| Some(format!("{} {MASK}.", sentence.rsplit_once(' ')?.0));
    let texts: Vec<String> = data::sentences(100)
        .iter()
        .filter(|text| !text.contains('['))
        .filter_map(blank)
        .collect();
    let clozes: Vec<Cloze> = texts.iter().map(|text| Cloze::new(text)).collect();
    let mut group = criterion.benchmark_group("knowbert");
    group
        .sample_size(10)
        .throughput(Throughput::Elements(clozes.len() as u64));
    group.bench_function("plain BERT", |b| {
        b.iter(|| model.bert().fill(&clozes, 5).unwrap())
    });
    group.bench_function("fact attention", |b| {
        b.iter(|| model.fill(&clozes, 5).unwrap())
    });
    group.throughput(Throughput::Elements(1));
    group.bench_function("take in a changed graph", |b| {
        b.iter(|| model.reading(base()).unwrap())
    });
    group.finish();
}

criterion_group!(benches, knowbert);
criterion_main!(benches);
