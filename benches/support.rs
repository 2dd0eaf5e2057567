//! Checking answers against their sources, with and without the entailment model.
#![allow(
    missing_docs,
    reason = "criterion's macros make undocumented functions"
)]

mod data;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use metrics::SupportScorer;

fn support(criterion: &mut Criterion) {
    let sentences = data::sentences(2_000);
    // Without its last word a sentence is no quotation, so it has to be judged.
    let cases: Vec<(String, String)> = sentences
        .chunks(12)
        .map(|source| {
            (
                source.join(" "),
                source[0]
                    .rsplit_once(' ')
                    .map_or("", |(start, _)| start)
                    .to_owned(),
            )
        })
        .collect();
    let pairs: Vec<(&str, &str)> = cases
        .iter()
        .map(|(source, answer)| (&**source, &**answer))
        .collect();
    let with_model = SupportScorer::load_default().unwrap_or_else(|error| panic!("{error}"));
    let mut group = criterion.benchmark_group("support");
    group.sample_size(10);
    for (name, scorer, pairs) in [
        ("lexical", SupportScorer::lexical(), &pairs[..]),
        ("entailment", with_model, &pairs[..pairs.len().min(8)]),
    ] {
        group.throughput(Throughput::Elements(pairs.len() as u64));
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                scorer
                    .check_pairs(pairs)
                    .unwrap_or_else(|error| panic!("{error}"))
            })
        });
    }
    group.finish();
}

criterion_group!(benches, support);
criterion_main!(benches);
