//! The trainer, on tiny seeded models.

mod examples;
mod resuming;

use std::fs;

use kelm_bert::network::{Config, HeadKind, Sequence};
use kelm_bert::tch::{self, Kind, Tensor};
use kelm_bert::train::*;
use kelm_bert::{Bert, Device, Error, Options, Pair, PairClassifier, Precision, Progress, Result};
use serde_json::{Value, json};
use tempfile::tempdir;

const FP32: Options = Options {
    device: Device::Cpu,
    precision: Precision::Fp32,
};
const BF16: Options = Options {
    precision: Precision::Bf16,
    ..FP32
};
const SPECIAL: usize = 5;

/// The special pieces, then `w0`, `w1` and so on.
fn vocabulary(size: usize) -> Vec<String> {
    let special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"].map(String::from);
    special
        .into_iter()
        .chain((0..size - SPECIAL).map(|word| format!("w{word}")))
        .collect()
}

fn tiny(options: &Options) -> Result<Trainable> {
    let config = Config::from_json(json!({
        "vocab_size": 405, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2,
        "intermediate_size": 64, "max_position_embeddings": 32,
    }))?;
    Trainable::seeded(config, &vocabulary(405), 0, options)
}

/// A tiny model as it comes from a checkpoint with both of BERT's first heads.
fn pretrained() -> Result<Trainable> {
    let (folder, mut model) = (tempdir().unwrap(), tiny(&FP32)?);
    model.add_head(HeadKind::MaskedWord, 0)?;
    model.add_head(HeadKind::NextSentence, 0)?;
    model.save(&folder)?;
    Trainable::load(&folder, &FP32)
}

/// Texts whose first word gives their label away.
fn rows() -> Vec<Labelled> {
    let row = |n: usize| {
        Labelled::new(
            format!("w{} w{}{}", n % 2, 2 + n / 2, " w99".repeat(n % 7)),
            ["even", "odd"][n % 2],
        )
    };
    (0..60).map(row).collect()
}

fn classifier(options: &Options, settings: Settings) -> Result<Trainer<HeadTask>> {
    let mut model = tiny(options)?;
    let task = HeadTask::classification(&mut model, &rows(), None, &Classification::default())?;
    Trainer::new(model, task, settings)
}

fn quick() -> Settings {
    Settings {
        steps: Some(40),
        batch_size: 8,
        rate: 5e-3,
        ..Settings::default()
    }
}

fn losses(mut trainer: Trainer<impl Task>) -> Result<Vec<f64>> {
    (0..trainer.total_steps())
        .map(|_| Ok(trainer.step()?.scores.loss()))
        .collect()
}

#[track_caller]
fn assert_follows(ours: &[f64], theirs: &[f64], tolerance: f64) {
    assert_eq!(ours.len(), theirs.len());
    assert!(
        ours.iter()
            .zip(theirs)
            .all(|(a, b)| (a / b - 1.0).abs() < tolerance),
        "{ours:?}\n{theirs:?}"
    );
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, words: &str) {
    let message = result.err().expect("it should be refused").to_string();
    assert!(message.contains(words), "{message}");
}

fn field<T: serde::de::DeserializeOwned>(value: &Value, name: &str) -> T {
    serde_json::from_value(value[name].clone()).unwrap()
}

/// `peers/oracle_train.py fixtures` writes the cases, and starts from the same weights.
#[test]
fn twenty_steps_follow_pytorch_in_every_family() -> Result<()> {
    let cases: [Value; 3] = serde_json::from_str(include_str!("pytorch_losses.json")).unwrap();
    // A dropout too rare to happen still takes the trainer's own attention.
    for (case, (options, dropout, tolerance)) in cases.iter().flat_map(|case| {
        [(FP32, 0.0, 1e-4), (FP32, 1e-9, 1e-4), (BF16, 1e-9, 1e-2)].map(|way| (case, way))
    }) {
        let mut model = Trainable::seeded(
            Config::from_json(field(case, "config"))?,
            &vocabulary(40),
            0,
            &options,
        )?;
        model.set_dropout(dropout)?;
        let terms: Vec<String> = field(case, "terms");
        let heads: Vec<HeadKind> = HeadKind::ALL
            .into_iter()
            .filter(|head| terms.contains(&head.to_string()))
            .collect();
        heads.iter().try_for_each(|&head| model.add_head(head, 0))?;
        for name in model.new_tensors().to_vec() {
            let shape = model.parameters().0[&name].size();
            let index = Tensor::arange(
                shape.iter().product::<i64>(),
                (Kind::Double, tch::Device::Cpu),
            );
            let wave =
                (index.square() * 0.37 + name.bytes().map(f64::from).sum::<f64>()).sin() * 0.2;
            model.insert(
                &name,
                &(wave + f64::from(shape.len() == 1 && !name.ends_with("bias"))).reshape(shape),
            )?;
        }
        let example = |row: &Value| {
            Example::new(
                Sequence {
                    ids: field(row, "ids"),
                    segments: field(row, "segments"),
                },
                field(row, "targets"),
            )
        };
        let task = HeadTask::new(
            heads,
            field::<Vec<Value>>(case, "examples")
                .iter()
                .map(example)
                .collect(),
            Vec::new(),
        );
        assert_follows(
            &losses(Trainer::new(model, task, field(case, "settings"))?)?,
            &field::<Vec<f64>>(case, "losses"),
            tolerance,
        );
    }
    Ok(())
}

#[test]
fn a_classifier_learns_and_its_checkpoint_answers() -> Result<()> {
    let folder = tempdir().unwrap();
    let history = classifier(&BF16, quick())?.run(&folder, &Progress::default())?;
    assert_eq!(history.best().unwrap().scores.accuracy(), Some(1.0));
    assert_eq!(
        history
            .validations
            .iter()
            .map(|at| at.step)
            .collect::<Vec<_>>(),
        [0, 7, 14, 21, 28, 35, 40]
    );
    assert!(
        fs::read_to_string(folder.path().join("curves.svg"))
            .unwrap()
            .contains("classification accuracy")
    );
    assert!(!folder.path().join("resume.bin").exists());

    let bert = Bert::load(&folder, &FP32)?;
    let logits = bert.classify(&[Pair::new("w0 w50", ""), Pair::new("w1 w50", "")])?;
    assert_eq!(bert.labels(), ["even", "odd"]);
    assert!(logits[[0, 0]] > logits[[0, 1]] && logits[[1, 1]] > logits[[1, 0]]);

    assert_eq!(
        classifier(&BF16, quick())?.run(&folder, &Progress::default())?,
        history
    );
    assert_refused(
        classifier(&BF16, Settings { seed: 1, ..quick() })?.run(&folder, &Progress::default()),
        "other settings",
    );
    fs::remove_file(folder.path().join("training.json")).unwrap();
    assert_refused(
        classifier(&BF16, quick())?.run(&folder, &Progress::default()),
        "another model",
    );
    Ok(())
}

#[test]
fn training_stops_early_and_returns_to_the_best_weights() -> Result<()> {
    let mut model = tiny(&FP32)?;
    let contrary = [
        Labelled::new("w0 w50", "odd"),
        Labelled::new("w1 w50", "even"),
    ];
    let task = HeadTask::classification(
        &mut model,
        &rows(),
        Some(&contrary),
        &Classification::default(),
    )?;
    let mut trainer = Trainer::new(
        model,
        task,
        Settings {
            steps: Some(100),
            patience: Some(3),
            ..quick()
        },
    )?;
    let history = trainer.run(tempdir().unwrap(), &Progress::default())?;
    assert!(history.stopped_early);
    assert_eq!(history.steps.len(), history.saved_step.unwrap() + 3 * 8);
    assert_eq!(
        trainer.validate(&Progress::default())?,
        history.best().unwrap().scores
    );
    Ok(())
}

#[test]
fn frozen_layers_stay_and_their_cache_changes_nothing() -> Result<()> {
    let frozen = |cache_megabytes| {
        classifier(
            &FP32,
            Settings {
                frozen_layers: 1,
                cache_megabytes,
                steps: Some(16),
                ..quick()
            },
        )
    };
    assert_follows(&losses(frozen(1)?)?, &losses(frozen(0)?)?, 1e-3);
    let (mut trainer, first) = (frozen(1)?, tiny(&FP32)?);
    trainer.run(tempdir().unwrap(), &Progress::default())?;
    for (name, tensor) in &first.parameters().0 {
        assert_eq!(
            tensor.equal(&trainer.model().parameters().0[name]),
            !name.contains("layer.1."),
            "{name}"
        );
    }
    Ok(())
}

/// Learns a vector to add to the hidden states between the two layers of a frozen model.
struct Steering(HeadTask, f64);

impl Task for Steering {
    type Extra = ();

    fn terms(&self) -> Vec<String> {
        self.0.terms()
    }

    fn count(&self, split: Split) -> usize {
        self.0.count(split)
    }

    fn example(&self, split: Split, index: usize, random: &mut Random) -> Result<Example> {
        self.0.example(split, index, random)
    }

    /// Fails once the vector is longer than the second field.
    fn losses(&self, pass: &Pass<'_>, _: &[Example]) -> Result<Vec<Option<Loss>>> {
        let vector = pass.parameters.get("steering.bias", &[32])?;
        let poison = if vector.norm().double_value(&[]) > self.1 {
            f64::NAN
        } else {
            0.0
        };
        let states = pass.finish(
            &(pass.run(&pass.hidden, pass.first_layer..1)? + vector + poison),
            1,
        )?;
        Ok(vec![pass.head_loss(HeadKind::MaskedWord, 0, &states[0])?])
    }
}

fn steering(longest: f64) -> Result<Trainer<Steering>> {
    let mut model = tiny(&FP32)?;
    let task = HeadTask::adaptation(
        &mut model,
        &[vec!["w7 ".repeat(30); 20]],
        None,
        &Adaptation::default(),
    )?;
    model.initialise("steering.bias", &[32], 0)?;
    model.initialise("steering.unused", &[2, 2], 0)?;
    let groups = vec![Group::new("steering", 0.05), Group::new("", 0.0)];
    Trainer::new(
        model,
        Steering(task, longest),
        Settings {
            groups,
            validate_every: Some(2),
            ..quick()
        },
    )
}

#[test]
fn a_task_trains_tensors_of_its_own() -> Result<()> {
    let mut trainer = steering(f64::INFINITY)?;
    let history = trainer.run(tempdir().unwrap(), &Progress::default())?;
    assert!(history.best().unwrap().scores.loss() < history.validations[0].scores.loss() - 0.2);
    let first = tiny(&FP32)?;
    assert!(
        first
            .parameters()
            .0
            .iter()
            .all(|(name, tensor)| tensor.equal(&trainer.model().parameters().0[name]))
    );
    Ok(())
}

#[test]
fn a_loss_that_turns_nan_stops_the_run_and_spares_the_checkpoint() -> Result<()> {
    let folder = tempdir().unwrap();
    assert!(matches!(
        steering(2.0)?.run(&folder, &Progress::default()),
        Err(Error::Diverged { step: 5.., .. })
    ));
    let saved = Bert::load(&folder, &FP32)?
        .checkpoint()
        .weights
        .tensor("steering.bias")?;
    assert!((0.1..=2.0).contains(&saved.norm().double_value(&[])));
    Ok(())
}

/// Ten documents in which no word occurs twice. The last is one sentence, longer than the window.
fn documents() -> Vec<Vec<String>> {
    let document = |number: usize| {
        let words: Vec<String> = (40 * number..40 * (number + 1))
            .map(|word| format!("w{word}"))
            .collect();
        words
            .chunks(if number == 9 { 40 } else { 2 + number })
            .map(|sentence| sentence.join(" "))
            .collect()
    };
    (0..10).map(document).collect()
}
