//! Building, updating, querying, saving and loading a graph.
#![allow(
    missing_docs,
    clippy::unwrap_used,
    clippy::panic,
    reason = "a bench has no interface and stops on any failure"
)]

mod data;

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use kg_build::{Format, GraphBuilder, KnowledgeGraph};

fn graph(criterion: &mut Criterion) {
    let documents = data::documents();
    let builder = GraphBuilder::english().unwrap();
    let mut graph = builder.build(&documents).unwrap();
    let words = documents
        .iter()
        .map(|document| document.text.split_whitespace().count() as u64);

    let mut group = criterion.benchmark_group("graph");
    group
        .sample_size(10)
        .throughput(Throughput::Elements(words.sum()));
    group.bench_function("build", |b| b.iter(|| builder.build(&documents).unwrap()));
    group.bench_function("link records", |b| b.iter(|| graph.select(|_| true)));
    for (name, format) in [
        ("json", Format::Json),
        ("graphml", Format::GraphMl),
        ("turtle", Format::Turtle),
        ("html", Format::Html),
    ] {
        group.bench_function(format!("write {name}"), |b| {
            b.iter(|| graph.write(format, &mut Vec::new()).unwrap())
        });
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("graph.json");
    graph.save(&file).unwrap();
    group.bench_function("load", |b| b.iter(|| KnowledgeGraph::load(&file).unwrap()));

    group.throughput(Throughput::Elements(1));
    let mut by_length: Vec<_> = documents.iter().collect();
    by_length.sort_by_key(|document| document.text.len());
    let median = by_length[by_length.len() / 2];
    group.bench_function("analyse one document", |b| {
        b.iter(|| builder.analyse(median).unwrap())
    });
    let record = graph.remove(&median.id).unwrap();
    group.bench_function("replace one record", |b| {
        b.iter(|| graph.insert(record.clone()).unwrap())
    });

    let sentences = data::sentences(200);
    group.throughput(Throughput::Elements(sentences.len() as u64));
    group.bench_function("find entities in sentences", |b| {
        b.iter(|| {
            sentences
                .iter()
                .for_each(|text| drop(black_box(graph.mentions_in(text))))
        });
    });
    group.finish();
}

criterion_group!(benches, graph);
criterion_main!(benches);
