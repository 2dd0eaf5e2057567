//! Times a model on real sentences in each precision, and on texts of fixed lengths.

use criterion::{Criterion, SamplingMode, Throughput};
use kelm_bert::{Bert, Model, Options, Precision};

/// Pieces in a batch of fixed-length texts.
const BATCH_PIECES: usize = 2048;

/// Runs `task` on one thread a core. Each text of fixed length ends in `last_piece`.
pub fn bench(
    criterion: &mut Criterion,
    name: &str,
    model: &str,
    sentences: &[String],
    last_piece: &str,
    task: fn(&Bert, &[String]),
) {
    let load = |precision| {
        Bert::load(
            model,
            &Options {
                precision,
                ..Options::default()
            },
        )
    };
    let mut group = criterion.benchmark_group(name);
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    group.bench_function("load and answer", |bencher| {
        bencher.iter(|| task(&load(Precision::Auto).unwrap(), &sentences[..1]));
    });

    group.throughput(Throughput::Elements(sentences.len() as u64));
    for precision in [
        Precision::Auto,
        Precision::Int8,
        Precision::Bf16,
        Precision::Fp32,
    ] {
        match load(precision) {
            Err(error @ kelm_bert::Error::Precision { .. }) => eprintln!("{error}"),
            loaded => {
                let bert = loaded.unwrap();
                group.bench_function(format!("sentences/{precision}"), |bencher| {
                    bencher.iter(|| task(&bert, sentences))
                });
            }
        }
    }

    let bert = load(Precision::Auto).unwrap();
    for length in [8, 32, 128, bert.window()] {
        let mut words = "the old ship and a red moon".split(' ').cycle();
        let mut text = || {
            let words: Vec<&str> = words.by_ref().take(length - 3).collect();
            format!("{} {last_piece}", words.join(" "))
        };
        let texts: Vec<String> = (0..BATCH_PIECES / length).map(|_| text()).collect();
        for (label, texts) in [("batch", &texts[..]), ("one text", &texts[..1])] {
            group.throughput(Throughput::Elements(texts.len() as u64));
            group.bench_function(format!("{length} pieces/{label}"), |bencher| {
                bencher.iter(|| task(&bert, texts))
            });
        }
    }
    group.finish();
}
