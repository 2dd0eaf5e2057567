//! Reading and aligning two ontologies: those of `KELM_BENCH_ONTOLOGIES`, written like `PATH`, else the samples.
#![allow(
    missing_docs,
    clippy::unwrap_used,
    reason = "a bench has no interface and stops on any failure"
)]

use std::env;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use onto_align::{DefaultMatcher, Matcher, Ontology, SubsumptionFinder};

fn align(criterion: &mut Criterion) {
    let samples = "samples/ontologies/symptoms.obo:samples/ontologies/findings.ttl";
    let paths: Vec<_> =
        env::split_paths(&env::var_os("KELM_BENCH_ONTOLOGIES").unwrap_or(samples.into())).collect();
    let read = || [0, 1].map(|side| Ontology::read(&paths[side]).unwrap());
    let [source, target] = read();
    let plain = DefaultMatcher::default();
    let with_model = plain.clone().with_default_embedder().unwrap();
    let alignment = plain.align(&source, &target).unwrap();

    let mut group = criterion.benchmark_group("align");
    group
        .sample_size(10)
        .throughput(Throughput::Elements((source.len() + target.len()) as u64));
    group.bench_function("read", |b| b.iter(read));
    for (name, matcher) in [("without a model", &plain), ("with MiniLM", &with_model)] {
        group.bench_function(name, |b| {
            b.iter(|| matcher.align(&source, &target).unwrap())
        });
    }
    group.bench_function("repair", |b| {
        b.iter(|| alignment.clone().repair(&source, &target))
    });
    let finder = SubsumptionFinder::new(&plain);
    group.bench_function("subsumptions", |b| {
        b.iter(|| {
            finder
                .extend(&mut alignment.clone(), &source, &target)
                .unwrap()
        })
    });
    group.finish();
}

criterion_group!(benches, align);
criterion_main!(benches);
