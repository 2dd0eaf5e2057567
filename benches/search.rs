//! Indexing, updating one document, and one query through each retriever.
#![allow(
    missing_docs,
    reason = "criterion's macros make undocumented functions"
)]

mod data;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use rag::{Models, Query, Strategy};

fn or_stop<T>(result: rag::Result<T>) -> T {
    result.unwrap_or_else(|error| panic!("{error}"))
}

fn search(criterion: &mut Criterion) {
    let (models, documents, sentences) =
        (Models::default(), data::documents(), data::sentences(200));
    let builder = or_stop(models.index());
    let build = || {
        let index = or_stop(builder.clone().in_memory());
        or_stop(index.sync(&documents));
        index
    };
    let index = build();
    let mut group = criterion.benchmark_group("search");
    group.sample_size(10);
    group.throughput(Throughput::Elements(index.passage_count() as u64));
    group.bench_function("index", |bencher| bencher.iter(build));

    group.throughput(Throughput::Elements(1));
    for strategy in Strategy::ALL {
        let (retriever, mut texts) = (
            or_stop(models.retriever(&index, strategy)),
            sentences.iter().cycle(),
        );
        group.bench_function(strategy.to_string(), |bencher| {
            bencher.iter(|| {
                texts
                    .next()
                    .map(|text| or_stop(retriever.search(&Query::new(text))))
            })
        });
    }
    let (mut changed, mut edition) = (documents[0].clone(), 0);
    group.bench_function("update one document", |bencher| {
        bencher.iter(|| {
            edition += 1;
            changed.metadata.insert("edition".into(), edition.into());
            or_stop(index.add(std::slice::from_ref(&changed)))
        })
    });
    group.finish();
}

criterion_group!(benches, search);
criterion_main!(benches);
