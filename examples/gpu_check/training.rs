//! Steps of masked-word and next-sentence training.

use kelm_bert::network::HeadKind;
use kelm_bert::train::{Example, HeadTask, Masking, Settings, Target, Trainable, Trainer};
use kelm_bert::{Options, Precision};

use crate::cli::Result;
use crate::report::Report;
use crate::seeded::{Model, REFERENCE};

const HEADS: [HeadKind; 2] = [HeadKind::MaskedWord, HeadKind::NextSentence];

fn trainer(
    model: &Model,
    options: &Options,
    dropout: f64,
    examples: usize,
    settings: Settings,
) -> Result<Trainer<HeadTask>> {
    let mut trainable = Trainable::load(&model.folder, options)?;
    trainable.set_dropout(dropout)?;
    HEADS
        .into_iter()
        .try_for_each(|head| trainable.add_head(head, model.seed))?;
    let tokenizer = trainable.tokenizer();
    let mut pairs = Vec::new();
    for (class, two) in [0, 1]
        .into_iter()
        .cycle()
        .zip(model.texts(&model.mixed_lengths(2 * examples), 2).chunks(2))
    {
        let sequence = tokenizer.sequence(
            &tokenizer.pieces(&two[0])?,
            Some(&tokenizer.pieces(&two[1])?),
        );
        pairs.push(Example::new(
            sequence,
            vec![Target {
                term: 1,
                position: 0,
                class,
            }],
        ));
    }
    let task = HeadTask::new(HEADS.to_vec(), pairs, Vec::new())
        .with_masking(Masking::new(tokenizer, 0.15)?);
    Ok(Trainer::new(trainable, task, settings)?)
}

/// The logarithms of a few steps' losses and gradient norms, whose gaps are thus relative ones.
fn trace(model: &Model, options: &Options, settings: &Settings) -> Result<[Vec<f64>; 2]> {
    let mut trainer = trainer(model, options, 0.0, 4, settings.clone())?;
    let mut trace = [Vec::new(), Vec::new()];
    for _ in 0..trainer.total_steps() {
        let step = trainer.step()?;
        trace[0].push(step.scores.loss().ln());
        trace[1].push(step.gradient_norm.ln());
    }
    Ok(trace)
}

pub fn check(model: &Model, report: &mut Report<'_>) -> Result<()> {
    // Every step has the same texts, so a wrong update shows in the next step's loss.
    let whole = Settings {
        steps: Some(3),
        warm_up: 0.0,
        rate: 2e-5,
        ..Settings::default()
    };
    let frozen = Settings {
        frozen_layers: 1,
        ..whole.clone()
    };
    for (name, settings) in [
        ("training", whole),
        ("training above cached layers", frozen),
    ] {
        let expected = trace(model, &REFERENCE, &settings)?;
        let accumulated = Settings {
            batch_size: 2,
            accumulation: 2,
            ..settings
        };
        for (precision, limits) in [
            (Precision::Fp32, [1e-4, 1e-2]),
            (Precision::Auto, [1e-2, 1e-1]),
        ] {
            let found = trace(model, &model.options(precision), &accumulated)?;
            for (index, what) in ["losses", "gradient norms"].into_iter().enumerate() {
                report.check(
                    &format!("{name}, {what} in {precision}"),
                    &expected[index],
                    &found[index],
                    limits[index],
                )?;
            }
        }
    }
    Ok(())
}

pub fn time(model: &Model, report: &mut Report<'_>) -> Result<()> {
    const WARM_UP: usize = 2;
    let (batch_size, steps) = (
        if model.scale() == 1 { 16 } else { 64 },
        WARM_UP + 3 + model.scale(),
    );
    let settings = Settings {
        steps: Some(steps),
        batch_size,
        ..Settings::default()
    };
    let mut trainer = trainer(
        model,
        &model.options(Precision::Auto),
        0.1,
        batch_size * steps,
        settings,
    )?;
    let mut batches = Vec::new();
    for done in WARM_UP..steps {
        let examples = trainer.examples(done)?;
        batches.push(examples.iter().map(|one| one.sequence.ids.len()).collect());
    }
    // Back to back, since a GPU finishes each update during the next step.
    let seconds = (0..steps)
        .map(|_| Ok(trainer.step()?.seconds))
        .collect::<Result<Vec<f64>>>()?;
    let name = format!("batches of {batch_size}");
    report.timing("training", &name, &batches, seconds[WARM_UP..].iter().sum())
}
