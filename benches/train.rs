//! Steps of masked-word and next-sentence training on BERT-base, in pieces a second.
#![allow(missing_docs, clippy::unwrap_used)]

mod data;

use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use kelm_bert::train::{Adaptation, HeadTask, Settings, Trainable, Trainer, sentences};
use kelm_bert::{DEFAULT_MODEL, Options};

fn train(criterion: &mut Criterion) {
    const BATCH: usize = 16;
    let documents: Vec<Vec<String>> = data::documents()
        .iter()
        .map(|document| sentences(&document.text))
        .collect();
    let mut group = criterion.benchmark_group("train");
    group
        .sample_size(10)
        .sampling_mode(SamplingMode::Flat)
        .throughput(Throughput::Elements(1000));
    for (name, frozen_layers) in [("all layers", 0), ("two layers above cached ones", 10)] {
        // Built at first use, so that listing or filtering the benches loads no model.
        let mut trainer = None;
        group.bench_function(name, |bencher| {
            let trainer = trainer.get_or_insert_with(|| {
                let mut model = Trainable::load(DEFAULT_MODEL, &Options::default()).unwrap();
                let options = Adaptation {
                    validation_share: 0.0,
                    ..Adaptation::default()
                };
                let task = HeadTask::adaptation(
                    &mut model,
                    &documents[..documents.len().min(8)],
                    None,
                    &options,
                )
                .unwrap();
                let settings = Settings {
                    steps: Some(1_000_000),
                    batch_size: BATCH,
                    frozen_layers,
                    ..Settings::default()
                };
                Trainer::new(model, task, settings).unwrap()
            });
            // Steps differ in size, so an iteration is one step's time for a thousand pieces.
            bencher.iter_custom(|steps| {
                let mut step = || {
                    trainer
                        .step()
                        .map(|step| step.seconds * 1000.0 / step.pieces as f64)
                        .unwrap()
                };
                Duration::from_secs_f64((0..steps).map(|_| step()).sum())
            });
        });
    }
    group.finish();
}

criterion_group!(benches, train);
criterion_main!(benches);
