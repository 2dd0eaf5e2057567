//! Loading the parser, and parsing articles, sentences and one long text.

mod data;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use kelm_parse::{Doc, Parser};

fn load() -> Parser {
    Parser::english().unwrap_or_else(|error| panic!("{error}"))
}

fn parse(criterion: &mut Criterion) {
    let articles: Vec<String> = data::documents()
        .into_iter()
        .map(|document| document.text)
        .collect();
    let sentences = data::sentences(2000);
    let joined = vec![articles.join("\n\n")];
    let one_thread = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    let all_threads = rayon::ThreadPoolBuilder::new().build().unwrap();

    let mut group = criterion.benchmark_group("parse");
    group.sample_size(10);
    group.bench_function("load", |bencher| bencher.iter(load));
    for (name, texts, pool, entities) in [
        ("articles/one thread", &articles, &one_thread, true),
        (
            "articles/one thread, no entities",
            &articles,
            &one_thread,
            false,
        ),
        ("articles/all threads", &articles, &all_threads, true),
        ("sentences/one thread", &sentences, &one_thread, true),
        ("one long text/all threads", &joined, &all_threads, true),
    ] {
        let tokens = load()
            .parse_all(texts)
            .unwrap()
            .iter()
            .map(Doc::len)
            .sum::<usize>();
        group.throughput(Throughput::Elements(tokens as u64));
        // A parser remembers the words it has seen, so each run gets a new one.
        group.bench_function(name, |bencher| {
            bencher.iter_batched_ref(
                || load().with_entities(entities),
                |parser| pool.install(|| parser.parse_all(texts).unwrap()),
                criterion::BatchSize::PerIteration,
            );
        });
    }
    let (parser, mut next) = (load(), sentences.iter().cycle());
    group.throughput(Throughput::Elements(1));
    group.bench_function("one sentence of known words", |bencher| {
        bencher.iter(|| parser.parse(next.next().unwrap()).unwrap());
    });
    group.finish();
}

criterion_group!(benches, parse);
criterion_main!(benches);
