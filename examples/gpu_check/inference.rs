//! Filling masks, embedding and next-sentence prediction.

use std::time::Instant;

use kelm_bert::{Bert, Cloze, Device, Embedder, MASK, MaskFiller, NextSentence, Pair, Precision};

use crate::cli::Result;
use crate::report::Report;
use crate::seeded::{Model, REFERENCE};

const TASKS: [&str; 3] = [
    "fill-mask log probabilities",
    "embeddings",
    "next-sentence probabilities",
];
const RUNS: usize = 4;

fn questions(model: &Model, lengths: &[usize]) -> Vec<String> {
    model
        .texts(lengths, 3)
        .into_iter()
        .map(|text| text + MASK)
        .collect()
}

/// The numbers that each of [`TASKS`] gives.
fn outputs(model: &Model, bert: &Bert) -> Result<[Vec<f64>; 3]> {
    let lengths = [model.mixed_lengths(24), vec![4, 255, 255, 9, 130, 200]].concat();
    let (questions, texts) = (questions(model, &lengths), model.texts(&lengths, 2));
    let candidates = ["w100", "w2000", "w30000"];
    let clozes: Vec<Cloze<'_>> = questions
        .iter()
        .map(|text| Cloze::new(text).with_candidates(&candidates))
        .collect();
    let filled = bert.fill(&clozes, 5)?;
    let best = filled
        .iter()
        .flat_map(|filled| &filled.answers)
        .map(|answer| answer.probability.ln());
    let asked = filled
        .iter()
        .flat_map(|filled| &filled.candidates)
        .map(|candidate| candidate.log_probability);
    let vectors = bert.embed(&texts.iter().map(String::as_str).collect::<Vec<_>>())?;
    let pairs: Vec<Pair<'_>> = texts
        .windows(2)
        .map(|two| Pair::new(&two[0], &two[1]))
        .collect();
    let outputs = [
        best.chain(asked).collect(),
        vectors.into_iter().collect(),
        bert.follows(&pairs)?,
    ];
    Ok(outputs.map(|values: Vec<f32>| values.into_iter().map(f64::from).collect()))
}

pub fn check(model: &Model, report: &mut Report<'_>) -> Result<()> {
    let expected = outputs(model, &Bert::load(&model.folder, &REFERENCE)?)?;
    let default_limit = if model.device == Device::Cpu {
        1e-1
    } else {
        2e-2
    };
    for (precision, limit) in [
        (Precision::Fp32, 1e-3),
        (Precision::Bf16, 1e-1),
        (Precision::Auto, default_limit),
    ] {
        if model.options(precision) == REFERENCE {
            continue;
        }
        let bert = Bert::load(&model.folder, &model.options(precision))?;
        let found = outputs(model, &bert)?;
        for ((task, expected), found) in TASKS.iter().zip(&expected).zip(found) {
            let name = format!("{task} in {}", bert.backend());
            report.check(&name, expected, &found, limit)?;
        }
    }
    Ok(())
}

/// From text to the five best answers, so tokenizing counts against us and not against the peer.
pub fn time(model: &Model, report: &mut Report<'_>) -> Result<()> {
    let bert = Bert::load(&model.folder, &model.options(Precision::Auto))?;
    let mut time = |name: &str, calls: &[Vec<usize>], runs: usize| {
        let questions: Vec<_> = calls.iter().map(|call| questions(model, call)).collect();
        let clozes: Vec<Vec<Cloze<'_>>> = questions
            .iter()
            .map(|call| call.iter().map(|text| Cloze::new(text)).collect())
            .collect();
        let mut fastest = f64::INFINITY;
        for _ in 0..runs {
            let start = Instant::now();
            for call in &clozes {
                bert.fill(call, 5)?;
            }
            fastest = fastest.min(start.elapsed().as_secs_f64());
        }
        report.timing("fill-mask", name, calls, fastest)
    };
    let count = 128 * model.scale();
    let lengths = model.mixed_lengths(2 * count);
    let (repeated, unseen) = lengths.split_at(count);
    time("mixed lengths", &[repeated.to_vec()], RUNS)?;
    // Some GPU kernels are compiled for each new shape, which the fastest of several runs hides.
    time("mixed lengths, first run", &[unseen.to_vec()], 1)?;
    for length in [8, 32, 128, 512] {
        let call = vec![length; 2048 * model.scale() / length];
        time(&format!("length {length}"), &[call], RUNS)?;
    }
    time("one query at a time", &vec![vec![32]; 20], RUNS)
}
