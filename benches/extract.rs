//! Extraction from texts that are already parsed.

mod data;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use svo_extract::{ClauseExtractor, Doc, Extractor, Parser, PlainSvo, Spans, Triple};

fn extract(criterion: &mut Criterion) {
    let parser = Parser::english().unwrap_or_else(|error| panic!("{error}"));
    let parse = |texts: &[String]| parser.parse_all(texts).unwrap();
    let articles = parse(
        &data::documents()
            .into_iter()
            .map(|document| document.text)
            .collect::<Vec<_>>(),
    );
    let endless = |opening: &str, piece: &str| parse(&[opening.to_owned() + &piece.repeat(2000)]);
    let list = endless("The box holds ", "nails, screws, ");
    let nested = endless("This is ", "the cat that chased the rat that ate ");

    let compact = ClauseExtractor::new();
    let reliable = compact.clone().with_min_confidence(Triple::RELIABLE);
    let full = ClauseExtractor::for_spans(Spans::Full);
    let cases: [(&str, &dyn Extractor, &[Doc]); 6] = [
        ("articles/compact", &compact, &articles),
        ("articles/compact, reliable only", &reliable, &articles),
        ("articles/full", &full, &articles),
        ("articles/plain rule", &PlainSvo, &articles),
        ("endless list", &compact, &list),
        ("endless nesting", &compact, &nested),
    ];
    let mut group = criterion.benchmark_group("extract");
    group.sample_size(10);
    for (name, extractor, docs) in cases {
        group.throughput(Throughput::Elements(
            docs.iter().map(|doc| doc.len() as u64).sum(),
        ));
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                docs.iter()
                    .map(|doc| extractor.extract(doc).len())
                    .sum::<usize>()
            });
        });
    }
    group.finish();
}

criterion_group!(benches, extract);
criterion_main!(benches);
